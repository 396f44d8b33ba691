"""Proposals of the layout and its columns."""

import pytest

import swjm_core as sw
from swjm_core.cohort.guess.proposal import propose
from swjm_core.cohort.layouts.templates import TEMPLATES
from swjm_core.cohort.samples import SAMPLES


@pytest.mark.parametrize(
    ("kind", "readmissions"), [("intervals", 3), ("events", 3), ("patients", 2), ("admissions", 3)]
)
def test_each_template_loads_with_no_questions(kind, readmissions):
    table = sw.read_table(TEMPLATES[kind].encode())
    cohort = sw.load_cohort(table)
    assert propose(table).kind == kind
    assert (cohort.n_patients, cohort.n_readmissions, cohort.n_deaths, cohort.time_unit) == (3, readmissions, 1, "days")
    assert cohort.stop[cohort.last_rows].tolist() == [365, 365, 120]
    assert {"age", "sex"} <= set(cohort.covariates)


@pytest.mark.parametrize(
    "names",
    [
        ["PatientID", "tstart", "tstop", "Readmitted", "Died"],
        ["subject", "time1", "time2", "event", "death"],
        ["mrn", "interval start", "interval end", "rehospitalisation", "is_dead"],
    ],
)
def test_usual_names_are_recognised_and_reported(names, clean, assert_same, note):
    assert_same(cohort := sw.load_cohort(clean.set_axis([*names, *clean.columns[5:]], axis=1)))
    assert f"death '{names[4]}'" in note(cohort, "Intervals layout")


def test_numeric_codes_are_shown_and_never_guessed(clean):
    readmissions, deaths = clean["event"].sum(), clean["status"].sum()
    coded = clean.assign(status=2 * clean["event"] + clean["status"]).drop(columns="event")
    with pytest.raises(sw.InputError, match="which codes") as caught:
        sw.load_cohort(coded.sample(frac=1, random_state=0))
    assert f"Code 1: {deaths} rows, {deaths} of them" in str(caught.value)
    assert f"Code 2: {readmissions} rows, 0 of them" in str(caught.value)


@pytest.mark.parametrize("change", [lambda f: f.assign(status=f["status"] + 1), lambda f: f.drop(columns="event")])
def test_a_status_is_death_only_in_the_convention(change, clean):
    with pytest.raises(sw.InputError, match="which codes"):
        sw.load_cohort(change(clean))


def test_unknown_names_are_asked_for(clean):
    with pytest.raises(sw.InputError, match="no column is plainly the patient id"):
        sw.load_cohort(clean.set_axis(list("abcdefghk"), axis=1))


def test_a_count_of_recurrences_is_not_taken_for_the_outcome():
    parts = propose(sw.read_table(SAMPLES["bladder1"].path)).parts
    assert parts["readmission"] == parts["death"] == ("status", ())
