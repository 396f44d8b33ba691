"""Multiple imputation by chained equations, with predictive mean matching.

The outcomes are among the predictors, as they must be for unbiased ratios (White and Royston 2009). So these values
serve to estimate coefficients only, and never to predict for a patient or to score a model.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.models.design import DesignMatrix
from swjm_core.models.risks import FrailtyLaw
from swjm_core.monitor import Monitor

IMPUTATIONS = 10
COMMON = 0.05  # the share of patients from which a number's gaps are imputed; below it the median does no harm
FEWEST_KNOWN = 20  # patients with a value, to learn from
WARM_UP = 4  # rounds of the chain before the first that is kept
DONORS = 5
MOST_PREDICTORS, PATIENTS_PER_PREDICTOR = 30, 10


def variables_to_impute(cohort: Cohort) -> list[str]:
    """The numbers that many patients lack at the start, those with the fewest gaps first."""
    numbers = cohort.covariates.select_dtypes("number")
    gaps = numbers.isna().to_numpy()[cohort.first_rows].sum(axis=0)
    wanted = (gaps >= COMMON * cohort.n_patients) & (cohort.n_patients - gaps >= FEWEST_KNOWN)
    return [name for _, name in sorted(zip(gaps[wanted], numbers.columns[wanted], strict=True))]


def imputed_tables(design: DesignMatrix, names: list[str], seed: int, monitor: Monitor) -> list[pd.DataFrame]:
    """Versions of the cohort's covariates. In each, one draw fills all of a patient's gaps in one of these numbers."""
    cohort, rng = design.cohort, np.random.default_rng([seed, IMPUTATIONS])
    units = design.first_units()
    terms = design.z[:, units[np.argsort(design.model.patient[units])]].clip(-3, 3)  # (terms, patients)
    outcomes = _outcome_summaries(design)
    links = [_Link(design, name, terms, outcomes) for name in names]
    place, tables = np.argsort(design.patients)[cohort.patient], []
    for number in range(-WARM_UP if len(links) > 1 else 0, IMPUTATIONS):
        filled = {}
        for link in links:
            monitor.check()
            donor = link.donors(np.vstack([outcomes, terms[link.predictors]]), rng)
            terms[link.term] = link.scores[donor]
            if number >= 0:
                filled[link.name] = cohort.covariates[link.name].fillna(pd.Series(link.values[donor][place]))
        if number >= 0:
            tables.append(cohort.covariates.assign(**filled))
    return tables


def _outcome_summaries(design: DesignMatrix) -> Floats:
    """(summaries, patients) standardised: each outcome's events, and those that the average patient would have had."""
    events, excess = design.model.excess_events(np.zeros((2, design.z.shape[1])), FrailtyLaw(0.0))
    expected = np.array([np.bincount(design.model.patient, own, design.n) for own in events - excess]) / design.weights
    readmissions, died = design.event_counts
    ratio = np.sqrt((1 + readmissions) / (1 + expected[0]))
    summaries = np.array([died, np.log1p(readmissions), *np.log1p(expected), ratio])
    summaries = summaries[np.ptp(summaries, axis=1) > 1e-9]
    return (summaries - summaries.mean(axis=1, keepdims=True)) / summaries.std(axis=1, keepdims=True)


class _Link:
    """One number's equation in the chain. Arrays follow the design's order of patients."""

    def __init__(self, design: DesignMatrix, name: str, terms: Floats, outcomes: Floats) -> None:
        self.name, self.term = name, design.encoding.terms_of(name).start
        first_values = design.cohort.baseline[name].to_numpy(dtype=float, na_value=np.nan)
        self.values: Floats = first_values[design.patients]
        self.known: Flags = ~np.isnan(self.values)
        ranks = pd.Series(self.values).rank().to_numpy()
        self.scores: Floats = np.nan_to_num(ndtri(ranks / (self.known.sum() + 1)))  # normal, whatever the skew

        # The terms that say most about this number, or about the outcomes.
        targets = np.vstack([self.scores / np.sqrt(self.known.mean()), outcomes[:2]])
        relevance = np.abs(terms @ targets.T.astype(terms.dtype)).max(axis=1)
        order = np.argsort(-relevance, kind="stable")
        self.predictors = order[order != self.term][: min(MOST_PREDICTORS, self.known.sum() // PATIENTS_PER_PREDICTOR)]

    def donors(self, predictors: Floats, rng: np.random.Generator) -> Ints:
        """(patients,) whose value each takes: their own, or that of someone for whom much the same is predicted."""
        x = np.vstack([np.ones(len(self.known)), predictors]).T
        known, unknown = rng.permutation(np.flatnonzero(self.known)), np.flatnonzero(~self.known)
        seen, y = x[known], self.scores[known]
        inverse = np.linalg.pinv(seen.T @ seen, 1e-8, hermitian=True)
        fitted = inverse @ (y @ seen)
        predicted = seen @ fitted
        # The unknown patients take a draw of the regression, so that imputations differ as much as it is unsure.
        drawn = fitted + inverse @ (((y - predicted) * rng.standard_normal(len(y))) @ seen)
        order = np.argsort(predicted, kind="stable")
        lowest = np.clip(np.searchsorted(predicted[order], x[unknown] @ drawn) - DONORS // 2, 0, len(y) - DONORS)
        donor = np.arange(len(self.known))
        donor[unknown] = known[order[lowest + rng.integers(DONORS, size=len(unknown))]]
        return donor
