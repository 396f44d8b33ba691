"""A user's plain table as a checked design matrix, by the rules and the encoder that a cohort gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, by_code
from swjm_core.cohort import covariates as rules
from swjm_core.cohort.options import Options
from swjm_core.cohort.records import Records
from swjm_core.cohort.spans import Spans
from swjm_core.collinearity import repeated_terms
from swjm_core.errors import InputError
from swjm_core.tables.cells import as_numbers
from swjm_core.tables.column import Column
from swjm_core.tables.limits import require_within
from swjm_core.tables.options import names
from swjm_core.tables.spelling import fold
from swjm_core.tables.table import Source, Table, read_table
from swjm_core.terms.encoding import Encoding, learn_encoding
from swjm_core.words import listed

CONSTANT = 1e-11  # a spread below this share of the mean is rounding noise
COLLINEAR = 1e-10  # the share of a term's variance that earlier terms must leave unexplained
INFINITY = r"(?i)[-+]?(inf|infinity|∞)"


@dataclass(frozen=True, eq=False)
class Terms:
    """Covariates as numbers. A term that does not vary has a `scale` of 1 and a `z` of 0."""

    covariates: pd.DataFrame  # (rows, variables)
    encoding: Encoding

    @cached_property
    def x(self) -> Floats:
        """(rows, terms) on the original scale, with missing values filled."""
        return self.encoding.encode(self.covariates)

    @cached_property
    def centre(self) -> Floats:
        return self.x.mean(axis=0)

    @cached_property
    def scale(self) -> Floats:
        """Standard deviations, with divisor n."""
        return np.where(self._spread > 0, self._spread, 1.0)

    @cached_property
    def z(self) -> Floats:
        """(rows, terms) standardised."""
        return (self.x - self.centre) * ((self._spread > 0) / self.scale)

    @cached_property
    def _spread(self) -> Floats:
        spread = self.x.std(axis=0)
        return np.where(spread > CONSTANT * np.abs(self.centre), spread, 0.0)

    @property
    def constant(self) -> list[str]:
        """The variables with one value in every row."""
        varying = set(self.encoding.owner[self._spread > 0])
        return [name for at, name in enumerate(self.encoding.names) if at not in varying]

    def checked(self, independent: bool = False) -> "Terms":
        """Refuse constant columns and, if the terms must be `independent`, collinear ones."""
        if constant := self.constant:
            raise InputError(f"Column '{constant[0]}' is constant, so it has no effect to estimate. Leave it out.")
        if independent:
            require_independent(self.z, self.encoding.terms)
        return self


class PlainTable(Records):
    """A table whose rows stand alone. Read its outcomes with `cohort.fields`; `terms` then checks all.

    `source` is a DataFrame, a mapping of names to columns, a path or a `Table`. `notes` says what was cleaned.
    """

    def __init__(self, source: Source | Mapping[str, Any]) -> None:
        table = read_table(_as_frame(source) if isinstance(source, Mapping) else source)
        ids = source.index if isinstance(source, pd.DataFrame) else pd.Index(table.rows, name="row")
        super().__init__(table, np.arange(len(table)), ids)

    def _place(self, at: int, row: int) -> str:
        return f"Row {row}"

    def column(self, role: str, name: Any) -> Column:
        """The column that the argument called `role` names."""
        if not isinstance(name, str | int):
            raise InputError(f"{role} must be the name of a column. Choose from: {listed(self.table.columns, 30)}.")
        return self.table[str(name)]

    def terms(self, covariates: Sequence[str] | None, taken: Sequence[str], independent: bool = False) -> Terms:
        """The checked terms of these columns, or of all but the `taken` ones, which hold the outcome."""
        used = [self.table[name].name for name in taken]
        rest = [name for name in self.table.columns if name not in used]
        chosen = [self.table[name] for name in (rest if covariates is None else names("covariates", covariates))]
        everyone = Spans(*[self.patient] * len(Spans._fields))  # type: ignore[arg-type]
        values, pooled = {}, {}
        for column in chosen:
            name = column.name
            if name in used:
                raise InputError(f"Column '{name}' is part of the outcome, so it cannot be a covariate. Leave it out.")
            _require_finite(self.table, column)
            values[name] = rules.fill(self, everyone, name, rules.typed(self, column, Options()).values)
            if isinstance(values[name], pd.Categorical):
                values[name], pooled[name] = rules.pool(self, everyone, name, values[name], Options())
        self.check()
        frame = pd.DataFrame(values, index=pd.RangeIndex(len(self.table)), copy=False)
        encoding = learn_encoding(frame, pooled=pooled)
        require_within("terms", len(encoding.terms), "The model")
        require_within("cells", len(encoding.terms) * len(frame), "With its categories expanded, the table")
        return Terms(frame, encoding).checked(independent)


def chosen_variables(encoding: Encoding, chosen: Sequence[str]) -> list[str]:
    """Our names for these variables, forgiving letter case."""
    known = {fold(name): name for name in encoding.names}
    if not (wanted := names("covariates", chosen)):
        raise InputError("There are no covariates to fit. Choose at least one that is not matched on.")
    if unknown := [name for name in wanted if fold(name) not in known]:
        raise InputError(f"'{unknown[0]}' is not a covariate here. Choose from {listed(encoding.names, 30)}.")
    return list(dict.fromkeys(name if name in encoding.names else known[fold(name)] for name in wanted))


def require_independent(centred: Floats, terms: Sequence[str]) -> None:
    """Refuse the first of these (rows, terms) that is a weighted sum of earlier ones. None may be all zero."""
    gram = centred.T @ centred
    gram /= np.outer(*[np.sqrt(gram.diagonal())] * 2)
    if repeated := repeated_terms(gram, COLLINEAR):
        first = repeated[0]
        weights = np.linalg.solve(gram[:first, :first], gram[:first, first])
        partners = [terms[int(at)] for at in np.flatnonzero(np.abs(weights) > 1e-4)]
        raise InputError(
            f"'{terms[first]}' is collinear with {listed(partners)}: it follows from them exactly, so their effects "
            "cannot be told apart without a penalty. Leave one of them out."
        )


def _as_frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    lengths = {name: np.size(values) for name, values in columns.items()}
    longest = max(lengths, key=lengths.__getitem__, default="")
    for name, length in lengths.items():
        if length != lengths[longest]:
            raise InputError(
                f"Column '{name}' has {length:,} values, but '{longest}' has {lengths[longest]:,}. "
                "Give every column the same length."
            )
    return pd.DataFrame({name: pd.Series(values) for name, values in columns.items()})


def _require_finite(table: Table, column: Column) -> None:
    """A level called Inf among words is a level. Among numbers it is an infinity."""
    if column.text is None:
        return
    infinite = by_code(column.text.categories.str.fullmatch(INFINITY), column.text.codes, False)
    if infinite.any() and not as_numbers(column).missing.all():
        raise InputError(
            f"Row {table.rows[infinite.argmax()]}: '{column.name}' is infinite. Correct the cell, or leave it empty."
        )
