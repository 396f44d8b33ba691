import numpy as np
import pytest

from swjm_core.models.scale_change.sorting import sort_scratch, sort_with_order

SHAPES = {
    "smooth": lambda rng, n: rng.normal(size=n),
    "all tied": lambda rng, n: np.ones(n),
    "tight clusters": lambda rng, n: rng.integers(0, 5, n) + 1e-9 * rng.integers(0, 40, n),
    "one outlier": lambda rng, n: np.append(rng.random(n - 1), 1e300),
    "many scales": lambda rng, n: 2.0 ** rng.integers(-500, 500, n),
}


@pytest.mark.parametrize("n", [1, 24, 25, 3000])
@pytest.mark.parametrize("shape", SHAPES)
def test_it_is_numpys_stable_sort(shape, n):
    values = SHAPES[shape](np.random.default_rng(n), n)
    keys, order = values.copy(), np.empty(n, dtype=np.uint32)
    sort_with_order(keys, order, *sort_scratch(n))
    assert np.array_equal(order, np.argsort(values, kind="stable"))
    assert np.array_equal(keys, values[order])
