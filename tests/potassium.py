"""A cohort with a U-shaped potassium, drawn without the product's simulator."""

from itertools import pairwise

import numpy as np
import pandas as pd


def log_ratio(potassium):
    """The truth, for both outcomes."""
    return 0.9 * (np.asarray(potassium) - 4.3) ** 2


def stays(n=1500, seed=0):
    """A row per interval between readmissions, in days. The frailty has variance 0.5 and power 1."""
    rng = np.random.default_rng(seed)
    patients = pd.DataFrame(
        {
            "Potassium": rng.normal(4.3, 0.5, n).clip(2.8, 5.8).round(1),
            "Age": rng.normal(72, 10, n).round(),
            "Weight": rng.normal(80, 14, n).round(),
            "Treated": rng.integers(0, 2, n),
        }
    )
    shared = rng.gamma(2, 0.5, n) * np.exp(log_ratio(patients["Potassium"]))
    readmission_rate = shared * np.exp(-0.5 * patients["Treated"]) / 400
    death = np.ceil(rng.exponential(2500 / (shared * np.exp(0.05 * (patients["Age"] - 72)))))
    end = np.minimum(death, rng.integers(400, 900, n))
    rows = []
    for patient in range(n):
        days = np.unique(np.ceil(rng.uniform(0, end[patient], rng.poisson(readmission_rate[patient] * end[patient]))))
        edges = [0, *days[days < end[patient]], end[patient]]
        for start, stop in pairwise(edges):
            last = stop == end[patient]
            rows.append((patient, start, stop, int(not last), int(last and stop == death[patient])))
    return pd.DataFrame(rows, columns=["id", "t.start", "t.stop", "event", "status"]).join(patients, on="id")
