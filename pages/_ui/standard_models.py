"""What the Parametric and Fine-Gray pages share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from _ui import jobs, state, widgets
from swjm_core.companions.charts import ratio_chart
from swjm_core.monitor import Monitor

MAX_ROWS = 40
PATIENCE = 1.0  # seconds; quicker work shows no progress bar


def result_of(name: str, inputs: Any, work: Callable[[Monitor], Any]) -> Any:
    """What `work` gives, done afresh in the background whenever `inputs` change. The page stops here until then."""
    space = state.workspace()
    if space.results.get((name, "inputs")) != inputs:
        space.results[name, "inputs"] = inputs
        jobs.start(name, work)
        space.jobs[name].wait(PATIENCE)
        jobs.collect()
    if name not in space.results:
        if not jobs.watch(name) and space.jobs[name].cancelled and st.button("Start again", type="primary"):
            del space.results[name, "inputs"]
            st.rerun()
        st.stop()
    return space.results[name]


def show_ratios(table: pd.DataFrame, column: str, title: str, outcome: str) -> None:
    """The largest effects first."""
    ranked = table.sort_values(column, key=lambda ratios: -np.abs(np.log(ratios.clip(1e-300))), kind="stable")
    widgets.chart(ratio_chart(ranked.head(MAX_ROWS), column, title, outcome), f"Forest plot: {title}")
    if len(table) > MAX_ROWS:
        st.caption(f"The largest {MAX_ROWS} of {len(table):,} effects are drawn. The download has them all.")
