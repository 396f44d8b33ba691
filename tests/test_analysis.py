"""Saved settings repeat a fit in Python, as a script and from the command line."""

import json
from datetime import date

import pandas as pd
import pytest
from extracts import FOLDER, RIGHT, counts
from plain import FIXTURES

import swjm_core as sw
from swjm_core.cli import main
from swjm_core.display.results import result_record
from swjm_core.terms.encoding import encoding_of

VERSION_1, DATA = FIXTURES / "analysis_v1.json", FIXTURES / "intervals.csv"


def test_version_1_always_opens():
    analysis = sw.load_analysis(VERSION_1)
    as_then = {"shapes": "straight", "impute": False, "frailty_power": 1.0}
    assert analysis.settings == sw.Settings(
        penalty="lasso", frailty=False, always=("age",), folds=4, seed=7, confirm=False, **as_then
    )
    cohort = analysis.cohort(DATA)
    assert (encoding_of(cohort).terms, cohort.n_deaths, cohort.time_unit) == (
        ["sodium", "ward=A", "ward=C", "age"],
        81,
        "days",
    )


@pytest.mark.parametrize(("file", "readmissions", "rows"), [("elective", 122, 285), ("outpatient_visits", 218, 348)])
def test_version_1_still_counts_every_stay_and_no_death_after_the_last_contact(file, readmissions, rows):
    """The figures are those of release 0.1.0, which wrote the settings."""
    analysis = sw.load_analysis(FIXTURES / "analysis_v1_stays.json")
    for settings in (analysis, sw.load_analysis(analysis.to_json().encode())):
        cohort = settings.cohort(FOLDER / f"{file}.csv", FOLDER / "last_seen_patients.csv")
        assert (counts(cohort), cohort.n_rows, (cohort.stop - cohort.start).sum()) == (
            [48, readmissions, 0],
            rows,
            25029,
        )


def test_version_1_keeps_identical_rows_and_wild_values():
    table = pd.read_csv(DATA)
    table.loc[0, "sodium"] = 14_000
    instant = table[table["event"] == 1][:1].assign(**{"t.start": lambda row: row["t.stop"]})
    cohort = sw.load_analysis(VERSION_1).cohort(pd.concat([table, instant, instant], ignore_index=True))
    assert (cohort.covariates["sodium"].max(), cohort.n_readmissions) == (14_000, table["event"].sum() + 2)


def test_version_2_always_opens():
    analysis = sw.load_analysis(FIXTURES / "analysis_v2.json")
    assert (analysis.options.accept, analysis.options.wild_values) == (("long_stays",), {"Sodium": "missing"})
    patients = FOLDER / "last_seen_patients.csv"
    assert counts(analysis.cohort(FOLDER / "elective.csv", patients)) == RIGHT
    assert analysis.cohort(FOLDER / "mistyped_year.csv", patients).flow.excluded == (("a row has a problem", 1),)


def test_the_file_the_script_and_the_command_give_one_fit(capsys):
    analysis, script = sw.load_analysis(VERSION_1), {}
    fit = analysis.fit(DATA)
    exec(analysis.to_python(str(DATA)), script)
    pd.testing.assert_frame_equal(script["fit"].summary(), fit.summary())
    capsys.readouterr()
    assert main(["fit", str(DATA), "--settings", str(VERSION_1), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == json.loads(json.dumps(result_record(fit, "unit")))


def test_saving_loses_nothing(tmp_path):
    layout = sw.Admissions("id", "in", "out", planned=("kind'\"", [1, "é"]), study_end=date(2024, 1, 31), window=30)
    analysis = sw.Analysis(layout, ("a",), patient_file=True)
    analysis.save(tmp_path / "analysis.json")
    assert sw.load_analysis(tmp_path / "analysis.json") == analysis
    with pytest.raises(sw.InputError, match="second table"):
        analysis.cohort(DATA)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "Upgrade"),
        ({"version": "1"}, "whole number"),
        ({"format": "other"}, "not an analysis settings file"),
        ({"layout": "wide"}, "layout must be one of"),
        ({"columns": {"id": "id"}}, "incomplete"),
        ({"model": {"fold": 3}}, "no setting 'fold'"),
        ({"model": {"folds": 1}}, "folds must be"),
        ({"data": 5}, "damaged"),
        ({"covariates": 5}, "must be a list"),
    ],
)
def test_damaged_settings_are_refused(change, message):
    with pytest.raises(sw.InputError, match=message):
        sw.load_analysis(json.dumps(json.loads(VERSION_1.read_text()) | change).encode())
