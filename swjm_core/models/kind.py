"""What a model declares about itself. Nothing here starts numba, so the first page can list the models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from swjm_core.arrays import Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.models.follow_up import Baselines
from swjm_core.models.risks import BaselineError, Prognosis, Situation
from swjm_core.models.waiting import AfterWaiting


class Capabilities(NamedTuple):
    """Code outside a model's folder asks these, and never which model it has."""

    estimate_frailty: bool  # the frailty has a variance to report
    give_hazard_ratios: bool  # a ratio multiplies a rate; otherwise it changes the speed of a clock
    follow_changing_values: bool  # otherwise each patient's first covariates stand throughout
    fit_deaths_alone: bool  # in data without readmissions


class Process(NamedTuple):
    """The simulator's default design. `next_time(now, risk, mass)` is when the cumulative rate has grown by `mass`."""

    rates: tuple[float, float]
    censoring: tuple[float, float]
    frailty_variance: float
    updates: tuple[str, ...]
    marginal: Callable[[Floats], Floats]  # from a standard normal draw to a covariate
    next_time: Callable[[Floats, Floats, Floats], Floats]


@dataclass(frozen=True)
class ModelKind:
    title: str
    description: str
    ratio: str  # what exp(coefficient) is called
    baseline: str  # what the baselines show
    sentence: str  # a ratio in words, with {} for its value
    eps: float  # the path's largest step
    can: Capabilities
    equations: str  # "module:Class" of its `interface.Model`, imported when a fit first needs it
    check: Callable[[Cohort], list[str]]  # notes on how it will read a cohort, or an InputError if it cannot
    prognosis: Callable[[Baselines, Situation, BaselineError], Prognosis | AfterWaiting]
    process: Process

    def phrase(self, ratio: float) -> str:
        return self.sentence.format(f"{ratio:.3g}")
