"""Whether risk intervals cover the true risk in simulation."""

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


def coverage(model: str, seed: int, n: int = 1000, effects: dict | None = None) -> np.ndarray:
    """(readmission or death, times) the share of 20 new patients whose interval holds their true risk."""
    design = DESIGNS[model] | (effects or {})
    truth = sw.generate_data(n=n, model=model, seed=seed, **design)
    patients = sw.load_cohort(sw.generate_data(n=100, model=model, seed=seed + 10_000, **design).data).baseline[:20]
    table = sw.cv_stagewise(sw.load_cohort(truth.data), model).forecast.intervals(patients, TIMES)
    low, high = (table[side].to_numpy().reshape(4, 20, -1)[:2] for side in ("low", "high"))
    true = true_risks(truth, patients, TIMES)
    return ((low <= true) & (true <= high)).sum(axis=1) / np.isfinite(low).sum(axis=1)


def weak_effects(seed: int) -> dict:
    """Half of 30 covariates act, each too weakly to be confirmed for sure."""
    rng = np.random.default_rng(seed)
    alpha, beta = rng.choice([-1, 1], 15) * rng.uniform(0.05, 0.25, (2, 15))
    return {"p": 30, "alpha": alpha, "beta": beta}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=60)
    seeds = range(parser.parse_args().seeds)
    for model, kind in (("jfm", "strong"), ("jfm", "weak"), ("jscm", "strong")):
        runs = [coverage(model, seed, effects=weak_effects(seed) if kind == "weak" else None) for seed in seeds]
        shares = pd.DataFrame(np.mean(runs, axis=0), ["readmission", "death"], TIMES)
        print(f"{model}, {kind} effects: coverage {shares.mean(axis=None):.3f}", shares.round(3), sep="\n")


if __name__ == "__main__":
    main()
