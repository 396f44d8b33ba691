"""Columns that identify somebody, or carry another outcome, start switched off."""

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw


def by_patient(table, values):
    """`values` has one for each patient."""
    return np.asarray(values)[pd.factorize(table["id"])[0]]


RNG = np.random.default_rng(0)
IDENTIFIERS = {
    "Unnamed: 0": lambda f: np.arange(len(f)) * 3,
    "seq": lambda f: np.sort(RNG.choice(5000, len(f), replace=False)),
    "listed as": lambda f: by_patient(f, RNG.permutation(120) + 1),
    "Postcode": lambda f: by_patient(f, RNG.choice([2155, 2139, 1801], 120)),
    "area": lambda f: by_patient(f, RNG.choice(["LS1 4AP", "M13 9PL", "SW1A 1AA"], 120)),
    "LAT": lambda f: by_patient(f, RNG.uniform(41, 43, 120)),
    "home_longitude": lambda f: by_patient(f, RNG.uniform(-2, 0, 120)),
    "Easting": lambda f: by_patient(f, RNG.integers(400_000, 500_000, 120)),
    "MAIDEN": lambda f: by_patient(f, ["Okafor", "Lindqvist", *[None] * 118]),
    "Birth name": lambda f: by_patient(f, ["Okafor", "Lindqvist", *[None] * 118]),
    "Consultant code": lambda f: RNG.choice(["C1234567", "C7654321", "C1111111"], len(f)),
    "attending_physician": lambda f: RNG.choice([4411, 5172, 9003], len(f)),
    "seen by": lambda f: RNG.choice(["Dr Okafor", "Prof. Lindqvist"], len(f)),
    "Spell no": lambda f: RNG.choice(900_000, len(f), replace=False),
}


@pytest.mark.parametrize("name", IDENTIFIERS)
def test_identifiers_start_off_and_no_note_prints_them(name, clean, assert_same):
    clean[name] = IDENTIFIERS[name](clean)
    assert_same(cohort := sw.load_cohort(clean))
    assert not any(str(clean[name].iloc[0]) in note.replace(name, "") for note in cohort.notes)


def test_names_that_only_resemble_identifiers_stay_on(clean):
    names = ["Ward name", "Provider type", "GP visits", "Seen by nurse", "Lateral wall", "Long QT", "Lesion number"]
    clean[names] = np.random.default_rng(0).integers(0, 4, (len(clean), len(names)))
    assert list(sw.load_cohort(clean).covariates)[4:] == names


@pytest.mark.parametrize(
    ("time", "flag", "share", "written"),
    [
        ("stroke_days", "stroke", 0.1, lambda days, had: days),
        ("MIMONTHS", "infarct", 0.3, lambda days, had: (days / 30.44).round()),
        ("v17", "v16", 0.55, lambda days, had: (days / 365.25).round(3)),
        ("Time to bleed", "Bleed", 0.4, lambda days, had: np.where(had, days, np.nan)),
        ("dialysis_day", "renal failure", 0.5, lambda days, had: np.where(had, days, np.nan)),
        ("WHFWEEKS", "WHF", 0.2, lambda days, had: days // 7),
    ],
)
def test_another_outcomes_time_and_flag_start_off(time, flag, share, written, clean, assert_same, note):
    rng, end = np.random.default_rng(1), clean.groupby("id", sort=False)["t.stop"].max().to_numpy()
    had = rng.random(120) < share
    days = np.where(had, np.ceil(end * rng.random(120)), end)
    clean[flag], clean[time] = by_patient(clean, np.where(had, "yes", "no")), by_patient(clean, written(days, had))
    assert_same(cohort := sw.load_cohort(clean))
    assert "another outcome" in note(cohort, f"'{time}' is switched off")


def test_times_known_at_the_start_stay_on(clean):
    rng = np.random.default_rng(0)
    known = {"days since diagnosis": rng.integers(1, 900, 120), "days in intensive care": rng.integers(0, 14, 120)}
    clean = clean.assign(**{name: by_patient(clean, days) for name, days in known.items()})
    assert list(sw.load_cohort(clean).covariates)[4:] == list(known)
