import numpy as np

from swjm_core.collinearity import repeated_terms


def test_the_later_of_terms_that_repeat_each_other_is_named():
    a, b, c = np.random.default_rng(0).normal(size=(3, 100))
    gram = np.cov([a, b, a - 2 * b, np.ones(100), c, c + b])
    assert repeated_terms(gram, 1e-8) == [2, 3, 5]
    assert repeated_terms(gram, 1e-8, order=[5, 2, 1, 0, 4]) == [0, 4]
    assert repeated_terms(gram, 1e-8, order=[2, 5]) == []
