import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from swjm_core.terms.curves import spline
from swjm_core.terms.encoding import learn_encoding

NORMAL = np.random.default_rng(0).normal(size=2000)


def terms_of(values, at=None, bends=3):
    curve = spline(learn_encoding(pd.DataFrame({"x": values}))["x"], values, bends)
    return curve, np.array(list(curve.columns(pd.DataFrame({"x": values if at is None else at}))))


@pytest.mark.parametrize(("values", "effect"), [(NORMAL, NORMAL**2), (np.exp(NORMAL), NORMAL), (NORMAL, NORMAL)])
def test_a_spline_follows_a_u_a_skew_and_a_line(values, effect):
    terms = np.vstack([np.ones(len(values)), terms_of(values)[1]]).T
    assert np.var(effect - terms @ np.linalg.lstsq(terms, effect)[0]) < 0.05 * effect.var()


def test_bends_are_apart_from_the_rising_term_and_fade():
    covariance = np.cov(terms_of(np.exp(NORMAL))[1], bias=True)
    assert_allclose(covariance[0], [1, 0, 0, 0], atol=1e-9)
    assert np.trace(covariance) == pytest.approx(2) and (np.diff(np.diag(covariance)) < 0).all()


def test_a_curve_is_flat_beyond_the_data_and_ignores_the_unit():
    _, beyond = terms_of(NORMAL, np.array([NORMAL.max(), 1e9]))
    assert_allclose(beyond[:, 0], beyond[:, 1])
    assert_allclose(terms_of(88.4 * NORMAL + 1e4)[1], terms_of(NORMAL)[1], atol=1e-8)


def test_no_knot_is_a_patients_own_value():
    assert not np.isin(terms_of(NORMAL)[0].knots, NORMAL).any()


def test_few_distinct_values_get_few_terms():
    assert len(terms_of(np.arange(300.0) % 3)[1]) == 2
    assert spline(learn_encoding(pd.DataFrame({"x": [1.0, 2.0]}))["x"], np.arange(301.0) % 2 + 1, 3) is None
