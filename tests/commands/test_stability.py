import json

import pytest

import swjm_core as sw
from swjm_core.cli import main

FEW = ["--subsamples", "4", "--noise-draws", "2", "--no-frailty"]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("stability") / "cohort.csv"
    sw.generate_data(n=200, p=10, scenario=2, seed=1).data.to_csv(path, index=False)
    return str(path)


def test_json_and_the_saved_model_match_python(file, capsys, tmp_path):
    saved = str(tmp_path / "model.json")
    flags = ["--seed", "3", "--json", "--dependence", "x1", "--horizon", "1", "--save", saved]
    assert main(["stability", file, *FEW, *flags]) == 0
    record = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    result = sw.stability(sw.load_cohort(file), subsamples=4, noise_draws=2, frailty=False, seed=3)
    assert {row["variable"]: row["selected"] for row in record["selection"]} == result.selection["selected"].to_dict()
    assert record["partial_dependence"]["x1"] == result.partial_dependence("x1", 1).to_dict("records")
    assert sw.load_model(saved).scorecard == result.estimate.scorecard


def test_the_table_is_in_words(file, capsys):
    assert main(["stability", file, *FEW, "--dependence", "x1", "--horizon", "1"]) == 0
    text = capsys.readouterr().out
    assert all(words in text for words in ("Stable, selected in", "Could have shown", "with x1 set to each value"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--dependence x1", "go together"), ("--dependence age --horizon 1", "one of x1"), ("--matters 1", "matters")],
)
def test_bad_flags_are_refused(file, capsys, flags, message):
    assert main(["stability", file, *flags.split()]) == 2
    assert message in capsys.readouterr().err
