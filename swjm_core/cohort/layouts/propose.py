"""A first guess at the layout and its columns, each with its reason. The meaning of numeric codes is never guessed."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.cohort.kinds import LAYOUTS, PARTS, Layout, column_of
from swjm_core.cohort.options import TIME_UNITS
from swjm_core.cohort.records import describe_codes, identify
from swjm_core.tables.column import CATEGORY, DATE, NUMBER, Column
from swjm_core.tables.notes import Question
from swjm_core.tables.spelling import fold, words
from swjm_core.tables.table import Table
from swjm_core.words import listed

CONVENTION = {"id": "id", "start": "t.start", "stop": "t.stop", "readmission": "event", "death": "status"}
ID_NAME = re.compile(r"\b(id|mrn|ssn|nhs|uuid|key|\w*(pat|patient|subj|subject|hadm|person|study)id|pid)\b")
READMISSION = r"(re ?admi\w*|re ?hosp\w*|hospitali[sz]\w*|recur\w*|relapse\w*)"
DEATH = r"(death|died|dead|deceased|mortality|terminal)"
HISTORY = re.compile(r"\b(prior|previous|prev|past|history|hx|family|baseline|risk|score|before)\b")
TIME = r"(times?|t|days?|weeks?|months?|years?)"
# For each part, patterns over a column's words, the surest first.
NAMES = {
    "id": [
        r"(patient|pat|pt|subject|subj|person|participant|member|usubj) ?(id|no|nr|number|num|key|code)?",
        r"id|mrn|pid|record id|study id|nhs number",
        r".*\b(patient|subject|person) id",
    ],
    "start": [r"t ?start|start|t0|time ?0|begin|entry|from", r".*\b(t?start|begin|entry|from)\b.*", r"t1|time ?1"],
    "stop": [r"t ?stop|stop|t ?end|end|exit|to", r".*\b(t?stop|end|exit)\b.*", r"t2|time ?2", r"t1|time ?1|time"],
    "time": [rf"(event )?{TIME}( {TIME})?", r"futime|.*\btime\b.*", rf"{TIME} (since|from|to) .*"],
    "readmission_time": [rf"{TIME}\b.*\b({READMISSION}|event).*", rf".*({READMISSION}|event) {TIME}\b.*|[re]time"],
    "followup": [r".*\b(follow ?up|fu|futime|survival|os|dtime)\b.*", rf"{TIME}\b.*{DEATH}.*|{DEATH} {TIME}.*", TIME],
    "readmission": [rf"(is |was |any )?{READMISSION}( flag| event| status| yn)?", r"event", rf".*{READMISSION}.*"],
    "death": [rf"(is )?{DEATH}( flag| event| status| yn)?", rf".*\b{DEATH}\b.*"],
    "status": [r"status|event|outcome|state|type", r".*\b(status|event|outcome)\b( type| code)?"],
    "death_only": [r"death only"],
    "admitted": [r".*\b(adm(i\w*|date|dt)?|date in)\b.*"],
    "discharged": [r".*\b(dis(ch\w*|date)?|date out)\b.*"],
    "death_date": [r"dod|date of death", rf".*\b({DEATH}|dod).*"],
    "died": [r"hospital expire flag|(died|death) in (hospital|stay)|in ?hospital (death|mortality)"],
    "birth_date": [r".*\b(dob|birth\w*|born)\b.*"],
    "last_contact": [r".*\b(last (contact|seen|follow ?up|known)|(follow ?up|fu) end|end of follow ?up|censor\w*).*"],
}
CODE_WORDS = {"readmission": rf"({READMISSION}|admi\w+|hosp)", "death": DEATH}
NEITHER = r"censor\w*|alive|none|no event|end.*|lost.*|visit|baseline"


@dataclass
class Proposal:
    kind: str  # a key of LAYOUTS
    reason: str
    parts: dict[str, Any] = field(default_factory=dict)  # an outcome whose codes are unknown is (column, ())
    reasons: dict[str, str] = field(default_factory=dict)
    conventional: bool = False

    def layout(self, table: Table, **given: Any) -> Layout:
        """The layout, with `given` parts in place of proposed ones. Raises a question if something is unknown."""
        parts, kind = self.parts | given, LAYOUTS[self.kind]
        if absent := [f"{PARTS[part].lower()} ({part})" for part in kind.required() if part not in parts]:
            raise Question(
                f"The table looks like the {kind.__name__} layout, but no column is plainly the "
                f"{listed(absent, quote='')}. Name each, or choose another layout. "
                f"The columns are {listed(table.columns, 30)}.",
                "layout",
            )
        for part, value in parts.items():
            if part not in given and isinstance(value, tuple) and not value[1]:
                raise Question(
                    f"Say which codes of '{value[0]}' mean readmission and which mean death.\n"
                    + describe_codes(table[value[0]], identify(table[parts["id"]])[0], end_times(table, parts)),
                    "codes",
                )
        return kind(**parts)


def propose(table: Table, kind: str | None = None) -> Proposal:
    """The likeliest layout, or the likeliest columns for the given `kind` of layout."""
    if kind in (None, "intervals") and (proposal := _conventional(table)):
        return proposal
    if kind is not None:
        return _fill(table, Proposal(kind, "You chose this layout."))
    reasons = {
        "admissions": "It has dates of admission and discharge.",
        "intervals": "It has a start and an end time on each row.",
        "patients": "It has one row for each patient, with two times.",
        "events": "It has one time on each row, and no start.",
    }
    proposals = [_fill(table, Proposal(name, reason)) for name, reason in reasons.items()]
    for proposal in proposals:
        times = set(LAYOUTS[proposal.kind].required()) - {"id", "readmission", "death"}
        if times <= set(proposal.parts) and (proposal.kind != "patients" or _one_row_each(table, proposal)):
            return proposal
    dated = sum(column.kind == DATE for column in table.columns.values()) >= 2
    proposal = proposals[0 if dated else 1]
    proposal.reason = "It has several columns of dates." if dated else "The column names do not show the layout."
    return proposal


def propose_id(table: Table) -> str | None:
    """The column that most likely names the patient."""
    if column := _best(table, "id", lambda column: column.kind != DATE):
        return column.name
    named = [column for column in table.columns.values() if ID_NAME.search(words(column.name))]
    return named[0].name if len(named) == 1 else None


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
    if _best(table, "death", lambda column: column.is_flag, surest=True):
        return None
    columns["death_only"] = table.find("death_only")
    parts = {part: column.name for part, column in columns.items() if column}
    reasons = dict.fromkeys(parts, "Its name in the swjm convention.")
    return Proposal("intervals", "Its columns follow the swjm convention.", parts, reasons, conventional=True)


def _best(table: Table, part: str, fits: Any, taken: Any = (), surest: bool = False) -> Column | None:
    names = {name: words(name) for name in table.columns if name not in taken}
    for pattern in NAMES[part][: 1 if surest else None]:
        for name, said in names.items():
            if re.fullmatch(pattern, said) and not HISTORY.search(said) and fits(table.columns[name]):
                return table.columns[name]
    return None


def _fill(table: Table, proposal: Proposal) -> Proposal:
    def is_time(column: Column) -> bool:
        return column.kind == NUMBER or (column.kind == DATE and proposal.kind == "intervals")

    def is_date(column: Column) -> bool:
        return column.kind == DATE or (column.kind == NUMBER and not (column.values < 1000).any())

    if name := propose_id(table):
        proposal.parts["id"], proposal.reasons["id"] = name, "Named like a patient id."
    for part in LAYOUTS[proposal.kind].parts()[1:]:
        flag = part in ("readmission", "death", "died", "death_only")
        fits = (lambda column: column.is_flag) if flag else is_date if proposal.kind == "admissions" else is_time
        taken = [column_of(value) for value in proposal.parts.values()]
        if part in NAMES and (column := _best(table, part, fits, taken)):
            holds = "yes or no" if flag else "dates" if fits is is_date else "times"
            proposal.parts[part], proposal.reasons[part] = column.name, f"By its name, and it holds {holds}."
    if proposal.kind != "admissions":
        _fill_codes(table, proposal)
    return proposal


def _fill_codes(table: Table, proposal: Proposal) -> None:
    """Outcomes that have no yes/no column may be codes in one column. Words are understood; numbers are asked."""
    for part in [part for part in CODE_WORDS if part not in proposal.parts]:
        taken = [value for value in proposal.parts.values() if isinstance(value, str)]
        own = _best(table, part, lambda column: len(column.labels.categories) <= 3, taken)
        if not (column := own or _best(table, "status", lambda column: len(column.labels.categories) <= 12, taken)):
            continue
        levels = list(column.labels.categories)
        known = all(re.fullmatch("|".join([*CODE_WORDS.values(), NEITHER]), fold(level)) for level in levels)
        codes = tuple(level for level in levels if known and re.fullmatch(CODE_WORDS[part], fold(level)))
        proposal.parts[part] = (column.name, codes)
        proposal.reasons[part] = "Its values say so in words." if codes else "Only you know what its codes mean."


def _one_row_each(table: Table, proposal: Proposal) -> bool:
    return "id" not in proposal.parts or len(identify(table[proposal.parts["id"]])[1]) > 0.9 * len(table)
