from dataclasses import replace

import numpy as np
import pytest

from swjm_core.display.frailty import frailest_tenth, frailty_text, power_limits, variance_limits
from swjm_core.prediction.parameters import Frailty


@pytest.mark.parametrize("variance", [0.1, 1, 6])
def test_the_frailest_tenth_is_that_of_a_large_sample(variance):
    sample = np.sort(np.random.default_rng(0).gamma(1 / variance, variance, 400_000))
    assert frailest_tenth(variance) == pytest.approx(sample[-40_000:].mean(), rel=0.02)


def test_the_intervals_hold_the_truth(potassium_fit):
    variance, power = variance_limits(potassium_fit.selected), power_limits(potassium_fit.selected)
    assert 0.3 < variance.low < 0.5 < variance.high < 0.8
    assert 0.3 < power.low < 1 < power.high < 1.8


@pytest.mark.parametrize(
    ("frailty", "words"),
    [
        (Frailty(1, 2, 0.1, 0.1), "3.3 times the average rate (frailty variance 1.00, 95% interval 0.82 to 1.22)"),
        (Frailty(1, 2, 0.1, 0.1), "4.0 times the death rate (power 2.00, 95% interval 1.80 to 2.20)"),
        (Frailty(1, 0.1, 0.1, 0.2), "no clear sign that they also die sooner"),
        (Frailty(1, 1, 0.1), "held at 1, since these data cannot tell it"),
        (Frailty(0.01, 1, 0.05), "the model's variables (frailty variance 0.01, 95% interval 0.00 to 0.11)"),
        (Frailty(0), "no clear sign that patients differ"),
    ],
)
def test_the_sentence_claims_only_what_was_found(potassium_fit, frailty, words):
    assert words in frailty_text(replace(potassium_fit.selected, frailty=frailty))


@pytest.mark.parametrize("change", [{"model": "jscm"}, {"frailty": False}])
def test_there_is_no_sentence_without_a_frailty(potassium_fit, change):
    assert not frailty_text(replace(potassium_fit.selected, settings=replace(potassium_fit.settings, **change)))
