"""Held-out skill of the forecast, glmnet and mgcv, on four real cohorts of R's survival package.

Skill is the percentage of the no-covariate Brier score that a model removes, averaged over the quartiles of the event's
times. The peers are Cox models of the first event and of death, and their first-event risk lets death compete.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import swjm_core as sw
from benchmarks.timing import run_r
from swjm_core.evaluation.validation.metrics import score_risks

COHORTS = ("colon", "mgus2", "rotterdam", "nafld")
LAYOUT = sw.Patients("id", "first", "had_first", "last", "died")
FOLDS = 5


def load(table: pd.DataFrame) -> sw.Cohort:
    rows = table.drop(columns="fold").rename_axis("id").reset_index()
    return sw.load_cohort(rows, LAYOUT, covariates=list(rows.columns[5:]))


def our_risks(table: pd.DataFrame, fold: int, horizons: np.ndarray) -> np.ndarray:
    """(first event or death, the fold's patients, horizons)"""
    fit, new = sw.cv_stagewise(load(table[table["fold"] != fold])), table[table["fold"] == fold]
    return np.array([fit.predict(new, horizons[0]).readmission_risk, fit.predict(new, horizons[1]).death_risk])


def peer_risks(table: pd.DataFrame, fold: int, horizons: np.ndarray, scores: pd.DataFrame) -> np.ndarray:
    training = (table["fold"] != fold).to_numpy()
    old, ratios = table[training], np.exp(scores)

    def hazards(time: str, event: pd.Series, score: str, at: np.ndarray) -> np.ndarray:
        """Breslow's, for the fold's patients."""
        by_time = pd.DataFrame({"events": event, "ratios": ratios[score][training]}).groupby(old[time]).sum()
        baseline = (by_time["events"] / by_time["ratios"][::-1].cumsum()).cumsum()
        reached = np.append(0, baseline)[np.searchsorted(baseline.index, at, side="right")]
        return np.outer(ratios[score][~training], reached)

    grid = np.union1d(np.linspace(0, horizons[0, -1], 200), horizons[0])
    first = hazards("first", old["had_first"], "first", grid)
    either = first + hazards("first", old["died"] * (1 - old["had_first"]), "death", grid)
    incidence = (-np.diff(np.exp(-either)) * np.diff(first) / np.maximum(np.diff(either), 1e-300)).cumsum(axis=1)
    death = 1 - np.exp(-hazards("last", old["died"], "death", horizons[1]))
    return np.array([incidence[:, np.searchsorted(grid[1:], horizons[0])], death])


def skills(folder: Path, name: str) -> dict[tuple[str, str], float]:
    table = pd.read_csv(folder / f"{name}.csv")
    event_times = table.loc[table["had_first"] == 1, "first"], table.loc[table["died"] == 1, "last"]
    horizons, everyone = np.array([np.quantile(own, [0.25, 0.5, 0.75]) for own in event_times]), load(table)
    found = {}
    for model in ("swjm", "glmnet", "mgcv"):
        if model != "swjm" and not (folder / f"{name}_{model}_0.csv").exists():
            continue
        risks = np.empty((2, len(table), horizons.shape[1]))
        for fold in range(FOLDS):
            file = folder / f"{name}_{model}_{fold}.csv"
            own = (
                our_risks(table, fold, horizons)
                if model == "swjm"
                else peer_risks(table, fold, horizons, pd.read_csv(file))
            )
            risks[:, table["fold"] == fold] = own
        for outcome, own, times in zip(("readmission", "death"), risks, horizons, strict=True):
            scores = score_risks(everyone, outcome, own[everyone.ids.astype(int)], times)
            found[model, outcome] = 100 * (1 - scores["brier"] / scores["brier_null"]).mean()
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_r("real_cohorts.R", scratch)
        results = pd.DataFrame({name: skills(Path(scratch), name) for name in COHORTS}).T
    print(
        results.round(1), "Mean where all three ran", results.dropna().mean().groupby(level=0).mean().round(2), sep="\n"
    )
