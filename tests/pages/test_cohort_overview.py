import json

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import swjm_core as sw
from swjm_core.display import describe

NAME, LEVELS = "![a](b)", ["<b>x</b>", "=1+1", "> 65"]


def overview():
    import streamlit as st

    from _ui.data import overview

    overview.show(st.session_state["cohort"])


@pytest.fixture
def app():
    rows = sw.generate_data(60, 1, alpha=[0], beta=[0], rates=(1, 0.2)).data
    app = AppTest.from_function(overview, default_timeout=60)
    app.session_state["cohort"] = sw.load_cohort(rows.assign(**{NAME: np.array(LEVELS)[rows["id"] % 3]}))
    return app


def test_the_table_is_worked_out_once_and_keeps_text_literal(app, monkeypatch):
    calls, real = [], describe.baseline_table
    monkeypatch.setattr(describe, "baseline_table", lambda *args: calls.append(args) or real(*args))
    table = app.run().run().dataframe[0].value
    assert len(calls) == 1
    assert table.iloc[1, :3].tolist() == [NAME, LEVELS[0], "20 (33.3%)"]
    assert not app.get("vega_lite_chart")


def test_curves_split_by_a_group(app):
    app.session_state["overview"] = "Observed curves"
    app.run().selectbox[0].set_value(NAME)
    app.session_state["overview"] = "Observed curves"
    spec = json.loads(app.run().get("vega_lite_chart")[0].proto.spec)
    assert spec["layer"][0]["encoding"]["color"]["scale"]["domain"] == LEVELS
