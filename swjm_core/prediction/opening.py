"""Opening a saved model. Every value is checked, and no code is run."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.cohort.recipe import Recipe
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.follow_up import Baselines, CumulativeHazard
from swjm_core.models.risks import MAX_FRAILTY_VARIANCE
from swjm_core.prediction.discharges.at_home import AtHome
from swjm_core.prediction.discharges.later import EVENTS, TERMS, HistoryScale, LaterDischarges
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.migration import from_format_1
from swjm_core.prediction.parameters import KINDS, Frailty, StoredBackground, StoredDetails, covariance_table
from swjm_core.prediction.population import LEVELS, Description, RiskSpread
from swjm_core.prediction.saved import FORMAT, VERSION, checksum
from swjm_core.prediction.scorecard import Scorecard
from swjm_core.prediction.uncertainty import Draws, curve_times
from swjm_core.prediction.unknowns import Moments
from swjm_core.selection.settings import Settings
from swjm_core.terms.curves import Curve
from swjm_core.terms.encoding import Encoding
from swjm_core.terms.groups import Indicators, Straight, TermGroup
from swjm_core.terms.inputs import Category, Measurement, number_input

MAX_BYTES = 50_000_000


def load_model(source: str | PathLike[str] | bytes) -> Estimate:
    """Open a saved model, from its path or its bytes."""
    if not isinstance(source, bytes):
        try:
            with Path(source).open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"Cannot open the model '{error.filename}': {error.strerror}.") from None
    if len(source) > MAX_BYTES:
        raise InputError(
            f"This file is over {MAX_BYTES // 10**6} MB, too large to be a saved model. Choose the model's file."
        )
    repair = "Get a fresh copy, or save the model again."
    try:
        content = json.loads(source)
    except (ValueError, RecursionError):
        raise InputError(f"This file is not a saved model, or it is damaged or cut short. {repair}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError("This JSON file is not a saved model. Choose a file that was saved as a model.")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise InputError(
            f"This model was saved by a newer release, in format version {version}; this one reads up to version "
            f"{VERSION}. Update the swjm dashboard."
        )
    try:
        if version not in (1, VERSION) or content["checksum"] != checksum(content["model"]):
            raise ValueError
        return _estimate(from_format_1(content["model"]) if version == 1 else content["model"])
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"This model file is damaged, or was edited after it was saved. {repair}") from None


def _estimate(model: dict[str, Any]) -> Estimate:
    encoding = Encoding(tuple(_variable(**fields) for fields in model["variables"]))
    terms, description = pd.Index(encoding.terms), Description(**model["cohort"])
    for count in description[:6]:
        require_number("count", count, 0)
    frailty = Frailty(**{name: np.nan if value is None else float(value) for name, value in model["frailty"].items()})
    require_number("variance", frailty.variance, 0, MAX_FRAILTY_VARIANCE)
    require_number("power", frailty.power, -100, 100)
    outcome = np.array([OUTCOMES.index(name) for name, _ in model["estimated"]], dtype=int)
    term = np.array([encoding.terms.index(name) for _, name in model["estimated"]], dtype=int)
    baselines = _baselines(model["baselines"])
    times = _numbers(model["risk_spread"]["times"], -1)
    quantiles = _numbers(model["risk_spread"]["quantiles"], 2, len(LEVELS), len(times)).astype(np.float32)
    spread = RiskSpread(times, np.where(quantiles < 0, np.nan, quantiles))
    coefficients = _numbers(model["coefficients"], 2, len(terms))
    in_use = int(np.isin(encoding.owner, encoding.owner[coefficients.any(axis=0)]).sum())
    return Estimate(
        settings=Settings(**model["settings"]),
        kind=require_choice("kind", model["kind"], KINDS),
        encoding=encoding,
        coefficients=coefficients,
        covariance=covariance_table(_numbers(model["covariance"], len(term), len(term)), outcome, term, terms),
        frailty=frailty,
        term_means=_numbers(model["means"], len(terms)),
        term_scale=_numbers(model["scale"], len(terms)),
        baselines=baselines,
        description=description,
        details=StoredDetails(model["draws"] and _draws(baselines, (2, in_use), **model["draws"]), spread),
        background=_background(in_use, **model["background"]),
        smooth=bool(model["smooth"]),
        recipe=Recipe.from_dict(model["recipe"]) if model.get("recipe") else None,
        notes=tuple(map(str, model["notes"])),
        scorecard=Scorecard.from_record(model["scorecard"]),
    )


def _numbers(values: Any, *shape: int) -> Floats:
    return np.asarray_chkfinite(values, dtype=float).reshape(shape)


def _variable(type: str, name: str, **fields: Any) -> TermGroup:
    if type == "numeric":
        median, low, high = (float(fields[key]) for key in ("typical", "low", "high"))
        limits = float(fields["least"]), float(fields["most"])
        number = number_input(str(name), median, low, high, bool(fields["whole"]), *limits)
        return _curve(number, **fields["curve"]) if "curve" in fields else Straight(number)
    levels, pooled = (tuple(map(str, fields.get(key, ()))) for key in ("levels", "pooled"))
    typical, reference = (require_choice(key, fields[key], levels) for key in ("typical", "reference"))
    return Indicators(Category(str(name), typical, levels, pooled), reference)


def _curve(number: Measurement, knots: Any, basis: Any, slopes: Any, mean: float, deviation: float) -> Curve:
    points, table = _numbers(knots, -1), _numbers(basis, len(slopes), len(knots))
    if not (np.diff(points) > 0).all():
        raise ValueError
    terms = tuple(tuple(term) for term in table.tolist())
    return Curve(number, tuple(points.tolist()), terms, tuple(map(float, slopes)), float(mean), float(deviation))


def _background(
    in_use: int,
    first_moments: Any,
    later_moments: Any,
    first_at_home: Any,
    later: Any,
    later_draws: Any,
    later_at_home: Any,
) -> StoredBackground:
    later = later and _later(**later)
    return StoredBackground(
        first_moments and _moments(in_use, **first_moments),
        later_moments and _moments(in_use, **later_moments),
        first_at_home and _at_home(**first_at_home),
        later,
        later_draws and _draws(later.baselines, later.weights.shape, **later_draws),
        later_at_home and _at_home(**later_at_home),
    )


def _moments(size: int, mean: Any, covariance: Any) -> Moments:
    return Moments(_numbers(mean, size), _numbers(covariance, size, size))


def _later(scale: Any, weights: Any, baselines: Any, count: int, reliable_follow_up: float) -> LaterDischarges:
    ends = _numbers([scale["low"], scale["high"]], 2, 3)
    if not (ends > 0).all() or count < 1:
        raise ValueError
    return LaterDischarges(
        HistoryScale(ends[0], ends[1], _numbers(scale["centre"], len(TERMS))),
        _numbers(weights, len(EVENTS), len(TERMS)),
        _baselines(baselines),
        int(count),
        float(reliable_follow_up),
    )


def _at_home(landmarks: Any, horizons: Any, factors: Any) -> AtHome:
    return AtHome(_numbers(landmarks, -1), _numbers(horizons, -1), _numbers(factors, 2, len(landmarks), len(horizons)))


def _baselines(curves: dict[str, Any]) -> Baselines:
    return Baselines(**{name: _baseline(**curve) for name, curve in curves.items()})


def _baseline(times: Any, values: Any, end: float) -> CumulativeHazard:
    curve = CumulativeHazard(_numbers(times, len(times)), _numbers(values, len(times)), float(end))
    if (np.diff([curve.times, curve.values], prepend=0) < 0).any():
        raise ValueError
    return curve


def _draws(
    baselines: Baselines,
    shape: tuple[int, ...],
    coefficients: Any,
    variance: Any,
    power: Any,
    curves: Any,
    offsets: Any,
) -> Draws:
    n = len(variance)
    shaped = (_numbers(own, n, len(curve_times(curve))) for own, curve in zip(curves, baselines, strict=True))
    return Draws(
        _numbers(coefficients, n, *shape),
        _numbers(variance, n),
        _numbers(power, n),
        tuple(c.astype(np.float32) for c in shaped),
        offsets and _numbers(offsets, n, 2),
    )
