import json
from pathlib import Path

import numpy as np
import pytest
from plain import FIXTURES

import swjm_core as sw
from swjm_core.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sw.generate_data(150, 10, seed=1).data.to_csv("site.csv", index=False)
    Path("paper.csv").write_text("term,death\nx3,3.0\nx4,0.33\nx9,2.7\nx10,0.37\n")

    def run(words, *more, status=0):
        assert main([*words.split(), *more]) == status
        output = capsys.readouterr()
        return output.err if status else json.loads(output.out) if "--json" in words else output.out

    return run


def test_borrow_prints_and_saves(run):
    record = run("borrow site.csv --outside paper.csv --json --save model.json")
    assert record["eta"]["death"] > 1
    deaths = {row["term"]: row["borrowed"] for row in record["coefficients"] if row["outcome"] == "death"}
    assert sw.load_model("model.json").beta["x3"] == deaths["x3"]
    assert "death 50% (eta 1)" in run("borrow site.csv --outside model.json --eta 1")
    assert "would destroy" in run("borrow site.csv --outside model.json --save model.json", status=2)


def test_matched_takes_a_file_or_a_cohort(run):
    expected = json.loads((FIXTURES / "ncckl.json").read_text())["partial_external"]
    Path("odds.csv").write_text("term,ratio\n" + "".join(f"{k},{np.exp(v)}\n" for k, v in expected["given"].items()))
    words = "matched --json --covariates age,marker,female,ward,noise1,noise2 --etas 1 --outside odds.csv --case case"
    record = run(f"{words} --set set", str(FIXTURES / "ncc.csv"))
    assert list(record["best_coef"].values()) == pytest.approx(expected["coef"], abs=1e-8)
    assert "x3, per 1" in run("matched site.csv --outside paper.csv --controls 2")


def test_screen_prints_a_table_or_json(run):
    words = "screen site.csv --trees 20 --covariates x1 x3 x5"
    assert "Coverage" in run(words)
    record = run(f"{words} --json --dependence x3 --horizon 2")
    assert len(record["variables"]) == 6
    assert {row["outcome"] for row in record["dependence"]} == {"readmission", "death"}
    assert "--horizon" in run(f"{words} --dependence x3", status=2)
