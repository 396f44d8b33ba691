"""A Fine-Gray fit's curves, beside those observed."""

import numpy as np
import pandas as pd

from swjm_core.companions.fine_gray.fit import FineGrayFit
from swjm_core.companions.wording import EVERYONE, curve_times, observed_curve

THIRDS = ("Lowest third", "Middle third", "Highest third")


def incidence_curves(fit: FineGrayFit) -> pd.DataFrame:
    """The `observed` and `fitted` risk, in thirds of predicted risk, or for everyone where ties leave no thirds."""
    eta, times = fit.endpoint.terms.z @ fit.standardized, curve_times(fit.endpoint)
    third = np.searchsorted(np.quantile(eta, [1 / 3, 2 / 3]), eta)
    even = np.bincount(third, minlength=3).min() > len(eta) / 5
    groups = {name: third == k for k, name in enumerate(THIRDS)} if even else {EVERYONE: third >= 0}
    parts = [
        observed_curve(fit.endpoint, times, name, own).assign(fitted=fit.mean_incidence(times, own))
        for name, own in reversed(groups.items())
    ]
    table = pd.concat(parts, ignore_index=True)
    return table.assign(fitted=table["fitted"].where(table["observed"].notna()))
