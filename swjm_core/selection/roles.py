"""The part a variable plays: in both outcomes, in one, or in neither."""

import numpy as np
import pandas as pd

from swjm_core.terms.encoding import Encoding

SHARED_SAME = "shared (same direction)"
SHARED_OPPOSITE = "shared (opposite directions)"
READMISSION_ONLY = "readmission only"
DEATH_ONLY = "death only"
NOT_CONFIRMED = "not confirmed"
NOT_ESTIMABLE = "could not be estimated"
NOT_SELECTED = "not selected"
ROLES = (SHARED_SAME, SHARED_OPPOSITE, READMISSION_ONLY, DEATH_ONLY)


def roles_of(alpha: pd.Series, beta: pd.Series, encoding: Encoding | None = None) -> pd.Series:
    """Each variable's role, from which coefficients are non-zero. Without an encoding, each term is a variable.

    A category's direction is the sign of the sum of its levels' products.
    """
    owner, names = (np.arange(len(alpha)), alpha.index) if encoding is None else (encoding.owner, encoding.names)
    a, b = alpha.to_numpy(), beta.to_numpy()
    readmission, death, agreement = (np.bincount(owner, part, len(names)) for part in (abs(a), abs(b), a * b))
    shared = (readmission > 0) & (death > 0)
    roles = np.select([shared & (agreement >= 0), shared, readmission > 0, death > 0], ROLES, NOT_SELECTED)
    return pd.Series(roles, pd.Index(names, name="variable"), name="role")
