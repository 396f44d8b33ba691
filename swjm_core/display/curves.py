"""A fit's curved effects as tables, to draw or to print."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from swjm_core.display.effects import effects, round_step
from swjm_core.models.catalog import OUTCOMES
from swjm_core.terms.curves import Curve

if TYPE_CHECKING:
    from swjm_core.prediction.fit import Fit

BARS = 30  # roughly
COLUMNS = ["variable", "outcome", "value", "reference", "ratio", "low", "high", "supported"]


def curves_of(fit: Fit) -> list[Curve]:
    """The model's curves, in the order of `effects`."""
    rows = effects(fit)
    groups = map(fit.selected.encoding.group, rows["variable"].unique())
    return [group for group in groups if isinstance(group, Curve) and group.name in fit.selected.variables]


def curve_table(fit: Fit) -> pd.DataFrame:
    """Each curve's ratio against the median, its `reference`, for each outcome in which the model holds it.

    The log ratio runs straight from one `value` to the next, and is flat beyond the first and the last.
    """
    by_variable = fit.summary().groupby("variable").first()
    parts = []
    for curve in curves_of(fit):
        name, median = curve.name, curve.number.typical
        ratios = np.exp(fit.selected.effect(name, np.union1d(curve.knots, median)).clip(-200, 200))
        for outcome in OUTCOMES:
            if by_variable.loc[name, f"{outcome}_kept"]:
                own = ratios[[outcome, f"{outcome}_low", f"{outcome}_high"]].set_axis(["ratio", "low", "high"], axis=1)
                supported = by_variable.loc[name, f"{outcome}_supported"]
                own = own.assign(variable=name, outcome=outcome, reference=median, supported=supported)
                parts.append(own.reset_index(names="value"))
    return pd.concat(parts, ignore_index=True)[COLUMNS] if parts else pd.DataFrame(columns=COLUMNS)


def histogram(fit: Fit, curve: Curve) -> pd.DataFrame:
    """The `patients` whose first value lies from each `start` up to its `end`, over the curve's range."""
    low, high = curve.knots[0], curve.knots[-1]
    width = max(round_step((high - low) / BARS), 1.0 if curve.number.whole else 0.0)
    values = fit.cohort.baseline[curve.name].astype(float)
    bars = np.floor(values[values.between(low, high)] / width + 1e-6)  # 4.3 / 0.1 falls just short of 43
    counts = bars.value_counts().sort_index()
    starts = counts.index.to_numpy() * width
    return pd.DataFrame({"start": starts, "end": starts + width, "patients": counts.to_numpy()})
