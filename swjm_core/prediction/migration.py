"""A saved model of format 1 as a record of format 2 that gives the same answers."""

from typing import Any

from swjm_core.prediction.parameters import StoredBackground
from swjm_core.prediction.scorecard import HELD_OUT, OUTSIDE, Grade, Metric, Scorecard, Validated, worst
from swjm_core.terms.inputs import plausible_limits

GRADES = {  # as a verdict of format 1 words them
    Grade.POOR: ": do not rely on it.",
    Grade.LIMITED: ": use with caution.",
    Grade.UNKNOWN: ": cannot be judged.",
    Grade.GOOD: ": holds up.",
}


def from_format_1(model: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no curves, imputation or background, and its frailty acted on death with the power 1."""
    draws = model["draws"]
    return model | {
        "settings": {"shapes": "straight", "impute": False, "frailty_power": 1.0} | model["settings"],
        "coefficients": [model["alpha"], model["beta"]],
        "frailty": {"variance": model["frailty_variance"], "power": 1.0, "variance_se": None, "power_se": None},
        "draws": draws and draws | {"power": [1.0] * len(draws["variance"]), "offsets": None},
        "variables": [_with_limits(variable) for variable in model["variables"]],
        "background": StoredBackground()._asdict(),
        "smooth": False,
        "scorecard": _scorecard(**model["scorecard"]).to_record(),
    }


def _scorecard(validated_on: str, verdict: str, metrics: Any, subsamples: int, selected: Any) -> Scorecard:
    """Format 1 held one validation, from the first discharge, with a verdict at one time."""
    sample = HELD_OUT if HELD_OUT in validated_on else OUTSIDE
    grade = worst(grade for grade, words in GRADES.items() if words in verdict)
    validated = Validated(sample, validated_on, verdict, grade, tuple(Metric(**fields) for fields in metrics))
    return Scorecard((validated,) if validated_on else (), subsamples, selected)


def _with_limits(variable: dict[str, Any]) -> dict[str, Any]:
    if variable["type"] != "numeric":
        return variable
    extremes = variable["low"], variable["high"]
    least, most = plausible_limits(extremes, extremes, variable["typical"], variable["whole"])
    return variable | {"least": least, "most": most}
