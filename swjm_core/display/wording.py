"""Results in words and rounded numbers, the same on pages, in charts and in the terminal."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from swjm_core.models.catalog import MODELS
from swjm_core.selection.settings import PENALTIES
from swjm_core.words import counted, number_text

if TYPE_CHECKING:
    import pandas as pd

    from swjm_core.prediction.fit import Fit


def ratio_text(ratio: float, low: float = math.nan, high: float = math.nan) -> str:
    """Such as "1.25 (1.10 to 1.42)", or the ratio alone where there is no interval."""
    if math.isnan(ratio):
        return "no estimate"
    return _ratio(ratio) + ("" if math.isnan(low + high) else f" ({_ratio(low)} to {_ratio(high)})")


def _ratio(ratio: float) -> str:
    if ratio >= 10_000 or ratio < 0.0001:
        return "over 10,000" if ratio > 1 else "under 0.0001"
    return f"{ratio:.2f}" if 0.01 <= ratio < 10 else number_text(ratio)


def percent_text(risk: float) -> str:
    """A risk in whole percent, with a decimal below 10%. It is never shown as impossible or certain."""
    if math.isnan(risk):
        return "n/a"
    if not 0.001 <= risk <= 0.99:
        return "under 0.1%" if risk < 0.5 else "over 99%"
    return f"{risk:.1%}" if risk < 0.0995 else f"{risk:.0%}"


def describe_fit(fit: Fit) -> str:
    """What was fitted, in a line."""
    settings, model = fit.settings, MODELS[fit.settings.model]
    parts = [
        model.title,
        "prespecified" if fit.prespecified else f"{PENALTIES[settings.penalty].title.lower()} penalty",
    ]
    if model.can.estimate_frailty and not settings.frailty:
        parts.append("no frailty")
    if not fit.prespecified:
        chosen_by = {fit.cv.lambda_1se: "one-standard-error rule", fit.cv.lambda_min: "best in cross-validation"}
        parts.append(f"lambda {number_text(fit.lambda_)} ({chosen_by.get(fit.lambda_, 'chosen by hand')})")
    return " · ".join(parts)


def forest_caption(fit: Fit) -> str:
    if fit.confirmed is None:
        return "Confirmation is off, so these are penalised estimates, which have no intervals."
    dots = (
        "A filled dot is confirmed. A hollow one has no evidence for that outcome, which is not proof of no effect: "
        "see how wide its interval is. A category or a curve is judged as a whole."
    )
    return dots if fit.prespecified else f"{dots} The tick is the penalised estimate, usually nearer 1."


def table_caption(fit: Fit) -> str:
    ratio = MODELS[fit.settings.model].ratio
    if fit.confirmed is None:
        return f"Each figure is a penalised {ratio}. The roles are untested."
    return f"Each figure is a {ratio} with its 95% interval. * No evidence for this outcome."


def curves_caption(points: pd.DataFrame) -> str:
    """Of the curves in a `curve_table`."""
    dashed = "" if points["supported"].all() else " A dashed line has no evidence for its outcome."
    return (
        "Each value is compared with the median, with a 95% band. The bars show where the patients lie. "
        f"Beyond the range drawn, a curve is taken as flat.{dashed}"
    )


def convergence_text(converged: bool, steps: int) -> str:
    return f"converged in {counted(steps, 'step')}" if converged else "did not converge"
