"""A saved model of format 1 as a record of format 2 that gives the same answers."""

from typing import Any

from swjm_core.prediction.scorecard import Grade, worst

GRADES = {  # as a verdict of format 1 words them
    Grade.POOR: ": do not rely on it.",
    Grade.LIMITED: ": use with caution.",
    Grade.UNKNOWN: ": cannot be judged.",
    Grade.GOOD: ": holds up.",
}


def from_format_1(model: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no curves, and its frailty acted on death with the power 1."""
    draws, card = model["draws"], model["scorecard"]
    grade = worst(grade for grade, words in GRADES.items() if words in card["verdict"])
    return model | {
        "coefficients": [model["alpha"], model["beta"]],
        "frailty": {"variance": model["frailty_variance"], "power": 1.0, "variance_se": None, "power_se": None},
        "draws": draws and draws | {"power": [1.0] * len(draws["variance"])},
        "scorecard": card | {"grade": grade and grade.name},
    }
