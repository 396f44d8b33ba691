"""A fit's log ratios with their evidence, a row for each comparison of `terms.comparisons`."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.models.design import DesignMatrix
from swjm_core.selection.confirmation import Confirmation
from swjm_core.selection.refit import Refit
from swjm_core.terms.comparisons import Comparisons, comparisons_of
from swjm_core.terms.curves import Curve


class LogRatios(NamedTuple):
    """The arrays of numbers and flags are (2, rows)."""

    names: list[str]
    owner: Ints  # (rows,) the position of each one's variable
    penalized: Floats  # NaN for a curve, of which the path knows nothing
    values: Floats
    errors: Floats
    p: Floats  # for a curve, that of the whole curve
    kept: Flags


def log_ratios(design: DesignMatrix, on_path: Floats, found: Confirmation | None) -> LogRatios:
    """`design` and the coefficients `on_path` have straight terms."""
    if found is None:
        unknown = np.full_like(on_path, np.nan)
        return LogRatios(design.encoding.terms, design.encoding.owner, on_path, on_path, unknown, unknown, on_path != 0)
    groups, patients = found.design.encoding.groups, design.cohort.baseline
    compared = [comparisons_of(group, patients) for group in groups]
    owner = np.repeat(np.arange(len(groups)), [len(own.names) for own in compared])
    curved = np.array([isinstance(group, Curve) for group in groups])

    last, first = (_estimated(refit, found.design, compared) for refit in (found.kept, found.candidates))
    kept = ~np.isnan(last[0])
    values, errors = np.where(kept, last, first)
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * ndtr(-np.abs(values / errors))
    p = np.where(curved[owner] & ~np.isnan(values), found.outcome_p[:, owner], p)
    penalized = np.full_like(values, np.nan)
    penalized[:, ~curved[owner]] = on_path[:, ~curved[design.encoding.owner]]
    return LogRatios([name for own in compared for name in own.names], owner, penalized, values, errors, p, kept)


def _estimated(refit: Refit, design: DesignMatrix, compared: list[Comparisons]) -> Floats:
    """Log ratios and their standard errors, (2, 2, rows). NaN where not estimated."""
    place, parts = np.cumsum(refit.mask).reshape(refit.mask.shape) - 1, []
    for name, comparisons in zip(design.encoding.names, compared, strict=True):
        own = design.encoding.terms_of(name)
        part = np.full((2, 2, len(comparisons.names)), np.nan)
        for outcome in np.flatnonzero(refit.mask[:, own].any(axis=1)):
            estimated = refit.mask[outcome, own]
            weights, places = (comparisons.weights / design.scale[own])[:, estimated], place[outcome, own][estimated]
            variances = (weights @ refit.covariance[np.ix_(places, places)] * weights).sum(axis=1)
            both = weights @ refit.theta[outcome, own][estimated], np.sqrt(np.maximum(variances, 0))
            part[:, outcome] = np.where(weights.any(axis=1), both, np.nan)
        parts.append(part)
    return np.concatenate(parts, axis=2)
