"""One visitor's work. It lives in session state alone, so no other visitor can reach it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NoReturn

import streamlit as st

from _ui.job import Job
from _ui.progress import show_progress
from swjm_core.selection.settings import Settings

if TYPE_CHECKING:
    from swjm_core import Cohort, Estimate, Fit

FIT_JOB = "fit"
MOVE_JOB = "move"
MAX_FITS = 12


@dataclass
class Workspace:
    """Fits are looked up by their settings and dropped with the cohort, so none can show under the wrong ones."""

    cohort: Cohort | None = None
    name: str = ""
    settings: Settings = field(default_factory=Settings)
    fits: dict[Settings, Fit] = field(default_factory=dict)  # oldest first, each at its cross-validated lambda
    moved: dict[Settings, Fit] = field(default_factory=dict)  # those of them whose lambda was then moved by hand
    jobs: dict[str, Job] = field(default_factory=dict)
    results: dict[Any, Any] = field(default_factory=dict)  # whatever else pages work out from this cohort
    version: int = 0  # counts the cohorts loaded

    @property
    def fit(self) -> Fit | None:
        """The fit of the current cohort under the current settings, if there is one yet."""
        return self.moved.get(self.settings) or self.fits.get(self.settings)

    def keep(self, fit: Fit) -> None:
        """Store a fit of this cohort. Past the limit the oldest goes, but never the current one."""
        if fit.cohort is not self.cohort:
            return
        self.fits[fit.settings] = fit
        self.moved.pop(fit.settings, None)
        if len(self.fits) > MAX_FITS:
            oldest = next(settings for settings in self.fits if settings != self.settings)
            del self.fits[oldest]
            self.moved.pop(oldest, None)

    def is_running(self, name: str) -> bool:
        return name in self.jobs and self.jobs[name].running

    def drop_job(self, name: str) -> None:
        if job := self.jobs.pop(name, None):
            job.cancel()

    def cancel_jobs(self) -> None:
        for job in list(self.jobs.values()):
            if job.running:
                job.cancel()


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = Workspace()
    return st.session_state["workspace"]


def set_cohort(cohort: Cohort | None, name: str = "") -> None:
    """Make `cohort` the one under study (None for none). All that came from the last one is cancelled or dropped."""
    space = workspace()
    space.name = name
    if cohort is space.cohort:
        return
    space.cancel_jobs()
    space.cohort, space.version = cohort, space.version + 1
    space.fits, space.moved, space.jobs, space.results = {}, {}, {}, {}
    space.settings = replace(space.settings, always=(), exactly=(), shapes="auto")


def set_settings(settings: Settings) -> None:
    """Make `settings` current. A fit still running under the old ones is cancelled."""
    space = workspace()
    if settings != space.settings:
        space.drop_job(FIT_JOB)
        space.drop_job(MOVE_JOB)
        space.settings = settings


def record_scores(estimate: Estimate, **results: Any) -> None:
    """Remember fields of this estimate's `Scorecard`."""
    workspace().results["scored", estimate] = scored(estimate).scored(**results)


def scored(estimate: Estimate) -> Estimate:
    """The estimate with whatever validation and stability have found about it."""
    return workspace().results.get(("scored", estimate), estimate)


def key(name: str) -> str:
    """A widget key that starts afresh with each cohort."""
    return f"{name}@{workspace().version}"


def show_value(widget_key: str, value: object) -> None:
    """Make the widget with that key, which is about to be drawn, show `value`."""
    if widget_key not in st.session_state or st.session_state[widget_key] != value:
        st.session_state[widget_key] = value


def require_cohort() -> Cohort:
    cohort = workspace().cohort
    if cohort is None:
        _stop("Load a cohort first: upload your own file, or take a sample with one click.", "data.py", "Go to Data")
    return cohort


def require_fit() -> Fit:
    require_cohort()
    space = workspace()
    if (fit := space.fit) is not None:
        return fit
    if space.is_running(FIT_JOB):
        st.info("The model is being fitted. This page fills in when it is done.", icon=":material/hourglass_top:")
        show_progress(FIT_JOB, space.jobs[FIT_JOB])
        st.stop()
    changed = "The settings have changed since the last fit. " if space.fits else ""
    _stop(f"{changed}Fit the model first.", "model.py", "Go to Model")


def _stop(advice: str, page: str, label: str) -> NoReturn:
    st.info(advice, icon=":material/info:")
    if st.button(label, type="primary", icon=":material/arrow_forward:", icon_position="right"):
        st.switch_page(page)
    st.stop()
