"""Whether a fit's assumptions hold in its own cohort: effects that stay constant, and straight-line effects."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.evaluation.validation.metrics import FEWEST
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.models.design import DesignMatrix
from swjm_core.models.linear import predictors
from swjm_core.models.risks import FrailtyLaw
from swjm_core.monitor import Monitor
from swjm_core.prediction.fit import Fit
from swjm_core.prediction.uncertainty import Z_95
from swjm_core.selection.refit import Refitter

BINS = 6
EFFECT_COLUMNS = ["outcome", "term", "split", "early", "late", "p", "flagged"]
RESIDUAL_COLUMNS = ["outcome", "variable", "value", "observed", "expected", "ratio", "low", "high", "p", "flagged"]


def constant_effects(fit: Fit, monitor: Monitor | None = None) -> pd.DataFrame:
    """Each effect of a JFM, refitted as one log ratio up to the outcome's median event time and one after.

    `p` tests their difference, and is NaN where either half has too few events. The table is empty for a JSCM.
    """
    estimate, cohort = fit.selected, fit.cohort
    if not MODELS[estimate.model].can.give_hazard_ratios or not estimate.variables:
        return pd.DataFrame(columns=EFFECT_COLUMNS)
    encoding, parts = estimate.in_use
    used = parts[:2] != 0
    # A curve is tested by its first term, which is the nearest to a straight line.
    tested = np.concatenate([np.arange(len(g.terms)) < len(g.straight_terms) for g in encoding.groups])
    per_unit = np.concatenate([np.resize(np.diag(g.straightened()), len(g.terms)) for g in encoding.groups])
    labels = np.concatenate([np.resize(g.straight_terms, len(g.terms)) for g in encoding.groups])
    events = (cohort.readmission, cohort.death)
    splits = [float(np.median(cohort.stop[flags])) if flags.any() else np.inf for flags in events]
    x, cut, source = encoding.encode(cohort.covariates), *_cut(cohort, splits)
    outcome, term = np.nonzero(used & tested)
    testable = np.array(
        [_informed(x[:, j], events[k], cohort.stop > splits[k]) for k, j in zip(outcome, term, strict=True)], dtype=bool
    )
    x = (x - x.mean(axis=0))[source]
    late = x[:, term] * (cut.stop[:, None] > np.array(splits)[outcome])
    cut = replace(cut, covariates=pd.DataFrame(np.hstack([x, late])).rename(columns=str))
    design, added = DesignMatrix(cut, "jfm", fit.settings.frailty), x.shape[1] + np.arange(len(term))
    wanted = np.hstack([used, (outcome == np.arange(2)[:, None]) & testable])
    refitter = Refitter(design, fit.settings, monitor or Monitor())
    solution = refitter.fit(design.encoding, wanted).refit(design.encoding, cautious=False)
    errors = solution.errors
    theta = np.where(solution.mask, solution.theta, np.nan)
    p = 2 * ndtr(-np.abs(theta / errors)[outcome, added])
    early, change = ((theta / design.scale)[outcome, own] * per_unit[term] for own in (term, added))
    early = np.where(np.isnan(change), np.nan, early)
    columns = np.array(OUTCOMES)[outcome], labels[term], np.array(splits)[outcome]
    return pd.DataFrame(dict(zip(EFFECT_COLUMNS, (*columns, early, early + change, p, _flagged(p)), strict=True)))


def _cut(cohort: Cohort, splits: list[float]) -> tuple[Cohort, Ints]:
    """The cohort's rows cut at those times, without covariates, and the row that each piece came from."""
    edges = np.array([-np.inf, *sorted(splits), np.inf])
    start, stop = np.maximum(cohort.start[:, None], edges[:-1]), np.minimum(cohort.stop[:, None], edges[1:])
    kept = start < stop
    source = np.nonzero(kept)[0]
    last = stop[kept] == cohort.stop[source]
    flags = cohort.readmission[source] & last, cohort.death[source] & last, cohort.can_be_readmitted[source]
    rows = cohort.patient[source], start[kept], stop[kept]
    return Cohort(cohort.ids, *rows, *flags, pd.DataFrame(), cohort.first_event_only), source


def _informed(values: Floats, events: Flags, late: Flags) -> bool:
    """Whether each half has a few events away from its most common value of the term."""
    halves = (values[events & half] for half in (late, ~late))
    return all(len(own) - np.unique(own, return_counts=True)[1].max(initial=0) >= FEWEST for own in halves)


def residual_groups(fit: Fit) -> pd.DataFrame:
    """Observed and expected events in up to six groups of each continuous covariate, in the model or not.

    Their difference is the group's summed martingale residual. `p` tests all of a variable's groups together.
    """
    design, estimate = fit.design, fit.selected
    (encoding, parts), patient = estimate.in_use, design.model.patient
    fitted = design.with_terms(encoding)
    eta = predictors(parts[:2] * fitted.scale, fitted.z)
    observed, left = design.model.excess_events(eta, FrailtyLaw(estimate.frailty_variance, estimate.frailty_power))
    tests = []
    for variable in design.encoding.inputs:
        z = design.z[j := design.terms_of((variable.name,))[:1]].ravel()
        if variable.choices or len(np.unique(z)) < BINS:
            continue
        group = np.unique(np.searchsorted(np.quantile(z, np.arange(1, BINS) / BINS), z), return_inverse=True)[1]
        values = np.bincount(group, z) / np.bincount(group) * design.scale[j] + design.centre[j]
        for k, outcome in enumerate(OUTCOMES):
            if group.max() and observed[k].sum() >= FEWEST * (group.max() + 1):
                table = _residuals(group, patient, observed[k], left[k])
                tests.append(table.assign(outcome=outcome, variable=variable.name, value=values))
    if not tests:
        return pd.DataFrame(columns=RESIDUAL_COLUMNS)
    flags = _flagged(np.array([table["p"][0] for table in tests]))
    marked = (table.assign(flagged=flag) for table, flag in zip(tests, flags, strict=True))
    return pd.concat(marked, ignore_index=True)[RESIDUAL_COLUMNS]


def _residuals(group: Ints, patient: Ints, observed: Floats, left: Floats) -> pd.DataFrame:
    size, n = group.max() + 1, patient.max() + 1
    by_patient = np.bincount(group * n + patient, left, size * n).reshape(size, n)
    events, excess = np.bincount(group, observed), by_patient.sum(axis=1)
    expected = np.maximum(events - excess, 1e-9)
    # Summed by patient, since one patient's events go together; but never less than a Poisson count would vary.
    variance = np.maximum(np.square(by_patient).sum(axis=1), expected)
    ratio, margin = events / expected, Z_95 * np.sqrt(variance) / expected
    table = {"observed": events, "expected": expected, "ratio": ratio, "low": np.maximum(ratio - margin, 0)}
    return pd.DataFrame(table | {"high": ratio + margin, "p": chdtrc(size - 1, (excess**2 / variance).sum())})


def _flagged(p: Floats) -> Flags:
    """Bonferroni at 5% over the tests that were made."""
    return p * np.isfinite(p).sum() < 0.05
