import swjm_core as sw


def settled(app):
    while jobs := list(app.session_state["workspace"].jobs.values()):
        for job in jobs:
            job.wait(60)
            assert not job.error
        app.run()
    assert not app.exception
    return app


def test_options_show_and_a_changed_one_hides_the_result(open_page, awkward_frame, awkward_names):
    cohort = sw.load_cohort(awkward_frame[awkward_frame["id"] <= 120], covariates=awkward_names[:3])
    app = open_page("rule_screen.py", cohort=cohort)
    app.number_input("screen-trees").set_value(20)
    app.toggle("screen-tune").set_value(True)
    settled(app.run().main.button[0].click().run())
    table = app.dataframe[0].value
    assert set(table["Variable"]) == set(awkward_names[:3])
    assert "Above the tuned cutoff" in table
    assert not app.toggle("screen-guided").set_value(True).run().dataframe
