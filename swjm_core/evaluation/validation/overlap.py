"""Whether a cohort's patients are those to whom a model was fitted."""

import numpy as np
from scipy.special import chdtr

from swjm_core.cohort.cohort import Cohort
from swjm_core.evaluation.validation.outside import columns_for, unseen_levels
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.population import Description, follow_up_marks

TOO_ALIKE = 1e-4  # the chance that other patients, even of the same hospital, would match a model's averages so well
ALIKE = 1e-2  # enough, where the counts are also those of the model's cohort give or take a few patients
FEW = 0.01  # of the patients
MOST_TERMS = 200  # more add only cost


def is_same_cohort(estimate: Estimate, cohort: Cohort) -> bool:
    """Whether the cohort has the very counts and follow-up of the one that the model was fitted to."""
    counts = cohort.n_patients, cohort.n_readmissions, cohort.n_deaths
    marks = follow_up_marks(cohort.stop[cohort.last_rows])
    return counts == estimate.description[:3] and np.allclose(marks, estimate.description[3:6], rtol=1e-9, atol=0)


def is_too_alike(estimate: Estimate, cohort: Cohort) -> bool:
    """Whether the cohort's average events and covariates are closer to the model's than sampling would leave them.

    That happens only where the two share most of their patients, and it needs nothing about any one of them.
    """
    known = estimate.description
    features = [np.bincount(cohort.patient, events).astype(float) for events in (cohort.readmission, cohort.death)]
    means = [known.n_readmissions / known.n_patients, known.n_deaths / known.n_patients]
    for name, column in columns_for(estimate, cohort).items():
        variable, values = estimate.encoding[name], cohort.baseline[column].rename(name)
        comparable = variable.is_text == (values.dtype == "category") and not unseen_levels(variable, values)
        if comparable and not variable.unknown(values).any() and len(features) < MOST_TERMS:
            features += estimate.encoding.only([name]).columns(values.to_frame())
            means += estimate.term_means[estimate.encoding.terms_of(name)].tolist()
    table = np.array(features, dtype=float)
    centres, deviations = table.mean(axis=1), table.std(axis=1)
    varies = deviations > 1e-12 * np.abs(centres)
    if not varies.any():
        return False
    gaps = (centres - means)[varies] / deviations[varies]
    variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(table[varies])))
    free = variances > 1e-8
    distance = ((gaps @ axes[:, free]) ** 2 / variances[free]).sum() / (1 / cohort.n_patients + 1 / known.n_patients)
    return bool(chdtr(free.sum(), distance) < (ALIKE if _differs_by_a_few(known, cohort) else TOO_ALIKE))


def _differs_by_a_few(known: Description, cohort: Cohort) -> bool:
    """Whether adding a few patients, or leaving a few out, could turn the model's counts into the cohort's."""
    gaps = np.subtract((cohort.n_patients, cohort.n_readmissions, cohort.n_deaths), known[:3])
    patients, readmissions, deaths = gaps * np.sign(gaps[0])
    return bool(0 < patients <= max(FEW * known.n_patients, 1) and readmissions >= 0 and 0 <= deaths <= patients)


def shared_events(own: Cohort, other: Cohort) -> float:
    """The share of the other cohort's events that have the same patient id and time in the model's own."""

    def events(cohort: Cohort) -> set[tuple[str, float]]:
        rows = cohort.readmission | cohort.death
        return set(zip(cohort.ids[cohort.patient[rows]].astype(str), cohort.stop[rows], strict=True))

    return len(events(own) & (theirs := events(other))) / max(len(theirs), 1)
