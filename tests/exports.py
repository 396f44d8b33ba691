"""Hospitals' exports for tests: one that is random, and a way to write small ones by hand."""

import io

import numpy as np
import pandas as pd

import swjm_core as sw
from swjm_core.cohort.options import AS_GIVEN

END = "2022-12-31"
CODES = ["I50.1", "I21.0", "E11.9", "E11.2", "J44.9", "C50.9", "C78.0", "K70.3", "N18.4", "F32.1", "R55", "J18.9"]
UNITS = {"sodium": "mmol/L", "urea": "mmol/L", "albumin": "g/L"}


def rows(text):
    return pd.read_csv(io.StringIO("\n".join(line.strip() for line in text.strip().splitlines())), dtype=str)


def load(source, layout=None, **options):
    """With no doubts raised about so few patients."""
    return sw.load_cohort(source, layout, **({} if layout else {"study_end": END}) | AS_GIVEN | options)


def at_discharges(cohort):
    """The covariates and scores that follow each discharge, by patient and time."""
    table = pd.concat([cohort.covariates, cohort.scores], axis=1)
    table.index = pd.MultiIndex.from_arrays([cohort.ids[cohort.patient], cohort.start.round(6)])
    return table[cohort.can_be_readmitted].sort_index()


def random_export(seed, patients=60):
    """Stays lie over three days apart, so none is a transfer. Codes are placed by their stay or by a date."""
    rng, ids = np.random.default_rng(seed), [f"P{number:03}" for number in range(patients)]

    def at(days):
        return (pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D")).floor("min") + pd.Timedelta(seconds=30)

    who = np.repeat(ids, rng.integers(1, 5, patients))
    length = rng.uniform(0.5, 16, len(who))
    end = pd.Series(length + rng.uniform(3, 200, len(who))).groupby(who).cumsum().to_numpy()
    stays = pd.DataFrame({"patient_id": who, "admitted": at(end - length), "discharged": at(end), "class": "Inpatient"})
    stays["urgency"] = rng.choice(["Elective", "Emergency"], len(who), p=[0.2, 0.8])
    seen = rng.uniform(0, 800, 4 * patients)
    visits = {"patient_id": rng.choice(ids, len(seen)), "admitted": at(seen), "discharged": at(seen), "class": "ED"}
    everything = pd.concat([stays, pd.DataFrame(visits)], ignore_index=True).rename_axis("stay_id").reset_index()
    coded = rng.integers(len(stays), size=2 * len(stays))
    by_stay = pd.DataFrame({"patient_id": who[coded], "stay_id": coded})
    by_date = pd.DataFrame({"patient_id": rng.choice(ids, patients), "date": at(rng.uniform(0, 800, patients))})
    codes = pd.concat([by_stay, by_date], ignore_index=True).assign(icd10=lambda own: rng.choice(CODES, len(own)))
    count = 25 * patients
    labs = pd.DataFrame({"patient_id": rng.choice(ids, count), "taken": at(rng.uniform(-100, 900, count))})
    labs = labs.assign(test=rng.choice(list(UNITS), count), value=rng.normal(100, 9, count).round(1))
    people = pd.DataFrame({"patient_id": ids, "birth_date": at(-rng.uniform(3000, 30000, patients)).normalize()})
    return {"stays": everything, "patients": people, "codes": codes, "labs": labs.assign(unit=labs["test"].map(UNITS))}


def saved(export, folder, suffix=".csv", **keywords):
    folder.mkdir(exist_ok=True)
    for name, table in export.items():
        write = table.to_parquet if suffix == ".parquet" else table.to_csv
        write(folder / f"{name}{suffix}", index=False, **keywords)
    return folder
