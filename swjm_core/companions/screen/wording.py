"""The screen's results in words."""

import numpy as np
import pandas as pd

from swjm_core.companions.screen.run import Screen
from swjm_core.companions.screen.selection import TermStatus
from swjm_core.words import listed


def missed_text(found: Screen, outcome: str) -> list[str]:
    """What the joint model missed for one outcome, the clear findings first."""
    own = found.table.loc[outcome]
    missed = own[own["selected"] & ~own["in_model"]]
    clear, narrow = (listed(missed.index[missed["clear"] == wanted], 12) for wanted in (True, False))
    lines = [f"Missed by the joint model, and well clear of the noise: {clear}."] if clear else ["Nothing clear."]
    lines += [f"Not in the joint model, but so near the noise that it may be chance: {narrow}."] if narrow else []
    return lines if clear or narrow else ["The screen found nothing that the joint model missed."]


def untested_text(found: Screen, outcome: str) -> list[str]:
    terms = found.terms.loc[outcome]
    if not len(untested := terms.index[terms["status"] == TermStatus.UNTESTED]):
        return []
    return [f"Untested, because too few trees used them: {listed(untested, 10)}. That is no evidence of no effect."]


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """One outcome's rows of `Screen.table` as text."""
    verdicts = [table["clear"], table["selected"], table["status"] == TermStatus.TESTED]
    words = ["Clear of the noise", "Just ahead of the noise", "Within the noise"]
    shown = {
        "Variable": table.index,
        "Importance (z)": table["z"].map("{:.2f}".format),
        "Coverage": table["coverage"].map("{:.0%}".format),
        "Noise bar": table["noise"].map("{:.2f}".format),
        "Verdict": np.select(verdicts, words, table["status"].str.capitalize()),
        "In the joint model": np.where(table["in_model"], "Yes", "No"),
    }
    if "tuned" in table:
        shown["Above the tuned cutoff"] = np.where(table["tuned"], "Yes", "No")
    if "frequency" in table:
        shown["Selected in subsamples"] = table["frequency"].map("{:.0%}".format)
    return pd.DataFrame(shown).reset_index(drop=True)
