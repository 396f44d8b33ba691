import argparse
import json
import signal
import socket
import sys
from dataclasses import asdict

import pytest

import swjm_core as sw
from swjm_core.analysis import Analysis
from swjm_core.cli import main
from swjm_core.cohort.samples import SAMPLES
from swjm_core.commands.model_options import add_model_options, settings_from_options
from swjm_core.selection.settings import Settings

SAMPLE = str(SAMPLES["heart_failure"].path)


def settings(flags, base=None):
    parser = argparse.ArgumentParser()
    add_model_options(parser)
    return settings_from_options(parser.parse_args(flags.split()), base)


def test_every_setting_has_a_flag():
    changed = settings(
        "--model jscm --penalty group --no-frailty --always a --always b --eps 0.02 --max-iter 900 "
        "--lambda-min-ratio 0.1 --patience 50 --folds 3 --seed 7 --rule 1se --no-confirm "
        "--exactly c --shapes a=curved --shapes b=straight --no-impute --frailty-power 0.5"
    )
    refit = {"exactly": ["c"], "shapes": {"a": "curved", "b": "straight"}, "impute": False, "frailty_power": 0.5}
    assert changed == Settings("jscm", "group", False, ("a", "b"), 0.02, 900, 0.1, 50, 3, 7, "1se", False, **refit)
    assert all(value != getattr(Settings(), name) for name, value in asdict(changed).items())


def test_a_flag_outranks_saved_settings_even_at_its_default():
    saved = Settings(penalty="lasso", frailty=False, seed=3, folds=4)
    assert settings("--seed 0 --frailty", saved) == Settings(penalty="lasso", folds=4)


def test_saved_settings_carry_the_model(capsys, tmp_path):
    sample, saved = SAMPLES["bladder1"], tmp_path / "analysis.json"
    Analysis(sample.layout, sample.covariates, settings=Settings(penalty="lasso", folds=3)).save(saved)
    assert main(["fit", str(sample.path), "--settings", str(saved), "--folds", "4", "--json"]) == 0
    assert Settings(**json.loads(capsys.readouterr().out)["settings"]) == Settings(penalty="lasso", folds=4)


def test_json_is_the_dashboards_default_fit(capsys, sample_fit):
    assert main(["fit", SAMPLE, "--json"]) == 0
    printed = capsys.readouterr()
    record = json.loads(printed.out, parse_constant=pytest.fail)
    assert printed.err == ""
    assert record["roles"] == sample_fit.roles.to_dict()
    assert {term: row["beta"] for term, row in record["coefficients"].items()} == pytest.approx(
        sample_fit.confirmed.beta.to_dict()
    )


def test_the_table_speaks_the_models_language(capsys, tmp_path, awkward_frame, awkward_names):
    awkward_frame.to_csv(tmp_path / "cohort.csv", index=False)
    assert main(["fit", str(tmp_path / "cohort.csv"), "--model", "jscm", "--always", awkward_names[3]]) == 0
    printed = capsys.readouterr().out
    assert "time-acceleration factor" in printed
    assert "hazard" not in printed
    assert f"  {awkward_names[3]}, per" in printed


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fit", "absent.csv"], "absent.csv"),
        (["fit", SAMPLE, "--folds", "1"], "folds must be"),
        (["fit", SAMPLE, "--always", "Height"], "Height"),
        (["--port", "70000"], "port must be"),
    ],
)
def test_bad_input_is_one_message_and_a_failing_status(capsys, words, cause):
    assert main(words) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert cause in printed.err


def test_a_busy_port_is_explained(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert "in use" in capsys.readouterr().err


def test_a_terminal_sees_progress_and_ctrl_c_stops_the_threads(capsys, monkeypatch):
    monitors = []

    def interrupted_fit(cohort, monitor, **settings):
        monitors.append(monitor)
        monitor.update(0.5, "Following the path")
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(sw, "cv_stagewise", interrupted_fit)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["fit", SAMPLE]) == 130
    printed = capsys.readouterr().err
    assert "50% Following the path" in printed
    assert printed.endswith("swjm: cancelled.\n")
    with pytest.raises(sw.Cancelled):
        monitors[0].check()
