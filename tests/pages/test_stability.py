from dataclasses import replace

import pytest

import swjm_core as sw


@pytest.fixture(scope="module")
def fit(awkward_frame):
    return sw.cv_stagewise(sw.load_cohort(awkward_frame), frailty=False)


@pytest.fixture
def page(open_page, fit):
    return lambda: open_page("stability.py", cohort=fit.cohort, settings=fit.settings, fits={fit.settings: fit})


def check(app):
    app.number_input(key="stability-subsamples").set_value(20)
    next(button for button in app.button if button.label.startswith("Check")).click().run()
    for job in list(app.session_state["workspace"].jobs.values()):
        job.wait()
    assert not app.run().exception
    return app.session_state["workspace"]


def test_the_headline_is_recorded_for_this_fit_alone(page, fit, monkeypatch):
    monkeypatch.delenv("SWJM_SCHEDULER", raising=False)
    app = page()
    assert not app.checkbox and not app.text_input
    space = check(app)
    assert app.metric[0].value == "6"
    card = space.results["scored", fit.estimate].scorecard
    assert (card.subsamples, dict(card.selected)["> 65"]) == (20, 1)
    space.moved[fit.settings] = replace(fit)
    assert not app.run().metric


def test_the_cohort_goes_to_the_launchers_cluster_only_when_asked(page, monkeypatch):
    addresses = []

    def note(_, scheduler, **__):
        addresses.append(scheduler)
        raise sw.Cancelled

    monkeypatch.setenv("SWJM_SCHEDULER", "the-launchers-address")
    monkeypatch.setattr(sw, "stability", note)
    check(app := page())
    app.checkbox[0].check()
    check(app)
    assert addresses == [None, "the-launchers-address"]
    assert not app.text_input
