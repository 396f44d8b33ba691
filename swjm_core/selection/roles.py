"""The part a variable plays: in both outcomes, in one, or in neither."""

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.terms.encoding import Encoding

SHARED_SAME = "shared (same direction)"
SHARED_OPPOSITE = "shared (opposite directions)"
READMISSION_ONLY = "readmission only"
DEATH_ONLY = "death only"
NOT_CONFIRMED = "not confirmed"
NOT_ESTIMABLE = "could not be estimated"
FORCED = "forced in, no role shown"
UNTESTED = "kept untested"  # the solver failed
FORCED = "forced in, no role shown"
UNTESTED = "kept untested"  # the solver failed
NOT_SELECTED = "not selected"
ROLES = (SHARED_SAME, SHARED_OPPOSITE, READMISSION_ONLY, DEATH_ONLY)
WITHOUT_ROLE = (FORCED, UNTESTED, NOT_ESTIMABLE, NOT_CONFIRMED)  # what else can become of a candidate


def roles_of(alpha: pd.Series | Floats, beta: pd.Series | Floats, encoding: Encoding | None = None) -> pd.Series:
    """Each variable's role, from which coefficients are non-zero. Without an encoding, each term is a variable.

    The direction of a category or a curve is the sign of the sum of its terms' products.
    """
    owner, names = (
        (np.arange(len(alpha)), pd.Series(alpha).index) if encoding is None else (encoding.owner, encoding.names)
    )
    a, b = np.asarray(alpha), np.asarray(beta)
    readmission, death, agreement = (np.bincount(owner, part, len(names)) for part in (abs(a), abs(b), a * b))
    shared = (readmission > 0) & (death > 0)
    roles = np.select([shared & (agreement >= 0), shared, readmission > 0, death > 0], ROLES, NOT_SELECTED)
    return pd.Series(roles, pd.Index(names, name="variable"), name="role")
