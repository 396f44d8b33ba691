"""Baselines that show no event's time: straight lines between points that each stand for several events."""

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.models.follow_up import Baselines, CumulativeHazard
from swjm_core.prediction.population import Description
from swjm_core.prediction.uncertainty import Draws, curve_times
from swjm_core.terms.privacy import CROWD, crowd_quantiles

MOST_POINTS = 60
ENDS = 50  # the shares of the longest follow-up at which a curve may end
STEPS_PER_LINE = 25  # a `CumulativeHazard` is a step function, so each line is laid down in small steps


def smooth_curve(curve: CumulativeHazard, event_times: Floats, longest: float) -> CumulativeHazard:
    """`event_times` are sorted, with ties repeated. The curve's end is rounded down to a share of `longest`."""
    n_points = min(len(event_times) // CROWD, MOST_POINTS)
    ranks = np.arange(1, n_points + 1)
    # Points are closest early on, where risk changes fastest, but never closer than a crowd of events.
    events_by = np.maximum(CROWD * ranks, len(event_times) * (ranks / max(n_points, 1)) ** 2) - CROWD / 2
    points = crowd_quantiles(event_times, events_by / len(event_times)) if n_points else np.zeros(0)
    end = max(np.floor(curve.end / longest * ENDS + 1e-9) / ENDS * longest, points.max(initial=0))
    if not len(event_times):
        return CumulativeHazard(curve.times, curve.values, end)
    points = np.unique([0.0, *points, end])
    values = np.interp(points, np.append(0.0, curve.times), np.append(0.0, curve.values))
    steps = np.arange(1, (len(points) - 1) * STEPS_PER_LINE + 1) / STEPS_PER_LINE
    times, heights = (np.interp(steps, np.arange(len(points)), own) for own in (points, values))
    return CumulativeHazard(times, heights, end)


def smooth_baselines(baselines: Baselines, cohort: Description) -> Baselines:
    """Every step of a curve is taken to hold its outcome's average number of events."""
    counts = cohort.n_readmissions, cohort.n_deaths
    per_step = [max(count // max(len(curve.times), 1), 1) for count, curve in zip(counts, baselines[:2], strict=True)]
    return Baselines(
        *(
            smooth_curve(curve, np.repeat(curve.times, per_step[which % 2]), cohort.longest_follow_up)
            for which, curve in enumerate(baselines)
        )
    )


def smooth_draws(draws: Draws, raw: Baselines, smooth: Baselines) -> Draws:
    """Each resample keeps its ratio to the fitted baseline. Before a crowd of events, it has the ratio it has then."""
    curves = []
    for resampled, before, after in zip(draws.curves, raw, smooth, strict=True):
        if not len(after.times):
            curves.append(resampled.astype(np.float32))
            continue
        fitted, wanted = before.at(curve_times(before)), after.at(curve_times(after))
        heights = np.maximum(wanted, after.values[STEPS_PER_LINE - 1])
        ratios = np.array([np.interp(heights, fitted, own) for own in resampled]) / np.interp(heights, fitted, fitted)
        curves.append((wanted * ratios).astype(np.float32))
    return draws._replace(curves=tuple(curves))
