"""The checks of a fit's assumptions, in words."""

import numpy as np
import pandas as pd

from swjm_core.display.effects import term_steps
from swjm_core.display.horizons import moment_text
from swjm_core.display.wording import ratio_text
from swjm_core.models.catalog import MODELS
from swjm_core.prediction.estimate import Estimate
from swjm_core.terms.curves import Curve
from swjm_core.words import counted, named


def effects_text(estimate: Estimate, effects: pd.DataFrame) -> str:
    if not MODELS[estimate.model].can.give_hazard_ratios:
        return "Constant effects are tested for the joint frailty model only: this model has no hazard ratios."
    if not (tested := effects["p"].notna().sum()):
        return "The model has no effect with enough events to test for change over time."
    if changing := [f"{row.term} on {row.outcome}" for row in effects.itertuples() if row.flagged]:
        return f"These effects change over time, so a single ratio is only their average: {named(changing)}."
    return f"No clear sign of change over time in the {counted(tested, 'effect')} tested."


def residuals_text(residuals: pd.DataFrame) -> str:
    if residuals.empty:
        return "There is no continuous covariate with enough events to check."
    flagged = dict.fromkeys(f"{row.variable} for {row.outcome}" for row in residuals.itertuples() if row.flagged)
    if flagged:
        return f"The model misses a pattern in {named(list(flagged))}. Try letting it curve, or group it in your file."
    return f"No clear pattern is left against {counted(residuals['variable'].nunique(), 'continuous covariate')}."


def readable_effects(estimate: Estimate, effects: pd.DataFrame) -> pd.DataFrame:
    steps = term_steps(estimate.encoding, estimate.scale).loc[effects["term"]]
    early, late = (np.exp(effects[half].to_numpy(float) * steps["step"].to_numpy()) for half in ("early", "late"))
    # No one ratio describes a curve.
    curved = np.isin(steps["variable"], [own.name for own in estimate.encoding.groups if isinstance(own, Curve)])
    findings = np.select([effects["p"].isna(), effects["flagged"]], ["Too few events", "Changes"], "No clear change")
    table = {
        "Effect of": effects["term"].to_numpy(),
        "Comparing": np.where(curved, "the curve's overall trend", steps["contrast"]),
        "On": effects["outcome"].str.capitalize().to_numpy(),
        "Split at": [moment_text(float(f"{time:.3g}"), estimate.time_unit) for time in effects["split"]],
        "Ratio before": np.where(curved, "–", [ratio_text(ratio) for ratio in early]),
        "Ratio after": np.where(curved, "–", [ratio_text(ratio) for ratio in late]),
        "p": ["–" if np.isnan(p) else "under 0.001" if p < 0.001 else f"{p:.3f}" for p in effects["p"]],
    }
    return pd.DataFrame(table | {"Finding": findings})
