"""The cohorts that ship with the product."""

from dataclasses import dataclass
from pathlib import Path

from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.kinds import Intervals
from swjm_core.cohort.load import load_cohort
from swjm_core.errors import require_choice

PACKAGE = Path(__file__).resolve().parents[1]
SWJM_LAYOUT = Intervals(id="id", start="t.start", stop="t.stop", readmission="event", death="status")


@dataclass(frozen=True)
class Sample:
    title: str
    description: str
    file: str
    layout: Intervals | None  # None leaves it to be proposed
    covariates: tuple[str, ...] | None  # None means every column outside the layout
    time_unit: str

    @property
    def path(self) -> Path:
        return app_folder() / "sample_data" / self.file


def app_folder() -> Path:
    """Where app.py and the samples are: inside the package when installed from a wheel, beside it in a checkout."""
    return PACKAGE / "_app" if (PACKAGE / "_app").is_dir() else PACKAGE.parent


SAMPLES = {
    "heart_failure": Sample(
        "Heart failure (synthetic)",
        "1,500 simulated patients followed for up to four years after discharge, with 30 covariates. "
        "The effects are invented, so it is for learning the tool, not for clinical use.",
        "heart_failure.csv",
        SWJM_LAYOUT,
        None,
        "days",
    ),
    "four_hospitals": Sample(
        "Four hospitals' tables (synthetic)",
        "5,000 simulated patients as a hospital holds them: stays, patients, diagnosis codes and laboratory results. "
        "The effects are invented.",
        "four_hospitals.zip",
        None,
        None,
        "days",
    ),
    "bladder1": Sample(
        "Bladder cancer trial (real)",
        "118 patients given placebo, pyridoxine or thiotepa, from R's survival package. "
        "A recurrence of the tumour plays the part of a readmission.",
        "bladder1.csv",
        Intervals(id="id", start="start", stop="stop", readmission=("status", [1]), death=("status", [2, 3])),
        ("treatment", "number", "size"),
        "months",
    ),
}


def load_sample(name: str = "heart_failure") -> Cohort:
    """One of `SAMPLES`, ready to fit."""
    sample = SAMPLES[require_choice("The sample", name, SAMPLES)]
    return load_cohort(sample.path, sample.layout, covariates=sample.covariates, time_unit=sample.time_unit)
