"""Is held-out AUC honest? From the first discharge it should be 0.5 on noise, and near the true model's on signal."""

import argparse

import numpy as np
import pandas as pd

import swjm_core as sw
from swjm_core.evaluation.validation.metrics import score_risks
from swjm_core.models.catalog import MODELS
from swjm_core.models.simulate import Simulation
from swjm_core.prediction.scorecard import FIRST


def noise(model: str, seed: int) -> pd.Series:
    rows = sw.generate_data(300, 100, model=model, seed=seed, alpha=[0], beta=[0], updates="fixed").data
    scores = sw.validate(sw.load_cohort(rows), model, start=FIRST, seed=seed).all_metrics
    return scores.groupby(["sample", "outcome"])["auc"].mean()


def true_risks(simulation: Simulation, cohort: sw.Cohort, times: np.ndarray) -> dict[str, np.ndarray]:
    """The JFM simulator's own risks: its rates are constant, and it has no frailty."""
    x = cohort.baseline.to_numpy(float)
    truth = zip(MODELS["jfm"].process.rates, (simulation.alpha_true, simulation.beta_true), strict=True)
    a, b = (rate * np.exp(x @ effects.to_numpy())[:, None] for rate, effects in truth)
    return {"readmission": -a / (a + b) * np.expm1(-(a + b) * times), "death": -np.expm1(-b * times)}


def signal(seed: int) -> pd.DataFrame:
    simulation = sw.generate_data(500, 50, scenario=2, seed=seed, updates="fixed")
    cohort = sw.load_cohort(simulation.data)
    result = sw.validate(cohort, start=FIRST, seed=seed)
    risks = true_risks(simulation, cohort, result.times)
    truth = pd.concat([score_risks(cohort, *pair, result.times) for pair in risks.items()], ignore_index=True)
    both = pd.DataFrame({"held out": result.metrics["auc"], "true model": truth["auc"]}).dropna()
    return both.groupby(truth["outcome"]).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12, help="cohorts of noise; a quarter as many have signal")
    parser.add_argument("--model", choices=list(MODELS), default="jfm", help="the model for the noise")
    args = parser.parse_args()
    runs = pd.concat([noise(args.model, seed) for seed in range(args.seeds)], axis=1)
    print(f"Noise, 300 patients, 100 covariates: mean AUC over {args.seeds} seeds")
    print(pd.DataFrame({"auc": runs.mean(axis=1), "standard error": runs.sem(axis=1)}).round(3), flush=True)
    seeds = max(args.seeds // 4, 1)
    found = pd.concat(signal(seed) for seed in range(seeds))
    gaps = (found["true model"] - found["held out"]).abs().groupby("outcome").max().rename("largest gap")
    print(f"\nJFM scenario 2, 500 patients, 50 fixed covariates: mean AUC over {seeds} seeds")
    print(found.groupby("outcome").mean().join(gaps).round(3))


if __name__ == "__main__":
    main()
