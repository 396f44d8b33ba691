"""Everything about a fit as plain tables or JSON, for downloads and the command line. No patient's data are in it."""

import json
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.display.curves import curve_table
from swjm_core.display.effects import effects
from swjm_core.display.frailty import power_limits, variance_limits
from swjm_core.models.catalog import MODELS
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.fit import Fit


def result_tables(fit: Fit, per: str = "round") -> dict[str, pd.DataFrame]:
    about = _about(fit)
    facts = {**about.pop("cohort"), **about.pop("settings"), **about}
    return {
        "Variables": effects(fit, per).drop(columns="label"),
        **({"Curves": curves} if len(curves := curve_table(fit)) else {}),
        "Coefficients": _coefficients(fit),
        **({} if fit.prespecified else {"Order of entry": fit.path.entry, "Cross-validation": fit.cv.table}),
        "Baselines": fit.selected.baseline_hazard(),
        "About": pd.DataFrame({"item": list(facts), "value": [_cell(value) for value in facts.values()]}),
    }


def result_record(fit: Fit, per: str = "unit") -> dict[str, Any]:
    """The fit as strict JSON values: what is missing or infinite is None."""
    record = _about(fit) | {
        "roles": fit.roles.to_dict(),
        "variables": effects(fit, per).drop(columns="label").rename_axis("term").reset_index().to_dict("records"),
        "curves": curve_table(fit).to_dict("records"),
        "twins": fit.twins,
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
        **_frailty(fit.selected),
        "converged": bool(fit.converged),
        "imputed": list(fit.imputed),
        "notes": [*cohort.notes, *fit.model_notes],
    }


def _search(fit: Fit) -> dict[str, Any]:
    keys = ("lambda", "lambda_min", "lambda_1se", "stop_reason")
    if fit.prespecified:
        return {"prespecified": True} | dict.fromkeys(keys)
    values = fit.lambda_, fit.cv.lambda_min, fit.cv.lambda_1se, fit.path.stop_reason
    return {"prespecified": False} | dict(zip(keys, values, strict=True))


def _frailty(estimate: Estimate) -> dict[str, float | None]:
    has_one = MODELS[estimate.model].can.estimate_frailty
    return {
        f"frailty_{name}{suffix}": float(number) if has_one else None
        for name, limits in (("variance", variance_limits(estimate)), ("power", power_limits(estimate)))
        for suffix, number in zip(("", "_low", "_high"), limits, strict=True)
    }


def _coefficients(fit: Fit) -> pd.DataFrame:
    """Per unit, so a curve has none but the path's. A prespecified model has no penalised ones."""
    table = pd.DataFrame({name: getattr(fit.selected, name) for name in ("alpha", "alpha_se", "beta", "beta_se")})
    table.loc[fit.shapes.index[fit.shapes == "curved"]] = np.nan
    for name in ("alpha", "beta"):
        table[f"{name}_penalized"] = np.nan if fit.prespecified else getattr(fit.penalized, name)
    return table.rename_axis("term")


def _cell(value: Any) -> Any:
    return "; ".join(": ".join(np.ravel(item)) for item in value) if isinstance(value, list | tuple) else value
