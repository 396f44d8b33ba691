"""Any fit of an endpoint as tables and curves, the same on pages and in the terminal."""

from importlib.metadata import version
from typing import Any, Protocol

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.cohort.observed import round_times
from swjm_core.companions.endpoint import Endpoint
from swjm_core.display.effects import term_steps
from swjm_core.display.wording import ratio_text

POINTS = 200
EVERYONE = "All patients"


class EndpointFit(Protocol):
    """What the parametric and Fine-Gray fits have in common."""

    endpoint: Endpoint
    converged: bool
    log_likelihood: float

    @property
    def coef(self) -> pd.Series: ...

    def summary(self, steps: pd.Series | None = None) -> pd.DataFrame: ...


def p_text(p: float) -> str:
    return "n/a" if np.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def ratios(fit: EndpointFit, per: str = "round") -> pd.DataFrame:
    """The terms of `fit.summary()`, with each ratio over a `step`, which `contrast` and `label` describe."""
    encoding = fit.endpoint.terms.encoding
    steps = term_steps(encoding, pd.Series(fit.endpoint.terms.scale, encoding.terms), per)
    summary = fit.summary(steps["step"]).drop(columns="variable", errors="ignore")
    return steps.drop(columns="label").join(summary).assign(label=steps["label"]).rename_axis("term")


def readable_ratios(table: pd.DataFrame) -> pd.DataFrame:
    """`ratios` as text."""
    shown = table[["variable", "contrast"]].rename(columns=str.capitalize)
    for name in ("time_ratio", "hazard_ratio"):
        if name in table:
            values = table.filter([name, f"{name}_low", f"{name}_high"]).to_numpy()
            shown[name.replace("_", " ").capitalize()] = [ratio_text(*row) for row in values]
    return shown.assign(p=table["p"].map(p_text)) if "p" in table else shown


def curve_times(endpoint: Endpoint) -> Floats:
    """Closer together early on, where a hazard changes fastest."""
    end = endpoint.spells.stop.max()
    return np.union1d(end * np.linspace(0, 1, POINTS) ** 2, round_times(end))


def observed_curve(endpoint: Endpoint, times: Floats, group: str, patients: Any = None) -> pd.DataFrame:
    """The `observed` risk by time, with the number `at_risk`, which is printed at each `landmark`."""
    table = endpoint.observed(times, patients).rename(columns={"risk": "observed"}).reset_index()
    return table.assign(group=group, landmark=np.isin(times, round_times(times[-1])))


def common_record(fit: EndpointFit, per: str) -> dict[str, Any]:
    """What both commands print as JSON."""
    return {
        "version": version("swjm-dashboard"),
        "outcome": fit.endpoint.name,
        "patients": fit.endpoint.n_patients,
        "events": fit.endpoint.n_events,
        "converged": fit.converged,
        "log_likelihood": fit.log_likelihood,
        "coefficients": fit.coef.to_dict(),
        "ratios": ratios(fit, per).drop(columns="label").reset_index().to_dict("records"),
    }
