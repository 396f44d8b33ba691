"""The likelihood of log T = x'b + sigma W under censoring, late entry and gaps, and its maximum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr

from swjm_core.arrays import Floats
from swjm_core.companions.newton import Climb, NewtonStep, climb
from swjm_core.companions.spells import Spells
from swjm_core.monitor import Monitor

TOLERANCE = 1e-10  # on twice the gain that the next Newton step promises
LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
Pieces = tuple[Floats, Floats, Floats]
Derivatives = Callable[[], tuple[Floats, Floats]]  # gives the gradient and the information


def _extreme_value(u: Floats, event: Floats | float) -> Pieces:
    hazard = np.exp(u)
    return event * u - hazard, event - hazard, -hazard


def _logistic(u: Floats, event: Floats | float) -> Pieces:
    share, times = expit(u), 1 + event
    return event * u - times * np.logaddexp(0, u), event - times * share, -times * share * (1 - share)


def _normal(u: Floats, event: Floats | float) -> Pieces:
    density, tail = -u * u / 2 - LOG_ROOT_TWO_PI, log_ndtr(-u)
    hazard = np.exp(density - tail)
    return np.where(event, density, tail), -np.where(event, u, hazard), -np.where(event, 1, hazard * (hazard - u))


class Distribution(NamedTuple):
    title: str
    pieces: Callable[[Floats, Floats | float], Pieces]  # log density of W, or log survival, and two derivatives
    median: float  # of W
    free_scale: bool = True

    @property
    def proportional(self) -> bool:
        return self.pieces is _extreme_value

    def log_survival(self, u: Floats) -> Floats:
        return self.pieces(np.clip(u, -700, 700), 0.0)[0]


DISTRIBUTIONS = {
    "weibull": Distribution("Weibull", _extreme_value, np.log(np.log(2))),
    "exponential": Distribution("Exponential", _extreme_value, np.log(np.log(2)), free_scale=False),
    "lognormal": Distribution("Log-normal", _normal, 0.0),
    "loglogistic": Distribution("Log-logistic", _logistic, 0.0),
}


class AftLikelihood:
    """A spell that starts after time 0 is conditioned on reaching its start: a censored row with weight -1."""

    def __init__(self, spells: Spells, z: Floats, distribution: Distribution) -> None:
        late = np.flatnonzero(spells.start > 0)
        self.distribution = distribution
        self.y = np.log(np.append(spells.stop, spells.start[late]))
        self.event: Floats = np.append(spells.event.astype(float), np.zeros(len(late)))
        self.weight = np.append(np.ones(len(spells.stop)), -np.ones(len(late)))
        self.x = np.ones((z.shape[1] + 1, len(self.y)))  # (intercept and terms, rows)
        self.x[1:] = z.T[:, np.append(spells.patient, spells.patient[late])] if len(late) else z.T

    def start(self) -> Floats:
        """Least squares on log time."""
        exits = np.count_nonzero(self.weight > 0)
        x, y = self.x[:, :exits], self.y[:exits]
        b = np.linalg.solve(x @ x.T, x @ y)
        residuals = y - b @ x
        spread = max(residuals.std(), residuals.max() / 5, 0.01)
        return np.append(b, np.log(spread)) if self.distribution.free_scale else b

    def evaluate(self, theta: Floats) -> tuple[float, Derivatives]:
        """The log-likelihood, and a function for its gradient and information."""
        x, size, events = self.x, len(self.x), self.event.sum()
        log_sigma = theta[size] if self.distribution.free_scale else 0.0
        sigma = np.exp(log_sigma)
        u = (self.y - theta[:size] @ x) / sigma
        g, g1, g2 = (self.weight * piece for piece in self.distribution.pieces(u, self.event))

        def derivatives() -> tuple[Floats, Floats]:
            hessian, mixed = np.empty((size + 1, size + 1)), u * g2 + g1
            hessian[:size, :size] = (x * g2) @ x.T / sigma**2
            hessian[size, :size] = hessian[:size, size] = x @ mixed / sigma
            hessian[size, size] = u @ mixed
            gradient = -np.append(x @ g1 / sigma, u @ g1 + events)
            return gradient[: len(theta)], -hessian[: len(theta), : len(theta)]

        return float(g.sum() - events * log_sigma - self.event @ self.y), derivatives


@np.errstate(all="ignore")  # a trial step may overflow, and is then halved
def maximise(likelihood: AftLikelihood, monitor: Monitor) -> tuple[Climb[Derivatives], Floats]:
    """The intercept, the slopes and log sigma if it is free; and their covariance."""
    found = climb(likelihood.evaluate, _next_step, likelihood.start(), monitor)
    _, information = found.point()
    covariance = _inverse(information)[0] if found.converged else np.full(information.shape, np.nan)
    return found, covariance


def _next_step(theta: Floats, derivatives: Derivatives) -> NewtonStep:
    gradient, information = derivatives()
    inverse, at_peak = _inverse(information)
    move = inverse @ gradient
    return NewtonStep(move, last=at_peak and bool(gradient @ move < TOLERANCE))


def _inverse(information: Floats) -> tuple[Floats, bool]:
    """Where a curvature has the wrong sign its size is used, so that every step climbs. Also says whether none has."""
    if not np.isfinite(information).all():
        return np.full(information.shape, np.nan), False
    curvatures, axes = np.linalg.eigh(information)
    inverse = axes / np.maximum(np.abs(curvatures), 1e-15 * curvatures[-1]) @ axes.T
    return inverse, bool(curvatures[0] > -1e-12 * curvatures[-1])
