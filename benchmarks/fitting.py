"""Cross-validated fits against G, the time of two cv.glmnet Cox fits; then scaling, memory and the cost of a step."""

import argparse
import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np

import swjm_core as sw
from benchmarks.cohorts import hospital, scenario
from benchmarks.timing import best_time, glmnet_time
from swjm_core.models.design import DesignMatrix
from swjm_core.selection.tracing import Tracer
from swjm_core.server.warm_up import warm_up

PATH_ONLY = {"frailty": False, "confirm": False}
CASES = [
    ("jfm", "500 x 10", partial(scenario, 500, 10)),
    ("jfm", "200 x 100", partial(scenario, 200, 100)),
    ("jfm", "5,000 x 50", partial(scenario, 5000, 50)),
    ("jfm", "5,000 x 50, whole days, correlated, sparse flags", partial(hospital, 5000, 50)),
    ("jfm", "2,000 x 30, few deaths", partial(scenario, 2000, 30, rates=(1, 0.001))),
    ("jscm", "500 x 10", partial(scenario, 500, 10, "jscm")),
    ("jscm", "2,000 x 50", partial(scenario, 2000, 50, "jscm")),
    ("jscm", "2,000 x 50, whole days, correlated, sparse flags", partial(hospital, 2000, 50)),
]
LARGE_CASES = [("jfm", "50,000 x 50", partial(scenario, 50_000, 50))]


def fit_time(cohort: sw.Cohort, model: str, estimate: str = "forecast", **options: object) -> float:
    """From a cohort with nothing worked out yet to that estimate with its baselines."""
    return best_time(lambda: getattr(sw.cv_stagewise(replace(cohort), model, **options), estimate))


def against_glmnet(cases: list) -> None:
    print("| Model | Patients x covariates | G (s) | Path and cross-validation | Roles | Whole fit | Two threads |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for model, name, make in cases:
        cohort, g = sw.load_cohort(data := make()), glmnet_time(data)
        path, roles = fit_time(cohort, model, "penalized", **PATH_ONLY), fit_time(cohort, model, "confirmed")
        default = fit_time(cohort, model)
        with sw.use_threads(1):
            alone = fit_time(cohort, model)
        ratios = f"G / {g / path:.1f} | G / {g / roles:.1f} | G / {g / default:.1f} | {alone / default:.2f}"
        print(f"| {model.upper()} | {name} | {g:.2f} | {ratios} |", flush=True)


def step_cost() -> None:
    print("\n| Path step at 5,000 x 50 | Passes of Z'r |\n|---|--:|")
    for label, model, frailty in (("JFM, no frailty", "jfm", False), ("JFM", "jfm", True), ("JSCM", "jscm", False)):
        design = DesignMatrix(sw.load_cohort(scenario(5000, 50, model)), model, frailty)
        run = partial(Tracer(design, sw.Settings(model)).run, np.ones(design.n), lambda *_: None)
        z, r = design.z.astype(float), np.ones(design.z.shape[1])
        one_pass = best_time(lambda z=z, r=r: [z @ r for _ in range(50)]) / 50
        print(f"| {label} | {best_time(run) / run().n_steps / one_pass:.1f} |", flush=True)


def scaling() -> None:
    print("\n| Default fit, 50 covariates | 10,000 patients (s) | 100,000 (s) | Ratio |\n|---|--:|--:|--:|")
    for model in ("jfm", "jscm"):
        small, large = (fit_time(sw.load_cohort(scenario(n, 50, model)), model) for n in (10_000, 100_000))
        print(f"| {model.upper()} | {small:.1f} | {large:.1f} | {large / small:.1f} |", flush=True)
    data = scenario(100_000, 100)
    tracemalloc.start()
    cohort = sw.load_cohort(data)
    sw.cv_stagewise(cohort).baseline_hazard(1)
    peak, matrix = tracemalloc.get_traced_memory()[1] + data.memory_usage().sum(), cohort.covariates.size * 8
    tracemalloc.stop()
    print(f"\n100,000 x 100: peak memory {peak / matrix:.1f} times the covariate matrix, the input table included.")
    print(f"1,000 x 2,000: default fit in {fit_time(sw.load_cohort(scenario(1000, 2000)), 'jfm'):.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="add 50,000 and 100,000 patients, which takes minutes")
    large = parser.parse_args().large
    warm_up()
    against_glmnet(CASES + LARGE_CASES * large)
    step_cost()
    if large:
        scaling()


if __name__ == "__main__":
    main()
