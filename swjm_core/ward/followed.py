"""A list from rows of follow-up so far, as in the Intervals and Events layouts. Each patient is at their last time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Ints, lasts
from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.fields import read_outcome
from swjm_core.cohort.hospital.census import Status, by_patient, with_plain_flags
from swjm_core.cohort.kinds import Events, Intervals, column_of
from swjm_core.cohort.load import BUILDERS
from swjm_core.cohort.options import AS_GIVEN, Options
from swjm_core.cohort.problems import BadRows
from swjm_core.cohort.records import Records
from swjm_core.cohort.rows import take_rows
from swjm_core.cohort.sifting import without_repeats
from swjm_core.cohort.spans import Spans
from swjm_core.errors import InputError
from swjm_core.prediction.discharges.table import discharges
from swjm_core.tables.cells import as_numbers
from swjm_core.tables.column import Column
from swjm_core.tables.table import Table
from swjm_core.ward.roster import HISTORY, Roster, with_rows


def followed_roster(table: Table, layout: Intervals | Events) -> Roster:
    options = replace(Options(**AS_GIVEN), repeated_rows="once")
    records = without_repeats(by_patient(with_plain_flags(table, layout), layout.id, options), layout)
    table, count = records.table, len(records.ids)
    end = layout.stop if isinstance(layout, Intervals) else layout.time
    order = np.lexsort((np.nan_to_num(as_numbers(table[end]).values, nan=np.inf), records.patient))
    latest = order[lasts(records.patient[order])]
    listed = records.patient[latest]

    # A row without a time holds the values of a patient who is only now going home.
    spans, remarks = _readable_spans(records.branch(_is_written(table[end])), layout)
    history = pd.DataFrame(np.nan, range(count), HISTORY) if spans is None else _history(spans).reindex(range(count))
    died = np.isin(listed, records.patient[read_outcome(records.branch(), layout.death, "death", needed=False)])
    who = {
        "row": table.rows[latest],
        "patient": records.ids[listed].astype("str"),
        "status": np.where(died, Status.DIED, Status.AT_HOME),
        "remark": [remarks.get(patient, "") for patient in listed.tolist()],
    }
    columns = {name: _last_written(column, records.patient, order) for name, column in table.columns.items()}
    return Roster(
        pd.DataFrame(who),
        Table(columns, table.rows[latest], sheet=table.sheet, sheets=table.sheets),
        take_rows(table, latest),
        table[layout.id].name,
        tuple(map(with_rows, table.notes)),
        history.iloc[listed].reset_index(drop=True),
    )


def _is_written(column: Column) -> Flags:
    """The cells that are not empty, whether or not they can be read."""
    return ~column.missing if column.odd is None else ~column.missing | column.odd


def _readable_spans(records: Records, layout: Intervals | Events) -> tuple[Spans | None, dict[int, str]]:
    """The follow-up of the patients whose rows are in order, and for each of the others what is wrong."""
    if isinstance(layout, Intervals) and layout.death_only and not records.table.find(column_of(layout.death_only)):
        layout = replace(layout, death_only=None)
    remarks: dict[int, str] = {}
    patient_of = {name: number for number, name in enumerate(records.ids.astype("str"))}
    while len(records.table):
        try:
            spans = BUILDERS[type(layout)](records.branch(), layout).spans
        except BadRows as found:
            for line in found.to_frame().itertuples():
                remarks.setdefault(patient_of[line.patient], f"history unknown, as on row {line.row} {line.problem}")
            records = records.branch(~np.isin(records.patient, list(remarks)))
        except InputError as error:  # a whole column is amiss
            reason = f"history unknown: {str(error).split('. ')[0]}"
            return None, dict.fromkeys(records.patient.tolist(), reason) | remarks
        else:
            return (spans if len(spans.stop) else None), remarks
    return None, remarks


def _history(spans: Spans) -> pd.DataFrame:
    """By patient. One whose rows end at a readmission, or in hospital, is taken to be going home now."""
    last = np.flatnonzero(lasts(spans.patient))
    now, no = spans.stop[last], np.zeros(len(last), bool)
    going_home = Spans(spans.patient[last], last, now, now, no, no, ~no)
    whole = Spans(*(np.insert(own, last + 1, added) for own, added in zip(spans, going_home, strict=True)))
    patients, numbers = np.unique(whole.patient, return_inverse=True)
    every = discharges(Cohort(pd.Index(patients), numbers, *whole[2:], pd.DataFrame(index=range(len(numbers)))))
    latest = every.take(lasts(every.patient))
    parts = now, latest.readmissions, np.where(latest.readmissions > 0, now - latest.time, now), latest.previous_gap
    return pd.DataFrame(dict(zip(HISTORY, parts, strict=True)), patients, dtype=float)


def _last_written(column: Column, patient: Ints, order: Ints) -> Column:
    """Each patient's last cell that is not empty. One that cannot be read stays, so that it is flagged."""
    written = _is_written(column)
    places = pd.Series(np.where(written[order], np.arange(len(order)), -1)).groupby(patient[order]).max().to_numpy()
    return column.take(np.where(places < 0, -1, order[places]))
