import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from swjm_core.terms.encoding import learn_encoding
from swjm_core.terms.shapes import effect_curve

NORMAL = np.random.default_rng(0).normal(size=3000)


def curve_of(values):
    return effect_curve(learn_encoding(pd.DataFrame({"x": values}))["x"], values)


def columns(curve, values):
    return np.array(list(curve.columns(pd.DataFrame({"x": values}))))


@pytest.mark.parametrize(
    ("values", "effect"),
    [(NORMAL, NORMAL), (NORMAL, np.minimum(NORMAL**2, 6)), (np.exp(2 * NORMAL), NORMAL), (-np.exp(NORMAL), NORMAL)],
)
def test_its_terms_are_uncorrelated_and_follow_a_line_a_u_or_a_log(values, effect):
    terms = columns(curve_of(values), values)
    assert_allclose(np.cov(terms), np.eye(3), atol=0.03)
    assert sum(np.corrcoef(effect, term)[0, 1] ** 2 for term in terms) > 0.97


def test_it_is_flat_beyond_the_data():
    ends = columns(curve_of(NORMAL), np.array([-50, NORMAL.min(), NORMAL.max(), 50]))
    assert_allclose(ends[:, [0, 3]], ends[:, [1, 2]])


def test_few_values_give_fewer_terms_or_no_curve():
    assert len(curve_of(np.arange(300.0) % 3).terms) == 2
    assert curve_of(np.arange(300.0) % 2 + 1) is None
    assert curve_of(np.append(np.zeros(299), 7)) is None
