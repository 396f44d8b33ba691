"""Cohorts unlike the simulator's: risk peaks after every discharge, and potassium acts through a U."""

import numpy as np
import pandas as pd


def after_discharge(n, seed):
    """Intervals in days. Each readmission raises both rates, and death is likeliest in the weeks after one."""
    rng = np.random.default_rng(seed)
    severity = rng.normal(size=n)
    values = pd.DataFrame(
        {
            "age": np.round(72 + 9 * rng.normal(size=n)),
            "creatinine": np.exp(0.3 * severity + 0.2 * rng.normal(size=n)),
            "urea": 7 + 1.5 * (severity + 0.4 * rng.normal(size=n)),
            "potassium": 4.3 + 0.5 * rng.normal(size=n),
            "ward": rng.choice(["East", "North", "West"], n),
            **{f"idle{k}": rng.normal(size=n) for k in range(12)},
        }
    )
    readmission = np.exp(1.2 * np.log(values["creatinine"]) + 0.5 * (values["ward"] == "West")).to_numpy()
    death = np.exp(0.05 * (values["age"] - 72) + 1.2 * (values["potassium"] - 4.3) ** 2).to_numpy()
    end, who, now, rows = rng.uniform(700, 1100, n), np.arange(n), np.zeros(n), []
    for count in range(40):
        boost = 1 + min(count, 3)
        back = 1500 * (rng.exponential(size=len(who)) / (readmission[who] * boost**0.7)) ** (1 / 0.6)
        shape = 0.5 if count else 1.0
        dies = 12_000 * (rng.exponential(size=len(who)) / death[who]) ** (1 / shape)
        stop = np.minimum(now + np.minimum(back, dies) + 0.01, end[who])
        readmitted = (back < dies) & (stop < end[who])
        flags = {"event": readmitted * 1, "status": (~readmitted & (stop < end[who])) * 1}
        rows.append(pd.DataFrame({"id": who, "t.start": now, "t.stop": stop, **flags}))
        who, now = who[readmitted], stop[readmitted]
    return pd.concat(rows).sort_values(["id", "t.stop"], ignore_index=True).join(values, on="id")
