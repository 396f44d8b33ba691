from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.evaluation.recovery import Design, recover, repeat_recovery, simulated_cohort, summarise_repeats


def test_each_coefficient_gets_its_verdict():
    simulation = sw.generate_data(5, 4, alpha=[1, 1, 0, 0], beta=[1, 0, -1, 0])
    sides = {"alpha": [0.8, 1, 0, 0.2], "beta": [0, 0, -1, 0], "alpha_se": [0.1] * 4, "beta_se": [0.1] * 4}
    estimate = SimpleNamespace(**{name: pd.Series(values, ["x1", "x2", "x3", "x4"]) for name, values in sides.items()})
    found = recover(simulation, estimate)
    assert found.counts.to_dict("index") == {
        "readmission": {"true_positives": 2, "false_negatives": 0, "false_positives": 1, "true_negatives": 1},
        "death": {"true_positives": 1, "false_negatives": 1, "false_positives": 0, "true_negatives": 2},
    }
    assert found.roles["right"].tolist() == [False, True, True, False]
    assert found.wrong == 2
    assert found.error == pytest.approx(np.sqrt(0.04 + 0.04 + 1))
    np.testing.assert_allclose(found.coefficients["low"][:3], [0.604, 0.804, np.nan], atol=1e-3)


def test_a_strong_signal_is_recovered():
    simulation = Design(n=600, scenario=2).simulate()
    found = recover(simulation, sw.cv_stagewise(simulated_cohort(simulation)).confirmed)
    assert found.counts["false_negatives"].sum() == 0
    assert found.error < 0.4


def test_repeats_fit_every_penalty_to_the_same_seeds():
    fractions = []
    monitor = sw.Monitor(lambda monitor: fractions.append(monitor.fraction))
    repeats = repeat_recovery(Design(n=150, scenario=2, seed=4), 2, ["lasso", "group"], monitor)
    simulation = Design(n=150, scenario=2, seed=5).simulate()
    alone = recover(simulation, sw.cv_stagewise(simulated_cohort(simulation), penalty="group").penalized)
    line = repeats.set_index(["seed", "penalty", "estimate"]).loc[5, "group", "penalized"]
    assert (line["wrong"], line["error"]) == (alone.wrong, alone.error)
    assert {0, 0.25, 0.5, 0.75, 1} <= set(fractions)

    errors = repeats.query("penalty == 'lasso' and estimate == 'confirmed'")["error"]
    summary = summarise_repeats(repeats).loc["confirmed", "lasso"]
    assert summary[["error", "error_se"]].tolist() == pytest.approx([errors.mean(), np.ptp(errors) / 2])


def test_repeats_can_be_cancelled():
    with pytest.raises(sw.Cancelled):
        repeat_recovery(Design(), 1000, monitor=sw.Monitor(sw.Monitor.cancel))
