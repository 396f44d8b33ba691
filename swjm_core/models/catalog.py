"""The models on offer. A new one is a folder beside these, and an entry in `MODELS`."""

from swjm_core.models.frailty.kind import JFM
from swjm_core.models.scale_change.kind import JSCM

MODELS = {"jfm": JFM, "jscm": JSCM}

OUTCOMES = ("readmission", "death")
