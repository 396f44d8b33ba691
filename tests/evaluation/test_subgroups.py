"""A subgroup, and its fit beside the whole cohort's."""

import pytest

import swjm_core as sw
from swjm_core.evaluation.comparison import compare_fits
from swjm_core.terms.encoding import encoding_of

WHOLE = sw.load_sample("bladder1")


def test_a_subgroup_extends_the_flow_and_keeps_the_reference_levels():
    some = sw.subgroup(WHOLE, {"number": {"min": 3}, "treatment": ["placebo", "thiotepa"]})
    wanted = (WHOLE.baseline["number"] >= 3) & (WHOLE.baseline["treatment"] != "pyridoxine")
    assert list(some.ids) == list(WHOLE.ids[wanted]) and some.flow.analysed == wanted.sum()
    assert [reason for reason, _ in some.flow.excluded[1:]] == [
        "not with number at least 3",
        "not with treatment = placebo or thiotepa",
    ]
    assert some.references == {"treatment": encoding_of(WHOLE).groups[0].reference}


def test_its_fit_is_compared_with_the_whole_cohorts_though_a_covariate_no_longer_varies():
    fit, own = (sw.cv_stagewise(one) for one in (WHOLE, sw.subgroup(WHOLE, {"treatment": "placebo"})))
    names = list(compare_fits([fit, own]).roles)
    assert names[1].endswith(f"{own.cohort.n_patients} patients") and len(set(names)) == 2


@pytest.mark.parametrize("least, message", [(0, "Every patient"), (99, "No patient")])
def test_a_subgroup_of_everyone_or_nobody_is_refused(least, message):
    with pytest.raises(sw.InputError, match=message):
        sw.subgroup(WHOLE, {"number": {"min": least}})
