"""Places for labels that do not collide."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from swjm_core.arrays import Floats

LINE_HEIGHT = 15  # pixels
LETTER_WIDTH = 6.2
LABEL_LIMIT = 160  # longer labels end in an ellipsis


def spread(wanted: Floats, gap: float, low: float, high: float) -> Floats:
    """Positions in the order of `wanted` and close to it, at least `gap` apart, between `low` and `high`."""
    order = np.argsort(wanted, kind="stable")
    room = gap * np.arange(len(wanted))
    slack = wanted[order] - room  # neighbours are a gap apart exactly when this never falls
    pushed_up, pushed_down = np.maximum.accumulate(slack), np.minimum.accumulate(slack[::-1])[::-1]
    placed = np.empty(len(wanted))
    placed[order] = np.clip((pushed_up + pushed_down) / 2, low, high - room.max(initial=0)) + room
    return placed


def scatter(points: Floats, texts: Sequence[str], size: tuple[float, float], origin: Floats) -> Floats:
    """The centre of a label for each of the first points, all in pixels, (texts, 2). NaN where there is no room.

    Labels keep off each other, the points, and the two axes that cross at `origin`.
    """
    boxes = np.column_stack([points, np.full((len(points), 2), 6.0)])  # centres and half sizes of what is taken
    boxes = np.vstack([boxes, [*origin, size[0], 1], [*origin, 1, size[1]]])
    centres = np.full((len(texts), 2), np.nan)
    for index, text in enumerate(texts):
        half = np.array([min(len(text) * LETTER_WIDTH, LABEL_LIMIT), LINE_HEIGHT]) / 2
        for lines, side in product((0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5), (1, -1, 0)):
            centre = points[index] + (side * (half[0] + 9), lines * (LINE_HEIGHT + 1))
            inside = (centre >= half).all() and (centre + half <= size).all()
            if inside and (np.abs(boxes[:, :2] - centre) >= boxes[:, 2:] + half).any(axis=1).all():
                centres[index], boxes = centre, np.vstack([boxes, [*centre, *half]])
                break
    return centres
