"""The models on offer. A new one is a folder beside these, and an entry in `MODELS`."""

from swjm_core.models.frailty.kind import JFM
from swjm_core.models.scale_change.kind import JSCM

MODELS = {"jfm": JFM, "jscm": JSCM}

OUTCOMES = ("readmission", "death")
MAX_FRAILTY_VARIANCE = 10.0
POWER_RANGE = (-2.0, 5.0)  # of the frailty's power on death
