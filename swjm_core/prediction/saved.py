"""A model as one versioned JSON file. It holds nothing that can point to a person."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from swjm_core.models.follow_up import Baselines
from swjm_core.prediction.anonymity import anonymous
from swjm_core.prediction.parameters import Background, Parameters
from swjm_core.terms.curves import Curve
from swjm_core.terms.groups import TermGroup

FORMAT, VERSION = "swjm model", 2


def model_bytes(estimate: Parameters) -> bytes:
    estimate = anonymous(estimate)
    draws, spread = estimate.draws, estimate.risk_spread
    model = {
        "kind": estimate.kind,
        "settings": asdict(estimate.settings),
        "cohort": estimate.description._asdict(),
        "variables": [_group_record(group) for group in estimate.encoding.groups],
        "terms": estimate.encoding.terms,
        "coefficients": estimate.coefficients,
        "means": estimate.term_means,
        "scale": estimate.term_scale,
        "frailty": {name: None if np.isnan(value) else value for name, value in estimate.frailty._asdict().items()},
        "estimated": list(estimate.covariance.index),
        "covariance": estimate.covariance.to_numpy(),
        "baselines": _baselines_record(estimate.baselines),
        "smooth": estimate.smooth,
        "background": _background_record(estimate.background, with_draws=draws is not None),
        "draws": draws and draws._asdict(),
        "risk_spread": {"times": spread.times, "quantiles": np.nan_to_num(spread.quantiles, nan=-1)},
        "recipe": estimate.recipe and estimate.recipe.to_dict(),
        "notes": estimate.notes,
        "scorecard": estimate.scorecard.to_record(),
    }
    model = json.loads(json.dumps(model, default=_plain))
    return _canonical({"format": FORMAT, "version": VERSION, "checksum": checksum(model), "model": model})


def _group_record(group: TermGroup) -> dict[str, Any]:
    if isinstance(group, Curve):
        curve = asdict(group)
        return {"type": "numeric", **curve.pop("number"), "curve": curve}
    if group.reference is None:
        return {"type": "numeric", **asdict(group.inputs[0])}
    category = group.inputs[0]
    return {
        "type": "categorical",
        "name": category.name,
        "typical": category.typical,
        "levels": category.choices,
        "reference": group.reference,
    }


def _baselines_record(baselines: Baselines) -> dict[str, Any]:
    return {name: curve._asdict() for name, curve in baselines._asdict().items()}


def _background_record(background: Background, with_draws: bool) -> dict[str, Any]:
    later, later_draws = background.later, background.later_draws if with_draws else None
    return {
        "first_moments": background.first_moments and background.first_moments._asdict(),
        "later_moments": background.later_moments and background.later_moments._asdict(),
        "first_at_home": background.first_at_home and background.first_at_home._asdict(),
        "later": later
        and vars(later) | {"scale": later.scale._asdict(), "baselines": _baselines_record(later.baselines)},
        "later_draws": later_draws and later_draws._asdict(),
        "later_at_home": background.later_at_home and background.later_at_home._asdict(),
    }


def _plain(value: Any) -> Any:
    # Single precision is written with its own shortest digits, which read back to the same number.
    return (value.astype(str).astype(float) if value.dtype == np.float32 else value).tolist()


def _canonical(content: Any) -> bytes:
    return json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def checksum(model: Any) -> str:
    return hashlib.sha256(_canonical(model)).hexdigest()
