"""Does the screen find a U-shape, and a pure interaction that the joint model misses? `python -m benchmarks.screen`"""

import argparse

import numpy as np
import pandas as pd

import swjm_core as sw

RARE_PATIENTS = 8


def hidden_effects(n: int, seed: int) -> sw.Cohort:
    """Both log hazards are 0.5 x1 + 0.8 min(x2^2, 4) + 0.8 x3 x4. Six more numbers and a ward have no effect."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.standard_normal((n, 10)), columns=[f"x{j + 1}" for j in range(10)])
    truth = pd.DataFrame({"risk": 0.5 * x.x1 + 0.8 * (np.minimum(x.x2**2, 4) - 1) + 0.8 * x.x3 * x.x4})
    design = {"alpha": [1], "beta": [1], "rates": (0.4, 0.1), "frailty_variance": 0.25}
    rows = sw.generate_data(covariates=truth, seed=seed, **design).data.drop(columns="risk")
    x["ward"] = np.where(np.arange(n) < RARE_PATIENTS, "rare", rng.choice(["A", "B", "C"], n))
    return sw.load_cohort(rows.join(x.set_axis(x.index + 1), on="id"), covariates=list(x.columns))


def one_seed(seed: int) -> pd.DataFrame:
    found = sw.screen(hidden_effects(1000, seed), seed=seed)
    rows = {}
    for outcome in found.outcomes:
        own, idle = found.table.loc[outcome], [*(f"x{j}" for j in range(5, 11)), "ward"]
        missed = own["selected"] & ~own["in_model"]
        rows[outcome] = {
            "U-shape selected": own["selected"]["x2"],
            "U-shape reported as missed": missed["x2"],
            "interaction selected (both)": own["selected"][["x3", "x4"]].all(),
            "interaction reported as missed (both)": missed[["x3", "x4"]].all(),
            "rare level untested": found.terms["status"][outcome, "ward=rare"] == "untested",
            "of 7 idle variables, selected": own["selected"][idle].sum(),
            "of 7 idle variables, clear": own["clear"][idle].sum(),
        }
    return pd.DataFrame(rows, dtype=float)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=15)
    seeds = parser.parse_args().seeds
    print(f"Means over {seeds} cohorts of 1,000 patients")
    print((sum(map(one_seed, range(seeds))) / seeds).round(2))
