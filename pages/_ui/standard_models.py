"""What the Parametric and Fine-Gray pages share."""

import numpy as np
import pandas as pd
import streamlit as st

from _ui import widgets
from swjm_core.companions.charts import ratio_chart

MAX_ROWS = 40


def show_ratios(table: pd.DataFrame, column: str, title: str, outcome: str) -> None:
    """The largest effects first."""
    ranked = table.sort_values(column, key=lambda ratios: -np.abs(np.log(ratios.clip(1e-300))), kind="stable")
    widgets.chart(ratio_chart(ranked.head(MAX_ROWS), column, title, outcome), f"Forest plot: {title}")
    if len(table) > MAX_ROWS:
        st.caption(f"The largest {MAX_ROWS} of {len(table):,} effects are drawn. The download has them all.")
