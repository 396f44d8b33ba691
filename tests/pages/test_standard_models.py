"""The Parametric and Fine-Gray pages, without a browser."""

import pytest

import swjm_core as sw
from tests.pages.test_walk import finish_jobs, named


@pytest.fixture(scope="module")
def rows():
    return sw.generate_data(n=150, p=10, scenario=2, seed=1).data


def captions(app):
    return " ".join(caption.value for caption in app.caption).replace("\\", "")


def settled(app):
    """A page starts its second job only when its first is done."""
    return finish_jobs(finish_jobs(app))


def test_a_collinear_variable_is_named_and_can_be_left_out(open_page, rows):
    names = ["x1", "x2", "total"]
    cohort = sw.load_cohort(rows.assign(total=rows["x1"] + rows["x2"]), covariates=names)
    app = settled(open_page("parametric.py", cohort=cohort))
    assert "'total' is collinear" in app.error[0].value
    app = settled(named(app.multiselect, "Leave out").select("total").run())
    assert not app.error
    assert f"AIC {sw.fit_aft(cohort, covariates=names[:2]).aic:,.1f}" in captions(app)


def test_late_entry_is_refused_by_fine_gray_and_taken_by_the_parametric_page(open_page, rows):
    late = rows.copy()
    late.loc[0, "t.start"] = late.loc[0, "t.stop"] / 2
    cohort = sw.load_cohort(late)
    assert "delayed entry for 1 patient" in settled(open_page("fine_gray.py", cohort=cohort)).error[0].value
    assert "150 patients" in captions(settled(open_page("parametric.py", cohort=cohort)))


def test_a_penalty_that_keeps_nothing_says_so(open_page, rows):
    app = settled(open_page("fine_gray.py", cohort=sw.load_cohort(rows)))
    app = settled(named(app.segmented_control, "Penalty").set_value("hand").run())
    app = settled(named(app.number_input, "Lambda").set_value(5.0).run())
    assert "0 of 10 terms kept" in captions(app)
    assert any("keeps no variable" in info.value for info in app.info)
