"""What the data could have shown about the variables that a fit left out.

Each is added to the fitted model in turn, for both outcomes, and judged by one Newton step and its sandwich variance.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtri, chndtrinc

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.data.encoding import Variable
from swjm_core.display.effects import level_contrast
from swjm_core.display.wording import number_text
from swjm_core.errors import require_number
from swjm_core.evaluation.noise import CONTINUOUS, kind_of
from swjm_core.models.catalog import MAX_FRAILTY_VARIANCE, MODELS, OUTCOMES
from swjm_core.monitor import Monitor
from swjm_core.prediction.fit import Fit
from swjm_core.prediction.uncertainty import Z_95
from swjm_core.selection.confirmation import FEW_PATIENTS, LEVEL
from swjm_core.selection.system import System

POWER = 0.8
MATTERS = 1.5  # the usual smallest ratio that would matter
OVERLAP = 0.9  # the share of a term's variance that the model's own terms may explain
BLOCK_TERMS = 40
COLUMNS = ["variable", "term", "contrast", "outcome", "events", "detectable", "low", "high", "overlap"]

UNIMPORTANT = "tested and found unimportant"
HINT = "a hint, not confirmed"
TOO_FEW = "too few events to tell"
OVERLAPS = "overlaps a selected variable"


def detectable_effects(fit: Fit, monitor: Monitor) -> pd.DataFrame:
    """A row per term and outcome of each variable outside the model. Ratios are for the `contrast`.

    `detectable` is the smallest ratio (or its inverse) that confirmation would pass four times in five. `low` and
    `high` are a rough 95% interval. For a flag or a level, `events` counts those on the side that has fewer.
    """
    design, encoding, estimate = fit.design, fit.design.encoding, fit.estimate
    theta = np.array([estimate.alpha, estimate.beta]) * design.scale
    left_out = [v for v, name in enumerate(encoding.names) if name not in estimate.variables]
    level = LEVEL * (len(estimate.variables) + 1) / len(encoding.names)  # Benjamini-Hochberg's, for one more
    occurs, rows = design.event_counts.any(axis=1), []
    for block in np.array_split(left_out, -(-np.isin(encoding.owner, left_out).sum() // BLOCK_TERMS) or 1):
        added = np.isin(encoding.owner, block) & occurs[:, None]
        if not added.any():
            continue
        system = System(design, (theta != 0) | added, design.equations("resample"), monitor)
        x = system.pack(theta, estimate.frailty_variance)
        parts = system.value(x), system.slope(x), system.score_variance(x, fit.settings.seed)
        outcome, term = np.nonzero(system.mask)
        free = [0 < estimate.frailty_variance < MAX_FRAILTY_VARIANCE] * system.has_variance
        in_model, overlap = np.append(theta[system.mask] != 0, free).astype(bool), _overlap(system, theta)
        for v in block:
            own = np.flatnonzero(encoding.owner[term] == v)
            if len(own):
                step, covariance = _one_step(*parts, own, np.flatnonzero(in_model))
                rows += _rows(fit, v, outcome[own], term[own], step, covariance, overlap, level)
    return pd.DataFrame(rows, columns=COLUMNS)


def with_verdicts(table: pd.DataFrame, matters: float = MATTERS) -> pd.DataFrame:
    """A variable is unimportant only where its interval rules out a ratio of `matters`, either way."""
    require_number("The ratio that matters", matters, 1.01, 100)
    low, high = table["low"].astype(float), table["high"].astype(float)
    cases = [(low > 1 / matters) & (high < matters), (low > 1) | (high < 1), table["overlap"].astype(float) > OVERLAP]
    return table.drop(columns="overlap").assign(verdict=np.select(cases, [UNIMPORTANT, HINT, OVERLAPS], TOO_FEW))


def _one_step(value: Floats, slope: Floats, spread: Floats, own: Ints, in_model: Ints) -> tuple[Floats, Floats]:
    """The estimates and covariance of the coefficients at `own`. Infinite where they follow from the model's."""
    both = np.append(own, in_model)
    left, sizes, right = np.linalg.svd(np.nan_to_num(slope[np.ix_(both, both)]))
    bread = ((right.T / np.maximum(sizes, 1e-14)) @ left.T)[: len(own)]
    return bread @ value[both], bread @ spread[np.ix_(both, both)] @ bread.T


def _overlap(system: System, theta: Floats) -> Floats:
    """(terms,) the share of each term's variance that the model's terms explain."""
    terms = np.flatnonzero(system.mask.any(axis=0))
    gram, used = system.z @ system.z.T / system.z.shape[1], theta.any(axis=0)[terms]
    shares = np.zeros(theta.shape[1])
    shares[terms] = (gram[used] * (np.linalg.pinv(gram[np.ix_(used, used)]) @ gram[used])).sum(axis=0)
    return shares


def _rows(
    fit: Fit, v: int, outcomes: Ints, terms: Ints, step: Floats, covariance: Floats, overlap: Floats, level: float
) -> Iterator[tuple]:
    design, variable = fit.design, fit.design.encoding.variables[v]
    first, events = np.searchsorted(design.encoding.owner, v), _events(fit, variable)
    needed = np.sqrt(chndtrinc(chdtri(len(terms), level), len(terms), 1 - POWER))  # standard errors
    for k, (outcome, term) in enumerate(zip(outcomes, terms, strict=True)):
        count, patients = events[outcome][term - first]
        continuous = kind_of(variable) == CONTINUOUS
        size = 2.0 if continuous else 1 / design.scale[term]
        error = np.sqrt(max(covariance[k, k], 0)) * size
        if patients < 2 or overlap[term] > 1 - 1e-6 or not design.varies[term]:
            error = np.inf
        elif patients < FEW_PATIENTS:  # the sandwich is far too small here, as in confirmation
            error = max(error, np.sqrt(1 / (patients - 1)))
        with np.errstate(over="ignore"):
            ratios = np.exp([needed * error, step[k] * size - Z_95 * error, step[k] * size + Z_95 * error])
        name = design.encoding.terms[term]
        contrast = f"per {number_text(2 * design.scale[term], 2)}" if continuous else level_contrast(variable, name)
        yield variable.name, name, contrast, OUTCOMES[outcome], count, *ratios, overlap[term]


def _events(fit: Fit, variable: Variable) -> list[list[tuple[int, int]]]:
    """For each outcome and term: the events that inform it, and the patients who had them."""
    cohort = fit.cohort
    column = cohort.covariates[variable.name]
    if MODELS[fit.settings.model].accelerates:
        column = column.iloc[cohort.first_rows[cohort.patient]]
    if kind_of(variable) == CONTINUOUS:
        sides = [[column.notna().to_numpy()]]
    else:
        levels = [values == 1 for values in variable.encode(column)]
        sides = [[level, ~np.any(levels, axis=0)] for level in levels]

    def count(rows: Flags) -> tuple[int, int]:
        return int(rows.sum()), len(np.unique(cohort.patient[rows]))

    return [
        [min(count(side & flags) for side in pair) for pair in sides] for flags in (cohort.readmission, cohort.death)
    ]
