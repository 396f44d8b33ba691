from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import pytest

import swjm_core as sw
from swjm_core.display.effects import effects
from swjm_core.evaluation import comparison
from swjm_core.evaluation.recovery import Design, simulated_cohort
from swjm_core.selection.settings import PENALTIES, Settings


@pytest.fixture(scope="module")
def fits():
    cohort = simulated_cohort(Design(n=300, scenario=2, model="jscm").simulate())
    return comparison.fit_each(cohort, [Settings(), Settings(model="jscm", penalty="lasso")])


def with_coefficients(fit, alpha, beta):
    """The fit without confirmation, as if its path had come to these coefficients."""

    class Changed(sw.Fit):
        _on_path = np.array([side + [0] * (10 - len(side)) for side in (alpha, beta)], dtype=float)

    return Changed(**{field.name: getattr(fit, field.name) for field in fields(fit)} | {"confirmation": None})


def test_each_kind_of_disagreement_is_named_and_listed_first(fits):
    first = with_coefficients(fits[0], [1, 1, 1, 1], [1, 0, 0, 0])
    second = with_coefficients(fits[1], [2, 0, 1, -1], [3, 0, 1, 0])
    compared = comparison.compare_fits([first, second])
    assert list(compared.table()["agreement"].items()) == [
        ("x4", "Direction differs"),
        ("x3", "Role differs"),
        ("x2", "Picked by some"),
        ("x1", "All agree"),
    ]
    assert compared.disputed == ["x4", "x3", "x2"]
    assert compared.overview["Picked"].tolist() == [4, 3]


def test_each_column_is_its_own_fit(fits):
    compared = comparison.compare_fits(fits, ["a", "b"])
    for name, fit in zip("ab", fits, strict=True):
        assert compared.roles[name].to_dict() == fit.roles.to_dict()
        line = compared.effects.set_index(["fit", "term", "outcome"]).loc[name, "x1", "readmission"]
        assert line["ratio"] == pytest.approx(np.exp(fit.selected.alpha["x1"] * effects(fits[0])["step"]["x1"]))
    assert set(compared.effects["measure"]) == {"hazard ratio", "time-acceleration factor"}


def test_fits_of_different_cohorts_are_refused(fits):
    with pytest.raises(sw.InputError, match="same cohort"):
        comparison.compare_fits([fits[0], SimpleNamespace(cohort=replace(fits[0].cohort))])


def test_several_fits_share_one_progress_bar_and_one_cancel(fits):
    stages = {}
    monitor = sw.Monitor(lambda own: own.cancel() if own.fraction > 0.5 else stages.update({own.fraction: own.stage}))
    with pytest.raises(sw.Cancelled):
        comparison.fit_each(fits[0].cohort, [Settings(seed=seed) for seed in range(3)], monitor)
    assert any(0 < fraction < 1 / 3 and stage.startswith("Fit 1 of 3") for fraction, stage in stages.items())


def test_variants_leave_out_what_would_be_the_same_fit():
    found = comparison.variants(Settings(eps=0.2, seed=3), ["jfm", "jscm"], PENALTIES, [True, False])
    assert len(found) == len(set(comparison.fit_names(found))) == 9
    assert {(one.model, one.eps, one.seed) for one in found} == {("jfm", 0.2, 3), ("jscm", None, 3)}


def test_names_say_what_differs():
    first, second = comparison.fit_names([Settings(), Settings(frailty=False, seed=2)])
    assert first.endswith(" · seed 0")
    assert second.endswith(" · no frailty · seed 2")
