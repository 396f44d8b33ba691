"""A validation's scores as readable tables."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from swjm_core.display import model_card
from swjm_core.prediction.scorecard import EVERY, FIRST, LATER

OUTCOME_TITLES = {"readmission": "Readmission", "death": "Death"}
DISCHARGE_TITLES = {EVERY: "Every discharge", FIRST: "At the first discharge", LATER: "After a readmission"}
KIND_TITLES = {
    "forecast": "Forecast",
    "confirmed": "Confirmed",
    "penalized": "Penalised",
    "unpenalized": "Unpenalised",
    "borrowed": "Borrowed",
}
SAMPLE_TITLES = model_card.SAMPLE_TITLES | {"apparent": "Apparent"}


def interval_text(row: Any, name: str, form: str = ".2f") -> str:
    """Such as "0.71, 0.66 to 0.76", from the row's `name` and its `_low` and `_high`."""
    value, low, high = (getattr(row, name + end) for end in ("", "_low", "_high"))
    return "–" if math.isnan(value) else f"{value:{form}}, {low:{form}} to {high:{form}}"


def bracketed(row: Any, name: str, form: str = ".2f") -> str:
    """Such as "0.71 (0.66 to 0.76)"."""
    value, _, limits = interval_text(row, name, form).partition(", ")
    return f"{value} ({limits})" if limits else value


def readable_metrics(rows: pd.DataFrame, time_name: Callable[[float], str]) -> pd.DataFrame:
    """Rows of `Validation.scores` as text. Where there is no AUC, the reason takes its place."""

    def line(row: Any) -> dict[str, str]:
        known = not math.isnan(row.brier)
        return {
            "Outcome": OUTCOME_TITLES[row.outcome],
            "Within": time_name(row.time),
            "Events": f"{row.cases:,}",
            "AUC": row.note or bracketed(row, "auc"),
            "Brier score": bracketed(row, "brier", ".3f"),
            "Brier, no covariates": f"{row.brier_null:.3f}" if known else "–",
            "Predicted": f"{row.predicted:.1%}" if known else "–",
            "Observed": bracketed(row, "observed", ".1%"),
            "Calibration slope": bracketed(row, "slope"),
            "Intercept": bracketed(row, "intercept"),
        }

    return pd.DataFrame([line(row) for row in rows.itertuples()], rows.index)


def readable_subgroups(rows: pd.DataFrame, time_name: Callable[[float], str]) -> pd.DataFrame:
    """Rows of `Validation.by_subgroup` as text."""
    front = rows[["group", "patients"]].rename(columns=str.capitalize)
    return pd.concat([front, readable_metrics(rows, time_name)], axis=1)


def readable_discharges(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of `Validation.by_discharge` at one time as text."""
    rows = rows.sort_values("outcome", ascending=False, kind="stable")
    table = readable_metrics(rows, str).drop(columns=["Within", "Brier score", "Brier, no covariates"])
    table["AUC"] = [bracketed(row, "auc") for row in rows.itertuples()]
    table.insert(1, "Scored", rows["start"].map(DISCHARGE_TITLES))
    table.insert(2, "Verdict", rows["grade"].map(str))
    table.insert(3, "Discharges", rows["discharges"].map("{:,}".format))
    return table


def readable_rivals(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of `Validation.versus` at one time as text."""

    def line(row: Any) -> dict[str, str]:
        winner = "The model" if row.difference_low > 0 else "The score" if row.difference_high < 0 else "Neither"
        return {
            "Outcome": OUTCOME_TITLES[row.outcome],
            "Score": row.score,
            "Discharges": f"{row.discharges:,}",
            "Its AUC": bracketed(row, "auc"),
            "The model's AUC": f"{row.model_auc:.2f}",
            "Difference": bracketed(row, "difference", "+.3f"),
            "Clearly better": winner,
        }

    return pd.DataFrame([line(row) for row in rows.itertuples()])


def readable_estimates(rows: pd.DataFrame) -> pd.DataFrame:
    """`Validation.side_by_side` as text."""
    rows = rows.sort_values("outcome", ascending=False, kind="stable")
    table = readable_metrics(rows, str).drop(columns=["Within", "Events", "Observed", "Intercept"])
    table.insert(1, "Estimate", rows["estimate"].map(KIND_TITLES))
    table.insert(2, "Patients", rows["sample"].map(SAMPLE_TITLES))
    table.insert(4, "Concordance", [bracketed(row, "concordance") for row in rows.itertuples()])
    return table
