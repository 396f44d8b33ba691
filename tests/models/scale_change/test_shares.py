import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

from swjm_core.models.design import DesignMatrix
from swjm_core.models.interface import BOTH, residuals


@pytest.mark.parametrize("size", [0.0, 0.3])  # at 0, whole days are tied
def test_a_patients_share_is_the_scores_slope_in_their_weight(size):
    design, rng = (
        DesignMatrix(plain.simulated(20, n=80, model="jscm", seed=2)[0], "jscm", False),
        np.random.default_rng(0),
    )
    z = design.exact_terms(np.arange(10))
    eta = size * rng.standard_normal((2, 10)) @ z

    def scores(copies):
        residuals(design.equations("exact", copies), eta, 0.0, BOTH, out := np.empty_like(eta))
        return out @ z.T

    slopes = [(scores(1 + step) - scores(1 - step)) / 2e-6 for step in 1e-6 * np.eye(design.n)]
    assert_allclose(design.model.score_shares(eta, z), np.moveaxis(slopes, 0, 2), rtol=1e-5, atol=1e-5)
