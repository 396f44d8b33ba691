"""Tables as downloads."""

import pandas as pd
import streamlit as st

from swjm_core.data.export import to_csv


def download_csv(label: str, table: pd.DataFrame, file: str) -> None:
    """The file is made only when the button is pressed."""
    st.download_button(label, lambda: to_csv(table), file, "text/csv", on_click="ignore", icon=":material/download:")
