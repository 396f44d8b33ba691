"""The ratios by which a group of terms is reported."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.terms.curves import Curve
from swjm_core.terms.groups import TermGroup
from swjm_core.terms.privacy import crowd_quantiles
from swjm_core.words import number_text

LOW_AND_HIGH = np.array([0.05, 0.95])  # the quantiles at which a curve is read


class Comparisons(NamedTuple):
    names: list[str]  # such as "age", "ward=B" or "potassium=5.2"
    weights: Floats  # (comparisons, terms) by how much the two patients' terms differ


def comparisons_of(group: TermGroup, patients: pd.DataFrame) -> Comparisons:
    """One for each term. A curve has no ratio per unit, so a low and a high value are compared with the median."""
    if not isinstance(group, Curve):
        return Comparisons(group.terms, np.eye(len(group.terms)))
    values = _low_and_high(group, patients[group.name].dropna().to_numpy(dtype=float))
    terms = np.array(list(group.columns(pd.DataFrame({group.name: [group.number.typical, *values]})))).T
    return Comparisons([f"{group.name}={number_text(value, 12)}" for value in values], terms[1:] - terms[0])


def _low_and_high(curve: Curve, values: Floats) -> list[float]:
    """Rounded to two digits of their distance from the median. One that is the median itself is left out."""
    median = curve.number.typical
    away = [value for value in crowd_quantiles(np.sort(values), LOW_AND_HIGH).tolist() if value != median]
    rounded = []
    for value in away or [end for end in (curve.knots[0], curve.knots[-1]) if end != median]:
        decimals = 1 - int(np.floor(np.log10(abs(value - median))))
        whole = round(value) if curve.number.whole and round(value) != median else value
        rounded.append(round(float(whole), decimals))
    return rounded
