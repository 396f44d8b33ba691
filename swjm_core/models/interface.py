"""All that the path, cross-validation and refit know of a model."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Any, ClassVar, Protocol

from numba.extending import overload

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.jit import kernel
from swjm_core.models.catalog import MODELS
from swjm_core.models.follow_up import Baselines, FollowUp

Equations = Any  # a named tuple of arrays, of a type that the model's `kernels` lists
BOTH = 3  # the bits of `moved`: 1 for readmission, 2 for death


class Model(Protocol):
    """A unit is what has one linear predictor per outcome: a row or a patient."""

    kernels: ClassVar[dict[type, Any]]  # for each type of its equations, the kernel behind `residuals`
    smooth: bool  # False where the equations are step functions
    estimates_variance: bool
    patient: Ints  # (units,)
    events: Flags  # (2, units) whether the unit has one

    def __init__(self, rows: FollowUp, frailty: bool) -> None:
        """`rows` come latest stop first, and patients are numbered latest exit first."""

    @staticmethod
    def covariate_rows(first_rows: Ints, n_rows: int) -> Ints:
        """The cohort rows that give the units their covariates."""

    @staticmethod
    def unit_order(rows: FollowUp, patient: Ints) -> Ints:
        """The order in which the model wants those units, given their patients' numbers."""

    def equations(self, weights: Floats, purpose: str) -> Equations:
        """For one thread, with each patient counted `weights` times.

        The purpose is "exact", "resample", "path" or "held out", which a model may serve ever more roughly.
        """

    def refinements(self, weights: Floats) -> Iterator[Equations]:
        """Ever more exact equations, for a refit to go through until its root stops moving."""

    def score_shares(self, outcome: int, eta: Floats, z: Floats, variance: float) -> Floats | None:
        """Each unit's share of the score, (terms, units), or None where only resampling gives its variance."""

    def baselines(self, eta: Floats, variance: float, weights: Floats, purpose: str = "baseline") -> Baselines:
        """The curves of a patient whose linear predictors are 0."""


MODEL_TYPES: dict[str, type[Model]] = {name: resolve_name(kind.equations) for name, kind in MODELS.items()}
_KERNELS = {equations: own for model in MODEL_TYPES.values() for equations, own in model.kernels.items()}


def _dispatch(equations, eta, variance, moved, out):  # type: ignore[no-untyped-def]  # numba compares signatures
    return _KERNELS[type(equations)](equations, eta, variance, moved, out)


@overload(_dispatch)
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
