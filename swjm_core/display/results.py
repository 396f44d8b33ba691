"""Everything about a fit as plain tables or JSON, for downloads and the command line. No patient's data are in it."""

import json
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.display.effects import effects
from swjm_core.models.catalog import MODELS
from swjm_core.prediction.fit import Fit


def result_tables(fit: Fit, per: str = "round") -> dict[str, pd.DataFrame]:
    about = _about(fit)
    facts = {**about.pop("cohort"), **about.pop("settings"), **about}
    return {
        "Variables": effects(fit, per).drop(columns="label"),
        "Coefficients": _coefficients(fit),
        **({} if fit.prespecified else {"Order of entry": fit.path.entry, "Cross-validation": fit.cv.table}),
        "Baselines": fit.baseline_hazard(),
        "About": pd.DataFrame({"item": list(facts), "value": [_cell(value) for value in facts.values()]}),
    }


def result_record(fit: Fit, per: str = "unit") -> dict[str, Any]:
    """The fit as strict JSON values: what is missing or infinite is None."""
    record = _about(fit) | {
        "roles": fit.roles.to_dict(),
        "variables": effects(fit, per).drop(columns="label").rename_axis("term").reset_index().to_dict("records"),
        "coefficients": _coefficients(fit).to_dict("index"),
    }
    return strict_json(record)


def strict_json(record: dict[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(record), parse_constant=lambda _: None)


def _about(fit: Fit) -> dict[str, Any]:
    cohort = fit.cohort
    return {
        "version": version("swjm-dashboard"),
        "cohort": {"patients": cohort.n_patients, "readmissions": cohort.n_readmissions, "deaths": cohort.n_deaths},
        "settings": asdict(fit.settings),
        "ratio": MODELS[fit.settings.model].ratio,
        "estimate": fit.selected.kind,
        **_search(fit),
        "frailty_variance": fit.selected.frailty_variance if MODELS[fit.settings.model].can.estimate_frailty else None,
        "notes": [*cohort.notes, *fit.model_notes],
    }


def _search(fit: Fit) -> dict[str, Any]:
    if fit.prespecified:
        return {"prespecified": True}
    lambdas = {"lambda": fit.lambda_, "lambda_min": fit.cv.lambda_min, "lambda_1se": fit.cv.lambda_1se}
    return lambdas | {"stop_reason": fit.path.stop_reason}


def _coefficients(fit: Fit) -> pd.DataFrame:
    estimate = fit.selected
    columns = {name: getattr(estimate, name) for name in ("alpha", "alpha_se", "beta", "beta_se")}
    penalized = {"alpha_penalized": fit.penalized.alpha, "beta_penalized": fit.penalized.beta}
    return pd.DataFrame(columns | penalized).rename_axis("term")


def _cell(value: Any) -> Any:
    return "; ".join(": ".join(np.ravel(item)) for item in value) if isinstance(value, list | tuple) else value
