from itertools import combinations

import numpy as np
import pytest

from swjm_core.charts import labels
from swjm_core.charts.theme import ratio_axis


@pytest.mark.parametrize("seed", range(20))
def test_spread_keeps_order_gap_and_bounds(seed):
    rng = np.random.default_rng(seed)
    wanted = np.clip(rng.normal(rng.uniform(0, 100), rng.uniform(0, 30), 16), 0, 100)
    placed = labels.spread(wanted, 5, 0, 100)
    assert np.diff(placed[np.argsort(wanted, kind="stable")]).min() >= 5 - 1e-9
    assert -1e-9 <= placed.min() <= placed.max() <= 100 + 1e-9


def test_spread_leaves_distant_labels_alone():
    assert labels.spread(np.array([80.0, 10, 40]), 5, 0, 100).tolist() == [80, 10, 40]


def test_scattered_labels_do_not_overlap_on_a_crowded_axis():
    points = np.column_stack([np.linspace(200, 260, 10), np.full(10, 190.0)])
    centres = labels.scatter(points, ["Heart rate"] * 10, (480, 380), np.array([100, 190]))
    assert not np.isnan(centres).any()
    for first, second in combinations(centres, 2):
        assert (np.abs(first - second) >= (10 * labels.LETTER_WIDTH, labels.LINE_HEIGHT)).any()


@pytest.mark.parametrize("span", [(1, 1), (0.9, 1.2), (1.5, 3), (0.3, 0.8), (0.2, 8), (0, np.inf), (np.nan, np.nan)])
def test_ratio_axes_are_finite_and_mark_no_effect(span):
    axis = ratio_axis("", *span)
    low, high = axis["scale"].domain
    assert 0 < low < 1 < high < 100
    assert 1 in axis["axis"].to_dict()["values"]
