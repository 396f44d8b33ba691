"""An estimate with nothing left in it that could point to a person, as it goes into a file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from swjm_core.cohort.kinds import Admissions
from swjm_core.cohort.recipe import Condition, Recipe
from swjm_core.prediction.parameters import Parameters, StoredDetails
from swjm_core.prediction.smoothing import smooth_baselines, smooth_draws
from swjm_core.tables.spelling import fold
from swjm_core.terms.groups import Indicators, TermGroup
from swjm_core.terms.inputs import Category, Measurement
from swjm_core.terms.privacy import CROWD

AnEstimate = TypeVar("AnEstimate", bound=Parameters)


def anonymous(estimate: AnEstimate) -> AnEstimate:
    return _without_rare_names(estimate if estimate.smooth else _smoothed(estimate))


def _smoothed(estimate: AnEstimate) -> AnEstimate:
    baselines = smooth_baselines(estimate.baselines, estimate.description)
    draws = estimate.draws and smooth_draws(estimate.draws, estimate.baselines, baselines)
    return replace(estimate, baselines=baselines, details=StoredDetails(draws, estimate.risk_spread), smooth=True)


def _without_rare_names(estimate: AnEstimate) -> AnEstimate:
    """Rare levels are numbered instead, wherever they are named, and the values pooled as "other" are forgotten."""
    old = estimate.encoding
    encoding = replace(old, groups=tuple(map(_anonymous_group, old.groups)))
    renamed = dict(zip(old.terms, encoding.terms, strict=True))
    covariance = estimate.covariance.rename(index=renamed, columns=renamed, level="term")
    hidden = [name for own in old.inputs if isinstance(own, Category) for name in (*own.rare, *own.pooled)]
    notes = tuple(_without(hidden, note) for note in estimate.notes)
    recipe = estimate.recipe and _anonymous_recipe(estimate.recipe, hidden, estimate.description.n_patients)
    return replace(estimate, encoding=encoding, covariance=covariance, notes=notes, recipe=recipe)


def _anonymous_recipe(recipe: Recipe, hidden: list[str], n_patients: int) -> Recipe:
    """Without reference levels, the export's last date, or a rule that picks patients by id or by a rare value."""
    layout, rare = recipe.layout, set(map(fold, hidden))

    def is_personal(column: str, wanted: Condition) -> bool:
        if layout and fold(column) == fold(layout.id):
            return True
        if isinstance(wanted, Mapping):
            return False
        return len(wanted) * CROWD > n_patients or not rare.isdisjoint(map(fold, wanted))

    return replace(
        recipe,
        where={column: wanted for column, wanted in recipe.where.items() if not is_personal(column, wanted)},
        layout=replace(layout, study_end=None) if isinstance(layout, Admissions) else layout,
        options=recipe.options and replace(recipe.options, references={}),
    )


def _anonymous_group(group: Any) -> TermGroup:
    if not isinstance(group, Indicators):
        return replace(group, number=_anonymous_number(group.number))
    category = group.category
    stand_ins = {level: f"rare level {k + 1}" for k, level in enumerate(category.rare)}
    typical, reference, *levels = (
        stand_ins.get(own, own) for own in (category.typical, group.reference, *category.levels)
    )
    return Indicators(Category(category.name, typical, tuple(levels)), reference)


def _anonymous_number(number: Measurement) -> Measurement:
    """The median is one patient's value, so it is rounded."""
    if number.whole or not number.high > number.low:
        return number
    return replace(number, typical=round(number.typical, 2 - int(np.floor(np.log10(number.high - number.low)))))


def _without(names: list[str], note: str) -> str:
    """A note names a level after "=" or "is", or in quotes."""
    for name in sorted(names, key=len, reverse=True):
        note = re.sub(rf"(=|\bis |'){re.escape(name)}(?!\w)", r"\1a rare level", note)
    return note
