import swjm_core as sw


def test_every_tab_draws_and_both_estimates_are_scored(open_page, awkward_frame, awkward_names):
    fit = sw.cv_stagewise(sw.load_cohort(awkward_frame[awkward_frame["id"] <= 150]), folds=2, frailty=False)
    app = open_page("validation.py", cohort=fit.cohort, settings=fit.settings, fits={fit.settings: fit})
    app.slider[0].set_value(2)
    app.number_input[0].set_value(1.25)
    next(button for button in app.button if button.label == "Validate the model").click().run()
    space = app.session_state["workspace"]
    for job in list(space.jobs.values()):
        job.wait()
    app.run()
    for estimate in (fit.confirmed, fit.penalized):
        assert "Death within 1.25 time units" in space.results["scored", estimate].scorecard.verdict
    next(box for box in app.selectbox if box.label == "Subgroups by").select(awkward_names[3]).run()
    next(box for box in app.selectbox if box.label == "Show").select_index(0)
    for tab, heading in (("Calibration", "risks right"), ("Decisions", "acting"), ("Model checks", "constant")):
        app.session_state["validation-tab"] = tab
        assert not app.run().exception
        assert any(heading in title.value for title in app.subheader)

    space.moved[fit.settings] = fit.at(100)
    assert "The verdict" not in [title.value for title in app.run().subheader]
