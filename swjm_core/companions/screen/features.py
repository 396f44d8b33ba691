"""What the screen's trees see: each patient's first covariates, and their events beyond the cohort's average."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.evaluation.stability.noise import KINDS, kind_of
from swjm_core.models.design import follow_up
from swjm_core.models.frailty.cox import cox_residuals, risk_sets
from swjm_core.terms.encoding import Encoding, encoding_of
from swjm_core.terms.inputs import Category

FEWEST_COPIES = 10  # of each kind: a bar set by fewer is passed too often by chance


class Features(NamedTuple):
    x: Floats  # (patients, terms) single precision
    owner: Ints  # (terms,) each term's variable, counting the real ones and then the copies
    kinds: Ints  # (variables,) positions in KINDS


def tree_terms(encoding: Encoding, patients: pd.DataFrame) -> Floats:
    """(patients, terms) with an indicator for every level. Numbers run from 0 to 1, which single precision can hold."""
    columns = []
    for variable in encoding.inputs:
        values = variable.read(patients[variable.name])
        if isinstance(variable, Category):
            columns += [(values == code) * 1.0 for code in range(len(variable.levels))]
        else:
            columns.append((values - variable.low) / (variable.high - variable.low or 1.0))
    return np.ascontiguousarray(np.transpose(columns), dtype=np.float32)


def features(cohort: Cohort) -> Features:
    variables = encoding_of(cohort).inputs
    owner = np.repeat(np.arange(len(variables)), [len(group.every_term) for group in encoding_of(cohort).groups])
    kinds = np.array([KINDS.index(kind_of(variable)) for variable in variables])
    return Features(tree_terms(encoding_of(cohort), cohort.baseline), owner, kinds)


def with_copies(real: Features, rng: np.random.Generator) -> Features:
    """The variables, then permuted copies of them all: several rounds for a kind that has few."""
    parts, owners, kinds = [real.x], [real.owner], [real.kinds]
    rounds = np.ceil(FEWEST_COPIES / np.bincount(real.kinds)[real.kinds])
    for done in range(int(rounds.max())):
        copied = rounds > done
        parts.append(rng.permutation(real.x[:, copied[real.owner]]))
        owners.append(sum(map(len, kinds)) + (copied.cumsum() - 1)[real.owner[copied[real.owner]]])
        kinds.append(real.kinds[copied])
    return Features(np.ascontiguousarray(np.hstack(parts)), np.concatenate(owners), np.concatenate(kinds))


def martingale_residuals(cohort: Cohort, outcome: int) -> Floats:
    """(patients,) events, less those expected from their time at risk under the model with no covariates."""
    rows = follow_up(cohort).take(np.argsort(-cohort.stop, kind="stable"))
    residuals = np.empty(cohort.n_rows)
    cox_residuals(risk_sets(rows, outcome).weighted(np.ones(cohort.n_rows)), np.zeros(cohort.n_rows), residuals)
    return np.bincount(rows.patient, residuals, cohort.n_patients).astype(float)
