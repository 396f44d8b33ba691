"""What the stability check finds in scenario 2, and its cost in single fits: `python -m benchmarks.stability`."""

import argparse

import numpy as np
import pandas as pd

import swjm_core as sw
from benchmarks.timing import best_time

DESIGNS = {
    "JFM, 500 x 10": {"n": 500, "p": 10},
    "JFM, 500 x 50": {"n": 500, "p": 50},
    "JSCM, 1000 x 30": {"n": 1000, "p": 30, "model": "jscm"},
    "JSCM, 3000 x 30": {"n": 3000, "p": 30, "model": "jscm"},
}
MOST_FITS = 60


def judge(design: dict, seed: int, subsamples: int, timed: bool) -> dict:
    truth = sw.generate_data(**design, scenario=2, seed=seed)
    cohort, results = sw.load_cohort(truth.data), []
    sw.stability(fit := sw.cv_stagewise(cohort, truth.model), subsamples=2, noise_draws=1)  # loads the kernels
    seconds = best_time(lambda: results.append(sw.stability(cohort, model=truth.model, subsamples=subsamples)), most=1)
    table = results[0].selection.loc[fit.roles.index]
    true = ((truth.alpha_true != 0) | (truth.beta_true != 0)).to_numpy()
    row = {
        "true, mean": table["selected"][true].mean(),
        "true, least": table["selected"][true].min(),
        "true on path, least": table["on_path"][true].min(),
        "noise": results[0].noise_selected,
        "true ahead": table["ahead_of_noise"][true].sum(),
        "others ahead": table["ahead_of_noise"][~true].sum(),
    }
    if timed:
        row |= {"seconds": seconds, "fits": seconds / best_time(lambda: sw.cv_stagewise(cohort, truth.model), 1.0)}
    return row


def power(seeds: int) -> pd.Series:
    """How often the default fit confirms an effect of the size that the check called detectable. The aim is 0.8."""
    effects = {"alpha": [0.5, -0.5, 0.0], "beta": [0.5, 0.0, 0.0]}
    design, found = {"n": 600, "p": 10, "updates": "fixed", "frailty_variance": 0.5, "rates": (0.5, 0.1)}, {}
    null = sw.load_cohort(sw.generate_data(**design, **effects, seed=0).data)
    table = sw.stability(null, subsamples=2, noise_draws=1).unselected()
    for outcome, name in (("readmission", "alpha"), ("death", "beta")):
        size = np.log(table["detectable"][table["outcome"] == outcome].median()) / 2
        planted = effects | {name: [*effects[name][:2], size]}
        cohorts = (sw.load_cohort(sw.generate_data(**design, **planted, seed=k + 1).data) for k in range(seeds))
        found[outcome] = np.mean(["x3" in sw.cv_stagewise(cohort).confirmed.variables for cohort in cohorts])
    return pd.Series(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--subsamples", type=int, default=100)
    parser.add_argument("--only", default="", help="run the designs whose name holds this text")
    parser.add_argument("--untimed", action="store_true")
    parser.add_argument("--power", type=int, metavar="SEEDS", help="instead, test the smallest detectable effect")
    options = parser.parse_args()
    if options.power:
        print(power(options.power).to_string())
        return
    rows = {
        name: pd.DataFrame(
            judge(design, 1 + k, options.subsamples, not options.untimed) for k in range(options.seeds)
        ).mean()
        for name, design in DESIGNS.items()
        if options.only in name
    }
    print(pd.DataFrame(rows).T.round(3).to_string())
    print(f"Targets: true above 0.9, noise below 0.1, and 100 subsamples, with their own fit, in {MOST_FITS} fits.")


if __name__ == "__main__":
    main()
