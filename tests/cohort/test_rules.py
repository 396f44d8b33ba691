"""The rules that rows of elapsed time pass through."""

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw


def test_a_clean_file_needs_no_notes(clean, assert_same):
    assert_same(cohort := sw.load_cohort(clean))
    assert (cohort.notes, cohort.time_unit, cohort.first_event_only) == ((), None, False)


@pytest.mark.parametrize(
    ("rows", "expected", "said"),
    [
        (["A,0,8,1,0", "A,8,8,0,1"], [(0, 8, 1, 1)], "both count"),
        (["A,0,8,0,0", "A,8,8,1,0", "A,8,20,0,0"], [(0, 8, 1, 0), (8, 20, 0, 0)], "both count"),
        (["A,0,0,1,0", "A,0,40,0,0"], [(0, 0.5, 1, 0), (0.5, 40, 0, 0)], "half the finest"),
        (["A,0,0,0,1"], [(0, 0.5, 0, 1)], "half the finest"),
        (["A,0,8,1,0", "A,8,8,1,0", "A,8,9,0,0"], [(0, 8, 1, 0), (8, 8.5, 1, 0), (8.5, 9, 0, 0)], "half the finest"),
        (["A,0,8,1,0", "A,8,8,1,0", "A,8,8,0,1"], [(0, 8, 1, 0), (8, 8.5, 1, 1)], "half the finest"),
        (["A,0,0,1,0"] * 3, [(0, 0.25, 1, 0), (0.25, 0.5, 1, 0), (0.5, 0.75, 1, 0)], "half the finest"),
        (["A,0,8,0,0", "A,8,8,0,0"], [(0, 8, 0, 0)], "no length and no event"),
        (["A,200,260,0,1"], [(200, 260, 0, 1)], "Late entry"),
        (["A,0,5,1,0", "A,9,12,0,0"], [(0, 5, 1, 0), (9, 12, 0, 0)], "Gaps"),
        (["A,0,5,1,1", "A,5,9,1,1", "A,9,12,0,1"], [(0, 5, 1, 0), (5, 9, 1, 0), (9, 12, 0, 1)], "every row"),
    ],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_awkward_rows_are_kept_with_a_note(rows, expected, said, direction, with_rows, rows_of, note):
    cohort = with_rows(*rows[::direction], repeated_rows="keep", accept="repeated_deaths")
    assert [row[:4] for row in rows_of(cohort, "A")] == expected
    assert set() < set(note(cohort, said).rows) <= set(range(2, 2 + len(rows)))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["J,0,-4,0,1"], "Patient J, row 2: 't.stop' is -4"),
        (["K,30,12,0,0"], "Patient K, row 2: it ends at 12, before it starts at 30"),
        (["L,0,10,1,0", "L,5,20,0,0"], "Patient L, row 3: it starts at 5, before row 2"),
        (["L,0,10,1,0", "L,0,10,0,0"], "Patient L, row 3.*\n?.*repeated"),
        (["M,0,10,0,1", "M,10,20,0,0"], "Patient M, row 3: it runs to 20, after death at 10"),
        ([",0,10,0,0"], "Row 2: 'id' is empty"),
        (["N,0,,0,0"], "Patient N, row 2: 't.stop' is empty"),
        (["N,0,<5,0,0"], "Patient N, row 2: 't.stop' is '<5'"),
        (["N,0,inf,0,0"], "Patient N, row 2: 't.stop' is 'inf'"),
        (["N,0,5,,0"], "Patient N, row 2: 'event' is empty"),
        (["N,0,5,maybe,0"], "Patient N, row 2: 'event' is 'maybe'"),
    ],
)
def test_impossible_rows_are_refused_by_patient_and_row(rows, message, with_rows):
    with pytest.raises(sw.InputError, match=message):
        with_rows(*rows)


def test_several_problems_are_listed_at_once(with_rows):
    with pytest.raises(sw.InputError) as caught:
        with_rows("J,0,,0,1", "K,30,12,0,0", *(f"L{n},0,5,,0" for n in range(30)))
    assert all(place in str(caught.value) for place in ("J, row 2", "K, row 3", "L0, row 4", "and 17 more"))
    assert caught.value.rows.tolist() == list(range(2, 34))


def test_rounding_noise_is_neither_a_gap_nor_an_overlap(with_rows, rows_of):
    cohort = with_rows("A,0,0.3,1,0", f"A,{0.1 + 0.2},1,0,0", f"B,-1e-17,{0.1 + 0.2},1,0", "B,0.3,1,0,0")
    assert rows_of(cohort, "A") == rows_of(cohort, "B") == [(0, 0.3, 1, 0, 1), (0.3, 1, 0, 0, 1)]
    assert cohort.notes == ()


def test_a_patient_with_no_time_is_in_the_flow(with_rows):
    flow = with_rows("Z,0,0,0,0").flow
    assert (flow.in_file, flow.excluded, flow.analysed) == (121, (("no follow-up time", 1),), 120)


def test_dated_intervals_count_days_from_each_patients_start(clean, assert_same):
    origin = pd.Timestamp("2020-01-01") + pd.to_timedelta(clean["id"].str[1:].astype(int), unit="D")
    for name in ("t.start", "t.stop"):
        clean[name] = origin + pd.to_timedelta(clean[name], unit="D")
    assert_same(cohort := sw.load_cohort(clean))
    assert cohort.time_unit == "days"


def test_the_patients_layout_is_at_risk_of_death_only_after_a_readmission(rows_of):
    table = b"id,t1,r,t2,d\nA,30,1,120,1\nB,,0,90,0\nC,0,1,50,0\nD,40,1,40,1\nE,70,0,70,1"
    cohort = sw.load_cohort(table, layout := sw.Patients("id", "t1", "r", "t2", "d"))
    assert cohort.first_event_only
    assert {patient: rows_of(cohort, patient) for patient in "ABCDE"} == {
        "A": [(0, 30, 1, 0, 1), (30, 120, 0, 1, 0)],
        "B": [(0, 90, 0, 0, 1)],
        "C": [(0, 5, 1, 0, 1), (5, 50, 0, 0, 0)],
        "D": [(0, 40, 1, 1, 1)],
        "E": [(0, 70, 0, 1, 1)],
    }
    with pytest.raises(sw.InputError, match=r"(?s)Patient A, row 7: .* already.*Patient F, row 8: .* after"):
        sw.load_cohort(table + b"\nA,1,0,1,0\nF,9,1,5,0", layout)


def test_events_that_hold_only_first_readmissions_are_recognised(clean, note):
    events = clean[(clean["event"] == 0) | ~clean["id"].duplicated()].drop(columns="t.start")
    layout = sw.Events("id", "t.stop", "event", "status")
    cohort = sw.load_cohort(events, layout)
    assert cohort.first_event_only and note(cohort, "only first ones")
    np.testing.assert_array_equal(cohort.can_be_readmitted, cohort.start == 0)
    assert sw.load_cohort(events, layout, first_event_only=False).can_be_readmitted.all()
    assert sw.load_cohort(clean, first_event_only=True).n_readmissions == cohort.n_readmissions
    assert sw.load_cohort(cohort.to_frame()).first_event_only


def test_events_without_an_end_of_follow_up_are_flagged(note):
    cohort = sw.load_cohort(b"id,t,s\nA,5,1\nB,3,1\nB,9,0", sw.Events("id", "t", ("s", 1), ("s", 2)))
    assert note(cohort, "follow-up ends there").rows.tolist() == [2]
    assert note(cohort, "No row of 's' has '2'").review
