"""Seconds for each feature in Python and on the command line, beside a default fit of the same cohort."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import swjm_core as sw
from benchmarks.cohorts import hospital
from benchmarks.timing import best_time
from swjm_core.display.forecast import make_forecast
from swjm_core.server.warm_up import warm_up

SIZES = [(1000, 20), (20_000, 30)]


def features(file: str, model: str) -> Iterator[tuple[str, Callable[[], object], list[str]]]:
    """Each with its command, if it has one. A command also starts Python, loads the file and fits what it needs."""
    cohort = sw.load_cohort(file)
    fit = sw.cv_stagewise(cohort)
    fit.save(model)
    outside, times = sw.load_model(model), [30, 365]
    yield "Default fit", lambda: sw.cv_stagewise(cohort).estimate, ["fit", file]
    yield "Load", partial(sw.load_cohort, file), []
    for label, name, value in (("Lasso", "penalty", "lasso"), ("Group", "penalty", "group"), ("JSCM", "model", "jscm")):
        yield f"{label} fit", partial(sw.cv_stagewise, cohort, **{name: value}), ["fit", file, f"--{name}", value]
    yield "Confirm at another lambda", lambda: fit.at(fit.cv.lambda_1se).confirmed, []
    yield (
        "Forecast, intervals and save",
        lambda: replace(fit.forecaster).forecast().save(model + "2"),
        ["fit", file, "--save", model + "2"],
    )
    yield "Predict every row", partial(outside.predict, cohort.covariates, times), ["predict", model, file]
    yield "Validate", lambda: sw.validate(cohort, fit).verdict(), ["validate", file]
    yield "Stability", partial(sw.stability, fit), ["stability", file]
    yield "Weibull", partial(sw.fit_aft, cohort, event="death"), ["aft", file]
    yield "Fine-Gray, cross-validated", partial(sw.cv_fine_gray, cohort, cause="readmission"), ["fine-gray", file]
    yield "Borrow", partial(sw.borrow, cohort, outside), ["borrow", file, "--outside", model]
    yield "Rule screen", partial(sw.screen, cohort, fit), ["screen", file]
    yield "Analysis report", partial(sw.analysis_report, fit), ["fit", file, "--report", model + ".html"]
    yield "Patient report", lambda: sw.patient_report(make_forecast(outside, {})), []


def measure(n: int, p: int, folder: Path) -> dict[str, str]:
    hospital(n, p).to_csv(file := folder / "cohort.csv", index=False)
    cells, unit = {}, None
    for name, work, words in features(str(file), str(folder / "model.json")):
        python = best_time(work, most=3)
        unit = unit or python
        command = partial(subprocess.run, [sys.executable, "-m", "swjm_core", *words], check=True, capture_output=True)
        cells[name] = f"{python:.2f} | {python / unit:.1f} | " + (f"{best_time(command, most=1):.1f}" if words else "")
    return cells


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        columns = [measure(n, p, Path(folder)) for n, p in SIZES]
    print("| Feature |", *(f"{n:,} x {p}: Python (s) | Fits | Command (s) |" for n, p in SIZES))
    print("|---|" + "--:|" * 3 * len(SIZES))
    for name in columns[0]:
        print(f"| {name} |", *(f"{cells[name]} |" for cells in columns))


if __name__ == "__main__":
    main()
