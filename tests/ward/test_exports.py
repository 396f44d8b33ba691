"""Lists from dated stays, and the recipe that a saved model carries for them."""

import json
from dataclasses import replace

import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.prediction.saved import model_bytes
from swjm_core.ward.choices import Scope
from swjm_core.ward.ranking import Standing

DAY = pd.Timedelta(days=1)


@pytest.fixture
def export(hospital_tables):
    return {path.stem: pd.read_csv(path, dtype=str) for path in hospital_tables.iterdir()}


def files(export):
    return {name: table.to_csv(index=False).encode() for name, table in export.items()}


def test_everyone_who_went_home_in_the_period_or_is_in_hospital_is_listed(ranked, hospital_model, export):
    scope = Scope(as_of="2024-10-15", since="2024-10-01", until="2024-10-07")
    ranking = ranked(files(export), scope, sw.load_model(hospital_model))
    stays = export["stays"].query("visit_type == 'Inpatient' and admitted < '2024-10-16'")
    inside = stays.query("discharged.isna() or discharged >= '2024-10-16'")
    home = stays.query("'2024-10-01' <= discharged < '2024-10-08'")
    table = ranking.table.set_index("patient")
    # A transfer in the period is no discharge.
    left, later = pd.to_datetime(home["discharged"]).dt.normalize(), pd.to_datetime(stays["admitted"])
    moved = {
        patient
        for patient, day in zip(home["patient_id"], left, strict=True)
        if later[stays["patient_id"] == patient].between(day, day + 2 * DAY).any()
    }
    assert set(home["patient_id"]) - moved <= set(table.index) <= {*home["patient_id"], *inside["patient_id"]}
    assert set(table.index[table["status"] == "in hospital"]) == set(inside["patient_id"])
    assert table["name"].to_dict() == export["patients"].set_index("patient_id")["name"][table.index].to_dict()
    assert ranking.time == 30
    assert ranking.part(Standing.RANKED)["readmission_risk"].is_monotonic_decreasing
    assert ranking.part(Standing.OUTSIDE)["remark"].str.contains("outside the cohort").all()
    everyone = ranked(files(export), scope, sw.load_model(hospital_model), everyone=True).table
    assert everyone["rank"].isna().equals((everyone["status"] == "died") | (everyone["question"] != ""))
    assert everyone["rank"].count() > table["rank"].count()


def test_a_patient_gets_the_risk_of_values_and_a_history_worked_out_by_hand(ranked, hospital_model, export):
    added = {
        "stays": [
            ["V1", "NEW1", "Northtown", "Inpatient", "Emergency", "2024-09-25 00:00", "2024-10-01 00:00", "N-A", "1"],
            ["V2", "NEW1", "Northtown", "ED", None, "2024-11-01 09:00", "2024-11-01 11:00", None, None],
            ["V3", "NEW1", "Northtown", "Inpatient", "Emergency", "2024-12-20 00:00", "2024-12-24 00:00", "N-B", None],
            ["V4", "NEW2", "Northtown", "Inpatient", "Emergency", "2024-12-20 00:00", "soon", "N-B", "2"],
            ["V5", "NEW3", "Northtown", "Inpatient", "Emergency", "2024-12-31 23:50", None, "N-B", "3"],
        ],
        "diagnoses": [["NEW1", "V1", "I50.9"], ["NEW3", "V5", "I50.9"]],
        "patients": [[own, "Ann Sum", "1", "F", "1944-10-01", "yes", None, None] for own in ("NEW1", "NEW3")],
    }
    for name, rows in added.items():
        export[name] = pd.concat([export[name], pd.DataFrame(rows, columns=export[name].columns)])
    estimate = sw.load_model(hospital_model)
    table = ranked(files(export), estimate=estimate, everyone=True).table.set_index("patient")
    values = {"age": 80, "length_of_stay": 4, "lives_alone": 1, "sodium": None, "Emergency visits in the past year": 1}
    risks = estimate.predict(values, [30], sw.History(91, 1, since_discharge=7, previous_gap=80))
    assert table["readmission_risk"]["NEW1"] == pytest.approx(risks.readmission_risk.iloc[0, 0], rel=1e-3)
    assert list(table.loc["NEW1", ["name", "ward", "bed", "unknown"]]) == ["Ann Sum", "N-B", "", "sodium"]
    assert table["rank"]["NEW3"] > 0  # admitted minutes before the export
    assert "'soon', not a date" in table["remark"]["NEW2"]


def test_a_patients_line_does_not_depend_on_who_else_is_in_the_export(ranked, hospital_model, export):
    estimate = sw.load_model(hospital_model)
    whole = ranked(files(export), estimate=estimate).table.iloc[[0, 50, 100]].reset_index(drop=True)
    few = {name: table[table["patient_id"].isin(whole["patient"])] for name, table in export.items()}
    alone = ranked(files(few), Scope(as_of="2024-12-31"), estimate).table
    pd.testing.assert_frame_equal(alone.drop(columns=["rank", "row"]), whole.drop(columns=["rank", "row"]))
    del few["patients"]
    without = ranked(files(few), Scope(as_of="2024-12-31"), estimate)
    assert without.table["rank"].count() == 3
    assert "no column 'death_date'" in " ".join(without.notes)


def test_a_period_without_patients_is_an_empty_list_and_a_stale_export_is_said(ranked, hospital_fit, hospital_tables):
    assert ranked(hospital_tables, Scope(as_of="2001-01-01"), hospital_fit.estimate).table.empty
    notes = ranked(hospital_tables, Scope(as_of="2025-01-20"), hospital_fit.estimate).notes
    assert any("The stays end on 2024-12-31" in note for note in notes)


def test_the_stays_that_a_model_was_fitted_to_list_everybody(ranked, export):
    stays = export["stays"].query("visit_type == 'Inpatient'").merge(export["patients"]).iloc[:1500]
    stays = stays[["patient_id", "name", "admitted", "discharged", "birth_date", "death_date", "lives_alone"]]
    cohort = sw.load_cohort(stays, covariates=["age", "lives_alone"], study_end="2024-12-31")
    estimate = sw.load_model(model_bytes(sw.fit_prespecified(cohort, ["age", "lives_alone"]).estimate))
    table = ranked(stays, estimate=estimate).table
    assert sorted(table["patient"]) == sorted(set(stays["patient_id"]))
    assert table["rank"].isna().equals(table["status"] == "died")
    assert (table["unknown"] == "").all()
    assert "no column 'death_date'" in " ".join(ranked(stays.drop(columns="death_date"), estimate=estimate).notes)
    assert ranked(pd.DataFrame({"age": [80], "lives_alone": ["yes"]}), estimate=estimate).table["rank"][0] == 1


def test_the_recipe_travels_in_the_model_without_anything_personal(hospital_fit, hospital_model):
    recipe = hospital_fit.cohort.recipe
    assert sw.load_model(hospital_model).recipe == recipe
    where = {"patient_id": ["SYN0001"], "name": [f"Sample {k}" for k in range(1000)], "sex": ["F"], "age": {"min": 65}}
    layout = replace(recipe.layout, study_end="2024-12-30")
    personal = replace(recipe, where=where, layout=layout, options=replace(recipe.options, references={"town": "Tiny"}))
    saved = model_bytes(replace(hospital_fit.estimate, recipe=personal))
    assert json.loads(saved)["model"]["recipe"]["where"] == {"sex": ["F"], "age": {"min": 65}}
    assert not any(text in saved for text in (b"SYN0", b"Sample", b"Tiny", b"2024-12-30"))
