"""What a clinician types: numbers, and the dates of a history."""

from datetime import date

import pytest

import swjm_core as sw
from swjm_core.display.entries import entry, typed_value
from swjm_core.display.history import history_from_dates
from swjm_core.terms.inputs import Category, Measurement

POTASSIUM = Measurement("Potassium", 4.3, 2.9, 5.8, False, 0.9, 10)
TODAY = date(2024, 3, 1)


@pytest.mark.parametrize(
    ("typed", "value"), [("4,8", 4.8), (" 4.8 ", 4.8), ("4,85", 4.85), ("4.125", 4.125), ("", None), ("n/a", None)]
)
def test_either_decimal_mark_is_read(typed, value):
    assert typed_value(POTASSIUM, typed) == value


@pytest.mark.parametrize(
    ("typed", "question"),
    [
        ("48", "another unit"),
        ("−5", "never below 0"),
        ("4,800", "4800 or 4.800"),
        ("1e999", "finite"),
        *((typed, "number alone") for typed in ("4 8", "4.8 mg/dL", "4..8", "<3", "inf", "4_8")),
    ],
)
def test_anything_doubtful_gets_a_question(typed, question):
    with pytest.raises(sw.InputError, match=question):
        typed_value(POTASSIUM, typed)


def test_a_word_for_unknown_is_not_shown_as_the_typical_level():
    assert entry(Category("Smoking", "Never", ("Current", "Never")), "n/a").unknown


def test_dates_become_times_in_the_models_unit():
    dates = date(2024, 1, 5), date(2024, 1, 26), date(2024, 2, 9), date(2024, 2, 23)
    assert history_from_dates(2, "days", TODAY, *dates) == sw.History(56, 2, None, 7, 14)
    assert history_from_dates(2, "weeks", TODAY, *dates) == pytest.approx(sw.History(8, 2, None, 1, 2))
    assert history_from_dates(1, "days", TODAY, dates[0], None, dates[2]) == sw.History(56, 1, None, None, 35)


def test_dates_out_of_order_are_named():
    with pytest.raises(sw.InputError, match=r"last readmission \(2024-02-09\) cannot be after the latest discharge"):
        history_from_dates(1, "days", TODAY, date(2024, 1, 5), None, date(2024, 2, 9), date(2024, 2, 1))
    with pytest.raises(sw.InputError, match="cannot be after today"):
        history_from_dates(0, "days", TODAY, date(2024, 3, 2))
