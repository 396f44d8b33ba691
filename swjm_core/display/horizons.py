"""The times at which people ask about risk."""

from __future__ import annotations

from typing import TYPE_CHECKING

from swjm_core.display.effects import round_step
from swjm_core.errors import InputError
from swjm_core.words import number_text

if TYPE_CHECKING:
    from swjm_core.prediction.discharges.history import History
    from swjm_core.prediction.parameters import Parameters

YEAR = {"days": 365.0, "weeks": 52.0, "months": 12.0, "years": 1.0}
WITHIN_A_YEAR = {
    "days": {30.0: "30 days", 90.0: "90 days", 180.0: "180 days"},
    "weeks": {4.0: "4 weeks", 13.0: "13 weeks", 26.0: "26 weeks"},
    "months": {1.0: "1 month", 3.0: "3 months", 6.0: "6 months"},
    "years": {0.25: "3 months", 0.5: "6 months"},
}
ONE_YEAR = "1 year"


def horizons(follow_up: float, unit: str | None) -> dict[float, str]:
    """Customary times in the cohort's unit, with their names, none of them past `follow_up`. Else round ones."""
    customary = {}
    if unit in WITHIN_A_YEAR:
        years = {count * YEAR[unit]: ONE_YEAR if count == 1 else f"{count} years" for count in (1, 2, 3, 5, 10)}
        customary = {time: name for time, name in (WITHIN_A_YEAR[unit] | years).items() if time <= follow_up}
        if len(customary) > 1:
            return customary
    times = {round_step(follow_up * share) for share in (0.02, 0.05, 0.12, 0.3, 0.6)}
    rounded = {time: duration_text(time, unit) if unit else f"Time {number_text(time)}" for time in times}
    return dict(sorted((rounded | customary).items()))


def horizons_ahead(estimate: Parameters, history: History | None = None) -> dict[float, str]:
    """The horizons that a model's cohort supports, counted from the end of any history."""
    cohort, left = estimate.description, estimate.reach(history)
    if not left > 0:
        raise InputError("Too few of the cohort's patients were followed for so long to forecast from then.")
    # A history keeps the model's usual horizons, at which it was validated, for as long as there is a choice of them.
    usual = {time: name for time, name in horizons(cohort.reliable_follow_up, cohort.time_unit).items() if time <= left}
    found = usual if len(usual) > 1 else horizons(left, cohort.time_unit)
    return {time: duration_text(time, None) for time in found} if history and not cohort.time_unit else found


def usual_horizon(options: dict[float, str]) -> float:
    """One year where it is offered, and otherwise the last time but one."""
    return next((time for time, name in options.items() if name == ONE_YEAR), list(options)[-2])


def duration_text(time: float, unit: str | None) -> str:
    """Such as "90 days", or "2.5 time units" where the unit is not known."""
    number, units = number_text(time, 4 if time >= 1000 else 3), unit or "time units"
    return f"{number} {units.removesuffix('s') if number == '1' else units}"


def moment_text(time: float, unit: str | None, digits: int = 6) -> str:
    """Such as "month 6", or "time 2.5"."""
    return f"{unit.removesuffix('s') if unit else 'time'} {number_text(time, digits)}"


def period_text(time: float, name: str, unit: str | None, from_now: bool = False) -> str:
    """Such as "within 90 days", for the horizon of that name."""
    if from_now:
        return f"in the next {name.removeprefix('1 ')}"
    return f"within {name}" if unit else f"by {moment_text(time, None)}"
