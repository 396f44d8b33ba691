"""What borrowing does to the joint model's coefficient error at 150 patients. `python -m benchmarks.borrowing`"""

import argparse

import numpy as np
import pandas as pd

import swjm_core as sw

DESIGNS = {
    "strong effects": {"scenario": 1},
    "moderate, with frailty": {
        "alpha": [0.4, -0.4, 0.4, -0.4],
        "beta": [0.5, -0.5, 0, 0, 0.5, -0.5],
        "frailty_variance": 1,
        "rates": (0.5, 0.1),
        "updates": "fixed",
    },
}


def errors(design: dict, seed: int) -> dict[str, float]:
    """The Euclidean distance of (alpha, beta) from the truth, alone and with each outside model."""
    sim, rng = sw.generate_data(150, 10, seed=seed, **design), np.random.default_rng(seed)
    cohort, truth = sw.load_cohort(sim.data), np.array([sim.alpha_true, sim.beta_true])

    def ratios(logs):
        return pd.DataFrame(np.exp(logs).T, sim.alpha_true.index, ["readmission", "death"])

    other_site = sw.load_cohort(sw.generate_data(2000, 10, seed=seed + 1000, **design).data)
    outside = {
        "correct: the truth": ratios(truth),
        "correct: a site of 2,000": sw.cv_stagewise(other_site).estimate,
        "wrong: signs reversed": ratios(-truth),
        "wrong: variables shuffled": ratios(truth[:, rng.permutation(10)]),
        "wrong: unrelated": ratios(rng.normal(0, 0.5, truth.shape)),
        "wrong: truth + noise of SD 0.25": ratios(truth + rng.normal(0, 0.25, truth.shape)),
    }
    fits = {"default fit": sw.cv_stagewise(cohort).confirmed, "unpenalised fit": sw.fit_unpenalized(cohort)}
    fits |= {name: sw.borrow(cohort, model).estimate for name, model in outside.items()}
    return {name: float(np.linalg.norm([fit.alpha, fit.beta] - truth)) for name, fit in fits.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = parser.parse_args().seeds
    for title, design in DESIGNS.items():
        mean = pd.DataFrame([errors(design, seed) for seed in range(100, 100 + seeds)]).mean()
        ratios = {f"/ {name}": mean / mean[name] for name in ("default fit", "unpenalised fit")}
        print(f"\n{title}, mean of {seeds} seeds\n{pd.DataFrame({'error': mean, **ratios}).round(2)}", flush=True)
