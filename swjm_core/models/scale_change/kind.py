"""The joint scale-change model's entry in the catalog, and the data that it can take."""

import numpy as np

from swjm_core.arrays import Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError
from swjm_core.models.kind import Capabilities, ModelKind, Process
from swjm_core.models.scale_change.risks import prognosis
from swjm_core.words import named


def _check(cohort: Cohort) -> list[str]:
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
    if not cohort.changing:
        return []
    return [f"This model takes each patient's first value of covariates that change: {named(cohort.changing)}."]


def _uniform(normal: Floats) -> Floats:
    from scipy.special import ndtr  # the first page does not wait for SciPy

    return 2 * ndtr(normal) - 1


JSCM = ModelKind(
    title="Joint scale-change model",
    description="Each factor speeds up or slows down a patient's clock for readmission, death, or both. It "
    "assumes nothing about the frailty's shape, but needs unbroken follow-up from time 0 and uses first values.",
    ratio="time-acceleration factor",
    baseline="Cumulative hazard on the accelerated time scale, which is the average patient's clock",
    sentence="events come {} times as fast",
    eps=0.01,
    can=Capabilities(
        estimate_frailty=False,
        give_hazard_ratios=False,
        follow_changing_values=False,
        fit_deaths_alone=False,
    ),
    equations="swjm_core.models.scale_change.equations:ScaleChangeModel",
    check=_check,
    prognosis=prognosis,
    process=Process(
        rates=(2.0, 0.2),
        censoring=(0.0, 4.0),
        frailty_variance=0.25,
        updates=("fixed",),
        marginal=_uniform,
        next_time=lambda now, risk, mass: np.expm1(np.minimum(np.log1p(now * risk) + mass, 500)) / risk,
    ),
)
