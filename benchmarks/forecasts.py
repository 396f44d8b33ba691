"""Whether risk intervals cover the true risk, and whether a history improves a forecast, in simulation."""

import argparse

import numpy as np
import pandas as pd

import swjm_core as sw
from benchmarks.cohorts import EFFECTS, MODERATE
from swjm_core.models.simulate import Simulation

DESIGNS = {
    "jfm": EFFECTS | MODERATE,
    "jscm": {"scenario": 2, "frailty_variance": 0.25, "rates": (2.0, 0.2)},
}
TIMES = np.array([0.1, 0.5, 2.0])


def true_risks(truth: Simulation, patients: pd.DataFrame, times: np.ndarray) -> np.ndarray:
    """(readmission or death, patients, times), by integrating the simulator's own rates on a fine grid."""
    grid, v = np.linspace(0, times.max(), 4001), truth.frailty_variance
    clocks = np.exp([patients @ truth.alpha_true, patients @ truth.beta_true])[:, :, None] * grid
    readmission, death = np.reshape(DESIGNS[truth.model]["rates"], (2, 1, 1)) * (
        clocks if truth.model == "jfm" else np.log1p(clocks)
    )
    leaving = -np.diff((1 + v * (readmission + death)) ** (-1 / v))
    first = (leaving * np.diff(readmission) / np.diff(readmission + death)).cumsum(axis=1)
    return np.array([first, 1 - (1 + v * death[:, 1:]) ** (-1 / v)])[:, :, np.searchsorted(grid[1:], times - 1e-9)]


def coverage(model: str, seed: int, n: int = 1000) -> np.ndarray:
    """(readmission or death, times) the share of 20 patients whose interval holds their true risk."""
    truth = sw.generate_data(n=n, model=model, seed=seed, **DESIGNS[model])
    cohort = sw.load_cohort(truth.data)
    table, patients = (
        sw.cv_stagewise(cohort, model).confirmed.intervals(cohort.baseline[:20], TIMES),
        cohort.baseline[:20],
    )
    low, high = (table[side].to_numpy().reshape(4, 20, -1)[:2] for side in ("low", "high"))
    true = true_risks(truth, patients, TIMES)
    return ((low <= true) & (true <= high)).sum(axis=1) / np.isfinite(low).sum(axis=1)


def forecasts_with_history(fitted: int, tested: int, alive_at: float = 1.5, ahead: float = 1.0) -> pd.DataFrame:
    """A row per new patient alive at `alive_at`: what happened next, and forecasts with and without their count.

    The forecast without it knows only that the patient is alive: it averages over the counts that the model expects.
    """
    estimate = sw.cv_stagewise(sw.load_cohort(sw.generate_data(n=fitted, seed=1, **DESIGNS["jfm"]).data)).confirmed
    end = alive_at + ahead
    cohort = sw.load_cohort(sw.generate_data(n=tested, seed=2, censoring=(end, end), **DESIGNS["jfm"]).data)
    past, later, died = (
        np.bincount(cohort.patient, flags)
        for flags in (
            cohort.readmission & (cohort.stop <= alive_at),
            cohort.readmission & (cohort.stop > alive_at),
            cohort.death,
        )
    )
    alive = cohort.stop[cohort.last_rows] > alive_at
    table = pd.DataFrame({"past": past.astype(int), "readmitted": later > 0, "died": died > 0})[alive]
    patients, v = cohort.baseline[alive], estimate.frailty_variance
    hazards = estimate.predict(patients, 0).ratios * estimate.baseline_hazard(alive_at).iloc[0]
    odds = (v * hazards["readmission"] / (1 + v * hazards.sum(axis=1))).to_numpy()
    chance, with_count, without = (1 - odds) ** (1 / v), np.zeros((2, len(table))), np.zeros((2, len(table)))
    for count in range(max(table["past"].max() + 1, 40)):
        own = (table["past"] == count).to_numpy()
        rows = own | (chance > 1e-4)
        risks = estimate.predict(patients[rows], ahead, sw.History(alive_at, count))
        both = np.array([risks.readmission_risk.iloc[:, 0], risks.death_risk.iloc[:, 0]])
        with_count[:, own] = both[:, own[rows]]
        without[:, rows] += chance[rows] * both
        chance = chance * odds * (1 / v + count) / (count + 1)  # the negative binomial's next term
    names = ["readmitted, forecast", "died, forecast", "readmitted, without", "died, without"]
    return table.assign(**dict(zip(names, [*with_count, *without], strict=True)))


def brier_scores(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            kind: {o: ((table[f"{o}, {kind}"] - table[o]) ** 2).mean() for o in ("readmitted", "died")}
            for kind in ("forecast", "without")
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=60)
    seeds = range(parser.parse_args().seeds)
    for model in DESIGNS:
        shares = np.mean([coverage(model, seed) for seed in seeds], axis=0)
        print(
            f"{model}: coverage {shares.mean():.3f}",
            pd.DataFrame(shares, ["readmission", "death"], TIMES).round(3),
            sep="\n",
        )
    table = forecasts_with_history(5000, 30_000)
    print(table.groupby(table.pop("past").clip(upper=4)).mean().round(3).to_string())
    print("Brier scores", brier_scores(table).round(4), sep="\n")


if __name__ == "__main__":
    main()
