"""All that the path, cross-validation and refit know of a model."""

from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any, ClassVar, Protocol, runtime_checkable

import numba

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.jit import kernel
from swjm_core.models.catalog import MODELS
from swjm_core.models.follow_up import Baselines, FollowUp
from swjm_core.models.risks import FrailtyLaw
from swjm_core.models.root import BaselineResampler, Root, Start

Equations = Any  # a named tuple of arrays, of a type that the model's `kernels` lists
BOTH = 3  # the bits of `moved`: 1 for readmission, 2 for death


class Model(Protocol):
    """A unit is what has one linear predictor per outcome: a row or a patient."""

    kernels: ClassVar[dict[type, Any]]  # for each type of its equations, the kernel behind `residuals`
    smooth: bool  # False where the equations are step functions
    estimates_variance: bool
    patient: Ints  # (units,)
    events: Flags  # (2, units) whether the unit has one

    def __init__(self, rows: FollowUp, frailty: bool, weights: Floats) -> None:
        """`rows` come latest stop first, and patients are numbered latest exit first. Each counts `weights` times."""

    @staticmethod
    def covariate_rows(first_rows: Ints, n_rows: int) -> Ints:
        """The cohort rows that give the units their covariates."""

    @staticmethod
    def unit_order(rows: FollowUp, patient: Ints) -> Ints:
        """The order in which the model wants those units, given their patients' numbers."""

    def equations(self, copies: Floats, purpose: str) -> Equations:
        """For one thread, with each patient counted `copies` times in all.

        The purpose is "exact", "path" or "held out", which a model may serve ever more roughly.
        """

    def excess_events(self, eta: Floats, frailty: FrailtyLaw) -> tuple[Floats, Floats]:
        """Each unit's events, and how many more those are than a forecast would expect. Both (2, units), weighted."""

    def baselines(self, eta: Floats, frailty: FrailtyLaw) -> Baselines:
        """The curves of a patient whose linear predictors are 0."""

    def baseline_resampler(
        self, z: Floats, theta: Floats, frailty: FrailtyLaw, times: Sequence[Floats]
    ) -> BaselineResampler:
        """For resamples around the linear predictors theta z. `times` are some of each baseline's, with its last."""


@runtime_checkable
class HasLikelihood(Protocol):
    """A model whose refits maximise a likelihood."""

    def maximize(
        self, z: Floats, mask: Flags, start: Start | None, power: float | None, check: Callable[[], None]
    ) -> Root:
        """Over the coefficients in `mask`, (2, terms), with any `power` held. `check` may raise to stop."""


class HasScoreShares(Protocol):
    """Any other model. Its refits solve the path's equations."""

    def score_shares(self, eta: Floats, z: Floats) -> tuple[Floats, Floats]:
        """For each outcome, (terms, patients): the score's slope in the log of each patient's weight."""


MODEL_TYPES: dict[str, type[Model]] = {name: resolve_name(kind.equations) for name, kind in MODELS.items()}
_KERNELS = {equations: own for model in MODEL_TYPES.values() for equations, own in model.kernels.items()}


def _dispatch(equations, eta, variance, moved, out):  # type: ignore[no-untyped-def]  # numba compares signatures
    return _KERNELS[type(equations)](equations, eta, variance, moved, out)


@numba.extending.overload(_dispatch)
def _dispatch_by_type(equations, eta, variance, moved, out):  # type: ignore[no-untyped-def]
    # Chosen while compiling: a kernel passed as an argument would defeat numba's cache.
    chosen = _KERNELS[equations.instance_class]
    return lambda equations, eta, variance, moved, out: chosen(equations, eta, variance, moved, out)


@kernel
def residuals(equations: Equations, eta: Floats, variance: float, moved: int, out: Floats) -> float:
    """Linear predictors in, residuals out, both (2, units). Returns the next frailty variance, before its bounds.

    `moved` says which predictors changed since the last call with these equations and this `out`.
    """
    return _dispatch(equations, eta, variance, moved, out)
