"""Tables on the page, and downloads."""

from collections.abc import Callable
from mimetypes import guess_type
from typing import Literal

import pandas as pd
import streamlit as st

from swjm_core.tables.export import to_csv


def table_height(table: pd.DataFrame) -> Literal["content", "auto"]:
    """A short table shows whole, and a long one scrolls."""
    return "content" if len(table) <= 30 else "auto"


def download(
    label: str, make: Callable[[], str | bytes], file: str, icon: str = "download", about: str | None = None
) -> None:
    """The file is made only when the button is pressed. Its name decides its media type."""
    st.download_button(label, make, file, guess_type(file)[0], help=about, on_click="ignore", icon=f":material/{icon}:")


def download_csv(label: str, table: pd.DataFrame, file: str) -> None:
    download(label, lambda: to_csv(table), file)
