"""Background jobs for any page: `start` one when a button is pressed, and `watch` it on every run."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from _ui.job import Job
from _ui.progress import show_progress
from _ui.state import Workspace, workspace
from _ui.text import escape
from swjm_core.monitor import Monitor

PATIENCE = 1.0  # seconds; quicker work shows no progress bar


def start(name: str, work: Callable[[Monitor], Any], on_done: Callable[[Any], None] | None = None) -> None:
    """Run `work(monitor)` on a thread, in place of any job of that name. `work` must not call Streamlit.

    Its result goes to `on_done` during a later script run, or else into `workspace().results[name]`.
    """
    space = workspace()
    space.drop_job(name)
    space.results.pop(name, None)
    _cancel_on_leaving(space)
    space.jobs[name] = Job(work, on_done or partial(space.results.__setitem__, name))


def watch(name: str, live: Callable[[Monitor], None] | None = None) -> bool:
    """Show the job's progress and return True while it runs; afterwards, say so if it failed or was cancelled."""
    job = workspace().jobs.get(name)
    if job is None:
        return False
    if job.running:
        show_progress(name, job, live)
        return True
    if job.error:
        st.error(escape(job.error), icon=":material/error:")
    elif job.cancelled:
        st.info("Cancelled before it finished.", icon=":material/stop_circle:")
    else:
        st.rerun()  # it ended during this run, and the next one collects it
    return False


def on_request(job: str, label: str, inputs: Any, work: Callable[[Monitor], Any] | None) -> Any:
    """A button that starts `work`. Returns its result for as long as the `inputs` stay the same."""
    results = workspace().results
    if st.button(label, type="primary", icon=":material/play_arrow:", disabled=work is None) and work:
        results[job, "inputs"] = inputs
        start(job, work)
    if results.get((job, "inputs")) != inputs:
        workspace().drop_job(job)
        if job in results:
            st.caption("The choices have changed since the last run. Run it again to see their result.")
        return None
    return None if watch(job) else results.get(job)


def result_of(name: str, inputs: Any, work: Callable[[Monitor], Any]) -> Any:
    """What `work` gives, done afresh in the background whenever `inputs` change. The page stops here until then."""
    space = workspace()
    if space.results.get((name, "inputs")) != inputs:
        space.results[name, "inputs"] = inputs
        start(name, work)
        space.jobs[name].wait(PATIENCE)
        collect()
    if name not in space.results:
        if not watch(name) and space.jobs[name].cancelled and st.button("Start again", type="primary"):
            del space.results[name, "inputs"]
            st.rerun()
        st.stop()
    return space.results[name]


def collect() -> None:
    """Hand over the results of jobs that have finished. The shell calls this before every page."""
    jobs = workspace().jobs
    for name, job in list(jobs.items()):
        if not (job.running or job.error or job.cancelled):
            job.on_done(job.result)
            jobs.pop(name, None)


@st.cache_resource(scope="session", on_release=Workspace.cancel_jobs, show_spinner=False)
def _cancel_on_leaving(_space: Workspace) -> Workspace:
    """Streamlit releases a session's resources when its tab is closed or refreshed."""
    return _space
