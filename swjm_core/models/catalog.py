"""What each model is called, how its results are worded, and which data it can take."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError

OUTCOMES = ("readmission", "death")
MAX_FRAILTY_VARIANCE = 10.0


@dataclass(frozen=True)
class ModelInfo:
    """`check` returns notes on how the model will read a cohort, or raises InputError if it cannot."""

    title: str
    description: str
    ratio: str
    baseline: str
    sentence: str
    eps: float
    accelerates: bool
    estimates_frailty: bool
    check: Callable[[Cohort], list[str]]

    def phrase(self, ratio: float) -> str:
        return self.sentence.format(f"{ratio:.3g}")


def _check_scale_change(cohort: Cohort) -> list[str]:
    repair = "The joint scale-change model needs every readmission from time 0 on. Use the joint frailty model (JFM)."
    if cohort.first_event_only:
        raise InputError(f"These data record only each patient's first readmission. {repair}")
    later = np.diff(cohort.patient, prepend=-1) == 0
    unobserved = cohort.start > np.where(later, np.roll(cohort.stop, 1), 0)
    for rows, fault in ((unobserved & ~later, "late entry"), (unobserved & later, "a gap in follow-up")):
        if rows.any():
            patients = cohort.ids[np.unique(cohort.patient[rows])]
            raise InputError(f"Patients with {fault}: {len(patients):,}, such as patient {patients[0]}. {repair}")
    if not cohort.n_readmissions:
        raise InputError(f"These data hold no readmissions. {repair}")
    first = cohort.first_rows[cohort.patient]
    changing = []
    for name, column in cohort.covariates.items():
        values = (column.cat.codes if column.dtype == "category" else column).to_numpy()
        if ((values != values[first]) & column.notna().to_numpy()).any():
            changing.append(name)
    if not changing:
        return []
    return [f"This model takes each patient's first value of covariates that change: {listed(changing)}."]


def listed(names: list[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


MODELS = {
    "jfm": ModelInfo(
        title="Joint frailty model",
        description="Each factor multiplies the rate of readmission, of death, or both. A hidden frailty allows for "
        "some patients being sicker than their record shows. It takes any follow-up, and values that change.",
        ratio="hazard ratio",
        baseline="Cumulative hazard of the average patient",
        sentence="the rate is {} times as high",
        eps=0.1,
        accelerates=False,
        estimates_frailty=True,
        check=lambda cohort: [],
    ),
    "jscm": ModelInfo(
        title="Joint scale-change model",
        description="Each factor speeds up or slows down a patient's clock for readmission, death, or both. It "
        "assumes nothing about the frailty's shape, but needs unbroken follow-up from time 0 and uses first values.",
        ratio="time-acceleration factor",
        baseline="Cumulative hazard on the accelerated time scale, which is the average patient's clock",
        sentence="events come {} times as fast",
        eps=0.01,
        accelerates=True,
        estimates_frailty=False,
        check=_check_scale_change,
    ),
}
