"""A fit's ratios over steps that mean something: per 10 years of age, say, where the fit itself is per year."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from swjm_core.display.wording import ratio_text
from swjm_core.errors import require_choice
from swjm_core.models.catalog import OUTCOMES
from swjm_core.selection.roles import FORCED, ROLES, UNTESTED, WITHOUT_ROLE
from swjm_core.terms.encoding import Encoding, encoding_of
from swjm_core.terms.groups import TermGroup
from swjm_core.words import number_text

if TYPE_CHECKING:
    from swjm_core.prediction.fit import Fit

STEPS = {"round": "A round step", "sd": "One standard deviation", "unit": "One unit"}


def effects(fit: Fit, per: str = "round") -> pd.DataFrame:
    """`fit.summary()` grouped by role, with each ratio taken over a `step`, which `contrast` and `label` describe.

    A curve's rows have no step: each compares two values.
    """
    encoding = encoding_of(fit.cohort)
    steps = term_steps(encoding, fit.selected.scale, per)
    table = fit.summary(steps["step"]).copy()
    described = steps.reindex(table.index)
    for term, name in table.loc[table["shape"] == "curved", "variable"].items():
        contrast = f"{str(term).removeprefix(f'{name}=')} vs {number_text(float(encoding[name].typical), 4)}"
        described.loc[term, ["contrast", "label"]] = contrast, f"{name}, {contrast}"
    for name in ("step", "contrast"):
        table.insert(1, name, described[name])
    table["label"] = described["label"]
    rank = {role: position for position, role in enumerate([*ROLES, *WITHOUT_ROLE])}
    return table.sort_values("role", key=lambda roles: roles.astype(str).map(rank), kind="stable")


def in_model(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of `effects` whose variable is in the final model, with a role or without."""
    return table[table["role"].isin([*ROLES, FORCED, UNTESTED])]


def marked_names(table: pd.DataFrame) -> pd.Series:
    """By variable of `effects` or a summary, its name with what must be known about it: "age (forced in, curved)"."""
    names = {}
    for row in table.drop_duplicates("variable").to_dict("records"):
        marks = ["forced in"] * (row["forced"] and row["role"] != FORCED) + ["curved"] * (row["shape"] == "curved")
        names[row["variable"]] = row["variable"] + (f" ({', '.join(marks)})" if marks else "")
    return pd.Series(names, dtype=str)


def term_steps(encoding: Encoding, scale: pd.Series, per: str = "round") -> pd.DataFrame:
    """Each term's `variable`, `step`, that `contrast` in words, and `label`. `scale` holds standard deviations."""
    require_choice("The step", per, STEPS)
    terms = {term: group for group in encoding.groups for term in group.straight_terms}
    steps = [(group.name, *_step(group, term, scale[term], per)) for term, group in terms.items()]
    table = pd.DataFrame(steps, list(terms), ["variable", "step", "contrast"])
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
    parts = ["penalized", "ratio", "low", "high", "p", "kept", "supported"]
    long = pd.concat(
        table[["variable", "label", "role"]].assign(outcome=o, **{part: table[f"{o}_{part}"] for part in parts})
        for o in OUTCOMES
    )
    return long.assign(text=[ratio_text(*row) for row in long[["ratio", "low", "high"]].to_numpy()])


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """`effects` as text. An asterisk marks an outcome without evidence. Columns of penalised ratios need a path."""
    long = by_outcome(table)
    shown = table[["variable", "contrast", "role"]].rename(columns=str.capitalize)
    shown["Role"] = shown["Role"].str.capitalize()
    shown.loc[table["forced"] & (table["role"] != FORCED), "Role"] += ", forced in"
    for outcome in OUTCOMES:
        rows = long[long["outcome"] == outcome]
        shown[outcome.capitalize()] = [
            text + ("" if supported else " *") for text, supported in rows[["text", "supported"]].to_numpy()
        ]
        if long["penalized"].notna().any() and long["low"].notna().any():
            penalized = rows["penalized"]
            shown[f"{outcome.capitalize()}, penalised"] = penalized.map(ratio_text).where(penalized.notna(), "–")
    return shown
