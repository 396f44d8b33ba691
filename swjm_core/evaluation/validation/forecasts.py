"""A prediction for every patient, whether the model has met their kind or not. Leaving some out would bias a score."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.models.follow_up import Baselines
from swjm_core.models.risks import BaselineError, Situation
from swjm_core.prediction.estimate import Estimate
from swjm_core.tables.spelling import fold
from swjm_core.terms.inputs import Input
from swjm_core.words import counted, listed

MEASURES = (*OUTCOMES, "count")
MOST_UNKNOWN = 0.2  # with more patients in levels the model has not seen, the two files must use different codes
DAYS = {"hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}


class Forecasts(NamedTuple):
    """Both are (MEASURES, patients, times)."""

    values: Floats
    carried: Flags  # the patient's own clock has passed the model's follow-up, and the last supported value stands


def forecast(estimate: Estimate, patients: pd.DataFrame, times: Floats) -> Forecasts:
    endless = replace(
        estimate,
        baselines=Baselines(*(curve._replace(end=np.inf) for curve in estimate.baselines)),
        description=estimate.description._replace(longest_follow_up=np.inf),
    )
    risks = endless.predict(patients, times)
    situation = Situation(risks.ratios.to_numpy().T, estimate.frailty_variance, estimate.frailty_power)
    readmission, death, _, count = (
        MODELS[estimate.model].prognosis(estimate.baselines, situation, BaselineError()).supported(times)
    )
    values = np.array([risks.readmission_risk, risks.death_risk, risks.expected_readmissions])
    beyond = [
        np.broadcast_to(~own | (times > estimate.follow_up * (1 + 1e-12)), values[0].shape)
        for own in (readmission, death, count)
    ]
    return Forecasts(values, np.array(beyond))


def aligned(estimate: Estimate, cohort: Cohort) -> tuple[Cohort, pd.DataFrame, list[str]]:
    """An outside cohort in the model's time unit, its patients' values as the model knows them, and notes on both."""
    notes, own, wanted = [], cohort.time_unit, estimate.time_unit
    if own and wanted and own != wanted:
        factor = DAYS[own] / DAYS[wanted]
        cohort = replace(cohort, start=cohort.start * factor, stop=cohort.stop * factor, time_unit=wanted)
        notes.append(f"The cohort's times were converted from {own} to the model's {wanted}.")
    elif wanted and not own:
        notes.append(f"The cohort does not state its time unit. It was taken to be the model's: {wanted}.")
    elif own and not wanted:
        notes.append(f"The model does not state its time unit. It was taken to be the cohort's: {own}.")
    columns = {fold(name): name for name in cohort.baseline} | {name: name for name in cohort.baseline}
    found = {name: columns.get(name) or columns.get(fold(name)) for name in estimate.variables}
    if absent := [name for name, column in found.items() if column is None]:
        raise InputError(
            f"The cohort lacks covariates that the model uses: {listed(absent)}. Add them, or switch them on."
        )
    patients = pd.DataFrame({name: cohort.baseline[column] for name, column in found.items()}, cohort.ids)
    for name in estimate.variables:
        if missing := patients[name].isna().sum():
            notes.append(f"'{name}' is missing for {counted(missing, 'patient')}, who got the model's typical value.")
        if (variable := estimate.encoding[name]).is_text:
            patients[name], note = _known_levels(variable, patients[name])
            notes += note
    return cohort, patients, notes


def _known_levels(variable: Input, values: pd.Series) -> tuple[pd.Series, list[str]]:
    unknown = []
    for value in values.dropna().unique():
        try:
            variable.value_of(value)
        except InputError:
            unknown.append(value)
    strangers = values.isin(unknown)
    text = f"'{variable.name}' is {listed(unknown)} for {counted(strangers.sum(), 'patient')}"
    if strangers.mean() > MOST_UNKNOWN:
        raise InputError(f"{text}, which the model has not seen. Recode it as: {listed(variable.choices, 20)}.")
    return values.mask(strangers), [f"{text}. The model has not seen that, and took it as missing."] * bool(unknown)
