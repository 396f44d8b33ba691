"""Describing a cohort's values so that none of them points to a person."""

import numpy as np

from swjm_core.arrays import Floats

CROWD = 5  # the fewest patients, or events, behind anything that a saved model says


def crowd_quantiles(ordered: Floats, shares: Floats) -> Floats:
    """Each is the mean of the `CROWD` sorted values around that quantile, so it is no one patient's."""
    size = min(CROWD, len(ordered))
    first = np.clip(np.rint(shares * len(ordered) - size / 2), 0, len(ordered) - size).astype(int)
    crowds = ordered[first[:, None] + np.arange(size)]
    return np.clip(crowds.mean(axis=1), crowds[:, 0], crowds[:, -1])  # equal values give that very value
