"""The forecast's candidate terms, on the scale on which one ridge penalty suits them all."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from swjm_core.arrays import Flags, Floats, firsts
from swjm_core.cohort.cohort import Cohort
from swjm_core.terms.curves import Curve, spline
from swjm_core.terms.encoding import Encoding, encoding_of
from swjm_core.terms.groups import TermGroup
from swjm_core.terms.inputs import Measurement

BENDS = 3  # a P-spline's further shapes are so rough that its penalty leaves nothing of them
MOST_TERMS = 300  # the fit's cost grows with their square


@dataclass(frozen=True, eq=False)
class Candidates:
    encoding: Encoding
    loadings: Floats  # (terms, terms) the encoding's coefficients are these times the penalised ones
    is_bend: Flags  # (terms,)


def candidates(cohort: Cohort, ranked: Sequence[str], straight: Collection[str]) -> Candidates:
    """The first of the `ranked` variables, up to `MOST_TERMS`. Measurements get curves, unless kept `straight`."""
    plain, chosen, size = encoding_of(cohort), [], 0
    for name in ranked:
        group = plain.group(name) if name in straight else _curved(cohort, plain.group(name))
        if size and size + len(group.terms) > MOST_TERMS:
            break
        if group.terms:
            chosen.append(group)
            size += len(group.terms)
    encoding = plain.only([group.name for group in chosen]).replacing(*chosen)
    is_bend = [isinstance(group, Curve) and k > 0 for group in encoding.groups for k in range(len(group.terms))]
    loadings = block_diag(np.zeros((0, 0)), *(_loadings(cohort, group) for group in encoding.groups))
    return Candidates(encoding, loadings, np.array(is_bend, dtype=bool))


def _curved(cohort: Cohort, group: TermGroup) -> TermGroup:
    number = group.inputs[0]
    if not isinstance(number, Measurement) or number.choices or len(group.inputs) > 1:
        return group
    values = cohort.covariates[number.name].to_numpy(float, na_value=np.nan)
    # A value that a patient keeps from row to row counts once.
    fresh = values[np.isfinite(values) & (firsts(cohort.patient) | firsts(values))]
    return (spline(number, fresh, BENDS) if len(fresh) else None) or group


def _loadings(cohort: Cohort, group: TermGroup) -> Floats:
    """A difference between two levels is expected to be as large as a measurement's effect over two deviations."""
    size = len(group.terms)
    if isinstance(group, Curve):
        return np.eye(size)
    if group.level_terms:  # every level departs from a common mean, so the choice of reference has no say
        return np.linalg.cholesky(2 * (np.eye(size) + 1))
    if group.contrast(group.terms[0]):
        return 2 * np.eye(size)
    return np.diag(
        [1 / (column[cohort.first_rows].std() or column.std() or 1.0) for column in group.columns(cohort.covariates)]
    )
