import json
from pathlib import Path

import swjm_core as sw
from swjm_core.cli import main

HOSPITALS = ("Northtown", "Eastville")


def test_validate_save_and_score_another_file(tmp_path, capsys):
    own, other, model = (str(tmp_path / name) for name in ("own.csv", "other.csv", "model.json"))
    for seed, file in enumerate([own, other]):
        sw.generate_data(150, 10, scenario=2, seed=seed, updates="fixed").data.to_csv(file, index=False)
    quick = ["--times", "1", "99", "--outer-folds", "2", "--folds", "2", "--no-frailty"]
    assert main(["validate", own, *quick, "--json", "--by", "x1", "--save", model]) == 0
    record = json.loads(capsys.readouterr().out)
    expected = sw.validate(sw.load_cohort(own), times=[1], outer_folds=2, folds=2, frailty=False).metrics["auc"]
    assert [row["auc"] for row in record["metrics"]] == [expected[0], None, expected[1], None]
    assert len(record["subgroups"]) == 12
    assert sw.load_model(model).scorecard.verdict == record["verdict"]

    assert main(["validate", other, "--model", model, "--times", "1", "--by", "x5"]) == 0
    auc = sw.validate(sw.load_cohort(other), sw.load_model(model), times=[1]).metrics["auc"][0]
    assert f"(AUC {auc:.2f}," in capsys.readouterr().out

    both = str(tmp_path / "both.json")
    assert main(["validate", other, "--model", model, "--discharges", "first", "--horizon", "2", "--save", both]) == 0
    held_out, outside = sw.load_model(both).scorecard.validations
    assert (held_out.verdict, held_out.start, outside.start) == (record["verdict"], record["start"], "first discharge")
    assert "Death within 2 " in outside.verdict
    capsys.readouterr()

    assert main(["validate", own, *quick, "--json", "--estimate", "penalized", "--save", both]) == 0
    penalized = sw.load_model(both)
    assert (penalized.kind, penalized.scorecard.verdict) == (
        "penalized",
        json.loads(capsys.readouterr().out)["verdict"],
    )

    for words, cause in (
        ([other, "--model", model, "--penalty", "lasso"], "keeps its own settings"),
        ([own, "--model", model, "--save", model], "no validation to save"),
        ([own, "--model", "jmf"], "Cannot open the model"),
        ([own, "--save", own], "would destroy"),
    ):
        assert main(["validate", *words]) == 2
        assert cause in capsys.readouterr().err


def test_another_hospitals_tables_are_read_by_the_models_recipe(tmp_path, capsys):
    tables, model = Path(__file__).parents[2] / "sample_data" / "four_hospitals.zip", tmp_path / "model.json"
    own, other = (sw.load_cohort(tables, index_codes="I50", where={"hospital": [name]}) for name in HOSPITALS)
    sw.fit_prespecified(own, list(own.covariates)[-3:], frailty=False).save(model)
    words = ["--model", str(model), "--where", f"hospital={HOSPITALS[1]}", "--times", "30", "--json"]
    assert main(["validate", str(tables), *words]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["validated_on"] == f"an outside cohort of {other.n_patients} patients"
    assert [row["score"] for row in record["versus"]] == ["LACE", "LACE"]
