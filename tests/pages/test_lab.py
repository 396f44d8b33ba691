"""The Compare page and the teaching lab, without a browser."""

from dataclasses import replace

import pytest

import swjm_core as sw
from swjm_core.evaluation.recovery import Design, simulated_cohort
from swjm_core.selection.settings import Settings
from tests.pages.test_walk import charts, finish_jobs, named, space


@pytest.fixture(scope="module")
def cohort():
    return simulated_cohort(Design(n=150, scenario=2).simulate())


def press(app, label):
    return finish_jobs(named(app.button, label).click().run())


def test_compare_adds_and_removes_fits(open_page, cohort):
    app = press(open_page("compare.py", cohort=cohort, settings=Settings(frailty=False)), "Fit all three")
    assert [(one.penalty, one.frailty) for one in space(app).fits] == [(p, False) for p in ("coop", "lasso", "group")]
    assert len(charts(app)) == 2
    named(app.selectbox, "Fit").select_index(1).run()
    assert [one.penalty for one in space(press(app, "Remove")).fits] == ["coop", "group"]


def test_compare_skips_a_model_that_cannot_take_the_data(open_page, cohort):
    late = replace(cohort, start=cohort.start + 1, stop=cohort.stop + 1)
    app = press(open_page("compare.py", cohort=late), "Fit these")
    assert [(one.model, one.frailty) for one in space(app).fits] == [("jfm", True), ("jfm", False)]
    assert "late entry" in app.info[0].value


def test_compare_says_so_when_nothing_is_picked(open_page):
    noise = simulated_cohort(sw.generate_data(100, 2, alpha=[0], beta=[0]))
    fit = sw.cv_stagewise(noise)
    app = open_page("compare.py", cohort=noise, fits={fit.settings: fit.at(fit.path.lambdas[0])})
    assert app.info[0].value == "No fit picks any variable."


def test_the_lab_follows_its_controls_and_asks_before_replacing_a_cohort(open_page, cohort):
    app = finish_jobs(open_page("lab.py", cohort=cohort, name="mine"))
    named(app.slider, "Patients").set_value(200)
    app = finish_jobs(named(app.selectbox, "Model").set_value("jscm").run())
    rows = sw.generate_data(200, 20, 2, "jscm", 1).data
    assert named(app.metric, "Readmissions").value == f"{rows['event'].sum():,}"
    assert space(press(app, "Send to the analysis")).cohort is cohort

    app = press(finish_jobs(open_page("lab.py")), "Send to the analysis")
    assert space(app).cohort.n_patients == 500
    assert space(app).fit.cohort is space(app).cohort
