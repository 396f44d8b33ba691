"""Small synthetic extracts, each with one awkward thing, and a clean pair of tables to make more from."""

import argparse
import json

import pandas as pd
from plain import FIXTURES

import swjm_core as sw
from swjm_core.commands.data_options import add_data_options, cohort_from_options

FOLDER = FIXTURES / "cases"
CASES = json.loads((FOLDER / "cases.json").read_text())  # flags, and the right counts or the words of a refusal
RIGHT = [60, 89, 19]  # patients, readmissions and deaths
ID, IN, OUT, DEATH = "Patient ID", "Admission date", "Discharge date", "Date of death"


def stays():
    return pd.read_csv(FOLDER / "clean.csv")


def people():
    return pd.read_csv(FOLDER / "patients.csv")


def saved(frame):
    return None if frame is None else frame.to_csv(index=False).encode()


def load(main, patients=None, **options):
    """As saved to CSV, with every column proposed."""
    return sw.load_cohort(saved(main), patients=saved(patients), **{"study_end": "2023-12-31"} | options)


def by_flags(*words):
    parser = argparse.ArgumentParser()
    add_data_options(parser)
    return cohort_from_options(parser.parse_args(map(str, words)))


def counts(cohort):
    return [cohort.n_patients, cohort.n_readmissions, cohort.n_deaths]


def later(dates, days):
    return (pd.to_datetime(dates) + pd.to_timedelta(days, unit="D")).dt.strftime("%Y-%m-%d")


def with_other_rows(column, stay, other):
    """The clean stays marked `stay`, and a visit marked `other` on the day after some of them."""
    own = stays()
    visits = own[own[ID].isin(people()[ID][people()[DEATH].isna()])].drop_duplicates(ID, keep="last")
    visits = visits.assign(**{IN: later(visits[OUT], 1), OUT: later(visits[OUT], 1), column: other})
    return pd.concat([own.assign(**{column: stay}), visits], ignore_index=True)
