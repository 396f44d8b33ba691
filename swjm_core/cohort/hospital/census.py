"""Everyone who came home in some period or is still in hospital, as a recipe's cohort would know them on one day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from time import time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints, by_code, firsts, lasts
from swjm_core.cohort.fields import parse_date, read_dates
from swjm_core.cohort.hospital.arrangement import Arrangement, arrange, gather
from swjm_core.cohort.hospital.eligibility import entry_by_stay
from swjm_core.cohort.hospital.episodes import Episodes, past_use, whole_stays
from swjm_core.cohort.hospital.linking import Linked, link_records
from swjm_core.cohort.ids import identify
from swjm_core.cohort.join import JoinedTable
from swjm_core.cohort.kinds import OUTCOMES, PARTS, Admissions, Layout, column_of
from swjm_core.cohort.layouts.admissions import derived_columns, read_births
from swjm_core.cohort.layouts.deaths import last_moment, read_deaths
from swjm_core.cohort.layouts.stays import Stays, day_of, inpatient_rows, latest_of, read_stays
from swjm_core.cohort.options import Options
from swjm_core.cohort.recipe import Recipe
from swjm_core.cohort.records import Records
from swjm_core.cohort.rows import take_rows
from swjm_core.cohort.sifting import without_repeats
from swjm_core.cohort.times import time_order
from swjm_core.errors import InputError
from swjm_core.monitor import Monitor
from swjm_core.tables.cells import as_numbers
from swjm_core.tables.column import NUMBER, Column
from swjm_core.tables.dates import DAY, as_stamps, show_date
from swjm_core.tables.notes import Note
from swjm_core.tables.options import names
from swjm_core.tables.spelling import YES_NO, fold
from swjm_core.tables.table import Table

USUAL_PERIOD = 30 * DAY


class Status(StrEnum):
    AT_HOME = "at home"
    IN_HOSPITAL = "in hospital"
    DIED = "died"
    UNREADABLE = "dates unreadable"


class Period(NamedTuple):
    """In seconds since 1970: the date of a list, and the first and last dates of the discharges on it."""

    as_of: float
    since: float  # minus infinity for all of them
    until: float


@dataclass(frozen=True, eq=False)
class Census:
    """Each part has a row for each patient, in the same order."""

    patients: pd.DataFrame  # id, status, in_cohort, admitted, discharged (of the latest stay), and a remark
    table: Table  # every column and candidate at the latest stay; its `rows` are that stay's in the file
    history: pd.DataFrame  # in days: alive_at, readmissions, since_discharge, previous_gap (NaN before a readmission)
    scores: pd.DataFrame  # the existing scores
    own_row: Table  # the chosen columns at the latest stay, with no cell taken from an earlier one
    notes: tuple[str, ...]
    left_out: pd.DataFrame  # rows of the long tables that could not be used
    period: Period

    @property
    def carried(self) -> pd.DataFrame:
        """The chosen columns, as written."""
        return self.own_row.as_written().reset_index(drop=True)


def census(
    recipe: Recipe,
    source: Any,
    as_of: Any = None,
    since: Any = None,
    until: Any = None,
    carry: Sequence[str] = (),
    *,
    patients: Any = None,
    codes: Any = None,
    measurements: Any = None,
    monitor: Monitor | None = None,
) -> Census:
    """The patients who were discharged from `since` to `until`, by default the last 30 days, or who are in hospital.

    Nothing dated after `as_of` counts, and a patient in hospital is taken as if discharged then. By default that is
    the last date of the stays. Nobody is dropped: those who died, who do not meet the cohort's rules or whose dates
    cannot be read are listed as such.
    """
    export = gather(source, recipe.options or Options(), patients=patients, codes=codes, measurements=measurements)
    found = census_of(recipe, arrange(*export, recipe), as_of, since, until, monitor=monitor)
    carried = {found.own_row[name].name: found.own_row[name] for name in names("carry", carry)}
    return replace(found, own_row=Table(carried, found.table.rows))


def census_of(
    recipe: Recipe,
    tables: Arrangement,
    as_of: Any,
    since: Any,
    until: Any,
    usual: float = USUAL_PERIOD,
    monitor: Monitor | None = None,
) -> Census:
    """As `census`, with every column carried. Without `since`, the period starts `usual` seconds before it ends."""
    layout, options = recipe.layout, recipe.options or Options()
    if not isinstance(layout, Admissions):
        raise InputError("A list by dates needs a model that was fitted to dated stays, in the Admissions layout.")
    as_read = by_patient(with_plain_flags(tables.table(layout.id, options), layout), layout.id, options)
    if layout.birth_date and not as_read.table.find(layout.birth_date):
        recipe = replace(recipe, min_age=None, max_age=None)
    layout = _with_its_columns(as_read, layout)
    period = _period(as_read, layout, as_of, since, until, usual)
    today, first = period.as_of, period.since
    now, last = last_moment(np.array([today, period.until]))

    linked = link_records(as_read, layout, tables, recipe, monitor or Monitor(), now)
    records = inpatient_rows(without_repeats(as_read.branch(), layout), layout)
    parts = _as_they_stood(records, layout, now)
    death = read_deaths(records, layout, parts)
    begun = ~(parts.admitted > now)
    usable = begun & (parts.discharged >= parts.admitted)
    episodes = whole_stays(records, layout, parts.take(usable), now)
    stays = episodes.stays

    made, scores = past_use(episodes, linked) if linked.is_hospital else ({}, {})
    entry = entry_by_stay(episodes, recipe, linked, made)
    latest = np.full(len(records.ids), -1)
    latest[stays.patient[lasts(stays.patient)]] = np.flatnonzero(lasts(stays.patient))
    index = np.where(entry.first >= 0, entry.first, latest)

    # A row with unreadable dates lists its patient, unless it is plainly of another time.
    row = by_code(stays.row, latest, -1)
    superseded = parts.admitted < by_code(stays.admitted, latest, np.nan)[parts.patient]
    doubtful = begun & ~usable & ~superseded & ~(np.fmax(parts.discharged, parts.admitted) < first)
    row[parts.patient[doubtful]] = parts.row[doubtful]
    unreadable = records.per_patient(doubtful) > 0
    wanted = np.isinf(stays.discharged) | ((stays.discharged >= first) & (stays.discharged <= last))
    who = np.flatnonzero(unreadable | (np.bincount(stays.patient[wanted], minlength=len(row)) > 0))

    own = np.where(unreadable, -1, latest)[who]
    discharged = by_code(stays.discharged, own, np.nan)
    cases = [death[who] <= now, own < 0, np.isinf(discharged)]
    status = np.select(cases, [Status.DIED, Status.UNREADABLE, Status.IN_HOSPITAL], Status.AT_HOME)
    outside = [f"outside the cohort: {reason}" for reason in entry.reasons]
    listed = {
        "id": records.ids[who],
        "status": [Status(one) for one in status],
        "in_cohort": entry.first[who] >= 0,
        "admitted": as_stamps(by_code(stays.admitted, own, np.nan)),
        "discharged": as_stamps(discharged),
        "remark": _remarks(records, who, [*outside, ""], entry.failed),
    }
    table = _covariates(episodes, linked, recipe, made, index, row, who)
    if recipe.existing_score and (column := table.find(recipe.existing_score)):
        named = {column.name: as_numbers(column).values}
    else:
        named = {}
    return Census(
        pd.DataFrame(listed),
        table,
        _history(episodes, index[who], own, today),
        pd.DataFrame(named | {name: cells[row[who]] for name, cells in scores.items()}, pd.RangeIndex(len(who))),
        take_rows(records.table, row[who]),
        (*records.notes, *linked.notes()),
        linked.left_out(),
        period,
    )


def _with_its_columns(records: Records, layout: Admissions) -> Admissions:
    """The layout without the optional columns that this export lacks. Each gets a note."""
    absent: dict[str, Any] = {}
    for part, value in layout.named().items():
        if part not in layout.required() and not records.table.find(name := column_of(value)):
            absent[part] = False
            if part != "last_contact":  # which has no say in a list
                lost = f"There is no column '{name}' ({PARTS[part].lower()}), so the list cannot allow for it."
                records.notes.append(Note(lost, review=True))
    return replace(layout, **absent)


def _period(records: Records, layout: Admissions, as_of: Any, since: Any, until: Any, usual: float) -> Period:
    dates = np.concatenate([read_dates(records.branch(), name, False) for name in (layout.admitted, layout.discharged)])
    if not len(dates := day_of(dates[~np.isnan(dates)])):
        raise InputError(f"Columns '{layout.admitted}' and '{layout.discharged}' hold no dates. Check the export.")
    past = dates[dates <= time() + DAY]  # a later date is a plan or a slip, unless the dates were all shifted
    latest = float((past if len(past) > len(dates) / 2 else dates).max())
    today = latest if as_of is None else parse_date(str(as_of), "the date of the list")
    last = today if until is None else min(today, parse_date(str(until), "the end of the period"))
    first = last - usual if since is None else parse_date(str(since), "the start of the period")
    if first > last:
        raise InputError("The period of discharges starts after it ends, or after the date of the list. Correct it.")
    if today > latest + 2 * DAY:
        stale = f"The stays end on {show_date(latest)}. Anyone readmitted since then is listed as at home."
        records.notes.append(Note(stale, review=True))
    return Period(today, first, last)


def with_plain_flags(table: Table, layout: Layout) -> Table:
    """In the layout's yes/no columns, a stray cell becomes a problem of its own row and not of the whole column."""
    columns = dict(table.columns)
    for part, name in layout.named().items():
        if part in OUTCOMES and isinstance(name, str) and (column := table.find(name)) and not column.is_flag:
            written = column.labels if column.text is None else column.text
            answers = by_code([YES_NO.get(fold(cell), np.nan) for cell in written.categories], written.codes, np.nan)
            columns[column.name] = Column(
                column.name, NUMBER, answers, written, np.isnan(answers) & (written.codes >= 0)
            )
    return replace(table, columns=columns)


def by_patient(table: Table, id_column: str, options: Options) -> Records:
    """A row whose id is empty, or a word like TBC among ids with digits, is a patient of its own."""
    patient, ids = identify(table[id_column])
    worded = ~np.asarray(ids.astype("str").str.contains(r"\d"))
    alone = np.flatnonzero(by_code(worded & (worded.mean() < 0.5 if len(ids) else False), patient, True))
    if len(alone):
        own = [f"{table[id_column].cell(at) or 'no id'} (row {table.rows[at]})" for at in alone.tolist()]
        patient = patient.copy()
        patient[alone], ids = len(ids) + np.arange(len(alone)), ids.astype("str").append(pd.Index(own))
    return Records(table, patient, ids, options)


def _as_they_stood(records: Records, layout: Admissions, now: float) -> Stays:
    """A stay for each row. One that ends after `now` is still open, as is a patient's last one if it has no end."""
    parts = read_stays(records, layout)
    is_last = parts.admitted == latest_of(records, parts.admitted)[records.patient]
    is_open = (parts.discharged > now) | (is_last & records.table[layout.discharged].missing & ~parts.died)
    return parts._replace(discharged=np.where(is_open, np.inf, parts.discharged), died=parts.died & ~is_open)


def _remarks(records: Records, who: Ints, reasons: list[str], failed: Ints) -> list[str]:
    """What a reader of the list should know about each patient's rows."""
    if isinstance(records.table, JoinedTable):
        records.problem(records.table.patient_rows(slice(None)) < 0, lambda _: "the patient table has no such id", "")
    said: dict[str, dict[str, str]] = {}
    for finding in records.problems:
        for line in finding.listing().itertuples():
            said.setdefault(line.patient, {})[line.problem] = f"row {line.row}: {line.problem}"
    own = ([reasons[failed[one]], *said.get(str(records.ids[one]), {}).values()] for one in who)
    return ["; ".join(filter(None, remarks)) for remarks in own]


def _covariates(
    episodes: Episodes, linked: Linked, recipe: Recipe, made: dict[str, Floats], index: Ints, row: Ints, who: Ints
) -> Table:
    """As in the cohort, an empty cell of the stays takes the patient's last value since the index stay."""
    records, layout = episodes.records, episodes.layout
    followed = np.flatnonzero((episodes.of_row >= 0) & (episodes.of_row >= index[records.patient]))
    ends = np.nan_to_num(read_dates(records.branch(), layout.discharged, False), nan=np.inf)
    order = followed[time_order(records.patient[followed], ends[followed])]
    dates = {records.table[name].name for name in (layout.admitted, layout.discharged)}

    def last_filled(missing: Flags) -> Ints:
        filled, supplier = order[~missing[order]], row.copy()
        final = filled[lasts(records.patient[filled])]
        supplier[records.patient[final]] = final
        return np.where(missing[row], supplier, row)[who]

    columns = {
        name: column.take(row[who] if name in dates else last_filled(column.missing))
        for name, column in records.table.columns.items()
    }
    born = read_births(records, layout.birth_date, ends) if layout.birth_date else None
    entry = by_code(episodes.ends, index, np.nan)
    derived = derived_columns(records, episodes.stays._replace(discharged=episodes.ends), born, entry)
    columns |= {name: column.take(row[who]) for name, column in derived.items()}
    places = linked.places(records)[row[who]]
    numbers = {name: cells[row[who]] for name, cells in made.items() if name not in columns}
    numbers |= {one.name: linked.values(one, recipe)[places] for one in recipe.candidates or ()}
    return Table(
        columns | {name: Column(name, NUMBER, cells) for name, cells in numbers.items()}, records.table.rows[row[who]]
    )


def _history(episodes: Episodes, index: Ints, latest: Ints, today: float) -> pd.DataFrame:
    """From the index discharge until today. `latest` is -1 for a patient whose history cannot be told."""
    stays = episodes.stays
    index = np.where(latest < 0, -1, index)
    home = np.where(np.isinf(stays.discharged), np.maximum(today, stays.admitted), stays.discharged)
    unplanned = np.cumsum(~stays.planned).astype(float)
    gaps = np.where(firsts(stays.patient), np.nan, stays.admitted - np.roll(home, 1))
    entry, left, readmissions_at = (
        by_code(home, index, np.nan),
        by_code(home, latest, np.nan),
        by_code(unplanned, latest, np.nan),
    )
    moment = np.maximum(today, left)
    history = {
        "alive_at": (moment - entry) / DAY,
        "readmissions": readmissions_at - by_code(unplanned, index, np.nan),
        "since_discharge": (moment - left) / DAY,
        "previous_gap": np.where(latest > index, by_code(gaps, latest, np.nan), np.nan) / DAY,
    }
    return pd.DataFrame(history)
