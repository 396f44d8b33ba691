import numpy as np
import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.companions.frames import PlainTable, require_independent


def test_a_spreadsheets_text_gives_the_clean_terms():
    typed = b"Dose;Site;Smoker\n1,5;Inf;yes\n2,25;ant;No\n;ANT;no\n4;ant;YES\n"
    terms = PlainTable(typed).terms(["dose", "site", "smoker"], [])
    assert terms.encoding.terms == ["Dose", "Site=Inf", "Smoker"]  # an inferior site, not an infinity
    np.testing.assert_array_equal(terms.x, [[1.5, 1, 1], [2.25, 0, 0], [2.25, 0, 0], [4, 0, 1]])


def test_collinearity_is_found_in_any_units_and_close_correlation_is_not():
    x = np.random.default_rng(0).normal(size=(200, 4))
    near = pd.DataFrame(
        {"a": 1e8 * x[:, 0], "b": x[:, 1], "c": 1e-8 * x[:, 2], "d": x[:, 0] + x[:, 2] + 1e-3 * x[:, 3]}
    )
    require_independent((near - near.mean()).to_numpy(), list(near))
    with pytest.raises(sw.InputError, match="'d' is collinear with 'a', 'c':"):
        PlainTable(near.assign(d=x[:, 0] + x[:, 2] + 5)).terms(None, [], independent=True)
