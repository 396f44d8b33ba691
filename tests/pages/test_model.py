"""Prespecifying a model and shaping its variables, and what every page then makes of it."""

from dataclasses import replace
from pathlib import Path

import pytest

from swjm_core.selection.refit import FAILED
from swjm_core.selection.settings import Settings
from tests.pages.test_walk import charts, finish_jobs, named, space

PAGES = sorted({page.name for page in (Path(__file__).parents[2] / "pages").glob("*.py")} - {"shell.py", "lab.py"})


@pytest.fixture
def form(open_page, potassium_fit):
    return open_page("model.py", cohort=potassium_fit.cohort)


@pytest.fixture
def showing(open_page):
    return lambda page, fit: open_page(page, cohort=fit.cohort, settings=fit.settings, fits={fit.settings: fit})


def test_exactly_these_variables_are_fitted(form):
    named(form.radio, "Variables").set_value(True).run()
    assert named(form.button, "Fit the model").disabled
    assert "Penalty" not in [radio.label for radio in form.radio]
    named(form.multiselect, "Variables to fit").set_value(["Treated", "Weight"]).run()
    named(form.button, "Fit the model").click().run()
    assert space(finish_jobs(form)).fit.selected.variables == ["Weight", "Treated"]
    named(form.switch_page("model.py").run().radio, "Variables").set_value(False).run()
    assert space(form).settings == Settings(always=("Treated", "Weight"))


def test_a_variable_has_one_shape(form):
    straight = named(form.multiselect, "Keep these straight")
    assert straight.options == ["Potassium", "Age", "Weight"]
    straight.set_value(["Age", "Weight"]).run()
    named(form.multiselect, "Give these a curve").set_value(["Age"]).run()
    assert space(form).settings == Settings(shapes={"Age": "curved", "Weight": "straight"})
    assert named(form.multiselect, "Keep these straight").value == ["Weight"]


def test_the_power_can_be_held_and_let_go(form):
    named(form.toggle, "Impute").set_value(False).run()
    named(form.number_input, "Frailty's power").set_value(0.0).run()
    assert space(form).settings == Settings(impute=False, frailty_power=0.0)
    named(form.number_input, "Frailty's power").set_value(None).run()
    assert space(form).settings.frailty_power is None


@pytest.mark.parametrize("label", ["Step size", "Last lambda", "Most steps", "Frailty's power"])
def test_a_setting_is_refused_by_its_label(form, label):
    named(form.number_input, label).set_value(-50).run()
    assert form.warning[0].value.startswith(label)
    assert not {"_", "("} & set(form.warning[0].value)
    assert space(form).settings == Settings()


@pytest.mark.parametrize("page", PAGES)
def test_every_page_opens_on_a_prespecified_fit_with_a_curve(showing, prespecified_fit, page):
    app = finish_jobs(showing(page, prespecified_fit))
    assert not app.exception
    assert not app.error
    if page in ("path.py", "stability.py"):
        assert "forced in" in app.info[0].value
        assert not charts(app)


def test_the_cards_mark_what_is_forced_or_curved(showing, prespecified_fit):
    app = showing("variables.py", prespecified_fit)
    assert {"Potassium (forced in, curved)", "Treated (forced in)"} <= {text.value for text in app.markdown}
    assert any("no role shown (1):** Weight." in caption.value for caption in app.caption)


def test_a_failed_solver_is_a_warning_above_the_results(showing, potassium_fit):
    found = potassium_fit.confirmation
    failed = replace(
        found, kept=replace(found.kept, converged=False), supported=found.supported & False, notes=(FAILED,)
    )
    app = showing("variables.py", replace(potassium_fit, confirmation=failed))
    assert app.warning[0].value.startswith("**Do not rely")
    assert not app.info
