"""One cohort, however it is written, gives one fit."""

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.tables.export import to_csv
from swjm_core.terms.encoding import encoding_of

COVARIATES = ["score", "cost", "smoker", "ward"]


def as_events(clean):
    events = clean.assign(code=2 * clean["event"] + clean["status"]).drop(columns=["t.start", "event", "status"])
    return sw.load_cohort(events, sw.Events("id", "t.stop", ("code", [2]), ("code", [1])))


def as_admissions(clean):
    """Day cases: the first at time 0, and one for each readmission."""

    def day(rows, time):
        return pd.Timestamp("2019-02-01") + pd.to_timedelta(rows["id"].str[1:].astype(int) + rows[time], unit="D")

    first, last, again = clean.groupby("id").head(1), clean.groupby("id").tail(1), clean[clean["event"] == 1]
    days = pd.concat([day(first, "t.start"), day(again, "t.stop")]).dt.strftime("%d/%m/%Y").to_numpy()
    stays = pd.DataFrame({"id": [*first["id"], *again["id"]], "admitted": days, "discharged": days})
    end = day(last, "t.stop")
    patients = last[["id", *COVARIATES]].assign(last_contact=end, dod=end.where(last["status"] == 1))
    return sw.load_cohort(to_csv(stays.sample(frac=1, random_state=1)), patients=patients)


WAYS = {
    "events": as_events,
    "admissions": as_admissions,
    "shuffled": lambda clean: sw.load_cohort(clean.sample(frac=1, random_state=0)),
    "cleaned table": lambda clean: sw.load_cohort(to_csv(sw.load_cohort(clean).to_frame())),
}


@pytest.fixture(scope="module")
def fit(clean_table):
    return sw.cv_stagewise(sw.load_cohort(clean_table), confirm=False)


@pytest.mark.parametrize("way", WAYS)
def test_each_layout_gives_the_same_cohort_and_fit(way, clean, assert_same, fit):
    assert_same(cohort := WAYS[way](clean))
    other = sw.cv_stagewise(cohort, confirm=False)
    assert fit.penalized.alpha.any()
    np.testing.assert_allclose(other.penalized.alpha, fit.penalized.alpha, rtol=1e-7)
    np.testing.assert_allclose(other.penalized.beta, fit.penalized.beta, rtol=1e-7)


def test_ids_column_order_and_units_change_nothing_but_themselves(clean):
    changed = clean.assign(id=999 - clean["id"].str[1:].astype(int), cost=clean["cost"] * 365.25 - 70)
    changed[["t.start", "t.stop"]] = changed[["t.start", "t.stop"]] / 365.25
    cohort, other = sw.load_cohort(clean), sw.load_cohort(changed.iloc[:, ::-1])
    assert sorted(encoding_of(other).terms) == sorted(encoding_of(cohort).terms) and other.notes == ()
    np.testing.assert_allclose(other.stop * 365.25, cohort.stop)
    np.testing.assert_array_equal(other.readmission, cohort.readmission)
