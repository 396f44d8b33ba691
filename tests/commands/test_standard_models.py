import json

import pytest
from plain import FIXTURES

import swjm_core as sw
from swjm_core.cli import main
from swjm_core.cohort.samples import SAMPLES
from swjm_core.terms.encoding import encoding_of

SAMPLE = str(SAMPLES["bladder1"].path), "--readmission", "status=1", "--death", "status=2,3"
COLUMNS = "--time", "time", "--covariates", "age,marker,female,ward,noise1,noise2"
AFT = "aft", str(FIXTURES / "aft.csv"), "--event", "status", *COLUMNS
FINE_GRAY = "fine-gray", str(FIXTURES / "finegray.csv"), "--event", "event", *COLUMNS


@pytest.fixture
def run(capsys):
    def run(*words):
        assert main(words) == 0
        printed = capsys.readouterr().out
        return json.loads(printed, parse_constant=pytest.fail) if "--json" in words else printed

    return run


def test_aft_on_a_plain_table_gives_survregs_numbers(run):
    peer = json.loads((FIXTURES / "aft.json").read_text())["models"]
    record = run(*AFT, "--distribution", "lognormal", "--json")
    assert [row["se"] for row in record["parameters"].values()] == pytest.approx(peer["lognormal"]["se"])
    assert record["tests"]["ward"]["likelihood_ratio"] == pytest.approx(peer["lognormal"]["lr_ward"]["stat"])
    assert record["distributions"]["Weibull"]["aic"] == pytest.approx(peer["weibull"]["aic"])
    printed = run(*AFT)
    assert "No: the hazard rises with time. The Weibull shape is 1.41" in printed
    assert "per 10 0.85 (0.78 to 0.92)" in " ".join(printed.split())  # exp(10 * -0.01674), for age


def test_fine_gray_on_a_plain_table_gives_the_optimum(run):
    peer = json.loads((FIXTURES / "finegray.json").read_text())["greenwood"]["fits"][1]
    record = run(*FINE_GRAY, "--penalizer", str(peer["penalizer"]), "--l1-ratio", str(peer["l1_ratio"]), "--json")
    assert list(record["coefficients"].values()) == pytest.approx(peer["optimum"]["coef"])
    assert "0 of 7 terms kept" in " ".join(run(*FINE_GRAY, "--cause", "2", "--penalizer", "9").split())


def test_both_take_a_cohort(run):
    cohort = sw.load_sample("bladder1")
    sample = *SAMPLE, "--covariates", *encoding_of(cohort).names
    record = run("aft", *sample, "--outcome", "readmission", "--json")
    assert record["coefficients"] == pytest.approx(sw.fit_aft(cohort, event="readmission").coef.to_dict())
    record = run("fine-gray", *sample, "--seed", "3", "--json")
    assert record["coefficients"] == pytest.approx(sw.cv_fine_gray(cohort, seed=3).coef.to_dict())
    printed = run("fine-gray", *sample, "--penalizer", "0.01", "--compare", "12")
    assert "Joint model 12.000" in printed
    assert "Fine-Gray only" in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((*AFT, "--missing", "drop"), "--missing is for a cohort"),
        ((*AFT, "--outcome", "death"), "Give only one"),
        (AFT[:4], "also give --time"),
        ((*FINE_GRAY, "--compare", "30"), "needs a cohort"),
        ((*FINE_GRAY, "--cause", "7"), "no events of the cause '7'"),
        ((*FINE_GRAY, "--penalizer", "nan"), "penalizer must"),
        (("fine-gray", *SAMPLE, "--cause", "relapse"), "not 'relapse'"),
        (("aft", *SAMPLE, "--entry", "start"), "is for a plain table"),
    ],
)
def test_mistakes_get_a_message(capsys, words, message):
    assert main(words) == 2
    assert message in capsys.readouterr().err
