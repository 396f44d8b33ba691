"""A small cohort in whole days, and ways to compare and extend it."""

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw


@pytest.fixture(scope="session")
def clean_table():
    rng = np.random.default_rng(3)
    data = sw.generate_data(
        n=120, seed=3, alpha=[0.5, 0, 0.3], beta=[0.7, 0, 0.5], rates=(0.6, 0.1), updates="fixed"
    ).data
    days = np.ceil((data["t.stop"] - data["t.start"]) * 400).astype(int)
    stop, own = days.groupby(data["id"]).cumsum(), data["id"].to_numpy() - 1
    return pd.DataFrame(
        {
            "id": [f"P{number:03}" for number in own],
            "t.start": stop - days,
            "t.stop": stop,
            "event": data["event"],
            "status": data["status"],
            "score": data["x1"].round(3),
            "cost": (data["x9"] * 900 + 5000).round(1),
            "smoker": (data["x3"] > 0).astype(int),
            "ward": rng.choice(["Nörd", "South wing", "West"], 120)[own],
        }
    )


@pytest.fixture
def clean(clean_table):
    return clean_table.copy()


@pytest.fixture
def assert_same(clean_table):
    """Checks that a cohort holds exactly the clean table."""

    def assert_same(cohort):
        found = cohort.to_frame().set_axis(clean_table.columns, axis=1).astype({"id": "str", "ward": "str"})
        found = found.sort_values(["id", "t.stop"], ignore_index=True)
        pd.testing.assert_frame_equal(found, clean_table, check_dtype=False, rtol=1e-12)

    return assert_same


@pytest.fixture
def with_rows(clean_table):
    """Loads the clean table's outcomes with more rows of id,start,stop,readmission,death at the top of the file."""
    header, body = clean_table.iloc[:, :5].to_csv(index=False, lineterminator="\n").split("\n", 1)
    return lambda *rows, **options: sw.load_cohort("\n".join([header, *rows, body]).encode(), **options)


@pytest.fixture
def rows_of():
    """One patient's (start, stop, readmission, death, can be readmitted)."""

    def rows_of(cohort, patient):
        own = cohort.patient == cohort.ids.get_loc(patient)
        parts = (cohort.start, cohort.stop, cohort.readmission, cohort.death, cohort.can_be_readmitted)
        return list(zip(*(part[own].tolist() for part in parts), strict=True))

    return rows_of


@pytest.fixture
def note():
    """The one note that has these words."""

    def note(cohort, text):
        (found,) = [note for note in cohort.notes if text in note]
        return found

    return note
