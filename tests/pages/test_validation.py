from dataclasses import replace

import swjm_core as sw
from swjm_core.prediction.scorecard import Validated


def named(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def validated(open_page, fit, *ticks):
    app = open_page("validation.py", cohort=fit.cohort, settings=fit.settings, fits={fit.settings: fit})
    app.slider[0].set_value(2)
    app.number_input[0].set_value(1.25)
    for label in ticks:
        named(app.checkbox, label).check()
    named(app.button, "Validate the model").click().run()
    space = app.session_state["workspace"]
    for job in list(space.jobs.values()):
        job.wait()
    return app.run(), space


def headings(app):
    return " | ".join(title.value for title in app.subheader)


def test_every_tab_draws_and_every_estimate_is_scored(open_page, awkward_frame, awkward_names):
    cohort = sw.load_cohort(awkward_frame[awkward_frame["id"] <= 150])
    cohort = replace(cohort, scores=cohort.covariates.select_dtypes("number").iloc[:, :1])
    fit = sw.cv_stagewise(cohort, folds=2, frailty=False)
    app, space = validated(open_page, fit, "Also score")
    for estimate in (fit.forecast, fit.confirmed, fit.penalized):
        assert "Death within 1.25 time units" in space.results["scored", estimate].scorecard.verdict
    assert "Against the score in use" in headings(app)
    named(app.selectbox, "Subgroups by").select(awkward_names[3]).run()
    named(app.selectbox, "Show").select_index(0)
    for tab, heading in (("Calibration", "risks right"), ("Decisions", "acting"), ("Model checks", "constant")):
        app.session_state["validation-tab"] = tab
        assert not app.run().exception
        for job in list(space.jobs.values()):
            job.wait()
        app.session_state["validation-tab"] = tab
        assert heading in headings(app.run())
    assert "Model with this verdict" not in [button.label for button in app.get("download_button")]

    space.moved[fit.settings] = fit.at(100)
    assert "The verdict" not in headings(app.run())


def test_the_kept_verdict_is_the_one_shown_and_stands_beside_others(open_page):
    cohort = sw.load_cohort(sw.generate_data(150, 10, scenario=2, seed=1).data, time_unit="years")
    fit = sw.cv_stagewise(cohort, folds=2, frailty=False)
    app, space = validated(open_page, fit)
    named(app.selectbox, "Events within").select(0.5).run()
    scored = space.results["scored", fit.forecast]
    assert scored.scorecard.verdict.startswith("Readmission within 6 months")

    mistake = Validated("outside", "the wrong file", "Bad.", counts=(9, 9, 9))
    space.results["scored", fit.forecast] = scored.scored(validations=scored.scorecard.beside(mistake))
    space.moved[fit.settings] = fit.at(100)  # which changes nothing in the forecast
    assert "Every validation of this model" in headings(app.run())
    [button for button in app.button if button.label == "Remove"][1].click().run()
    assert space.results["scored", fit.forecast].scorecard == scored.scorecard
    assert "The verdict" in headings(app)
