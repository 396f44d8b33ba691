"""The joint frailty model's entry in the catalog."""

from swjm_core.models.frailty.risks import prognosis
from swjm_core.models.kind import Capabilities, ModelKind, Process

JFM = ModelKind(
    title="Joint frailty model",
    description="Each factor multiplies the rate of readmission, of death, or both. A hidden frailty allows for "
    "some patients being sicker than their record shows. It takes any follow-up, and values that change.",
    ratio="hazard ratio",
    baseline="Cumulative hazard of the average patient",
    sentence="the rate is {} times as high",
    eps=0.1,
    can=Capabilities(
        estimate_frailty=True,
        give_hazard_ratios=True,
        follow_changing_values=True,
        fit_deaths_alone=True,
    ),
    equations="swjm_core.models.frailty.equations:FrailtyModel",
    check=lambda cohort: [],
    prognosis=prognosis,
    process=Process(
        rates=(1.0, 0.041),
        censoring=(1.0, 6.5),
        frailty_variance=0.0,
        updates=("readmission", "fixed", "visits"),
        marginal=lambda normal: normal,
        next_time=lambda now, risk, mass: now + mass / risk,
    ),
)
