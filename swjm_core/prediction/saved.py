"""A model as one versioned JSON file. It holds no patient rows or ids."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from swjm_core.prediction.parameters import Parameters
from swjm_core.terms.curves import Curve
from swjm_core.terms.groups import TermGroup

FORMAT, VERSION = "swjm model", 2


def model_bytes(estimate: Parameters) -> bytes:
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
        "baselines": {name: curve._asdict() for name, curve in estimate.baselines._asdict().items()},
        "draws": draws and draws._asdict(),
        "risk_spread": {"times": spread.times, "quantiles": np.nan_to_num(spread.quantiles, nan=-1)},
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
    return {"type": "categorical", "reference": group.reference, **asdict(group.inputs[0])}


def _plain(value: Any) -> Any:
    # Single precision is written with its own shortest digits, which read back to the same number.
    return (value.astype(str).astype(float) if value.dtype == np.float32 else value).tolist()


def _canonical(content: Any) -> bytes:
    return json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def checksum(model: Any) -> str:
    return hashlib.sha256(_canonical(model)).hexdigest()
