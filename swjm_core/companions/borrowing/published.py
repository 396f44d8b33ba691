"""An outside model as people hold it: a table of published ratios, or another site's saved model."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.companions.borrowing.outside import Aligned, align, align_model
from swjm_core.companions.frames import PlainTable
from swjm_core.errors import InputError
from swjm_core.models.catalog import OUTCOMES
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.opening import load_model
from swjm_core.tables.cells import as_numbers
from swjm_core.tables.spelling import words
from swjm_core.tables.table import Source, read_table
from swjm_core.terms.encoding import Encoding
from swjm_core.words import listed

RATIO = "ratio"  # the column of a model with a single outcome
HEADINGS = {
    "term": ("term", "variable", "covariate"),
    "per": ("per",),
    RATIO: (RATIO, "hazard ratio", "odds ratio", "hr", "or"),
    **{o: (o, f"{o} ratio", f"{o} hazard ratio", f"{o} hr", f"hr {o}") for o in OUTCOMES},
}


@dataclass(frozen=True, eq=False)
class Published:
    """`logs` maps readmission, death or ratio to log ratios per unit, by term as the table spelled it."""

    logs: dict[str, pd.Series]


OutsideSource: TypeAlias = Estimate | Published | Source | Mapping[str, Mapping[str, float]]


def read_outside(source: OutsideSource, **options: Any) -> Estimate | Published:
    """A saved model (.json), a table of ratios, or {outcome: {term: ratio}}. `options` go to `read_table`.

    The table has a `term` column; `readmission` and `death`, or one `ratio`; and optionally `per`, the step in the
    covariate that each ratio is for. An empty ratio says nothing.
    """
    if isinstance(source, Estimate | Published):
        return source
    if isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".json":
        return load_model(source)
    if isinstance(source, Mapping):
        if not all(isinstance(ratios, Mapping | pd.Series) for ratios in source.values()):
            raise InputError("Give hazard ratios by outcome and term, such as {'death': {'age': 1.04}}.")
        source = pd.DataFrame(dict(source)).rename_axis("term")
    if isinstance(source, pd.DataFrame) and source.index.dtype.kind not in "iu":
        source = source.rename_axis("term").reset_index(drop="term" in source.columns)
    return _published(PlainTable(read_table(source, **options)))


def _published(records: PlainTable) -> Published:
    table = records.table
    found: dict[str, str] = {}
    for role, spellings in HEADINGS.items():
        if len(names := [name for name in table.columns if words(name.split(" (column ")[0]) in spellings]) > 1:
            raise InputError(f"The columns {listed(names)} could each give the {role}. Keep one of them.")
        if names:
            found[role] = names[0]
    if "term" not in found or not found.keys() & {RATIO, *OUTCOMES}:
        raise InputError(
            "A table of published ratios needs a column 'term', and 'readmission', 'death' or 'ratio'. "
            f"This one has {listed(table.columns, 12)}. Rename them, or start from the template."
        )
    terms = table.as_written()[found.pop("term")]
    numbers = {role: _positive(records, name) for role, name in found.items()}
    steps = np.nan_to_num(numbers.pop("per", np.ones(len(table))), nan=1.0)
    filled = np.isfinite(list(numbers.values())).any(axis=0)
    records.problem(filled & terms.isna().to_numpy(), lambda _: "the term is empty", "Name it, or delete the row.")
    records.check()
    if not filled.any():
        raise InputError("The outside model has no ratios yet. Fill in at least one.")
    logs = {role: pd.Series(np.log(ratios) / steps, terms.astype(str)).dropna() for role, ratios in numbers.items()}
    return Published({role: values for role, values in logs.items() if len(values)})


def _positive(records: PlainTable, name: str) -> Floats:
    column = as_numbers(records.table[name]).settled()
    wrong = (column.values <= 0) | (False if column.odd is None else column.odd)
    records.problem(
        wrong,
        lambda at: f"'{name}' is '{column.cell(at)}', not a number above 0",
        "Give a ratio as one plain number, without its interval and not as a logarithm.",
    )
    return np.where(wrong, np.nan, column.values)


def outside_for(outside: Estimate | Published, outcome: str, encoding: Encoding) -> Aligned | None:
    """What the outside model says of one outcome, on our terms. None if it says nothing."""
    if isinstance(outside, Estimate):
        return align_model(outside, outcome, encoding)
    return align(outside.logs[outcome], encoding) if outcome in outside.logs else None


def single_outcome(outside: Estimate | Published, outcome: str | None, encoding: Encoding) -> Aligned:
    """The same for a model of one outcome, where a plain `ratio` column will do."""
    offered = list(outside.logs if isinstance(outside, Published) else OUTCOMES)
    if outcome is None and len(offered) > 1:
        raise InputError(f"The outside model has ratios for {' and '.join(offered)}. Say which outcome the cases had.")
    chosen = outcome if outcome in offered else RATIO if outcome else offered[0]
    if (aligned := outside_for(outside, chosen, encoding)) is None:
        raise InputError(f"The outside model says nothing about {outcome}. Give ratios for it, or change the outcome.")
    return aligned


def template(encoding: Encoding, columns: tuple[str, ...] = OUTCOMES) -> pd.DataFrame:
    """A table of ratios to fill in, with a row for each level so that any of them can be the outside reference."""
    terms = [term for group in encoding.groups for term in group.every_term]
    return pd.DataFrame({"term": terms, "per": 1.0, **dict.fromkeys(columns, np.nan)})
