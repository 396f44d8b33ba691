"""What the data could have shown about a variable that a fit left out, found by adding it to the confirmed model."""

from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri, chndtrinc

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import require_number
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.models.design import DesignMatrix
from swjm_core.models.risks import FrailtyLaw
from swjm_core.models.root import Start
from swjm_core.monitor import Monitor
from swjm_core.prediction.fit import Fit
from swjm_core.prediction.uncertainty import Z_95
from swjm_core.selection.confirmation import LEVEL, confirm
from swjm_core.selection.refit import Refitter
from swjm_core.selection.settings import Settings
from swjm_core.terms.encoding import Encoding, encoding_of
from swjm_core.terms.groups import TermGroup
from swjm_core.words import number_text

POWER = 0.8
MATTERS = 1.5  # the usual smallest ratio that would matter
OVERLAP = 0.9  # the share of a term's variance that the model's own terms may explain


class Absence(StrEnum):
    """What it means that a variable was left out."""

    UNIMPORTANT = "tested and found unimportant"
    HINT = "a hint, not confirmed"
    OVERLAPS = "overlaps a selected variable"
    TOO_FEW = "too few events to tell"


class Base(NamedTuple):
    """The confirmed model."""

    settings: Settings
    encoding: Encoding  # of its variables
    theta: Floats  # (2, their terms) standardised
    frailty: FrailtyLaw
    n_tests: float  # that confirmation allowed for


class Effect(NamedTuple):
    """One term and outcome. Ratios are for the `contrast`: two standard deviations of a measurement."""

    variable: str
    contrast: str
    outcome: str
    events: int  # for a flag or a level, on whichever side has fewer
    detectable: float  # the smallest ratio, or its inverse, that confirmation would pass four times in five
    ratio: float
    low: float
    high: float
    overlap: float


def base_of(fit: Fit, monitor: Monitor) -> Base:
    found = fit.confirmation or confirm(fit.design, fit.path, fit.lambda_, monitor)
    encoding = found.design.encoding
    names = [encoding.names[v] for v in np.unique(encoding.owner[found.kept.mask.any(axis=0)])]
    theta = found.kept.theta[:, found.design.terms_of(tuple(names))]
    return Base(fit.settings, encoding.only(names), theta, found.kept.frailty, found.n_tests)


def probe(base: Base, cohort: Cohort, name: str, monitor: Monitor) -> list[Effect]:
    """Solve the confirmed model with this variable in both outcomes."""
    settings, group = base.settings, encoding_of(cohort).group(name)
    encoding = Encoding((*base.encoding.groups, group))
    small = replace(cohort, covariates=cohort.covariates[[own.name for own in encoding.inputs]])
    design = DesignMatrix(small, settings.model, settings.frailty).with_terms(encoding)
    terms, theta = design.terms_of((name,)), np.pad(base.theta, ((0, 0), (0, len(group.terms))))
    wanted = np.array([np.bincount(encoding.owner, row != 0) > 0 for row in theta])
    wanted[:, -1] = True
    refitter = Refitter(design, settings, monitor, Start(theta, base.frailty))
    solution = refitter.fit(encoding, wanted, {name: 1.0}).refit(encoding)
    errors = np.nan_to_num(solution.errors, nan=np.inf)
    outcomes = np.flatnonzero(design.event_counts.any(axis=1))
    # Confirmation tests all of a variable's coefficients together, at Benjamini-Hochberg's level for one more.
    level = LEVEL * min((len(base.encoding.groups) + 1) / max(base.n_tests, 1), 1)
    freedom = max(len(outcomes) * len(terms), 1)
    needed = np.sqrt(chndtrinc(chdtri(freedom, level), freedom, 1 - POWER))
    events, overlap, effects = _events(small, group, settings.model), _overlap(design, terms), []
    for k, term in enumerate(terms):
        if contrast := group.contrast(group.terms[k]):
            size = 1 / design.scale[term]
        else:
            size, contrast = 2.0, f"per {number_text(2 * design.scale[term], 2)}"
        for outcome in outcomes:
            value, error = size * solution.theta[outcome, term], size * errors[outcome, term]
            logs = needed * error, value if error < np.inf else np.nan, value - Z_95 * error, value + Z_95 * error
            with np.errstate(over="ignore"):
                detectable, ratio, low, high = np.exp(logs).tolist()
            named = name, contrast, OUTCOMES[outcome]
            effects.append(Effect(*named, int(events[k, outcome]), detectable, ratio, low, high, overlap[k]))
    return effects


def with_verdicts(effects: tuple[Effect, ...], matters: float = MATTERS) -> pd.DataFrame:
    """A variable is unimportant only where its interval rules out a ratio of `matters`, either way."""
    require_number("The ratio that matters", matters, 1.01, 100)
    table = pd.DataFrame(list(effects), columns=Effect._fields)
    low, high, overlap = (table[name].to_numpy(float) for name in ("low", "high", "overlap"))
    cases = {
        Absence.UNIMPORTANT: (low > 1 / matters) & (high < matters),
        Absence.HINT: (low > 1) | (high < 1),
        Absence.OVERLAPS: overlap > OVERLAP,
    }
    return table.drop(columns="overlap").assign(verdict=np.select(list(cases.values()), list(cases), Absence.TOO_FEW))


def _overlap(design: DesignMatrix, terms: Ints) -> list[float]:
    """The share of each of these terms' variance that the earlier variables explain."""
    gram, model = (design.z @ design.z.T).astype(float) / design.z.shape[1], len(design.z) - len(terms)
    cross = gram[:model, terms]
    return (cross * (np.linalg.pinv(gram[:model, :model], 1e-6) @ cross)).sum(axis=0).tolist()


def _events(cohort: Cohort, group: TermGroup, model: str) -> Ints:
    """(terms, 2)"""
    known = cohort.covariates[[own.name for own in group.inputs]]
    if not MODELS[model].can.follow_changing_values:
        known = known.iloc[cohort.first_rows[cohort.patient]]

    def count(rows: Flags) -> Ints:
        return np.array([cohort.readmission[rows].sum(), cohort.death[rows].sum()])

    if not all(own.choices for own in group.inputs):
        return np.tile(count(known.notna().all(axis=1).to_numpy()), (len(group.terms), 1))
    levels = [values == 1 for values in group.columns(known)]
    return np.array([np.minimum(count(level), count(~np.any(levels, axis=0))) for level in levels])
