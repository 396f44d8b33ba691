"""Partial dependence of any model's risks: give every patient one value of a variable, and average."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.models.catalog import OUTCOMES
from swjm_core.terms.inputs import Input

POINTS = 15
RANGE = (0.025, 0.975)
BAND = (0.025, 0.975)


def dependence_grid(variable: Input, values: pd.Series, points: int = POINTS) -> pd.Series:
    """The values to try: every level, or numbers across the middle 95% of `values`.

    The index holds each one's label: text for a category or a flag, otherwise the number itself.
    """
    if variable.choices:
        return pd.Series(variable.choices, [variable.text(value) for value in variable.choices], name=variable.name)
    seen = values.dropna().to_numpy(float)
    low, high = np.quantile(seen, RANGE, method="nearest") if len(seen) else (0.0, 0.0)
    grid = np.linspace(*((low, high) if low < high else (seen.min(initial=low), seen.max(initial=high))), points)
    grid = np.unique(grid.round() if variable.whole else grid)
    return pd.Series(grid, grid, name=variable.name)


def altered(patients: pd.DataFrame, grid: pd.Series) -> pd.DataFrame:
    """All the patients with the first value, then all with the second, and so on. A category is set as a whole."""
    stacked = patients.iloc[np.tile(np.arange(len(patients)), len(grid))].reset_index(drop=True)
    stacked[grid.name] = np.repeat(grid.to_numpy(), len(patients))
    return stacked


def dependence_table(
    grid: pd.Series, risks: Floats, refits: Floats, outcomes: Sequence[str] = OUTCOMES
) -> pd.DataFrame:
    """A row per outcome and value: the risk, (outcomes, values), and the middle 95% of the refits' risks.

    `refits` is (refits, outcomes, values). Where over half of them give no risk, there is no band.
    """
    cells = pd.DataFrame(np.reshape(refits, (len(refits), np.size(risks))))
    low, high = np.where(cells.notna().mean() >= 0.5, cells.quantile(list(BAND)), np.nan)
    index = pd.MultiIndex.from_product([outcomes, grid.index], names=["outcome", "value"])
    return pd.DataFrame({"risk": np.ravel(risks), "low": low, "high": high}, index).reset_index()
