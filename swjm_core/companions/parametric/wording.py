"""A parametric fit as tables, curves and sentences, the same on the page and in the terminal."""

import numpy as np
import pandas as pd

from swjm_core.companions.parametric.fit import AftFit
from swjm_core.companions.wording import EVERYONE, curve_times, observed_curve, p_text
from swjm_core.display.wording import ratio_text


def distributions_table(fits: list[AftFit]) -> pd.DataFrame:
    """The same data under several distributions, the lowest AIC first."""
    rows = {fit.family.title: (len(fit.estimate), fit.log_likelihood, fit.aic, fit.converged) for fit in fits}
    columns = ["parameters", "log_likelihood", "aic", "converged"]
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="distribution"), columns).sort_values("aic")
    table.insert(3, "above_best", table["aic"] - table["aic"].min())
    return table


def hazard_verdict(fit: AftFit) -> str:
    """The answer to "is the hazard constant?"."""
    shape, (wald, ratio) = fit.under("weibull").shape, fit.constant_hazard["p"]
    if np.isnan(ratio):
        return "This cannot be told, as the Weibull fit did not converge."
    trend = "falls" if shape["shape"] < 1 else "rises"
    answer = f"No: the hazard {trend} with time." if ratio < 0.05 else "There is no evidence of a steady rise or fall."
    tests = [f"p {text}" if (text := p_text(p))[0] == "<" else f"p = {text}" for p in (ratio, wald)]
    return (
        f"{answer} The Weibull shape is {ratio_text(*shape)}, where 1 means constant "
        f"(likelihood-ratio {tests[0]}, Wald {tests[1]})."
    )


def aft_curves(fit: AftFit) -> pd.DataFrame:
    """The `observed` and `fitted` risk by time."""
    times = curve_times(fit.endpoint)
    return observed_curve(fit.endpoint, times, EVERYONE).assign(fitted=1 - fit.fitted_curve(times))
