"""Rows that are set aside before a layout is followed: repeats, and bad rows with their patients."""

from collections.abc import Callable

import numpy as np

from swjm_core.arrays import Flags
from swjm_core.cohort.join import JoinedTable
from swjm_core.cohort.kinds import Layout
from swjm_core.cohort.problems import Answer, BadRows, Finding
from swjm_core.cohort.records import Records
from swjm_core.cohort.rows import repeated_rows
from swjm_core.cohort.spans import Timeline
from swjm_core.tables.column import CATEGORY
from swjm_core.tables.levels import SLIPS
from swjm_core.words import counted

BAD_ROW = "a row has a problem"


def without_repeats(records: Records, layout: Layout) -> Records:
    """Rows that are identical in every column count once."""
    if records.options.repeated_rows == "keep":
        return records
    table = records.table
    names = dict.fromkeys([*(table[name].name for name in layout.columns()[1:]), *table.columns])
    repeated = repeated_rows(records.patient, (table.columns[name] for name in names))
    records.note(repeated, "Left out {rows} identical to an earlier one.", review=True)
    return records.branch(~repeated)


def check_ids(records: Records, id_column: str) -> None:
    """Every row needs an id, and just one row in the patient table if there is one."""
    table, column, named = records.table, records.table[id_column], records.patient >= 0
    records.problem(~named, lambda _: f"'{column.name}' is empty", "Fill in the id, or delete the row.")
    if isinstance(table, JoinedTable):
        first, second = (table.patient_rows(slice(None), which) for which in ("row", "second"))
        records.problem(
            named & (first < 0),
            lambda _: "the patient table has no such id",
            "Add the patient there, or remove the rows.",
        )
        records.problem(
            second >= 0,
            lambda at: f"the patient table has two different rows for this patient, {first[at]} and {second[at]}",
            "Keep one of them.",
        )
    if not (named.any() and (not isinstance(table, JoinedTable) or (first[named] >= 0).all())):
        records.check()  # cells from a patient table that has no such patient would all seem empty
    if column.kind == CATEGORY and column.text is not None and len(records.ids) < len(column.text.categories):
        respelled = named & (records.ids[records.patient] != column.text.astype("str"))
        records.note(respelled, f"Ids that differ only in {SLIPS} were taken as one patient ({{rows}}).", True)


def past_bad_rows(records: Records, build: Callable[[Records], Timeline]) -> Timeline:
    """The timeline without the patients who have a bad row, if the user allows that. Otherwise every problem at once.

    A step stops at its bad rows, since the next cannot work with them. So those are set aside and the steps run again,
    until no more are found.
    """
    exclude = records.options.bad_rows == "exclude"
    findings: list[Finding] = []
    bad = np.zeros(len(records.table), bool)
    rest = records.branch()
    while len(rest.table):
        try:
            timeline = build(rest)
        except BadRows as found:
            findings += found.findings
            bad |= np.isin(records.table.rows, found.rows)
            rest = _without_patients(records, bad) if exclude else records.branch(~bad)
        else:
            if exclude or not findings:
                return timeline
            break
    patients, nameless = np.count_nonzero(records.per_patient(bad)), np.count_nonzero(records.patient < 0)
    if patients == np.count_nonzero(records.per_patient(np.ones_like(bad))):
        raise BadRows(findings)  # nobody would be left
    parts = [counted(count, noun) for count, noun in ((patients, "patient"), (nameless, "row")) if count]
    effect = f"leave out {' and '.join(parts)}{' with no id' if nameless else ''}"
    raise BadRows(findings, Answer("bad_rows", "exclude", effect))


def _without_patients(records: Records, bad: Flags) -> Records:
    records, nameless = records.branch(), records.patient < 0
    records.note(nameless, "Left out {rows} with no id. Some patient's record may be incomplete.", review=True)
    records.exclude(np.flatnonzero(bad & ~nameless), BAD_ROW)
    keep = ~nameless
    keep[records.rows_of(records.per_patient(bad) > 0)] = False
    return records.branch(keep)
