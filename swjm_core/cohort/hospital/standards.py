"""Exports whose tables and columns are fixed by a standard, so that nothing need be typed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats, by_code
from swjm_core.cohort.guess.stay_dates import seconds_of
from swjm_core.cohort.hospital.export import Export, RawTable
from swjm_core.cohort.ids import identify, positions_among
from swjm_core.cohort.kinds import Outcome
from swjm_core.errors import InputError
from swjm_core.tables.column import CATEGORY, DATE, Column
from swjm_core.tables.dates import DAY, show_date
from swjm_core.tables.spelling import words
from swjm_core.tables.table import Table

OMOP_SEXES = {"8507": "male", "8532": "female"}


@dataclass(frozen=True)
class Standard:
    tables: Mapping[str, str]  # by part: how the table's name ends
    signs: tuple[str, ...]  # columns that the stays must have, and then one that the patients must
    layout: Mapping[str, Any]  # of Admissions
    patients_id: str
    columns: Mapping[str, Mapping[str, str]]  # of the long tables. Those that an export lacks are passed over.
    stay_id: str
    emergency: Outcome | None
    covariates: tuple[str, ...]  # the columns of stays and patients that are known at discharge, and say something
    complete: Callable[[Table, Table, Export], tuple[Table, Table]] = lambda stays, patients, _: (stays, patients)


def find(export: Export, ending: str) -> RawTable | None:
    """The table of that name, which may have a prefix like 'cdm_'. One with no rows counts as absent."""
    named = [name for name in export if f" {words(name)}".endswith(f" {words(ending)}")]
    table = export[min(named, key=len)] if named else None
    return None if table is None or table.is_empty else table


def recognise(export: Export) -> str | None:
    for name, standard in KNOWN.items():
        stays, patients = (find(export, standard.tables[part]) for part in ("stays", "patients"))
        *of_stays, of_patients = standard.signs
        if stays and patients and all(map(stays.head.find, of_stays)) and patients.head.find(of_patients):
            return name
    return None


def last_day(stays: Table, column: str) -> str:
    return show_date(float(np.nanmax(_dates(stays, column))) // DAY * DAY)


def _dates(table: Table, *names: str) -> Floats:
    """On each row, the first of these columns that is there and has a date."""
    seconds = np.full(len(table), np.nan)
    for column in filter(None, map(table.find, names)):
        if column.kind == CATEGORY and not column.missing.all():
            raise InputError(f"Column '{column.name}' should hold dates. Write them like 2024-01-31.")
        if not column.missing.all():
            seconds = np.where(np.isnan(seconds), seconds_of(column.settled()), seconds)
    return seconds


def _with_dates(table: Table, **dates: Floats) -> Table:
    return replace(table, columns={**table.columns, **{name: Column(name, DATE, at) for name, at in dates.items()}})


def _born(year: Floats, month: Floats | float = np.nan, day: Floats | float = np.nan) -> Floats:
    """A birthday that is not known is taken as the middle of its year or month."""
    parts = pd.DataFrame({"year": year, "month": month, "day": day})
    parts["day"] = parts["day"].fillna(15).where(parts["month"].notna(), 1)
    born = pd.to_datetime(parts.fillna({"month": 7}), errors="coerce")
    return (born - pd.Timestamp(0).as_unit("s")).dt.total_seconds().to_numpy()


def _latest_by_person(people: Table, table: RawTable | None, *names: str) -> Floats:
    person, ids = identify(people["person_id"])
    latest = np.full(len(ids), np.nan)
    if table:
        own, own_ids = identify(table.whole["person_id"])
        at = by_code(positions_among(own_ids, ids), own, -1)
        np.fmax.at(latest, at[at >= 0], _dates(table.whole, *names)[at >= 0])
    return by_code(latest, person, np.nan)


def _complete_omop(visits: Table, people: Table, export: Export) -> tuple[Table, Table]:
    visits = _with_dates(
        visits,
        admitted=_dates(visits, "visit_start_datetime", "visit_start_date"),
        discharged=_dates(visits, "visit_end_datetime", "visit_end_date"),
    )
    birthday = (column.values if (column := people.find(f"{part}_of_birth")) else np.nan for part in ("month", "day"))
    people = _with_dates(
        people,
        born=_born(people["year_of_birth"].values, *birthday),
        died=_latest_by_person(people, find(export, "death"), "death_date"),
        observed_until=_latest_by_person(people, find(export, "observation_period"), "observation_period_end_date"),
    )
    sex = pd.Categorical(pd.Series(people["gender_concept_id"].labels.astype("str")).map(OMOP_SEXES))
    return visits, replace(people, columns={**people.columns, "sex": Column("sex", CATEGORY, sex)})


def _complete_mimic4(stays: Table, patients: Table, _: Export) -> tuple[Table, Table]:
    return stays, _with_dates(patients, dob=_born(patients["anchor_year"].values - patients["anchor_age"].values))


_MIMIC3 = Standard(
    tables={
        "stays": "admissions",
        "patients": "patients",
        "codes": "diagnoses_icd",
        "measurements": "labevents",
        "dictionary": "d_labitems",
    },
    signs=("subject_id", "hadm_id", "admittime", "dischtime", "dob"),
    # Dates are shifted for each patient, so there is no study end. Deaths are known for 90 days at the least.
    layout={"id": "subject_id", "admitted": "admittime", "discharged": "dischtime", "window": 90}
    | {"death_date": "dod", "died": "hospital_expire_flag", "birth_date": "dob", "inpatient": False}
    | {"planned": ("admission_type", ("ELECTIVE",))},
    patients_id="subject_id",
    columns={
        "codes": {"id": "subject_id", "code": "icd9_code", "stay": "hadm_id"},
        "measurements": {"id": "subject_id", "test": "itemid", "value": "valuenum", "unit": "valueuom"}
        | {"date": "charttime", "recorded": "storetime"},
        "dictionary": {"key": "itemid", "name": "label"},
    },
    stay_id="hadm_id",
    emergency=None,
    covariates=("gender", "admission_type", "admission_location", "discharge_location", "insurance", "marital_status"),
)
KNOWN = {
    "omop": Standard(
        tables={
            "stays": "visit_occurrence",
            "patients": "person",
            "codes": "condition_occurrence",
            "measurements": "measurement",
            "dictionary": "concept",
        },
        signs=("person_id", "visit_concept_id", "visit_start_date", "year_of_birth"),
        layout={"id": "person_id", "admitted": "admitted", "discharged": "discharged", "planned": False}
        | {"death_date": "died", "birth_date": "born", "last_contact": "observed_until"}
        | {"inpatient": ("visit_concept_id", ("9201", "262"))},
        patients_id="person_id",
        columns={
            "codes": {"id": "person_id", "code": "condition_source_value", "concept": "condition_concept_id"}
            | {"date": "condition_start_date", "stay": "visit_occurrence_id"},
            "measurements": {"id": "person_id", "value": "value_as_number"}
            | {"test": "measurement_source_value", "concept": "measurement_concept_id"}
            | {"date": "measurement_date", "recorded": "measurement_datetime"}
            | {"unit": "unit_source_value", "unit_concept": "unit_concept_id"},
            "dictionary": {"key": "concept_id", "name": "concept_name"},
        },
        stay_id="visit_occurrence_id",
        emergency=("visit_concept_id", ("9203", "262")),
        covariates=("sex",),
        complete=_complete_omop,
    ),
    "mimic3": _MIMIC3,
    "mimic4": replace(
        _MIMIC3,
        signs=(*_MIMIC3.signs[:-1], "anchor_age"),
        layout={**_MIMIC3.layout, "window": 365}
        | {"planned": ("admission_type", ("ELECTIVE", "SURGICAL SAME DAY ADMISSION"))},
        columns={**_MIMIC3.columns}
        | {"codes": {"id": "subject_id", "code": "icd_code", "version": "icd_version", "stay": "hadm_id"}},
        complete=_complete_mimic4,
    ),
    "synthea": Standard(
        tables={"stays": "encounters", "patients": "patients", "codes": "conditions", "measurements": "observations"},
        signs=("PATIENT", "ENCOUNTERCLASS", "START", "STOP", "BIRTHDATE"),
        layout={"id": "PATIENT", "admitted": "START", "discharged": "STOP", "planned": False}
        | {"death_date": "DEATHDATE", "birth_date": "BIRTHDATE", "inpatient": ("ENCOUNTERCLASS", ("inpatient",))},
        patients_id="Id",
        columns={
            "codes": {"id": "PATIENT", "code": "CODE", "description": "DESCRIPTION"}
            | {"date": "START", "stay": "ENCOUNTER"},
            "measurements": {"id": "PATIENT", "test": "CODE", "description": "DESCRIPTION"}
            | {"value": "VALUE", "date": "DATE", "unit": "UNITS"},
        },
        stay_id="Id",
        emergency=("ENCOUNTERCLASS", ("emergency",)),
        covariates=("GENDER",),
    ),
}
