"""Each patient's frailty, integrated out: equation (6) of docs/method.md and its derivatives."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln, polygamma

from swjm_core.arrays import Floats
from swjm_core.jit import exponentiate, kernel, vector_kernel
from swjm_core.models.frailty.quadrature import NODES, SPACINGS
from swjm_core.models.risks import FrailtyLaw

HR, HD, LOG_VARIANCE, POWER = range(4)  # what the integral depends on


class Posterior(NamedTuple):
    """The log of the integral (6), and its derivatives in HR, HD, log v and the power."""

    value: Floats  # (patients,)
    slope: Floats  # (4, patients)
    curvature: Floats  # (4, 4, patients)

    @property
    def means(self) -> Floats:
        """(2, patients) of g and of g ** power, given each patient's events."""
        return -self.slope[:2]


def posterior(events: Floats, hazards: Floats, frailty: FrailtyLaw) -> Posterior:
    """From each patient's counts of events and cumulative hazards, both (2, patients)."""
    n = events.shape[1]
    value, slope, curvature = np.empty(n), np.zeros((4, n)), np.zeros((4, 4, n))
    if frailty.variance == 0:
        slope[:2] = -1.0
        return Posterior(-hazards.sum(axis=0), slope, curvature)
    shape = 1 / frailty.variance
    _integrate(events, hazards, shape, float(frailty.power), NODES, SPACINGS, value, slope, curvature)
    # The gamma density's constant, which the kernel leaves out.
    value += shape * (np.log(shape) - 1) - gammaln(shape)
    slope[LOG_VARIANCE] -= shape * (np.log(shape) - digamma(shape))
    curvature[LOG_VARIANCE, LOG_VARIANCE] += shape - shape**2 * polygamma(1, shape) - slope[LOG_VARIANCE]
    return Posterior(value, slope, curvature)


@vector_kernel
def _integrate(
    events: Floats,
    hazards: Floats,
    shape: float,
    power: float,
    nodes: Floats,
    spacings: Floats,
    value: Floats,
    slope: Floats,
    curvature: Floats,
) -> None:
    """A slope is the posterior mean of the log integrand's slope, and a curvature is mostly their covariance."""
    size = len(nodes)
    x, powered_x, log_density, ones = np.empty(size), np.empty(size), np.empty(size), np.ones(size)
    g, powered_g, mass, slopes = np.empty(size), np.empty(size), np.empty(size), np.empty((4, size))
    for i in range(len(value)):
        died, hr, hd = events[1, i], hazards[0, i], hazards[1, i]
        rise, rate = events[0, i] + power * died + shape, hr + shape
        centre, width, peak = _centre(rise, rate, hd, power)
        for k in range(size):
            x[k] = centre + width * nodes[k]
            powered_x[k] = min(power * x[k], 100.0)
        exponentiate(x, ones, g)
        exponentiate(powered_x, ones, powered_g)
        for k in range(size):
            log_density[k] = rise * x[k] - rate * g[k] - hd * powered_g[k] - peak
        exponentiate(log_density, spacings, mass)

        total = with_x = with_x_squared = 0.0
        for k in range(size):
            total += mass[k]
            with_x += mass[k] * powered_g[k] * x[k]
            with_x_squared += mass[k] * powered_g[k] * x[k] * x[k]
            slopes[HR, k] = -g[k]
            slopes[HD, k] = -powered_g[k]
            slopes[LOG_VARIANCE, k] = shape * (g[k] - 1 - x[k])
            slopes[POWER, k] = x[k] * (died - hd * powered_g[k])
        value[i] = peak + shape + np.log(total * width)
        for a in range(4):
            mean = 0.0
            for k in range(size):
                mean += mass[k] * slopes[a, k]
            slope[a, i] = mean / total
            for b in range(a + 1):
                product = 0.0
                for k in range(size):
                    product += mass[k] * slopes[a, k] * slopes[b, k]
                curvature[a, b, i] = curvature[b, a, i] = product / total - slope[a, i] * slope[b, i]
        curvature[HD, POWER, i] = curvature[POWER, HD, i] = curvature[HD, POWER, i] - with_x / total
        curvature[POWER, POWER, i] -= hd * with_x_squared / total


@kernel
def _centre(rise: float, rate: float, hd: float, power: float) -> tuple[float, float, float]:
    """Where to put the nodes for exp(rise x - rate e^x - hd e^(power x)): a centre, a width, and its log there.

    The centre is the mode of g times the density, which stays near the steep right side when the left is flat.
    """
    x = np.log(max(rise + 1, 0.5) / (rate + hd * max(power, 0.0)))
    for _ in range(50):
        readmission, death = rate * np.exp(x), hd * np.exp(power * x)
        bend = readmission + power * power * death
        step = (rise + 1 - readmission - power * death) / bend
        if step * step * bend < 0.05:
            break
        x += min(max(step, -2.0), 1.0)
    # A high power puts a cliff to the right of the mode, which needs closer nodes.
    width = 1 / np.sqrt(bend + 0.5 * max(power * power - 1, 0.0))
    return x + step, width, rise * x - readmission - death


@vector_kernel
def chance_of_event(weights: Floats, g: Floats, powered_g: Floats, readmission: Floats, death: Floats) -> Floats:
    """For cumulative hazards, (patients, times), summed with `weights` over frailties, (patients, nodes)."""
    out, exponent, escaped = np.empty_like(death), np.empty(g.shape[1]), np.empty(g.shape[1])
    for i in range(len(out)):
        own_weights, own_g, own_powered = weights[i], g[i], powered_g[i]
        for t in range(out.shape[1]):
            for k in range(len(exponent)):
                exponent[k] = -own_g[k] * readmission[i, t] - own_powered[k] * death[i, t]
            exponentiate(exponent, own_weights, escaped)
            total = 0.0
            for k in range(len(exponent)):
                total += own_weights[k] - escaped[k]
            out[i, t] = total
    return out
