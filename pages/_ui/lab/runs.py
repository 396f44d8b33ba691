"""The lab's calculations. They belong to no loaded cohort, so they are kept apart from the workspace's results."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from _ui import jobs, state
from swjm_core.monitor import Monitor

T = TypeVar("T")


def result(name: str, choices: Hashable, work: Callable[[Monitor], T], button: str | None = None) -> T | None:
    """What `work` gives for these `choices`, or None, with the progress on screen, until it is there.

    The work starts by itself when the choices change, or else when the `button` with that label is pressed.
    """
    job, space = f"lab-{name}", state.workspace()
    slot: dict[str, Any] = st.session_state.setdefault(job, {})
    if slot.get("choices") != choices:
        space.drop_job(job)
        slot = st.session_state[job] = {"choices": choices}
    if "result" in slot:
        return slot["result"]
    if job in space.jobs:
        if jobs.watch(job) or not st.button(button or "Try again", key=f"again-{job}", icon=":material/refresh:"):
            return None
    elif button and not st.button(button, type="primary", icon=":material/play_arrow:"):
        return None
    jobs.start(job, work, partial(slot.__setitem__, "result"))
    space.jobs[job].wait(0 if button else 1)  # quick work then replaces the last result with no flicker
    st.rerun()
