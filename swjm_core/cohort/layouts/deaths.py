"""When each patient of a table of stays died, in seconds since 1970. For the living it is infinite."""

import numpy as np

from swjm_core.arrays import Flags, Floats, by_code, lasts
from swjm_core.cohort.fields import has_code, read_dates
from swjm_core.cohort.guess.names import death_flags, fatal_codes, named_for
from swjm_core.cohort.kinds import Admissions
from swjm_core.cohort.layouts.stays import Stays, day_of, latest_of, possible_dates
from swjm_core.cohort.problems import Check
from swjm_core.cohort.records import ENOUGH_PATIENTS, Records
from swjm_core.cohort.spans import flagged_on_every_row
from swjm_core.tables.dates import DAY, show_date


def read_deaths(records: Records, layout: Admissions, stays: Stays) -> Floats:
    """From the date of death, or the discharge of a stay marked as fatal. `stays` are in the table's order."""
    dated = np.full(len(records.ids), np.nan)
    if layout.death_date:
        dated = _one_date_each(records, layout.death_date, stays)
    in_stay = _fatal_discharges(records, stays)
    differing = records.rows_of(np.abs(day_of(in_stay) - day_of(dated)) > 0)
    records.note(
        differing[stays.died[differing]],
        "For {patients} marked as dying in a stay, the dates of death and discharge differ. The earlier was used.",
        review=True,
    )
    death = np.nan_to_num(np.fmin(in_stay, dated), nan=np.inf)
    _require_dates(records, death)
    return death


def _require_dates(records: Records, death: Floats) -> None:
    """A death that the file knows of must not be lost for want of a date."""
    if not (columns := death_flags(records.table) or named_for(records.table, "vital_status", fatal_codes)):
        return
    column = columns[0]
    records.problem(
        has_code(column, fatal_codes(column) or ["1"]) & by_code(np.isinf(death), records.patient, False),
        lambda _: f"'{column.name}' says that the patient died, but no date says when",
        "Fill in the date of death, or choose that column as 'Died in this stay' if that is what it means.",
        Check.UNDATED_DEATHS,
        column=column.name,
    )


def _one_date_each(records: Records, column: str, stays: Stays) -> Floats:
    dates = read_dates(records, column, False, possible_dates(stays.admitted))
    earliest = -latest_of(records, -dates)[records.patient]
    records.problem(
        (day_of(dates) > earliest) & (records.patient >= 0),
        lambda at: f"death is dated {show_date(dates[at])} here but {show_date(earliest[at])} elsewhere",
        "Give each patient one date of death.",
    )
    return latest_of(records, dates)


def _fatal_discharges(records: Records, stays: Stays) -> Floats:
    """A patient dies in the first stay that is marked so, unless the file marks every stay of those who die."""
    latest = latest_of(records, stays.discharged, stays.died)
    if records.accepts(Check.REPEATED_DEATHS) or not stays.died.any():
        return latest
    everywhere = flagged_on_every_row(records.per_patient(np.ones_like(stays.died)), records.per_patient(stays.died))
    earliest = np.where(everywhere, latest, -latest_of(records, -stays.discharged, stays.died))
    again = stays.died & (day_of(stays.admitted) > earliest[records.patient]) & (records.patient >= 0)
    records.problem(
        again,
        lambda _: "the patient dies in this stay, and in an earlier one too",
        "Mark each death once.",
        Check.REPEATED_DEATHS,
    )
    return latest


def before_death(records: Records, stays: Stays, death: Floats) -> Stays:
    """The stays that began in the patient's lifetime. Any other shows that it or the death is wrongly dated."""
    after = stays.admitted > last_moment(death)[stays.patient]
    records.problem(
        stays.row[after],
        lambda at: f"the stay begins after the patient's death on {show_date(death[records.patient[at]])}",
        "Correct the stay or the date of death.",
        Check.STAYS_AFTER_DEATH,
    )
    records.note(stays.row[after], "Left out {stays} dated after the patient's death.", review=True)
    return stays.take(~after) if after.any() else stays


def last_moment(seconds: Floats) -> Floats:
    """A date with no time of day lasts until that day ends."""
    return np.where(seconds == day_of(seconds), np.nextafter(seconds + DAY, -np.inf), seconds)


def placed_in_stays(stays: Stays, death: Floats) -> Floats:
    """A date of death with no time of day, on a day in hospital, is a death in that stay."""
    last = stays.take(lasts(stays.patient))
    own, placed = death[last.patient], death.copy()
    moment = np.where(own == day_of(last.discharged), last.discharged, np.maximum(own, last.admitted))
    placed[last.patient] = np.where(own == day_of(own), moment, own)
    return placed


def check_deaths_at_home(records: Records, layout: Admissions, stays: Stays, death: Floats) -> None:
    """A hospital's own records often know only of the deaths on its wards."""
    last = stays.take(lasts(stays.patient))
    at_home: Flags = np.isfinite(death[last.patient]) & (day_of(death[last.patient]) > last.discharged)
    enough = len(last.patient) >= ENOUGH_PATIENTS
    if at_home.any() or (layout.death_date and not enough):
        return
    records.caveats.append(
        "The records hold no deaths outside hospital. Patients who died at home count as alive, so the risks of death "
        "are too low, and those of readmission may be too."
    )
    if enough:
        found = "Every death in the file is in hospital" if np.isfinite(death).any() else "The file holds no deaths"
        records.doubt(
            Check.NO_DEATHS_AT_HOME,
            f"{found}, so a patient who died at home would count as alive, and the risks would be too low.",
            "Add each patient's date of death, wherever it happened.",
        )
