"""The Model, Path, Variables and Patient pages, without a browser."""

import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

import swjm_core as sw
from _ui import state
from _ui.job import Job
from swjm_core.selection.settings import Settings

RESULT_PAGES = ["path.py", "variables.py", "patient.py"]


@pytest.fixture
def fitted(open_page, sample_fit):
    return lambda page: open_page(page, cohort=sample_fit.cohort, fits={sample_fit.settings: sample_fit})


def named(widgets, label):
    return next(widget for widget in widgets if widget.label.replace("\\", "").startswith(label))


def space(app):
    return app.session_state["workspace"]


def finish_jobs(app):
    for job in list(space(app).jobs.values()):
        job.wait(120)
    return app.run()


def charts(app):
    return app.get("vega_lite_chart")


@pytest.mark.parametrize("page", ["model.py", *RESULT_PAGES])
def test_a_page_opened_without_data_asks_for_them(open_page, page):
    assert "Load a cohort first" in open_page(page).info[0].value


@pytest.mark.parametrize("page", RESULT_PAGES)
def test_a_result_never_shows_under_other_settings(fitted, page):
    app = fitted("model.py")
    named(app.radio, "Penalty").set_value("lasso").run().switch_page(page).run()
    assert "settings have changed" in app.info[0].value
    assert not charts(app)
    app.switch_page("model.py").run()
    assert named(app.radio, "Penalty").value == "lasso"
    named(app.radio, "Penalty").set_value("coop").run().switch_page(page).run()
    assert charts(app)


def test_the_form_shows_settings_made_elsewhere_and_leaves_them_alone(open_page, sample_fit):
    settings = Settings("jscm", "group", False, ("Sex", "COPD"), 0.02, 900, 0.1, 50, 3, 7, "1se", False)
    app = open_page("model.py", cohort=sample_fit.cohort, settings=settings)
    assert named(app.number_input, "Step size").value == 0.02
    assert app.multiselect[0].value == ["Sex", "COPD"]
    assert space(app).settings == settings
    named(app.button, "Restore").click().run()
    assert space(app).settings == Settings()
    assert named(app.number_input, "Step size").value is None


def test_an_invalid_setting_is_explained_and_undone(fitted):
    app = fitted("model.py")
    named(app.number_input, "Cross-validation folds").set_value(1).run()
    assert "folds must be" in app.warning[0].value
    assert named(app.number_input, "Cross-validation folds").value == 5
    assert space(app).fit is not None


def test_data_the_model_cannot_take_are_explained_before_fitting(open_page, sample_fit):
    late = replace(sample_fit.cohort, start=sample_fit.cohort.start + 1, stop=sample_fit.cohort.stop + 1)
    app = open_page("model.py", cohort=late)
    assert not named(app.button, "Fit the model").disabled
    named(app.radio, "Model").set_value("jscm").run()
    assert "late entry" in app.warning[0].value
    assert named(app.button, "Fit the model").disabled


def test_fitting_uses_the_chosen_settings(open_page):
    app = open_page("model.py", cohort=sw.load_sample("bladder1"))
    app.multiselect[0].set_value(["treatment"]).run()
    named(app.button, "Fit the model").click().run()
    assert space(finish_jobs(app)).fit.settings == Settings(always=("treatment",))
    assert len(charts(app.switch_page("path.py").run())) == 3


def test_the_slider_moves_the_variables_without_a_new_path(fitted, sample_fit):
    app = fitted("path.py")
    finish_jobs(app.select_slider[0].set_value(app.select_slider[0].options[0]).run())
    moved = space(app).fit
    assert moved.path is sample_fit.path
    assert moved.lambda_ == sample_fit.cv.table["lambda"].max()
    for page in RESULT_PAGES:  # nothing is selected there
        assert not app.switch_page(page).run().exception
    assert moved.forecast is sample_fit.forecast
    finish_jobs(named(app.switch_page("path.py").run().button, "Best").click().run())
    assert space(app).fit.roles.equals(sample_fit.roles)


def test_new_data_drop_fits_and_cancel_jobs(monkeypatch, sample_fit):
    release = threading.Event()
    job = Job(lambda monitor: release.wait(30), print)
    old = state.Workspace(sample_fit.cohort, settings=Settings(always=("Sex",)), jobs={"fit": job}, results={"a": 1})
    old.keep(sample_fit)
    monkeypatch.setattr(state, "workspace", lambda: old)
    state.set_cohort(sw.load_sample("bladder1"), "bladder")
    release.set()
    old.keep(sample_fit)  # a result that arrives late
    assert job.cancelled
    assert (old.fits, old.jobs, old.results, old.settings) == ({}, {}, {}, Settings())


def test_the_first_page_does_not_wait_for_numba():
    shell = Path(__file__).parents[2] / "pages" / "shell.py"
    script = (
        "import sys; from streamlit.testing.v1 import AppTest;"
        f"app = AppTest.from_file({str(shell)!r}, default_timeout=60).run();"
        "print(len(app.title), len(app.exception), {'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "1 0 set()\n"
