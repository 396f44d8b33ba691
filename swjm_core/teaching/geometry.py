"""Why each penalty steps as it does: it takes the point of its unit ball that lies farthest along the score."""

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.errors import require_choice


def unit_ball(penalty: str, points: int = 120) -> Floats:
    """(points + 1, 2) the closed outline of the moves (readmission, death) that cost exactly 1."""
    angle = np.linspace(0, 2 * np.pi, points + 1)
    circle = np.column_stack([np.cos(angle), np.sin(angle)]).round(12)
    absolute = np.abs(circle).sum(axis=1)
    costs = {"lasso": absolute, "group": np.ones(len(angle)), "coop": np.where(circle.prod(axis=1) > 0, 1, absolute)}
    return circle / costs[require_choice("penalty", penalty, costs)][:, None]


def best_direction(penalty: str, score: tuple[float, float]) -> tuple[float, float]:
    """The move of cost 1 that gains most from `score` (readmission, death), to a twentieth of a degree."""
    outline = unit_ball(penalty, 3600)
    readmission, death = outline[np.argmax(outline @ score)]
    return float(readmission), float(death)


def ball_picture(penalty: str, score: tuple[float, float]) -> pd.DataFrame:
    """[part, order, readmission, death] for the "ball", the "score" ray, the "step" and the "level" line through it.

    Moves along the level line gain as much as the step does, and it touches the ball without cutting it.
    """
    ray, step = np.array(score) / (np.hypot(*score) or 1), np.array(best_direction(penalty, score))
    across = 0.5 * np.array([-ray[1], ray[0]])
    parts = {
        "ball": unit_ball(penalty),
        "score": [0 * ray, 1.35 * ray],
        "step": [0 * step, step],
        "level": [step - across, step + across],
    }
    frames = {part: pd.DataFrame(np.array(points), columns=["readmission", "death"]) for part, points in parts.items()}
    return pd.concat(frames, names=["part", "order"]).reset_index()
