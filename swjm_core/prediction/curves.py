"""Many patients' risks over time, a batch at a time so that memory stays small."""

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.models.catalog import MODELS
from swjm_core.models.follow_up import Baselines
from swjm_core.models.risks import MEASURES, BaselineError, Situation

KNOTS = 512  # sums over more readmission times than this take neighbouring times together
BATCH_CELLS = 100_000  # patients x knots at a time


def risk_curves(model: str, baselines: Baselines, situation: Situation, times: Floats) -> Floats:
    """(measures, patients, times), NaN past follow-up."""
    n_patients = situation.ratios.shape[1]
    out = np.empty((len(MEASURES), n_patients, len(times)))
    size = BATCH_CELLS // max(KNOTS, len(times)) + 1
    for low in range(0, n_patients, size):
        batch = slice(low, low + size)
        prognosis = MODELS[model].prognosis(baselines, situation.of(batch), BaselineError())
        for k, (values, known) in enumerate(
            zip(prognosis.measures(times, KNOTS), prognosis.supported(times), strict=True)
        ):
            out[k, batch] = np.where(known, values, np.nan)
    return out
