"""A fit's ratios over steps that mean something: per 10 years of age, say, where the fit itself is per year."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from swjm_core.display.wording import ratio_text
from swjm_core.errors import require_choice
from swjm_core.models.catalog import OUTCOMES
from swjm_core.selection.roles import ROLES, WITHOUT_ROLE
from swjm_core.terms.encoding import Encoding, encoding_of
from swjm_core.terms.groups import TermGroup
from swjm_core.words import number_text

if TYPE_CHECKING:
    from swjm_core.prediction.fit import Fit

STEPS = {"round": "A round step", "sd": "One standard deviation", "unit": "One unit"}


def effects(fit: Fit, per: str = "round") -> pd.DataFrame:
    """`fit.summary()` grouped by role, with each ratio taken over a `step`, which `contrast` and `label` describe."""
    steps = term_steps(encoding_of(fit.cohort), fit.selected.scale, per)
    table = fit.summary(steps["step"]).copy()
    for name in ("step", "contrast"):
        table.insert(1, name, steps.loc[table.index, name])
    table["label"] = steps.loc[table.index, "label"]
    rank = {role: position for position, role in enumerate([*ROLES, *WITHOUT_ROLE])}
    return table.sort_values("role", key=lambda roles: roles.astype(str).map(rank), kind="stable")


def term_steps(encoding: Encoding, scale: pd.Series, per: str = "round") -> pd.DataFrame:
    """Each term's `variable`, `step`, that `contrast` in words, and `label`. `scale` holds standard deviations."""
    require_choice("The step", per, STEPS)
    steps = [_step(group, term, scale[term], per) for group in encoding.groups for term in group.terms]
    table = pd.DataFrame(steps, encoding.terms, ["step", "contrast"])
    table.insert(0, "variable", [encoding.names[at] for at in encoding.owner])
    return table.assign(label=[", ".join(pair) for pair in table[["variable", "contrast"]].to_numpy()])


def _step(group: TermGroup, term: str, deviation: float, per: str) -> tuple[float, str]:
    if contrast := group.contrast(term):
        return 1.0, contrast
    size = 1.0 if per == "unit" or not deviation > 0 else deviation
    if per == "round":
        size = max(round_step(size), 1.0 if all(own.whole for own in group.inputs) else 0.0)
    return size, f"per {number_text(size)}"


def round_step(size: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten."""
    steps = 10.0 ** np.floor(np.log10(size)) * np.array([1, 2, 5, 10])
    return float(steps[np.abs(np.log(steps / size)).argmin()])


def by_outcome(table: pd.DataFrame) -> pd.DataFrame:
    """`effects` with a row for each term and outcome, and the ratio with its interval as `text`."""
    parts = ["penalized", "ratio", "low", "high", "p", "kept"]
    long = pd.concat(
        table[["variable", "label", "role"]].assign(outcome=o, **{part: table[f"{o}_{part}"] for part in parts})
        for o in OUTCOMES
    )
    return long.assign(text=[ratio_text(*row) for row in long[["ratio", "low", "high"]].to_numpy()])


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """`effects` as text. An asterisk marks an outcome for which the variable was not kept."""
    long = by_outcome(table)
    shown = table[["variable", "contrast", "role"]].rename(columns=str.capitalize)
    shown["Role"] = shown["Role"].str.capitalize()
    for outcome in OUTCOMES:
        rows = long[long["outcome"] == outcome]
        shown[outcome.capitalize()] = [
            text + ("" if kept else " *") for text, kept in rows[["text", "kept"]].to_numpy()
        ]
        shown[f"{outcome.capitalize()}, penalised"] = rows["penalized"].map(ratio_text)
    return shown
