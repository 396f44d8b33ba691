"""Dated stays."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw


def load(*stays, patients=None, covariates=("sodium", "length_of_stay"), accept=(), **parts):
    """Each stay is admitted,discharged,death,kind,sodium for patient A, in 2021."""
    rows = ["A," + ",".join(f"2021-{c}" if "-" in c else c for c in stay.split(",")) for stay in stays]
    table = "\n".join(["id,in,out,death,kind,sodium", *rows, "Z,2021-01-01,2021-01-02,,urgent,140"]).encode()
    layout = sw.Admissions("id", "in", "out", **{"death_date": "death", "study_end": "2021-12-31"} | parts)
    return sw.load_cohort(table, layout, covariates, patients=patients, accept=accept)


def test_the_clock_starts_at_discharge_and_hospital_time_is_death_only(rows_of):
    cohort = load("05-01,05-10,,urgent,130", "05-20,05-25,,urgent,135", study_end="2021-06-09")
    assert rows_of(cohort, "A") == [(0, 10, 1, 0, 1), (10, 15, 0, 0, 0), (15, 30, 0, 0, 1)]
    assert cohort.covariates[:3].to_numpy().tolist() == [[130, 9], [130, 9], [135, 5]]
    assert cohort.time_unit == "days"


def test_overlapping_nested_and_same_day_stays_are_one(rows_of, note):
    cohort = load("05-10 18:00,05-14,,u,3", "05-01,05-10 09:00,,u,1", "05-08,05-09,,u,2", window=30)
    assert rows_of(cohort, "A") == [(0, 30, 0, 0, 1)]
    assert cohort.baseline.loc["A"].tolist() == [3, 13]
    assert note(cohort, "Merged").rows.tolist() == [2, 3, 4]


def plain_follow_up(stays, death, end):
    """One patient's rows and each row's stay, walking through (admitted, discharged, planned, number) in days."""
    merged = []
    for admitted, discharged, planned, number in sorted(stays, key=lambda stay: (stay[0], stay[2])):
        if admitted > death:
            break
        if not merged or admitted > merged[-1][1]:
            merged.append([admitted, discharged, planned, number])
        elif discharged >= merged[-1][1]:
            merged[-1][1::2] = discharged, number
    if not merged or min(death, end) <= merged[0][1]:
        return []
    entry, last, rows = merged[0][1], min(death, end), []
    for (_, home, _, number), (back, out, planned, _) in pairwise([*merged, [np.inf, np.inf, True, 0]]):
        for start, stop, at_home in [(home, min(back, last), True), (back, min(out, last), False)]:
            if start < stop:
                readmitted = at_home and back <= last and not planned
                rows.append((start - entry, stop - entry, readmitted, stop == death, at_home, number))
    return rows


@pytest.mark.parametrize("order", [["number"], ["in"], ["id", "out"]])
def test_random_stays_match_a_walk_through_each_patient(order):
    rng = np.random.default_rng(0)
    who, admitted = rng.integers(0, 300, 1500), rng.integers(0, 70, 1500)
    death = np.where(rng.random(300) < 0.4, rng.integers(0, 80, 300), np.inf)
    days = {"in": admitted, "out": admitted + rng.geometric(0.2, 1500) - 1, "planned": rng.random(1500) < 0.3}
    stays = pd.DataFrame({"id": who, **days, "number": np.arange(1500), "death": death[who]}).sort_values(order)
    dates = {name: pd.to_datetime(stays[name].replace(np.inf, np.nan), unit="D") for name in ("in", "out", "death")}
    layout = sw.Admissions("id", "in", "out", death_date="death", planned="planned", study_end="1970-03-02")
    cohort = sw.load_cohort(stays.assign(**dates), layout, ["number"], accept=["stays_after_death", "losses"])
    found = cohort.to_frame().set_index("id")
    found["at home"] = 1 - found.pop("death_only")
    expected = [
        (patient, *row)
        for patient, own in stays.groupby("id", sort=False)
        for row in plain_follow_up(own[["in", "out", "planned", "number"]].to_numpy().tolist(), death[patient], 60)
    ]
    assert list(found[["t.start", "t.stop", "event", "status", "at home", "number"]].itertuples(name=None)) == expected


def test_an_admission_after_death_is_listed_and_not_counted(rows_of, note):
    cohort = load("05-01,05-10,05-30,u,1", "06-02,06-05,05-30,u,1", accept="stays_after_death")
    assert rows_of(cohort, "A") == [(0, 20, 0, 1, 1)]
    assert note(cohort, "after the patient's death").rows.tolist() == [3]


@pytest.mark.parametrize(("day", "when"), [("05-20", 10.5), ("05-21", 11), ("05-22", 12.25)])
def test_a_death_dated_on_a_day_in_hospital_is_in_that_stay(day, when, rows_of):
    rows = rows_of(load(f"05-01,05-10,{day},u,1", f"05-20 12:00,05-22 06:00,{day},u,1"), "A")
    assert rows[0][:3] == (0, 10.5, 1)
    assert (rows[-1][1], rows[-1][3]) == (when, 1)


def test_those_who_never_leave_alive_or_in_time_are_in_the_flow():
    assert load("05-01,05-10 14:00,05-10,u,1").flow.excluded == (("died in the first stay", 1),)
    flow = load("05-01,05-10,,u,1", study_end="2021-05-05").flow
    assert (flow.excluded, flow.analysed) == ((("no follow-up after the first discharge", 1),), 1)


def test_a_planned_stay_is_time_in_hospital_but_no_readmission(rows_of):
    cohort = load("05-01,05-10,,urgent,1", "05-20,05-25,,Elective,2", planned=("kind", ["elective"]), window=30)
    assert rows_of(cohort, "A") == [(0, 10, 0, 0, 1), (10, 15, 0, 0, 0), (15, 30, 0, 0, 1)]


def test_stays_marked_as_planned_are_found_unless_the_layout_says_there_are_none():
    stays = ("05-01,05-10,,Elective,1", "05-20,05-25,,Elective,2", "06-20,06-25,,Non-elective,2")
    assert (load(*stays).n_readmissions, load(*stays, planned=False).n_readmissions) == (1, 2)


@pytest.mark.parametrize(
    ("stays", "readmitted_on"),
    [
        (["05-01,05-10,,urgent,1", "05-20 08:00,05-20 12:00,,planned,1", "05-20 18:00,05-23,,urgent,1"], [10.75]),
        (["05-20 08:00,05-20 12:00,,planned,1", "05-20 18:00,05-23,,urgent,1"], [0.25]),
        (["05-01,05-10,,urgent,1", "05-20,05-20,,planned,1", "05-20,05-23,,urgent,1"], [10]),
        (["05-01,05-10,,urgent,1", "05-19,05-20 12:00,,planned,1", "05-20 12:00,05-23,,urgent,1"], []),  # a transfer
    ],
)
def test_an_emergency_on_the_evening_of_a_planned_day_case_is_a_readmission(stays, readmitted_on):
    cohort = load(*stays)
    assert cohort.stop[cohort.readmission].tolist() == readmitted_on


@pytest.mark.parametrize(("death", "end"), [("", (10, 30, 0, 0, 0)), ("05-25", (10, 15, 0, 1, 0))])
def test_a_patient_still_in_hospital_was_readmitted_and_stays_there(death, end, rows_of, note):
    cohort = load(f"05-01,05-10,{death},u,1", f"05-20,,{death},u,2", window=30)
    assert rows_of(cohort, "A") == [(0, 10, 1, 0, 1), end]
    assert note(cohort, "still in hospital").rows.tolist() == [3]


def test_an_unfinished_first_stay_gives_no_follow_up():
    cohort = load("05-01,,,u,1", patients=b"id,born\nA,1950-01-01\nZ,1950-01-01", birth_date="born")
    assert cohort.flow.excluded == (("no follow-up after the first discharge", 1),)
    assert not any("Ages over" in text for text in cohort.notes)


def test_an_old_stay_needs_its_discharge_date():
    table = b"id,in,out\nA,2021-01-01,\nB,2021-06-01,2021-06-02"
    with pytest.raises(sw.InputError, match="row 2: 'out' is empty"):
        sw.load_cohort(table, sw.Admissions("id", "in", "out", window=30))


def test_nothing_after_the_end_of_follow_up_counts(rows_of):
    stays = ("05-01,05-10,08-01,u,1", "05-20 12:00,05-25,08-01,u,1", "07-01,07-02,08-01,u,1")
    assert rows_of(load(*stays, window=12), "A") == [(0, 10.5, 1, 0, 1), (10.5, 12, 0, 0, 0)]
    assert rows_of(load(*stays, study_end="2021-05-20"), "A") == [(0, 10.5, 1, 0, 1)]


def test_risks_are_not_understated_where_the_records_stop_inside_the_window(note):
    """Two years of stays at a known rate, with a window of one year and deaths linked for years after."""
    rng, patients = np.random.default_rng(0), 4000
    days = rng.uniform(0, 730, (patients, 1)) + np.cumsum(rng.exponential(400, (patients, 12)) * (np.arange(12) > 0), 1)
    who, turn = np.nonzero(days < 730)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days[who, turn].astype(int), unit="D")
    table = pd.DataFrame({"id": who, "in": dates, "out": dates, "died": np.where(who % 50, None, "2024-06-01")})
    cohort = sw.load_cohort(table, sw.Admissions("id", "in", "out", death_date="died", window=365))
    assert cohort.n_readmissions / (cohort.stop - cohort.start).sum() == pytest.approx(1 / 400, rel=0.06)
    assert note(cohort, "records seem to stop").review


def test_stays_that_are_left_out_are_not_reported_as_empty():
    cohort = load("05-01,05-10,,u,1", "09-01,09-10,,u,", window=30)
    assert not [text for text in cohort.notes if "is empty" in text]


def test_a_window_that_outruns_the_records_is_pointed_out(note):
    assert note(load("05-01,05-10,,u,1", study_end=None, window=30), "window runs past").rows.tolist() == [2]
    assert not any("window runs past" in text for text in load("05-01,05-10,,u,1", window=30).notes)


def test_the_end_of_follow_up_is_asked_for():
    with pytest.raises(sw.InputError, match="when follow-up ends"):
        load("05-01,05-10,,u,1", study_end=None)


def test_a_patient_table_gives_age_and_last_contact(rows_of):
    patients = b"ID,born,seen\nA,1951-05-10,2021-06-09\nZ,1721-01-01,2021-02-01\nQ,1950-01-01,2021-01-01"
    cohort = load("05-01,05-10,,u,1", patients=patients, birth_date="born", last_contact="seen", covariates=["age"])
    np.testing.assert_allclose(cohort.baseline["age"], [70, 90], atol=0.01)
    assert rows_of(cohort, "A") == [(0, 30, 0, 0, 1)]


@pytest.mark.parametrize(
    ("stays", "patients", "message"),
    [
        (["05-10,05-01,,u,1"], None, "Patient A, row 2: the stay ends on 2021-05-01, before"),
        (["05-01,,,u,1", "05-08,05-09,,u,1"], None, "Patient A, row 2: 'out' is empty"),
        (["02-30,03-05,,u,1"], None, "Patient A, row 2: 'in' is '2021-02-30', not a date"),
        (["05-01,05-02,06-01,u,1", "05-08,05-09,07-01,u,1"], None, "row 3: .* one date of death"),
        (["05-01,05-02,,u,1"], b"id,sex\nZ,M", "Patient A, row 2: the patient table has no such id"),
        (["05-01,05-02,,u,1"], b"id,sex\nA,M\nZ,M\nA,F", "two different rows for this patient, 2 and 4"),
    ],
)
def test_impossible_stays_are_refused(stays, patients, message):
    with pytest.raises(sw.InputError, match=message):
        load(*stays, patients=patients)


@pytest.mark.parametrize("dates", ["44317,44326", "20210501,20210510"])
def test_dates_saved_as_numbers(dates, rows_of):
    cohort = sw.load_cohort(f"id,in,out\nA,{dates}".encode(), sw.Admissions("id", "in", "out", study_end="2021-05-20"))
    assert rows_of(cohort, "A") == [(0, 10, 0, 0, 1)]
