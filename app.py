"""The dashboard's launcher: `swjm` runs it, and so does `streamlit run app.py`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st

from swjm_core.server import startup
from swjm_core.server.access import Access
from swjm_core.server.guard import keep_data_out_of_logs, safety_middleware


@asynccontextmanager
async def lifespan(_app: st.App) -> AsyncIterator[None]:
    keep_data_out_of_logs()
    startup.compile_in_background()
    yield


guards = safety_middleware(Access.from_environment(), st.get_option("server.address"))
app = st.App(Path(__file__).resolve().parent / "pages" / "shell.py", middleware=guards, lifespan=lifespan)
