"""A stability check as tables of words, and as JSON. No patient's data are in either."""

from typing import Any

import pandas as pd

from swjm_core.display.results import result_record, strict_json
from swjm_core.display.wording import ratio_text
from swjm_core.evaluation.stability.run import Stability
from swjm_core.selection.roles import ROLES

LARGEST_RATIO = 100


def selection_text(result: Stability) -> pd.DataFrame:
    table = result.selection.dropna(subset="selected")
    return pd.DataFrame(
        {
            "Variable": table.index,
            "Role in the fit": table["role"].str.capitalize(),
            "Selected": table["selected"].map("{:.0%}".format),
            "Most often as": table[list(ROLES)].idxmax(axis=1).str.capitalize().where(table["selected"] > 0, "–"),
            "On the path": table["on_path"].map("{:.0%}".format),
            "Ahead of noise": table["ahead_of_noise"].map({True: "Yes", False: "No"}),
        }
    )


def unselected_text(table: pd.DataFrame) -> pd.DataFrame:
    """`Stability.unselected()` in words."""
    known = table["detectable"] < LARGEST_RATIO
    rows = table[["detectable", "ratio", "low", "high"]].to_numpy(float)
    columns = {
        "Variable": [f"{name}, {contrast}" for name, contrast in table[["variable", "contrast"]].to_numpy()],
        "Outcome": [outcome.capitalize() for outcome in table["outcome"]],
        "Verdict": [verdict.capitalize() for verdict in table["verdict"]],
        "Events": table["events"],
        "Could have shown": [f"{ratio_text(row[0])} or {ratio_text(1 / row[0])}" for row in rows],
        "Found (95% interval)": [ratio_text(*row[1:]) for row in rows],
    }
    shown = pd.DataFrame(columns).astype({"Could have shown": str, "Found (95% interval)": str})
    shown.loc[~known, ["Could have shown", "Found (95% interval)"]] = "Nothing", "No usable estimate"
    return shown


def stability_record(result: Stability, matters: float, dependence: dict[str, pd.DataFrame]) -> dict[str, Any]:
    """Strict JSON values: what is missing or infinite is None."""
    record = {
        "subsamples": result.subsamples,
        "noise_draws": len(result.races),
        "seed": result.seed,
        "verdict": result.verdict,
        "noise_selected": result.noise_selected,
        "selection": result.selection.reset_index().to_dict("records"),
        "matters": matters,
        "unselected": result.unselected(matters).to_dict("records"),
        "partial_dependence": {name: table.to_dict("records") for name, table in dependence.items()},
        "notes": result.notes,
        "fit": result_record(result.fit),
    }
    return strict_json(record)
