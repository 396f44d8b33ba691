"""How well the default fit recovers known truth: `python -m benchmarks.selection [--seeds 100] [--first-seed 1]`."""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd

import swjm_core as sw
from benchmarks.cohorts import EFFECTS, MODERATE
from swjm_core.selection.roles import roles_of


class Design(NamedTuple):
    simulation: dict
    most_wrong: float = np.inf
    most_error: float = np.inf


DESIGNS = {
    "JFM scenario 2": Design({"n": 500, "p": 50, "scenario": 2}, 0.7, 0.27),
    "JFM moderate": Design({"n": 1000, "p": 50, **MODERATE, **EFFECTS}, 1.0, 0.28),
    "JFM no effects": Design({"n": 500, "p": 50, **MODERATE, "alpha": [], "beta": []}, 0.4),
    "JFM readmission only": Design({"n": 1000, "p": 50, **MODERATE, "alpha": [0.5, -0.3, 0.2, 0.2], "beta": []}),
    "JSCM scenario 2": Design({"n": 1000, "p": 30, "scenario": 2, "model": "jscm"}, 1.5, 1.0),
}


def judge(design: Design, seed: int) -> dict:
    truth = sw.generate_data(**design.simulation, seed=seed)
    fit = sw.cv_stagewise(sw.load_cohort(truth.data), truth.model)
    found, true = fit.confirmed, np.append(truth.alpha_true, truth.beta_true)
    estimate, se = np.append(found.alpha, found.beta), np.append(found.alpha_se, found.beta_se)
    confirmed = (true != 0) & (estimate != 0)
    return {
        "wrong": (roles_of(found.alpha, found.beta) != roles_of(truth.alpha_true, truth.beta_true)).sum(),
        "error": np.linalg.norm(estimate - true),
        "confirmed": confirmed.sum(),
        "covered": (np.abs(estimate - true) <= 1.96 * se)[confirmed].sum(),
        "steps": fit.path.n_steps,
        "cut short": fit.path.stop_reason != "lambda_min_ratio",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--only", default="", help="run the designs whose name holds this text")
    options = parser.parse_args()
    rows = {}
    for name, design in DESIGNS.items():
        if options.only in name:
            runs = pd.DataFrame(judge(design, options.first_seed + k) for k in range(options.seeds))
            mean = runs.mean()
            covered, confirmed = mean.pop("covered"), mean.pop("confirmed")
            coverage = covered / confirmed if confirmed else np.nan
            met = mean["wrong"] <= design.most_wrong and mean["error"] <= design.most_error and not coverage < 0.9
            rows[name] = {**mean, "se of wrong": runs["wrong"].sem(), "coverage": coverage, "target met": met}
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string())


if __name__ == "__main__":
    main()
