"""Each penalty as the step it takes: the dual norm of a term's two scores, and the direction that attains it."""

import math

from swjm_core.jit import kernel

COOP, LASSO, GROUP = range(3)
CODES = {"coop": COOP, "lasso": LASSO, "group": GROUP}


@kernel
def steepest(penalty: int, readmission: float, death: float) -> tuple[float, float, float]:
    """The dual norm, and the direction on the penalty's unit ball."""
    if penalty == GROUP or (penalty == COOP and readmission * death > 0):
        norm = math.sqrt(readmission * readmission + death * death)
        return norm, readmission / max(norm, 1e-300), death / max(norm, 1e-300)
    if abs(readmission) >= abs(death):
        return abs(readmission), math.copysign(1.0, readmission), 0.0
    return abs(death), 0.0, math.copysign(1.0, death)
