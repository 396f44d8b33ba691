import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.evaluation.stability.noise import copy_names, kind_of, with_noise
from swjm_core.terms.encoding import encoding_of


@pytest.fixture(scope="module")
def cohort():
    data = sw.generate_data(n=40, p=10, scenario=2, seed=2).data
    data = data.assign(ward=np.array(["A", "B", "C"])[data["id"] % 3], flag=(data["x5"] > 0).astype(int))
    return sw.load_cohort(data, covariates=["x1", "ward", "flag"])


def value_after(cohort, patient, name, time):
    rows = np.flatnonzero((cohort.patient == patient) & (cohort.start <= time))
    return cohort.covariates[name].iloc[rows[-1]]


def test_a_copy_follows_its_donor_through_time(cohort):
    donors = np.random.default_rng(0).permutation(40)
    noisy = with_noise(cohort, donors)
    assert noisy.n_rows > cohort.n_rows
    for row, patient in enumerate(noisy.patient):
        for time in (noisy.start[row], np.nextafter(noisy.stop[row], 0)):
            for name in ("x1", "ward", "flag"):
                assert noisy.covariates[name].iloc[row] == value_after(cohort, patient, name, time)
                assert noisy.covariates[f"{name} (noise)"].iloc[row] == value_after(cohort, donors[patient], name, time)


def test_cutting_the_rows_leaves_the_real_scores_alone(cohort):
    noisy, effects = with_noise(cohort, np.roll(np.arange(40), 1)), [0.3, -0.2, 0.1, 0.4]
    before = sw.score(cohort, effects, effects, frailty_variance=0.5)
    after = sw.score(noisy, effects + [0] * 4, effects + [0] * 4, frailty_variance=0.5)
    np.testing.assert_allclose(np.array(after)[:, :4], before, atol=1e-12)


def test_first_values_need_no_cuts(cohort):
    donors = np.roll(np.arange(40), 1)
    noisy = with_noise(cohort, donors, first_values=True)
    copies = cohort.baseline.iloc[donors].set_axis(cohort.ids).add_suffix(" (noise)")
    assert noisy.n_rows == cohort.n_rows
    pd.testing.assert_frame_equal(noisy.baseline[copies.columns], copies)
    assert [kind_of(variable) for variable in encoding_of(noisy).inputs] == ["continuous", *["categorical"] * 2] * 2


def test_a_copy_never_takes_a_real_name():
    names = ["a", "a (noise)", "a (noise*)"]
    assert len({*names, *copy_names(names).values()}) == 6
