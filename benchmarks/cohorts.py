"""Simulated tables for the benchmarks, in the swjm layout."""

import numpy as np
import pandas as pd

import swjm_core as sw

MODERATE = {"updates": "fixed", "frailty_variance": 1.0, "rates": (0.5, 0.1)}
EFFECTS = {"alpha": [0.4, -0.4, 0.4, -0.4, 0, 0], "beta": [0.5, -0.5, 0, 0, 0.5, -0.5]}


def scenario(n: int, p: int, model: str = "jfm", seed: int = 7, **design: object) -> pd.DataFrame:
    return sw.generate_data(n, p, 2, model, seed, **design).data


def hospital(n: int, p: int, seed: int = 7) -> pd.DataFrame:
    """Tied whole days, moderate effects and frailty; half of the covariates correlated, the others sparse flags."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    values[:, 1::2] = values[:, 1::2] > rng.uniform(1.2, 3.2, p // 2)
    data = sw.generate_data(
        covariates=pd.DataFrame(values.round(2)).add_prefix("x"), seed=seed, **MODERATE, **EFFECTS
    ).data
    data[["t.start", "t.stop"]] = np.ceil(data[["t.start", "t.stop"]] * 365)
    return data[data["t.stop"] > data["t.start"]]
