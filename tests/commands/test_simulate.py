import io

import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.cli import main


def test_the_output_is_the_simulators_cohort(capsys):
    flags = "--model jscm --patients 40 -p 12 --scenario 3 --correlation 0.5 --frailty-variance 0 --seed 7"
    assert main(["simulate", *flags.split()]) == 0
    printed = capsys.readouterr()
    expected = sw.generate_data(40, 12, 3, "jscm", 7, correlation=0.5, frailty_variance=0).data
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed.out)), expected)
    assert f"40 patients: {expected['event'].sum()} readmissions" in printed.err


def test_the_files_load_and_hold_the_truth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = "-n 30 -p 3 --alpha 0.5 -0.5 --beta 0.4 -o rows.csv.gz --truth truth.csv"
    assert main(["simulate", *flags.split()]) == 0
    assert pd.read_csv("rows.csv.gz")["id"].nunique() == 30
    truth = pd.read_csv("truth.csv", index_col="variable")
    assert truth.loc["x2", "role"].lower() == "readmission only"
    assert truth["readmission"].tolist() == [0.5, -0.5, 0]


def test_a_file_is_replaced_only_when_asked(tmp_path):
    file = tmp_path / "patients.csv"
    file.write_text("precious")
    assert main(["simulate", "-o", str(file)]) == 2
    assert file.read_text() == "precious"
    assert main(["simulate", "-o", str(file), "--force"]) == 0
    assert sw.load_cohort(file).n_patients == 500


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-n 0", "n must be"),
        ("-o nowhere/rows.csv", "Cannot write"),
        ("-o rows.xlsx", "written as CSV"),
        ("-o a.csv --truth ./a.csv", "same file"),
    ],
)
def test_mistakes_are_explained(flags, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["simulate", *flags.split()]) == 2
    assert message in capsys.readouterr().err


def test_the_frailtys_power_reaches_the_simulator(tmp_path):
    assert main(["simulate", "--frailty-variance", "1", "--frailty-power", "2", "-o", str(tmp_path / "a.csv")]) == 0
    deaths = [sw.generate_data(frailty_variance=1, frailty_power=power).data["status"].sum() for power in (2, 1)]
    assert pd.read_csv(tmp_path / "a.csv")["status"].sum() == deaths[0] != deaths[1]
