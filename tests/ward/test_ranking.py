from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.prediction.parameters import StoredBackground
from swjm_core.prediction.scorecard import CALLED, HELD_OUT, Metric, Validated
from swjm_core.ward import wording
from swjm_core.ward.choices import Scope
from swjm_core.ward.ranking import Standing
from swjm_core.ward.sources import read_roster


def test_unreadable_cells_are_flagged_on_their_own_rows_and_count_as_unknown(ranked, ward):
    odd, emptied = ward.copy(), ward.copy()
    odd["COPD"] = odd["COPD"].map({0: "No", 1: "Yes"})
    cells = {0: ("NYHA class", "I"), 1: ("Albumin (g/L)", "pending"), 2: ("Age (years)", "130/80"), 3: ("COPD", "2")}
    for row, (name, cell) in cells.items():
        odd.loc[row, name], emptied.loc[row, name] = cell, None
    table = ranked(odd).table
    pd.testing.assert_frame_equal(table.drop(columns="unreadable"), ranked(emptied).table.drop(columns="unreadable"))
    assert list(table["rank"]) == list(range(1, 13))
    flagged = table.set_index("row")["unreadable"].loc[lambda own: own != ""]
    assert flagged.to_dict() == {row + 2: f"{name} '{cell}'" for row, (name, cell) in cells.items()}


def test_a_limit_is_said_to_be_one(ranked, ward):
    ward.loc[0, "Age (years)"] = ">90"
    ranking = ranked(ward)
    assert "In 'Age (years)', took the limit itself for '>90': 1 patient." in ranking.notes
    assert ranking.table.equals(ranked(ward.replace(">90", 90)).table)


def test_a_guessed_column_and_a_missing_one_are_both_said(ranked, ward):
    ranking = ranked(ward.rename(columns={"Age (years)": "Age"}).drop(columns="COPD"))
    assert ranking.table.equals(ranked(ward.assign(COPD=None)).table)
    assert "'Age' as Age (years)" in " ".join(ranking.notes)
    assert "for want of a column: COPD" in " ".join(ranking.notes)


def test_a_value_in_another_unit_puts_its_patient_first_with_a_question(ranked, ward):
    ward.loc[5, "Albumin (g/L)"] = 3200
    ranking = ranked(ward, calls=2)
    first = ranking.table.iloc[0]
    assert (first["row"], ranking.standing[0], first["readmission_drivers"]) == (7, Standing.TO_CHECK, "")
    assert first[["rank", "readmission_risk", "death_risk"]].isna().all()
    assert "another unit?" in first["question"]
    assert list(ranking.table["call"]) == [False, True, True] + [False] * 9
    assert len(ranked(ward[5:6]).part(Standing.TO_CHECK)) == 1


def test_nobody_drops_off(ranked, ward):
    ward.insert(0, "Surname", [*"ABCDEFGHIJK", "Sum"])
    ward.loc[0] = None
    ward.loc[0, "Albumin (g/L)"] = "pending"
    for first, own_id in ((2, "TBC"), (4, "000"), (6, None)):
        ward.loc[first, "id"] = own_id
        ward.loc[first + 1] = ward.loc[first]
    ward.loc[9] = ward.loc[8]
    ward.loc[9, "Surname"] = "Twin"
    table = ranked(ward).table
    assert sorted(table["row"]) == list(range(2, 14))
    assert table["rank"].notna().all()


def test_names_and_places_come_through_as_written_and_never_replace_a_figure(ranked, ward):
    ward = ward.drop(columns="id").assign(**{"Ward ID": "W1", "Bed": [f"{k:02}" for k in range(12)], "rank": "Major"})
    ward["Hospital number"] = [f"00{k}7" for k in range(12)]
    first = ranked(ward).table.set_index("row").loc[2]
    assert list(first[["patient", "Bed", "Ward ID"]]) == ["0007", "00", "W1"]
    table = ranked(ward, carry=("rank",)).table
    assert (table["rank"][0], table["rank (in the file)"][0]) == (1, "Major")


def test_the_cut_says_what_validation_caught_or_that_nobody_knows(ranked, ward, sample_fit):
    def said(estimate, **choices):
        ranking = ranked(ward, **{"calls": 3} | choices)
        return wording.calls_text(estimate, read_roster(estimate, ward), ranking), ranking.table

    assert "has not been validated, so nobody knows" in said(sample_fit.estimate)[0]
    metric = Metric("readmission", 30, *[None] * 7, caught=tuple(np.sqrt(CALLED)))
    estimate = sample_fit.estimate.scored(validations=(Validated(HELD_OUT, "folds", metrics=(metric,)),))
    text, table = said(estimate)
    expected = table["readmission_risk"].sum()
    assert "calling the top 25% would have caught 50% of the readmissions" in text
    assert f"about {expected / 2:.1f} of the {expected:.1f} expected within 30 days, against {expected / 4:.1f}" in text
    assert "did not measure" in said(estimate, time=90)[0]
    assert "every ranked patient" in said(estimate, calls=12)[0]


@pytest.mark.parametrize("layout", ["intervals", "events"])
def test_rows_of_follow_up_give_each_patient_their_own_history(ranked, sample_fit, layout):
    values = sample_fit.cohort.baseline.iloc[0].to_dict()
    rows = [
        ("A1", 0, 40, 0, 0),
        ("B2", 100, 130, 1, 0),
        ("B2", 0, 100, 1, 0),
        ("B2", 130, 137, 0, 0),
        ("C3", 0, 50, 1, 0),
        ("D4", 0, 20, 0, 1),
        ("E5", None, None, None, None),
        ("F6", 0, "soon", 0, 0),
        ("G7", 0, 5000, 0, 0),
        ("H8", 0, 5000, 1, 0),
    ]
    frame = pd.DataFrame(rows, columns=["id", "t.start", "t.stop", "event", "status"], dtype=object).assign(**values)
    frame.loc[3, "Age (years)"] = None
    estimate = sample_fit.estimate
    if layout == "events":
        recipe = replace(estimate.recipe, layout=sw.Events("id", "t.stop", "event", "status"))
        estimate, frame = replace(estimate, recipe=recipe), frame.drop(columns="t.start")
    table = ranked(frame, estimate=estimate, time=30).table.set_index("patient")
    histories = {
        "A1": sw.History(40),
        "B2": sw.History(137, 2, since_discharge=7, previous_gap=30),
        "C3": sw.History(50, 1, since_discharge=0),
        "E5": None,
        "F6": None,
    }
    for patient, history in histories.items():
        risks = estimate.predict(values, [30], history)
        assert table["readmission_risk"][patient] == pytest.approx(risks.readmission_risk.iloc[0, 0]), patient
        assert table["death_risk"][patient] == pytest.approx(risks.death_risk.iloc[0, 0]), patient
    assert (table.index[-1], table["status"]["D4"]) == ("D4", "died")
    assert table["rank"].drop("D4").notna().all()
    assert "history unknown" in table["remark"]["F6"]
    assert "home for longer" in table["remark"]["G7"]
    assert len(ranked(frame, Scope(history=False), estimate).table) == 9


def test_a_stray_outcome_costs_only_that_patients_history(ranked, sample_fit):
    rows = sample_fit.cohort.to_frame().iloc[:60]
    clean = ranked(rows).table.set_index("patient").drop(columns="rank")
    table = ranked(rows.assign(status=[2, *rows["status"][1:]])).table.set_index("patient")
    assert table["rank"]["SYN0001"] > 0
    assert "history unknown" in table["remark"]["SYN0001"]
    pd.testing.assert_frame_equal(table.drop(index="SYN0001", columns="rank"), clean.drop(index="SYN0001"))


def test_the_dead_are_not_ranked_even_where_no_time_can_be_read(ranked, sample_fit):
    rows = sample_fit.cohort.to_frame().iloc[:60]
    died = ranked(rows.assign(**{"t.stop": "soon"})).part(Standing.DIED)["patient"]
    assert set(died) == set(rows["id"][rows["status"] == 1]) != set()


def test_a_model_that_cannot_forecast_after_a_readmission_lists_such_patients_first(ranked, sample_fit):
    estimate = replace(sample_fit.estimate, background=StoredBackground())
    ranking = ranked(sample_fit.cohort.to_frame().iloc[:4], estimate=estimate)
    assert list(ranking.part(Standing.TO_CHECK)["patient"]) == ["SYN0003"]
    assert "Has been readmitted" in ranking.table["question"][0]
