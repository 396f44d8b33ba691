"""A first guess at the layout and its columns, each with its reason. The meaning of numeric codes is never guessed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.cohort.fields import describe_codes
from swjm_core.cohort.guess.guess import Guess
from swjm_core.cohort.guess.names import DEATH, READMISSION, death_flags, named_for, sureness
from swjm_core.cohort.guess.patient_id import guess_id, guess_row_id, is_one_each
from swjm_core.cohort.guess.stay_dates import ENDS, guess_stay_dates, seconds_of
from swjm_core.cohort.guess.stay_kinds import guess_fatal_stays, guess_stay_kinds
from swjm_core.cohort.ids import identify
from swjm_core.cohort.join import JoinedTable
from swjm_core.cohort.kinds import LAYOUTS, OUTCOMES, PARTS, STAY_KINDS, Admissions, Layout, column_of
from swjm_core.cohort.options import TIME_UNITS
from swjm_core.tables.column import CATEGORY, DATE, NUMBER, Column
from swjm_core.tables.notes import Question
from swjm_core.tables.spelling import fold, words
from swjm_core.tables.table import Table
from swjm_core.words import listed

CONVENTION = {"id": "id", "start": "t.start", "stop": "t.stop", "readmission": "event", "death": "status"}
CODE_WORDS = {"readmission": rf"({READMISSION}|admi\w+|hosp)", "death": DEATH}
NEITHER = r"censor\w*|alive|none|no event|end.*|lost.*|visit|baseline"
REASONS = {
    "admissions": "It has dates of admission and discharge.",
    "intervals": "It has a start and an end time on each row.",
    "patients": "It has one row for each patient, with two times.",
    "events": "It has one time on each row, and no start.",
}
KIND_QUESTIONS = {
    "planned": "Column '{}' may mark planned stays, which are not readmissions. Say which of its values do, if any.",
    "inpatient": "Column '{}' may tell inpatient stays from other visits. If so, say which values are stays.",
}


@dataclass
class Proposal:
    kind: str  # a key of LAYOUTS
    reason: str
    parts: dict[str, Any] = field(default_factory=dict)  # an outcome whose codes are unknown is (column, ())
    reasons: dict[str, str] = field(default_factory=dict)  # why each part has its column, or is left open
    conventional: bool = False

    def take(self, part: str, guess: Guess | None) -> None:
        if guess:
            self.reasons[part] = guess.reason
            if guess.value is not None:
                self.parts[part] = guess.value

    def layout(self, table: Table, **given: Any) -> Layout:
        """The layout, with `given` parts in place of proposed ones. Raises a question if something is unknown."""
        parts, kind = self.parts | given, LAYOUTS[self.kind]
        if absent := [part for part in kind.required() if not parts.get(part)]:
            titles = [f"{PARTS[part].lower()} ({part})" for part in absent]
            rivals = "".join(f"{PARTS[part]}: {self.reasons[part]} " for part in absent if part in self.reasons)
            raise Question(
                f"The table looks like the {kind.__name__} layout, but no column is plainly the "
                f"{listed(titles, quote='')}. {rivals}Name each, or choose another layout. "
                f"The columns are {listed(table.columns, 30)}.",
                "layout",
            )
        for part, value in parts.items():
            if part not in given and isinstance(value, tuple) and not value[1]:
                raise _codes_question(table, part, parts)
        return kind(**parts)


def _codes_question(table: Table, part: str, parts: dict[str, Any]) -> Question:
    column = table[parts[part][0]]
    if part in STAY_KINDS:
        values = f" It has {listed(column.labels.categories, 12)}."
        return Question(KIND_QUESTIONS[part].format(column.name) + values, part)
    return Question(
        f"Say which codes of '{column.name}' mean readmission and which mean death.\n"
        + describe_codes(column, identify(table[parts["id"]])[0], end_times(table, parts)),
        "codes",
    )


def propose(table: Table, kind: str | None = None, given: Mapping[str, Any] | None = None) -> Proposal:
    """The likeliest layout, or the likeliest columns for this `kind` of layout beside the `given` ones."""
    if kind in (None, "intervals") and (proposal := _conventional(table)):
        return proposal
    if kind is not None:
        return _fill(table, Proposal(kind, "You chose this layout."), given or {})
    proposals = {}
    for name, reason in REASONS.items():
        proposals[name] = _fill(table, Proposal(name, reason), given or {})
        if _is_likely(table, proposals[name]):
            return proposals[name]
    if sum(column.kind == DATE for column in table.columns.values()) >= 2:
        return replace(proposals["admissions"], reason="It has several columns of dates.")
    return replace(proposals["intervals"], reason="The column names do not show the layout.")


def with_stay_kinds(table: Table, layout: Layout) -> Layout:
    """The layout with the columns that mark planned and inpatient stays, where it leaves them to be found."""
    if not isinstance(layout, Admissions):
        return layout
    proposal = Proposal("admissions", "")
    for part, guess in guess_stay_kinds(table, layout.given(), _times(table, "admissions", layout.given())).items():
        proposal.take(part, guess)
    return proposal.layout(table, **layout.given())


def end_times(table: Table, parts: dict[str, Any]) -> Floats | None:
    """When each row ends, if a column for that is chosen yet."""
    ends = (table[parts[name]] for name in ("stop", "time", "followup", "discharged") if name in parts)
    return next((column.values for column in ends if column.kind != CATEGORY), None)


def stated_unit(layout: Layout) -> str | None:
    """The time unit, if the names of the time columns agree on one."""
    names = [getattr(layout, part, "") for part in ("start", "stop", "time", "readmission_time", "followup")]
    found = {unit for unit in TIME_UNITS for name in names if re.search(rf"\b{unit}?\b", words(name))}
    return found.pop() if len(found) == 1 else None


def guess_unit(times: Any) -> tuple[str | None, str]:
    """A unit for the user to confirm, and why. Only whole numbers in the hundreds are telling enough."""
    longest = float(np.max(times))
    if 365 <= longest <= 15_000 and np.mean(times % 1 == 0) > 0.8:
        return "days", f"Times are whole numbers up to {longest:,.0f}, which looks like days. Change it if not."
    return None, f"The file does not say. Times run up to {longest:,.4g}."


def _conventional(table: Table) -> Proposal | None:
    columns = {part: table.find(name) for part, name in CONVENTION.items()}
    if not all(columns.values()) or not all(table[name].is_flag for name in ("event", "status")):
        return None
    if death_flags(table):
        return None
    columns["death_only"] = table.find("death_only")
    parts = {part: column.name for part, column in columns.items() if column}
    reasons = dict.fromkeys(parts, "Its name in the swjm convention.")
    return Proposal("intervals", "Its columns follow the swjm convention.", parts, reasons, conventional=True)


def _is_likely(table: Table, proposal: Proposal) -> bool:
    """Whether the table has this layout's times, and is not better read in a later one."""
    parts = proposal.parts
    if not set(LAYOUTS[proposal.kind].required()) - {"id", "readmission", "death"} <= set(proposal.reasons):
        return False
    if proposal.kind == "admissions":  # dates with no name of their own may be those of intervals
        named = all(sureness(part, parts[part]) > 1 for part in ENDS if part in parts)
        return named or not (named_for(table, "readmission", _is_outcome) or named_for(table, "status", _is_outcome))
    return proposal.kind != "patients" or "id" not in parts or is_one_each(table[parts["id"]])


def _is_flag(column: Column) -> bool:
    return column.is_flag


def _is_outcome(column: Column, most_codes: int = 12) -> bool:
    return len(column.labels.categories) <= most_codes


def _fill(table: Table, proposal: Proposal, given: Mapping[str, Any]) -> Proposal:
    if proposal.kind == "admissions":
        _fill_stays(table, proposal, given)
    else:
        for part in LAYOUTS[proposal.kind].parts()[1:]:
            proposal.take(part, _by_name(table, proposal, part))
        _fill_codes(table, proposal)
    proposal.take("id", _guess_id(table, proposal.kind, proposal.parts | dict(given)))
    return proposal


def _by_name(table: Table, proposal: Proposal, part: str) -> Guess | None:
    """For a time or a yes/no outcome."""

    def is_time(column: Column) -> bool:
        return column.kind == NUMBER or (column.kind == DATE and proposal.kind == "intervals")

    taken = [column_of(value) for value in proposal.parts.values()]
    fits, holds = (_is_flag, "yes or no") if part in OUTCOMES else (is_time, "times")
    columns = named_for(table, part, fits, taken)
    return Guess(columns[0].name, f"By its name, and it holds {holds}.") if columns else None


def _fill_stays(table: Table, proposal: Proposal, given: Mapping[str, Any]) -> None:
    for part, dates in guess_stay_dates(table, given).items():
        proposal.take(part, dates)
    proposal.take("died", _by_name(table, proposal, "died") or guess_fatal_stays(table))
    for part, kind in guess_stay_kinds(table, given, _times(table, "admissions", proposal.parts | dict(given))).items():
        proposal.take(part, kind)


def _times(table: Table, kind: str, parts: Mapping[str, Any]) -> tuple[Floats, Floats] | None:
    """When each row starts and ends, if both columns are known."""
    start, end = (table.find(parts.get(part) or "") for part in (ENDS if kind == "admissions" else ("start", "stop")))
    if not (start and end) or CATEGORY in (start.kind, end.kind):
        return None
    return (seconds_of(start), seconds_of(end)) if kind == "admissions" else (start.values, end.values)


def _guess_id(table: Table, kind: str, parts: dict[str, Any]) -> Guess | None:
    if isinstance(table, JoinedTable):
        return Guess(table.id_column, "Its values are those of the patient table.")
    if kind == "patients":
        return Guess(name, "Named like a patient id.") if (name := guess_row_id(table)) else None
    return guess_id(table, _times(table, kind, parts))


def _fill_codes(table: Table, proposal: Proposal) -> None:
    """Outcomes that have no yes/no column may be codes in one column. Words are understood; numbers are asked."""
    for part in [part for part in CODE_WORDS if part not in proposal.parts]:
        taken = [value for value in proposal.parts.values() if isinstance(value, str)]
        own = named_for(table, part, lambda column: _is_outcome(column, 3), taken)
        if not (columns := own or named_for(table, "status", _is_outcome, taken)):
            continue
        levels = list(columns[0].labels.categories)
        known = all(re.fullmatch("|".join([*CODE_WORDS.values(), NEITHER]), fold(level)) for level in levels)
        codes = tuple(level for level in levels if known and re.fullmatch(CODE_WORDS[part], fold(level)))
        reason = "Its values say so in words." if codes else "Only you know what its codes mean."
        proposal.take(part, Guess((columns[0].name, codes), reason))
