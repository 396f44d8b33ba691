"""What a refit knows of a solution of any model's equations."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from swjm_core.arrays import Flags, Floats
from swjm_core.models.risks import FrailtyLaw

# From a resample's multipliers of the patients, its coefficients and its frailty, to the baselines at chosen times.
BaselineResampler = Callable[[Floats, Floats, FrailtyLaw], Sequence[Floats]]


class Start(NamedTuple):
    theta: Floats  # (2, terms)
    frailty: FrailtyLaw
    means: Floats | None = None  # (2, patients) posterior means from an earlier fit, which give the baselines a start


class OutsideScores(NamedTuple):
    """The scores of terms that a fit left out, less what its own unknowns would take up. Readmission's come first."""

    shares: Floats  # (2 x terms, patients)
    model_variance: Floats  # (2 x terms, 2 x terms) of their sums, if the model is right


class Root(Protocol):
    """The estimates are the coefficients that were asked for, readmission's first, then log v and the power.

    What was held, or what the model lacks, has rows of 0.
    """

    @property
    def theta(self) -> Floats:
        """(2, terms)"""

    @property
    def frailty(self) -> FrailtyLaw: ...

    @property
    def start(self) -> Start:
        """For another fit to the same patients."""

    @property
    def converged(self) -> bool: ...

    @property
    def diverging(self) -> Flags:
        """(2, terms) the coefficients that have no finite estimate."""

    @property
    def inverse_slope(self) -> Floats:
        """(estimates, estimates) from a change in the scores to the change in the estimates."""

    @property
    def model_covariance(self) -> Floats:
        """(estimates, estimates) if the model is right in every way."""

    def influence(self) -> Floats:
        """(estimates, patients) how far each patient moves each. Its product with itself is the sandwich covariance."""

    def outside_scores(self, z: Floats) -> OutsideScores:
        """For more terms, (terms, units), in both outcomes."""
