"""Fine-Gray against greenwood and Weibull against lifelines: `python -m benchmarks.companions [--scale 1]`.

Both sides go from the same DataFrame to a fit, at their default tolerances. Needs the `benchmarks` extra.
"""

import argparse
import signal
from collections.abc import Callable

import numpy as np
import pandas as pd

import swjm_core as sw
from benchmarks.timing import best_time

NAMES = [f"x{j}" for j in range(20)]
EFFECTS = np.array([0.5, -0.5, 0.4, -0.4, 0.3, -0.3] + [0] * 14)
PENALTY = {"penalizer": 0.02, "l1_ratio": 0.5}


def simulate(n: int, whole_days: bool) -> pd.DataFrame:
    """`event` is 0 for censoring, 1 for the Weibull event of interest, and 2 for a competing one."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(n, len(NAMES))) + 0.5 * rng.normal(size=(n, 1))
    first = 400 * np.exp(-x @ EFFECTS) * rng.weibull(1.3, n)
    ends = np.array([rng.uniform(0, 1500, n), first, rng.exponential(1000, n)])
    time = np.ceil(ends.min(axis=0)) if whole_days else ends.min(axis=0)
    return pd.DataFrame(x, columns=NAMES).assign(time=time, event=ends.argmin(axis=0))


def fine_gray(frame: pd.DataFrame) -> tuple[Callable, Callable]:
    import greenwood

    def peer():
        outcome = greenwood.Surv(frame["time"], frame["event"].astype("category"))
        return greenwood.PenalizedFineGray("1", **PENALTY).fit(outcome, frame[NAMES]).coef_

    return lambda: sw.fit_fine_gray(frame, "time", "event", 1, NAMES, **PENALTY).coef, peer


def weibull(frame: pd.DataFrame) -> tuple[Callable, Callable]:
    from lifelines import WeibullAFTFitter

    frame = frame.assign(event=(frame["event"] == 1).astype(int))
    return (
        lambda: sw.fit_aft(frame, "time", "event", NAMES).coef[NAMES],
        lambda: WeibullAFTFitter().fit(frame, "time", "event").params_["lambda_"][NAMES],
    )


def give_up(*_: object) -> None:
    raise TimeoutError


def measure(work: Callable, limit: int) -> tuple[float, np.ndarray]:
    """Seconds and coefficients. A fit stopped at `limit` counts as taking that long, and has NaN coefficients."""
    results = []
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(limit)
    try:
        return best_time(lambda: results.append(work())), np.asarray(results[-1])
    except TimeoutError:
        return limit, np.full(len(NAMES), np.nan)
    finally:
        signal.alarm(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of patients")
    parser.add_argument("--untied", action="store_true", help="do not round times to whole days")
    parser.add_argument("--limit", type=int, default=60, help="stop a fit after so many seconds; 0 never does")
    options, rows = parser.parse_args(), {}
    races = {"Fine-Gray / greenwood": (fine_gray, 10_000, 50), "Weibull / lifelines": (weibull, 100_000, 3)}
    for name, (race, size, target) in races.items():
        for warm_up in race(simulate(200, True)):
            warm_up()
        n = round(size * options.scale)
        frame = simulate(n, not options.untied)
        (ours, found), (theirs, expected) = (measure(work, options.limit) for work in race(frame))
        if np.isnan(expected).all():
            print(f"{name}: the peer was stopped unfinished, so the ratio is a lower bound.")
        rows[name] = {"patients": n, "ours (s)": ours, "peer (s)": theirs, "times faster": theirs / ours}
        rows[name] |= {"target": target, "largest gap in coefficients": np.abs(found - expected).max()}
    print(pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
