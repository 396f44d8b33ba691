"""Borrowed fits as tables, sentences and JSON."""

from typing import Any

import numpy as np
import pandas as pd

from swjm_core.companions.borrowing.joint import Borrowing
from swjm_core.companions.borrowing.matched import MatchedBorrowing
from swjm_core.display.effects import term_steps
from swjm_core.display.wording import ratio_text
from swjm_core.terms.encoding import Encoding

SOURCES = {"own": "These data alone", "outside": "Outside model", "borrowed": "With borrowing"}


def ratios(logs: pd.DataFrame, encoding: Encoding, scale: pd.Series) -> pd.DataFrame:
    """A result's `summary()` as ratios over round steps, with a `label` for each term."""
    terms = logs.index.get_level_values("term")
    steps = term_steps(encoding, scale).loc[terms]
    table = np.exp(logs.mul(steps["step"].to_numpy(), axis=0).clip(-700, 700))
    table.insert(0, "label", steps["label"].to_numpy())
    return table.reset_index()


def joint_ratios(result: Borrowing) -> pd.DataFrame:
    return ratios(result.summary(), result.estimate.encoding, result.estimate.scale)


def matched_ratios(result: MatchedBorrowing) -> pd.DataFrame:
    return ratios(result.summary(), result.encoding, result.scale)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """`ratios` as text."""
    shown = {"Outcome": table["outcome"].str.capitalize()} if "outcome" in table else {}
    texts = {title: table[name].map(ratio_text, na_action="ignore").fillna("–") for name, title in SOURCES.items()}
    return pd.DataFrame(shown | {"Variable": table["label"]} | texts)


def weight_text(eta: float) -> str:
    return f"{eta / (1 + eta):.0%} (eta {eta:.3g})"


def joint_record(result: Borrowing) -> dict[str, Any]:
    return {
        "eta": result.eta.to_dict(),
        "share": result.share.to_dict(),
        "estimate": result.estimate.kind,
        "frailty_variance": result.estimate.frailty_variance,
        "coefficients": result.summary().reset_index().to_dict("records"),
        "cross_validation": result.cv.to_dict("records"),
    }


def matched_record(result: MatchedBorrowing) -> dict[str, Any]:
    fits = result.criteria.assign(
        log_likelihood=result.log_likelihood, converged=result.converged, coef=result.coef.to_dict("records")
    )
    return {
        "sets": result.n_sets,
        "criterion": result.criterion,
        "best_eta": result.best_eta,
        "best_coef": result.best_coef.to_dict(),
        "external": result.external.to_dict(),
        "fits": fits.reset_index().to_dict("records"),
    }
