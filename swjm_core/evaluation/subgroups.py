"""Some of a cohort's patients, to fit beside the whole."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.flow import Flow
from swjm_core.cohort.hospital.eligibility import describe, meets
from swjm_core.cohort.recipe import Recipe
from swjm_core.errors import InputError
from swjm_core.tables.table import read_table
from swjm_core.terms.encoding import encoding_of


def subgroup(cohort: Cohort, where: Mapping[str, Any]) -> Cohort:
    """The patients whose first covariates meet every condition, which is a list of values or like {"min": 75}.

    Categories keep the whole cohort's reference levels, so that the ratios of the two fits can be compared.
    """
    conditions, baseline = Recipe(where=where).where, read_table(cohort.baseline.reset_index(drop=True))
    keep, flow = np.ones(cohort.n_patients, bool), cohort.flow or Flow(cohort.n_patients)
    for name, condition in conditions.items():
        met = meets(baseline[name], condition)
        line = (f"not with {describe(name, condition)}", int((keep & ~met).sum()))
        keep, flow = keep & met, replace(flow, excluded=(*flow.excluded, line))
    if keep.all() or not keep.any():
        raise InputError(f"{'Every' if keep.any() else 'No'} patient is in this subgroup. Choose other values.")
    some = cohort.subset(keep)
    references = {
        group.name: group.reference
        for group in encoding_of(cohort).groups
        if group.reference and (some.baseline[group.name] == group.reference).any()
    }
    recipe = cohort.recipe and replace(cohort.recipe, where={**cohort.recipe.where, **conditions})
    return replace(some, flow=flow, references=references, recipe=recipe)


def is_within(some: Cohort, whole: Cohort) -> bool:
    """Whether a cohort is `whole` itself, or a subgroup of it."""
    if some is whole:
        return True
    same_covariates = some.covariates.columns.equals(whole.covariates.columns)
    return some.n_patients < whole.n_patients and same_covariates and bool(some.ids.isin(whole.ids).all())
