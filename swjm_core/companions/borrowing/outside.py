"""An outside model's coefficients, put on our own terms and reference levels."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.errors import InputError
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.prediction.estimate import Estimate
from swjm_core.tables.spelling import fold
from swjm_core.terms.encoding import Encoding
from swjm_core.terms.groups import TermGroup
from swjm_core.words import listed

IMPLAUSIBLE = 2.5  # a ratio of 12 for each standard deviation

External: TypeAlias = Mapping[str, float] | pd.Series | Sequence[float] | Floats


class Aligned(NamedTuple):
    coef: pd.Series  # over all our terms, 0 where the outside model says nothing
    named: list[str]  # our variables of which it says something
    absent: list[str]  # our terms of which it says nothing
    notes: list[str]

    @property
    def given(self) -> pd.Series:
        """`coef` with NaN where the outside model says nothing."""
        return self.coef.mask(self.coef.index.isin(self.absent))

    def only(self, terms: list[str]) -> "Aligned":
        return self._replace(coef=self.coef[terms])

    def all_notes(self, terms: Sequence[str], outcome: str = "") -> list[str]:
        """With a notice of those of `terms` that the outside model leaves out."""
        if not (absent := [term for term in self.absent if term in terms]):
            return self.notes
        return [
            *self.notes,
            f"The outside model gives no {outcome or 'value'}{' ratio' * bool(outcome)} for {listed(absent, 8)}. "
            "Borrowing pulls such a term toward no effect.",
        ]


def unit_notes(standardised: pd.Series) -> list[str]:
    """A warning for log ratios, per standard deviation, that no clinical covariate has."""
    if not len(huge := standardised.index[standardised.abs() > IMPLAUSIBLE]):
        return []
    return [f"The outside effect of {listed(huge)} is implausibly large. Check its unit: is it per 10, say, not per 1?"]


def align(external: External | None, encoding: Encoding) -> Aligned:
    """From log ratios: by name, or else one for each term in order. A category's unnamed level is their reference."""
    values = _by_name(external, encoding.terms)
    places = _places(encoding)
    given: dict[str, dict[str, float]] = {}
    for name, value in values:
        if (place := places.get(name) or places.get(_plain(name))) is None:
            choices = listed([term for group in encoding.groups for term in group.every_term], 30)
            raise InputError(f"The outside model names '{name}', which is not a term here. The terms are {choices}.")
        if place[1] in given.setdefault(place[0], {}):
            raise InputError(f"The outside model names '{name}' twice. Keep one value for it.")
        given[place[0]][place[1]] = value
    return _rebased(given, encoding, [])


def _plain(name: str) -> str:
    return "=".join(map(fold, name.split("=")))


def _places(encoding: Encoding) -> dict[str, tuple[str, str]]:
    """Each way of writing a term, with its variable and level. R writes ward=B as wardB."""
    loose, exact = {}, {}
    for variable in encoding.groups:
        for level, term in (variable.level_terms or {"": variable.name}).items():
            exact[term] = loose[_plain(term)] = variable.name, level
            loose.setdefault(_plain(variable.name + level), (variable.name, level))
    return loose | exact


def _by_name(external: Any, terms: list[str]) -> list[tuple[str, float]]:
    if external is None or not np.size(list(external) if isinstance(external, Mapping) else external):
        raise InputError("There are no external coefficients. Give the outside model's log ratios by term name.")
    named = isinstance(external, pd.Series) and not isinstance(external.index, pd.RangeIndex)
    if named or isinstance(external, Mapping):
        pairs = [(str(name), value) for name, value in external.items()]
    elif np.ndim(external) == 1 and len(external) == len(terms):
        pairs = list(zip(terms, external, strict=True))
    else:
        raise InputError(
            f"The external coefficients number {np.size(external)}, but there are {len(terms)} terms: "
            f"{listed(terms, 30)}. Give one for each in that order, or give them by name."
        )
    for name, value in pairs:
        if not isinstance(value, int | float | np.integer | np.floating) or not np.isfinite(value):
            raise InputError(f"The external coefficient of '{name}' must be a finite number, not {value!r}.")
    return [(name, float(value)) for name, value in pairs]


def _rebased(given: dict[str, dict[str, float]], encoding: Encoding, notes: list[str]) -> Aligned:
    """`given` has each variable's values by level, against whichever reference the outside model had."""
    coef = pd.Series(np.nan, encoding.terms, name="external")
    for name, levels in given.items():
        variable = encoding.group(name)
        if variable.reference is None:
            coef[name] = levels[""]
            continue
        unnamed = [level for level in variable.level_terms if level not in levels]
        if variable.reference in levels and len(unnamed) == 1 and 0 not in levels.values():
            levels = levels | {unnamed[0]: 0.0}
        if base := levels.get(variable.reference, 0.0):
            notes.append(f"The outside ratios for {name} were restated against '{variable.reference}', our reference.")
        for level in levels.keys() - {variable.reference}:
            coef[f"{name}={level}"] = levels[level] - base
    return Aligned(coef.fillna(0.0), list(given), list(coef.index[coef.isna()]), notes)


def align_model(model: Estimate, outcome: str, encoding: Encoding) -> Aligned | None:
    """One outcome of another site's model, or None if that site saw no such event."""
    if not MODELS[model.model].can.give_hazard_ratios:
        raise InputError(
            "The outside model is a joint scale-change model, whose coefficients are not hazard ratios. "
            "Ask for a joint frailty model (JFM)."
        )
    which = OUTCOMES.index(outcome)
    if not (model.description.n_readmissions, model.description.n_deaths)[which]:
        return None
    coef, ours = (model.alpha, model.beta)[which], {fold(variable.name): variable for variable in encoding.groups}
    given, notes = {}, []
    for theirs in model.encoding.groups:
        if (variable := ours.get(fold(theirs.name))) is None:
            continue
        if bool(variable.level_terms) != bool(theirs.level_terms) and theirs.name in model.variables:
            raise InputError(
                f"'{variable.name}' is a category in one model and a number in the other. Load it as the outside "
                "site did, or switch it off."
            )
        if variable.level_terms and theirs.level_terms:
            given[variable.name] = _their_levels(variable, theirs, coef)
        elif not variable.level_terms and not theirs.level_terms:
            given[variable.name] = {"": float(coef[theirs.name])}
            if theirs.name in model.variables and _apart(variable.inputs[0], theirs.inputs[0]):
                notes.append(f"The typical {variable.name} is far from the outside site's. Check that the units agree.")
    used = [ours[fold(name)].name for name in model.variables if fold(name) in ours]
    if not used:
        uses = listed(model.variables, 10) or "no variable at all"
        raise InputError(f"The outside model uses {uses}, and none of that is among these covariates. Check the names.")
    if lacking := [name for name in model.variables if fold(name) not in ours]:
        notes.append(f"The outside model also adjusts for {listed(lacking, 8)}, left out here for want of a column.")
    return _rebased(given, encoding, notes)._replace(named=used)


def _their_levels(ours: TermGroup, theirs: TermGroup, coef: pd.Series) -> dict[str, float]:
    levels = {}
    for level in ours.level_terms:
        with suppress(InputError):  # a level that they never saw
            levels[level] = float(coef.get(f"{theirs.name}={theirs.inputs[0].value_of(level)}", 0.0))
    if ours.reference not in levels and any(levels.values()):
        raise InputError(
            f"The outside model has no level '{ours.reference}' of {ours.name}, which is the reference here. "
            f"Choose a reference that both sites have: {listed(levels, 10)}."
        )
    base = levels.get(str(ours.reference), 0.0)
    return {level: value - base for level, value in levels.items()}


def _apart(ours: Any, theirs: Any) -> bool:
    return not (theirs.low <= ours.typical <= theirs.high and ours.low <= theirs.typical <= ours.high)
