"""Everything that the what-if page and the patient report show for one patient and their scenarios.

All text is plain, and may quote the user's: escape it where it is shown.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.display.entries import Entry, entry
from swjm_core.display.frequencies import EXPECTED, Figure, in_hundred
from swjm_core.display.history import history_text, unknown_parts
from swjm_core.display.horizons import horizons_ahead, period_text, usual_horizon
from swjm_core.display.model_card import CAVEATS
from swjm_core.errors import InputError, require_choice
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.risks import MEASURES
from swjm_core.prediction.caseload import Caseload
from swjm_core.prediction.discharges.history import History
from swjm_core.prediction.estimate import Estimate
from swjm_core.terms.inputs import Input
from swjm_core.words import named

BASELINE = "Baseline"
MAX_SCENARIOS = 3
POINTS = 48
TITLES = dict(zip(MEASURES, ("Readmitted", "Die", "Alive, not readmitted", "Readmissions per patient"), strict=True))
OVERLAP = "A patient who is readmitted and later dies counts in both groups."

SAME_HISTORY = (
    "A scenario's values apply from now on. The history is taken to have happened under the baseline's values."
)


class Scenario(NamedTuple):
    name: str
    changes: Mapping[str, Any]  # the values that differ from the baseline's


class Outlook(NamedTuple):
    """The results for the baseline, or for one scenario."""

    name: str
    entries: tuple[Entry, ...]  # one for each variable that the model uses
    figures: dict[str, dict[float, Figure]]  # by measure, then horizon
    curves: dict[str, Floats]  # by outcome, the risk at `Forecast.times`; NaN where follow-up gives none
    contributions: dict[
        str, dict[str, float]
    ]  # by outcome, then variable or history: log ratios against the average patient
    percentiles: dict[str, float]  # by outcome, at the chosen horizon; NaN after a history

    @property
    def changes(self) -> str:
        """Such as "Smoker: No; Age: 70"."""
        return "; ".join(f"{own.name}: {own.text}" for own in self.entries if own.changed)


@dataclass(frozen=True, eq=False)
class Forecast:
    estimate: Estimate
    history: History | None
    horizons: dict[float, str]  # with their names; after a history they count from then
    horizon: float  # the chosen one
    times: Floats
    outlooks: tuple[Outlook, ...]  # the baseline first
    ratio_name: str  # what the contributions are the logs of

    @property
    def baseline(self) -> Outlook:
        return self.outlooks[0]

    @property
    def scenarios(self) -> tuple[Outlook, ...]:
        return self.outlooks[1:]

    @property
    def outcomes(self) -> list[str]:
        """Those that the cohort recorded. The other has no figures."""
        return recorded_outcomes(self.estimate)

    @property
    def measures(self) -> list[str]:
        """Those that this model can give."""
        return available_measures(self.estimate)

    @property
    def titles(self) -> list[str]:
        return [TITLES[measure] for measure in self.measures]

    @property
    def period(self) -> str:
        """Such as "within 1 year"."""
        return period_text(self.horizon, self.horizons[self.horizon], self.estimate.time_unit, bool(self.history))

    @property
    def readmitted(self) -> bool:
        return bool(self.history and self.history.readmitted)

    @property
    def history_text(self) -> str:
        return history_text(self.history, self.estimate.time_unit)

    def figure(self, measure: str, outlook: Outlook | None = None) -> Figure:
        """At the chosen horizon, by default the baseline's."""
        return (outlook or self.baseline).figures[measure][self.horizon]

    def sentence(self, outlook: Outlook | None = None) -> str:
        """Such as "Of 100 patients like this one, 34 are readmitted and 12 die within 1 year."."""
        again = " again" if self.readmitted else ""
        verbs = {"readmission": (f"is readmitted{again}", f"are readmitted{again}"), "death": ("dies", "die")}
        figures = {outcome: self.figure(f"{outcome}_risk", outlook) for outcome in OUTCOMES}
        counts = {outcome: in_hundred(figure.value) for outcome, figure in figures.items() if figure.known}
        if not counts:
            return f"The cohort's follow-up gives no answer for this patient {self.period}."
        parts = (f"{count} {verbs[outcome][count.split()[-1] != '1']}" for outcome, count in counts.items())
        return f"Of 100 patients like this one, {' and '.join(parts)} {self.period}."

    @property
    def comparison_note(self) -> str:
        """How to read the scenarios' differences."""
        parts = ["Differences are from the baseline."]
        if self.estimate.draws is not None:
            parts.append("The small figures are 95% intervals.")
        if len(self.outcomes) > 1:
            parts.append("Fewer deaths can mean more readmissions, because survivors can be readmitted.")
        if any(own.unknown for own in self.baseline.entries) and self.estimate.background.first_moments:
            parts.append("A change also shifts what is assumed of the unknown values.")
        return " ".join(parts + self._history_caveats)

    @property
    def _history_caveats(self) -> list[str]:
        informs_frailty = self.history and not self.readmitted and self.estimate.frailty_variance
        return [SAME_HISTORY] if self.scenarios and informs_frailty else []

    @property
    def warnings(self) -> list[str]:
        """What makes this very forecast less sure. Show them beside the figures."""
        found = [self._unknown_text] if self._unknown_text else []
        for outlook in self.outlooks:
            where = "" if outlook is self.baseline else f"In “{outlook.name}”, "
            found += [
                f"{where}{own.name}: {own.text} is {own.remark}. Check it: the model has hardly seen such patients."
                for own in outlook.entries
                if own.outside and (own.changed or not where)
            ]
        if not self.baseline.entries:
            found.append("The model uses no variable, so only the history sets patients apart.")
        found += [f"The cohort records no {o}s, so that risk is unknown." for o in OUTCOMES if o not in self.outcomes]
        if not all(self.figure(measure, own).known for measure in self.measures for own in self.outlooks):
            found.append(
                "Some figures are missing: at this level of risk, that time lies beyond what the cohort's follow-up "
                "supports. Choose a shorter time."
            )
        return found

    @property
    def _unknown_text(self) -> str:
        values = [own.name for own in self.baseline.entries if own.unknown]
        parts = unknown_parts(self.history)
        if values and len(values) == len(self.baseline.entries):
            who = "patients with such a history" if self.history else "the cohort's patients"
            return f"No value is known, so this is the forecast for {who} in general, not for this one."
        if not (unknown := [*parts, *values]):
            return ""
        if self.estimate.background.first_moments is None:
            return f"Less personal, because the cohort's typical value stands in for: {named(unknown, 4)}."
        wider = "" if self.estimate.draws is None else ", which widens its intervals"
        return f"Not known: {named(unknown, 4)}. The forecast averages over what is not known{wider}."

    @property
    def caveats(self) -> list[str]:
        """What holds whatever the patient's values."""
        ignored = "" if self.estimate.kind == "forecast" else "the choice of variables or for "
        intervals = (
            "There are no intervals, because this estimate is penalised or borrows from another model."
            if self.estimate.draws is None
            else "The 95% intervals allow for the uncertainty of the effects and of the baseline risk, but not for "
            f"{ignored}differences between hospitals."
        )
        return [*CAVEATS, intervals, *self._history_caveats]


def recorded_outcomes(estimate: Estimate) -> list[str]:
    counts = estimate.description.n_readmissions, estimate.description.n_deaths
    return [outcome for outcome, count in zip(OUTCOMES, counts, strict=True) if count]


def available_measures(estimate: Estimate) -> list[str]:
    outcomes = recorded_outcomes(estimate)
    both, counted = len(outcomes) == len(OUTCOMES), "readmission" in outcomes and not estimate.first_event_only
    return [f"{outcome}_risk" for outcome in outcomes] + ["event_free"] * both + [EXPECTED] * counted


def make_forecast(
    estimate: Estimate,
    values: Mapping[str, Any],
    scenarios: Sequence[Scenario] = (),
    history: History | None = None,
    horizon: float | None = None,
) -> Forecast:
    """`values` are the baseline's, by variable. One that is None, NaN or left out is unknown."""
    if len(scenarios) > MAX_SCENARIOS:
        raise InputError(f"Compare at most {MAX_SCENARIOS} scenarios with the baseline.")
    if history:
        history.check(estimate.follow_up, 1)
    horizons = horizons_ahead(estimate, history)
    horizon = usual_horizon(horizons) if horizon is None else require_choice("The horizon", horizon, horizons)
    reach = estimate.reach(history)
    times = np.union1d(reach * np.linspace(0, 1, POINTS) ** 1.5, list(horizons))
    rows = [values, *({**values, **scenario.changes} for scenario in scenarios)]
    frame = pd.DataFrame(
        {name: _column(estimate.encoding[name], rows) for name in estimate.variables}, range(len(rows))
    )
    lived = history._replace(values=frame.iloc[0].to_dict()) if history and scenarios else history
    caseload = Caseload(estimate, frame, lived)
    if caseload.questions:
        raise InputError(" ".join(dict.fromkeys(text for own in caseload.questions.values() for text in own)))
    table = caseload.intervals(np.array(list(horizons), dtype=float))
    table[[measure not in available_measures(estimate) for measure in MEASURES]] = np.nan
    ranks, curves = caseload.percentiles(horizon), caseload.curves(times)[:2]
    parts = caseload.contributions(horizon).transpose(2, 0, 1)
    entries = [[entry(estimate.encoding[name], row.get(name)) for name in estimate.variables] for row in rows]
    outlooks = tuple(
        Outlook(
            name,
            tuple(own._replace(changed=own != first) for own, first in zip(entries[k], entries[0], strict=True)),
            {
                measure: dict(zip(horizons, map(Figure._make, cells), strict=True))
                for measure, cells in zip(MEASURES, table[:, k].tolist(), strict=True)
            },
            dict(zip(OUTCOMES, curves[:, k], strict=True)),
            {o: dict(zip(caseload.bars, parts[k, j].tolist(), strict=True)) for j, o in enumerate(OUTCOMES)},
            dict(zip(OUTCOMES, ranks[k].tolist(), strict=True)),
        )
        for k, name in enumerate(_names(scenarios))
    )
    return Forecast(estimate, history, horizons, horizon, times, outlooks, caseload.ratio_name)


def _column(variable: Input, rows: Sequence[Mapping[str, Any]]) -> Any:
    """Plain floats where it can, which encode fastest."""
    cells = [np.nan if pd.isna(value := row.get(variable.name)) else value for row in rows]
    numbers = not variable.is_text and all(isinstance(cell, int | float) for cell in cells)
    return np.array(cells, dtype=float) if numbers else cells


def _names(scenarios: Sequence[Scenario]) -> list[str]:
    """Charts tell lines apart by name, so each must have its own."""
    names = [BASELINE]
    for number, scenario in enumerate(scenarios, 1):
        name = " ".join(scenario.name.split()) or f"Scenario {number}"
        while name in names:
            name += f" ({number})"
        names.append(name)
    return names
