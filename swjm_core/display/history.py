"""A patient's history in a clinician's terms: from dates, and in words."""

from datetime import date
from itertools import pairwise

from swjm_core.cohort.options import PER_YEAR
from swjm_core.display.horizons import duration_text
from swjm_core.errors import InputError
from swjm_core.prediction.discharges.history import History
from swjm_core.words import counted


def history_from_dates(
    readmissions: int,
    unit: str,
    today: date,
    first_discharge: date | None,
    previous_discharge: date | None = None,
    last_readmission: date | None = None,
    latest_discharge: date | None = None,
) -> History:
    """In a model's time `unit`. Only the first discharge is needed: the forecast averages over what is left out."""
    if first_discharge is None:
        raise InputError("Give the date of the first discharge.")
    if readmissions == 1:
        previous_discharge = first_discharge
    in_order = {
        "the first discharge": first_discharge,
        "the discharge before the last readmission": previous_discharge if readmissions > 1 else None,
        "the last readmission": last_readmission,
        "the latest discharge": latest_discharge,
        "today": today,
    }
    known = [(name, day) for name, day in in_order.items() if day]
    for (name, day), (next_name, next_day) in pairwise(known):
        if day > next_day:
            raise InputError(f"{name.capitalize()} ({day}) cannot be after {next_name} ({next_day}). Which is wrong?")

    def between(start: date | None, end: date | None) -> float | None:
        return (end - start).days * (PER_YEAR[unit] / PER_YEAR["days"]) if start and end else None

    return History(
        between(first_discharge, today),
        readmissions,
        since_discharge=between(latest_discharge, today),
        previous_gap=between(previous_discharge, last_readmission),
    )


def history_text(history: History | None, unit: str | None) -> str:
    """Such as "Going home today, after 2 readmissions in the 180 days since the first discharge."."""
    if not history:
        return "Going home today, with no readmission so far."
    since_first = duration_text(history.alive_at, unit)
    if not history.readmitted:
        return f"At home for {since_first}, with no readmission so far."
    home, gap = history.since_discharge, history.previous_gap
    now = "At home" if home is None else f"At home for {duration_text(home, unit)}" if home else "Going home today"
    text = (
        f"{now}, after {counted(history.readmissions, 'readmission')} in the {since_first} since the first discharge."
    )
    return text if gap is None else f"{text} At home for {duration_text(gap, unit)} before the last readmission."


def unknown_parts(history: History | None) -> list[str]:
    """What a forecast averages over, because the history leaves it out."""
    if not history or history.complete:
        return []
    parts = ["the time at home now"] if history.since_discharge is None else []
    if history.previous_gap is None and history.readmissions > 1:
        parts.append("the time at home before the last readmission")
    return parts
