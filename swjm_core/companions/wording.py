"""Parametric and Fine-Gray fits as tables, curves and sentences, the same on pages and in the terminal."""

from __future__ import annotations

from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from swjm_core.cohort.observed import round_times
from swjm_core.display.effects import term_steps
from swjm_core.display.wording import ratio_text

if TYPE_CHECKING:
    from swjm_core.arrays import Floats
    from swjm_core.companions.endpoint import Endpoint
    from swjm_core.companions.fine_gray.fit import FineGrayFit
    from swjm_core.companions.parametric.fit import AftFit

POINTS = 200
EVERYONE = "All patients"
THIRDS = ("Lowest third", "Middle third", "Highest third")


def p_text(p: float) -> str:
    return "n/a" if np.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def ratios(fit: AftFit | FineGrayFit, per: str = "round") -> pd.DataFrame:
    """The terms of `fit.summary()`, with each ratio over a `step`, which `contrast` and `label` describe."""
    encoding = fit.encoding
    steps = term_steps(encoding, pd.Series(fit.endpoint.terms.scale, encoding.terms), per)
    steps.insert(0, "variable", [encoding.names[at] for at in encoding.owner])
    table = steps.join(fit.summary(steps["step"]).drop(columns="variable", errors="ignore")).rename_axis("term")
    return table.assign(label=[", ".join(pair) for pair in steps[["variable", "contrast"]].to_numpy()])


def readable_ratios(table: pd.DataFrame) -> pd.DataFrame:
    """`ratios` as text."""
    shown = table[["variable", "contrast"]].rename(columns=str.capitalize)
    for name in ("time_ratio", "hazard_ratio"):
        if name in table:
            values = table.filter([name, f"{name}_low", f"{name}_high"]).to_numpy()
            shown[name.replace("_", " ").capitalize()] = [ratio_text(*row) for row in values]
    return shown.assign(p=table["p"].map(p_text)) if "p" in table else shown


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
    """The `observed` and `fitted` risk by time, with the number `at_risk`, which is printed at each `landmark`."""
    times = _times(fit.endpoint)
    return _curves(fit.endpoint, times, EVERYONE).assign(fitted=1 - fit.fitted_curve(times))


def incidence_curves(fit: FineGrayFit) -> pd.DataFrame:
    """Like `aft_curves`, in thirds of predicted risk, or for everyone where ties leave no thirds."""
    eta, times = fit.endpoint.terms.z @ fit.standardized, _times(fit.endpoint)
    third = np.searchsorted(np.quantile(eta, [1 / 3, 2 / 3]), eta)
    even = np.bincount(third, minlength=3).min() > len(eta) / 5
    groups = {name: third == k for k, name in enumerate(THIRDS)} if even else {EVERYONE: third >= 0}
    parts = [
        _curves(fit.endpoint, times, name, own).assign(fitted=fit.mean_incidence(times, own))
        for name, own in reversed(groups.items())
    ]
    table = pd.concat(parts, ignore_index=True)
    return table.assign(fitted=table["fitted"].where(table["observed"].notna()))


def _times(endpoint: Endpoint) -> Floats:
    """Closer together early on, where a hazard changes fastest."""
    end = endpoint.spells.stop.max()
    return np.union1d(end * np.linspace(0, 1, POINTS) ** 2, round_times(end))


def _curves(endpoint: Endpoint, times: Floats, group: str, patients: Any = None) -> pd.DataFrame:
    table = endpoint.observed(times, patients).rename(columns={"risk": "observed"}).reset_index()
    return table.assign(group=group, landmark=np.isin(times, round_times(times[-1])))


def common_record(fit: AftFit | FineGrayFit, per: str) -> dict[str, Any]:
    """What both commands print as JSON."""
    return {
        "version": version("swjm-dashboard"),
        "outcome": fit.endpoint.name,
        "patients": fit.n_patients,
        "events": fit.n_events,
        "converged": fit.converged,
        "log_likelihood": fit.log_likelihood,
        "coefficients": fit.coef.to_dict(),
        "ratios": ratios(fit, per).drop(columns="label").reset_index().to_dict("records"),
    }
