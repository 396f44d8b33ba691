"""Bringing an outside cohort into a model's terms, and asking about it where its units look different."""

from dataclasses import replace

import numpy as np
import pandas as pd

from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.observed import observed_risks
from swjm_core.cohort.recipe import Recipe
from swjm_core.display.horizons import duration_text
from swjm_core.errors import InputError
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.population import follow_up_marks
from swjm_core.tables.spelling import fold
from swjm_core.terms.inputs import Category, Input, Measurement
from swjm_core.words import counted, listed, number_text

DAYS = {"hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
MOST_UNKNOWN = 0.2  # with more patients in levels or at values that the model has not seen, the files' codes differ
OTHER_CLOCK = 3.5  # the two closest time units, weeks and months, differ by a factor of 4.3
OTHER_SCALE = 5  # between two medians of a measurement
OTHER_PLACE = 3  # the same, in the model's standard deviations
FEWEST_EVENTS = 10  # to tell a cohort's pace from
SHARED_RULES = ("index_codes", "min_age", "max_age", "code_lists", "lookback", "readmission_codes", "candidates")


def recipe_for(estimate: Estimate) -> Recipe:
    """How to make the model's kind of cohort from other tables. Its dates, filters and tables' names were its own."""
    return Recipe(**{name: getattr(estimate.recipe, name) for name in SHARED_RULES}) if estimate.recipe else Recipe()


def in_models_time(estimate: Estimate, cohort: Cohort) -> tuple[Cohort, list[str]]:
    """The cohort in the model's time unit, and a note on that."""
    own, wanted = cohort.time_unit, estimate.time_unit
    if own == wanted:
        return cohort, []
    if not own:
        return cohort, [f"The cohort does not state its time unit. It was taken to be the model's: {wanted}."]
    if not wanted:
        return cohort, [f"The model does not state its time unit. It was taken to be the cohort's: {own}."]
    factor = DAYS[own] / DAYS[wanted]
    converted = replace(cohort, start=cohort.start * factor, stop=cohort.stop * factor, time_unit=wanted)
    return converted, [f"The cohort's times were converted from {own} to the model's {wanted}."]


def columns_for(estimate: Estimate, cohort: Cohort) -> dict[str, str]:
    """The cohort's name for each of the model's variables that it has, in use or not."""
    columns = {fold(name): name for name in cohort.covariates} | {name: name for name in cohort.covariates}
    found = {name: columns.get(name) or columns.get(fold(name)) for name in estimate.encoding.names}
    return {name: column for name, column in found.items() if column}


def known_values(estimate: Estimate, cohort: Cohort) -> tuple[pd.DataFrame, list[str]]:
    """The cohort's rows as the model knows them, and notes on the values that it does not know."""
    columns, notes = columns_for(estimate, cohort), []
    if absent := [name for name in estimate.variables if name not in columns]:
        raise InputError(
            f"The cohort lacks covariates that the model uses: {listed(absent)}. Add them, or switch them on."
        )
    values = pd.DataFrame({name: cohort.covariates[columns[name]] for name in estimate.variables}, range(cohort.n_rows))

    def patients(rows: pd.Series | list[int]) -> int:
        return len(np.unique(cohort.patient[rows]))

    for variable in estimate.in_use[0].inputs:
        name, own = variable.name, values[variable.name]
        if missing := patients(own.isna()):
            notes.append(f"'{name}' is missing for {counted(missing, 'patient')}, and counts as unknown.")
        if doubtful := patients(list(variable.questions(own))):
            notes.append(f"'{name}' is far outside the model's range for {counted(doubtful, 'patient')}, scored as is.")
        if unseen := unseen_levels(variable, own):
            strangers = patients(own.isin(unseen))
            text = f"'{name}' is {listed(unseen)} for {counted(strangers, 'patient')}"
            if strangers > MOST_UNKNOWN * cohort.n_patients:
                raise InputError(f"{text}, which the model has not seen. Recode it as: {listed(variable.choices, 20)}.")
            notes.append(f"{text}. The model has not seen that, and took it as unknown.")
            values[name] = own.mask(own.isin(unseen))
    return values, notes


def unseen_levels(variable: Input, values: pd.Series) -> list[str]:
    unseen = []
    for value in values.dropna().unique() if isinstance(variable, Category) else ():
        try:
            variable.value_of(value)
        except InputError:
            unseen.append(value)
    return unseen


def unit_questions(estimate: Estimate, cohort: Cohort) -> list[str]:
    """A question for the cohort's time, and for each measurement in use, that seems to be in another unit."""
    first_values = known_values(estimate, cohort)[0].iloc[cohort.first_rows]
    questions = [_time_question(estimate, cohort)]
    for variable in estimate.in_use[0].inputs:
        if isinstance(variable, Measurement) and len(values := first_values[variable.name].dropna()):
            questions.append(_value_question(variable, values, estimate.scale[variable.name]))
    return list(filter(None, questions))


def _value_question(variable: Measurement, values: pd.Series, deviation: float) -> str:
    median, typical = float(np.median(variable.read(values))), variable.typical
    implausible = len(variable.questions(values)) > MOST_UNKNOWN * len(values)
    if variable.choices:
        return f"'{variable.name}' has other values than the model's 0 and 1. Is it coded otherwise?" * implausible
    moved = variable.outside(median) or abs(median - typical) > OTHER_PLACE * deviation
    rescaled = variable.low > 0 and not typical / OTHER_SCALE < median < typical * OTHER_SCALE
    return (
        f"'{variable.name}' has a median of {number_text(median)} here, where the model's patients had "
        f"{number_text(typical)} ({variable.range_text}). Is it in another unit?"
    ) * bool(implausible or moved or rescaled)


def _time_question(estimate: Estimate, cohort: Cohort) -> str:
    """A unit that nobody stated is doubted on the pace of events alone. A stated one, if follow-up is as far off."""
    stated = cohort.time_unit and estimate.time_unit
    timed = in_models_time(estimate, cohort)[0]
    if (times := _times_to_equal_risk(estimate, timed)) is None:
        return ""
    here, there = times
    pace, shortness = there / here, estimate.follow_up / follow_up_marks(timed.stop[timed.last_rows])[2]
    factors = [pace, shortness] if stated else [pace]
    if min(factors) < OTHER_CLOCK and max(factors) > 1 / OTHER_CLOCK:
        return ""
    seen = (
        f"The share of patients with an event by {duration_text(here, estimate.time_unit)} here was reached after "
        f"{duration_text(there, estimate.time_unit)} among the model's patients."
    )
    if not estimate.time_unit:
        return f"{seen} Are this cohort's times in another unit than the model's?"
    taken = cohort.time_unit or estimate.time_unit
    likeliest = min(DAYS.keys() - {taken}, key=lambda unit: abs(np.log(DAYS[unit] / DAYS[taken] / pace)))
    return f"{seen} Are this cohort's times in {likeliest}, and not in {taken}?"


def _times_to_equal_risk(estimate: Estimate, cohort: Cohort) -> tuple[float, float] | None:
    """When the cohort, and when the model's average patient, reach one risk of a first event of either kind."""
    events = cohort.stop[cohort.not_yet_readmitted & (cohort.readmission | cohort.death)]
    curves = estimate.baselines.first_readmission, estimate.baselines.death_before_readmission
    if len(events) < FEWEST_EVENTS or not len(model_times := np.union1d(*(curve.times for curve in curves))):
        return None
    own_times, model_hazard = np.unique(events), curves[0].at(model_times) + curves[1].at(model_times)
    own_hazard = -np.log(observed_risks(cohort, own_times)["event_free"].to_numpy().clip(1e-9))
    level = min(np.interp(np.median(events), own_times, own_hazard), model_hazard[-1] / 2)
    return float(np.interp(level, own_hazard, own_times)), float(np.interp(level, model_hazard, model_times))
