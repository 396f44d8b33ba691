"""The times at which people ask about risk."""

from swjm_core.display.effects import round_step
from swjm_core.display.wording import number_text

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
    if unit in WITHIN_A_YEAR:
        years = {count * YEAR[unit]: ONE_YEAR if count == 1 else f"{count} years" for count in (1, 2, 3, 5, 10)}
        customary = {time: name for time, name in (WITHIN_A_YEAR[unit] | years).items() if time <= follow_up}
        if len(customary) > 1:
            return customary
    times = sorted({round_step(follow_up * share) for share in (0.02, 0.05, 0.12, 0.3, 0.6)})
    return {time: f"{number_text(time)} {unit}" if unit else f"Time {number_text(time)}" for time in times}


def usual_horizon(options: dict[float, str]) -> float:
    """One year where it is offered, and otherwise the last time but one."""
    return next((time for time, name in options.items() if name == ONE_YEAR), list(options)[-2])
