"""Noise copies: variables that look like the real ones but belong to other patients, so that they can mean nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.terms.inputs import Input

CONTINUOUS, CATEGORICAL = KINDS = ("continuous", "categorical")


def kind_of(variable: Input) -> str:
    """Yes/no flags count as categorical."""
    return CATEGORICAL if variable.choices else CONTINUOUS


def copy_names(names: Sequence[str]) -> dict[str, str]:
    """The name of each variable's copy, which is never that of a real one."""
    suffix = " (noise)"
    while any(suffix in name for name in names):
        suffix = f"{suffix[:-1]}*)"
    return {name: name + suffix for name in names}


def with_noise(cohort: Cohort, donors: Ints, first_values: bool = False) -> Cohort:
    """The cohort with a copy of each covariate after the real ones, taken from the donor's whole record.

    A copy changes when the donor's value did, and rows are cut there: a copy that changed only at the patient's own
    readmissions would tell of them. With `first_values`, each copy keeps the donor's first value.
    """
    names = copy_names(list(cohort.covariates.columns))
    changes = cohort.first_rows if first_values else _changes(cohort)
    own, borrowed, start = _pieces(cohort, donors, changes)
    last = np.append(own[1:] != own[:-1], True)
    parts = cohort.covariates.iloc[own], cohort.covariates.iloc[borrowed].rename(columns=names)
    return replace(
        cohort,
        patient=cohort.patient[own],
        start=start,
        stop=np.where(last, cohort.stop[own], np.roll(start, -1)),
        readmission=cohort.readmission[own] & last,
        death=cohort.death[own] & last,
        can_be_readmitted=cohort.can_be_readmitted[own],
        covariates=pd.concat([part.reset_index(drop=True) for part in parts], axis=1),
        references={**cohort.references, **{names[name]: level for name, level in cohort.references.items()}},
    )


def _changes(cohort: Cohort) -> Ints:
    """Each patient's first row, and those where any covariate takes a new value."""
    new = np.diff(cohort.patient, prepend=-1) != 0
    for _, column in cohort.covariates.items():
        values = (column.cat.codes if column.dtype == "category" else column).to_numpy(float, na_value=np.nan)
        new[1:] |= (values[1:] != values[:-1]) & ~(np.isnan(values[1:]) & np.isnan(values[:-1]))
    return np.flatnonzero(new)


def _pieces(cohort: Cohort, donors: Ints, changes: Ints) -> tuple[Ints, Ints, Floats]:
    """The rows cut at their donor's changes: each piece's own row, the donor's row then in force, and its start."""
    times, ranks = np.unique(np.append(cohort.start, cohort.stop), return_inverse=True)
    start, stop = ranks.reshape(2, -1)
    # One rising key for all patients' changes. A first value counts from before any time.
    is_first = np.isin(changes, cohort.first_rows)
    keys = cohort.patient[changes] * len(times) + np.where(is_first, 0, start[changes])
    offset = donors[cohort.patient] * len(times)
    first = np.searchsorted(keys, offset + start, side="right") - 1
    counts = np.maximum(np.searchsorted(keys, offset + stop) - first, 1)
    own = np.repeat(np.arange(cohort.n_rows), counts)
    within = np.arange(len(own)) - (counts.cumsum() - counts)[own]
    borrowed = changes[first[own] + within]
    return own, borrowed, np.where(within == 0, cohort.start[own], cohort.start[borrowed])
