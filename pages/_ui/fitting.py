"""Starting a fit, and moving along a finished one."""

from dataclasses import asdict
from functools import partial

import swjm_core as sw
from _ui import jobs, state
from swjm_core.monitor import Monitor


def start_fit() -> None:
    """Fit the current cohort under the current settings, and make its forecast, so that no page has to wait for it."""
    space = state.workspace()
    cohort, options = state.require_cohort(), asdict(space.settings)

    def work(monitor: Monitor) -> sw.Fit:
        fit = sw.cv_stagewise(cohort, monitor=monitor, **options)
        monitor.update(1, "Making the forecast")
        fit.forecaster.forecast(monitor.silent())
        return fit

    jobs.start(state.FIT_JOB, work, space.keep)


def move_lambda(value: float) -> None:
    """Read the current fit at another lambda. That needs no new path, so it is usually done before the page redraws."""
    space = state.workspace()
    if (fit := space.fits.get(space.settings)) is None:
        return
    jobs.start(state.MOVE_JOB, lambda monitor: fit.at(value, monitor), partial(space.moved.__setitem__, space.settings))
    space.jobs[state.MOVE_JOB].wait(1.5)
