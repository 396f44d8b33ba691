import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

import swjm_core as sw
from swjm_core.models.design import DesignMatrix
from swjm_core.models.interface import BOTH, residuals
from swjm_core.selection import roles
from swjm_core.selection.cross_validation import draw_folds
from swjm_core.selection.tracing import Tracer


@pytest.fixture(scope="module")
def cohort():
    return plain.simulated(n=200, scenario=2, seed=1)[0]


def test_folds_spread_patients_and_deaths_evenly_and_follow_the_seed(cohort):
    design = DesignMatrix(cohort, "jfm", True)
    folds = draw_folds(design, 5, 0)
    assert np.ptp(np.bincount(folds)) <= 1
    assert np.ptp(np.bincount(folds, cohort.death[cohort.last_rows][design.patients])) <= 1
    assert not np.array_equal(folds, draw_folds(design, 5, 1))


def test_the_curve_is_the_mean_norm_of_each_folds_share_of_the_score(cohort):
    fit = sw.cv_stagewise(cohort, frailty=False, confirm=False, folds=3)
    design, table, k = fit.design, fit.cv.table[::20], fit.path.death_scale
    folds, z, norms = draw_folds(design, 3, 0), design.z.astype(float), []
    for fold in range(3):
        path = Tracer(design, fit.settings).run((folds != fold) * 1.0, lambda *_: None)
        rows, out = folds[design.model.patient] == fold, np.empty((2, cohort.n_rows))
        for theta in path.standardized(table["lambda"].to_numpy()):
            residuals(design.equations("exact"), theta @ z, 0.0, BOTH, out)
            norms.append(np.linalg.norm(out[:, rows] @ z[:, rows].T * [[1], [k]]) / (folds == fold).sum())
    norms = np.reshape(norms, (3, -1))
    assert_allclose([table["score"], table["se"]], [norms.mean(axis=0), norms.std(axis=0, ddof=1) / 3**0.5], rtol=1e-3)


def test_a_fold_never_learns_from_its_held_out_patients(cohort):
    design, settings = DesignMatrix(cohort, "jfm", False), sw.Settings(frailty=False, lambda_min_ratio=1e-4)
    training = draw_folds(design, 5, 0) != 0
    alone = sw.fit_unpenalized(cohort.subset(training[np.argsort(design.patients)]), frailty=False)
    assert_allclose(
        Tracer(design, settings).run(training * 1.0, lambda *_: None).at(0), [alone.alpha, alone.beta], atol=0.01
    )


def test_the_one_standard_error_rule(cohort):
    fit = sw.cv_stagewise(cohort, rule="1se", confirm=False)
    best = fit.cv.table.loc[fit.cv.table["score"].idxmin()]
    assert fit.lambda_ == fit.cv.table.query(f"score <= {best['score'] + best['se']}")["lambda"].max() > best["lambda"]


@pytest.mark.parametrize("seed", range(3))
def test_noise_in_death_does_not_hide_a_clear_effect_on_readmission(seed):
    design = {"updates": "fixed", "frailty_variance": 1.0, "rates": (0.5, 0.1), "alpha": [0.5, -0.35], "beta": []}
    fit = sw.cv_stagewise(plain.simulated(n=1000, p=30, seed=seed, **design)[0])
    assert fit.roles[["x1", "x2"]].isin(roles.ROLES).all()


def test_a_path_cut_short_by_a_default_is_extended_and_by_the_user_is_flagged(cohort):
    short = sw.cv_stagewise(cohort, max_iter=10, confirm=False)
    assert short.path.n_steps == 10
    assert "still falling" in short.notes[0]
    assert sw.cv_stagewise(cohort, eps=0.0005, frailty=False, confirm=False).path.n_steps > sw.Settings.max_iter


@pytest.mark.parametrize(("death_rate", "said"), [(0.0006, "folds, not 5"), (1e-9, "no deaths")])
def test_few_or_no_deaths_are_said_and_readmission_is_still_selected(death_rate, said):
    fit = sw.cv_stagewise(plain.simulated(n=60, scenario=2, rates=(1, death_rate), seed=3)[0])
    assert said in " ".join(fit.notes)
    assert fit.roles["x1"] == roles.READMISSION_ONLY
