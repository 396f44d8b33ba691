"""A ranked list in words and as a file, the same on the page and in the terminal."""

import numpy as np
import pandas as pd

from swjm_core.cohort.hospital.census import Period, Status
from swjm_core.display.horizons import duration_text, horizons_ahead, period_text
from swjm_core.prediction.estimate import Estimate
from swjm_core.tables.dates import show_date
from swjm_core.ward.ranking import Ranking, Standing
from swjm_core.ward.roster import Roster
from swjm_core.words import counted

HEADINGS = {
    Standing.TO_CHECK: "No forecast: check these by hand",
    Standing.RANKED: "Ranked",
    Standing.OUTSIDE: "Not ranked: the model was not made for them",
    Standing.DIED: "Died: do not phone",
}


def who_text(roster: Roster, ranking: Ranking) -> str:
    """Such as "212 patients went home from 2024-12-01 to 2024-12-31 or are in hospital: 80 ranked, ..."."""
    everybody = counted(len(ranking.table), "patient")
    fates = zip(Standing, ("to check by hand", "ranked", "outside the model's cohort", "died"), strict=True)
    parts = [f"{count:,} {fate}" for standing, fate in fates if (count := int((ranking.standing == standing).sum()))]
    split = "" if (ranking.standing == Standing.RANKED).all() else f": {', '.join(parts)}"
    return f"{_period_text(roster.period, everybody) if roster.period else everybody}{split}."


def _period_text(period: Period, everybody: str) -> str:
    since = f"from {show_date(period.since)} to" if np.isfinite(period.since) else "by"
    return (
        f"As of {show_date(period.as_of)}, {everybody} went home {since} {show_date(period.until)} or are in hospital"
    )


def horizon_text(estimate: Estimate, roster: Roster, ranking: Ranking) -> str:
    """Such as "within 1 year", or with histories "in the next 30 days"."""
    time, unit = ranking.time, estimate.time_unit
    name = horizons_ahead(estimate).get(time) if unit else None
    return period_text(time, name or duration_text(time, unit), unit, from_now=roster.history is not None)


def start_text(roster: Roster) -> str:
    """From when the risks count."""
    if roster.history is None:
        return "Risks count from a first discharge, as the list gives no history."
    if roster.period is None:
        return "Risks count from each patient's last time in the file, and allow for their history."
    in_hospital = (roster.who["status"] == Status.IN_HOSPITAL).any()
    return "Risks count from the date of the list, and allow for each patient's history." + (
        " Patients in hospital are taken as if they went home that day." if in_hospital else ""
    )


def calls_text(estimate: Estimate, roster: Roster, ranking: Ranking) -> str:
    """What the marked calls would have caught in validation. Empty if none are marked."""
    ranked = ranking.part(Standing.RANKED)
    if "call" not in ranked or ranked.empty:
        return ""
    calls, share = int(ranked["call"].sum()), float(ranked["call"].mean())
    if calls == len(ranked):
        return "That is enough to phone every ranked patient."
    cut = f"The first {calls:,} are {_percent(share)} of the {len(ranked):,} ranked patients."
    if "status" in ranked and (inpatients := int((ranked["call"] & (ranked["status"] == Status.IN_HOSPITAL)).sum())):
        cut += f" See {inpatients:,} of those on the ward, as they are still in hospital."
    events, when = f"{ranking.by}s", horizon_text(estimate, roster, ranking)
    if not estimate.scorecard.validated_on:
        return f"{cut} The model has not been validated, so nobody knows how many {events} these calls would catch."
    if (caught := estimate.scorecard.caught(ranking.by, ranking.time, share)) is None:
        return f"{cut} Validation did not measure how many {events} {when} such calls would catch."
    expected = float(ranked[f"{ranking.by}_risk"].sum())
    return (
        f"{cut} In validation, calling the top {_percent(share)} would have caught {_percent(caught)} of the {events}. "
        f"Here that is about {_about(caught * expected)} of the {_about(expected)} expected {when}, against "
        f"{_about(share * expected)} for calls at random. Whether a call prevents one is not known."
    )


def _percent(share: float) -> str:
    return "under 1%" if share < 0.005 else f"{share:.0%}"


def _about(count: float) -> str:
    return f"{count:,.0f}" if count >= 3 else f"{count:.1f}"


def to_file(estimate: Estimate, roster: Roster, table: pd.DataFrame, time: float) -> pd.DataFrame:
    """A ranking's table with what its figures refer to, on every row."""
    dated = {"as_of": show_date(roster.period.as_of)} if roster.period else {}
    return table.assign(time=time, time_unit=estimate.time_unit, **dated)


def template(estimate: Estimate) -> pd.DataFrame:
    """A list to fill in, with one typical patient as an example."""
    values = {own.name: own.text(own.typical) for own in estimate.in_use[0].inputs}
    return pd.DataFrame([{"patient id": "example", "name": "", "bed": ""} | values])
