"""Tables on the page and as downloads."""

from typing import Literal

import pandas as pd
import streamlit as st

from swjm_core.tables.export import to_csv


def table_height(table: pd.DataFrame) -> Literal["content", "auto"]:
    """A short table shows whole, and a long one scrolls."""
    return "content" if len(table) <= 30 else "auto"


def download_csv(label: str, table: pd.DataFrame, file: str) -> None:
    """The file is made only when the button is pressed."""
    st.download_button(label, lambda: to_csv(table), file, "text/csv", on_click="ignore", icon=":material/download:")
