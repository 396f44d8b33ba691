"""Cohorts drawn from either joint model, with known coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.models.catalog import MODELS
from swjm_core.models.risks import MAX_FRAILTY_VARIANCE, POWER_RANGE

TRUE_TERMS = [0, 1, 2, 3, 8, 9]
SCENARIOS: dict[int, tuple[list[float], list[float]]] = {
    1: ([1.1, -1.1, 0.1, -0.1, 1, -1], [0.1, -0.1, 1.1, -1.1, 1, -1]),
    2: ([1, -1, -1, 1, 1, 0], [1, -1, 1, -1, 0, 1]),
    3: ([1, -1, 1.5, -1, 1, 0], [-1, 1, -1, 1.5, 0, 1]),
}
COLUMNS = ("id", "t.start", "t.stop", "event", "status")
MAX_CELLS = 300_000_000
MAX_ROWS_PER_PATIENT = 20_000


@dataclass(frozen=True, eq=False)
class Simulation:
    """`data` has the columns id, t.start, t.stop, event (readmission) and status (death), then the covariates."""

    data: pd.DataFrame
    alpha_true: pd.Series
    beta_true: pd.Series
    frailty: Floats  # (patients,) each patient's hidden multiplier
    frailty_variance: float
    model: str
    frailty_power: float = 1.0


def generate_data(
    n: int = 500,
    p: int = 10,
    scenario: int = 1,
    model: str = "jfm",
    seed: int = 0,
    *,
    alpha: Sequence[float] | Floats | None = None,
    beta: Sequence[float] | Floats | None = None,
    frailty_variance: float | None = None,
    frailty_power: float = 1.0,
    rates: tuple[float, float] | None = None,
    censoring: tuple[float, float] | None = None,
    correlation: float = 0.0,
    updates: str | None = None,
    visit_every: float = 1.0,
    covariates: pd.DataFrame | None = None,
) -> Simulation:
    """Simulate `n` patients with `p` covariates, of which x1 to x4, x9 and x10 matter in every scenario.

    `alpha` and `beta` replace the scenario's coefficients, and are padded with zeros. `rates` multiply the baselines
    of readmission and death, and follow-up is uniform over `censoring`. Covariates j and k correlate by
    `correlation` ** |j - k|. In the JFM, `updates` says when they are redrawn: after each "readmission", at "visits"
    every `visit_every`, or never ("fixed"). A numeric `covariates` table, a row per patient, replaces the draws.
    The frailty multiplies the rate of readmission, and the frailty to `frailty_power` that of death.
    """
    process = MODELS[require_choice("model", model, MODELS)].process
    if covariates is not None:
        _check_covariates(covariates)
        (n, p), updates = covariates.shape, "fixed"
    require_number("n", n, 1, 5_000_000, whole=True)
    require_number("p", p, 10 if alpha is None or beta is None else 1, 10_000, whole=True)
    require_number("n times p", n * p, 1, MAX_CELLS)
    require_number("seed", seed, 0, whole=True)
    require_number("correlation", correlation, -0.99, 0.99)
    require_number("visit_every", visit_every, 1e-9)
    updates = require_choice("updates", updates or process.updates[0], process.updates)
    variance = process.frailty_variance if frailty_variance is None else frailty_variance
    require_number("frailty_variance", variance, 0, MAX_FRAILTY_VARIANCE)
    require_number("frailty_power", frailty_power, *POWER_RANGE)
    rates, censoring = rates or process.rates, censoring or process.censoring
    for rate in rates:
        require_number("each rate", rate, 1e-12)
    require_number("the shortest follow-up", censoring[0], 0)
    require_number("the longest follow-up", censoring[1], max(censoring[0], 1e-9))
    defaults = SCENARIOS[require_choice("scenario", scenario, SCENARIOS)]
    truth = np.array([_coefficients(own, default, p) for own, default in zip((alpha, beta), defaults, strict=True)])

    rng = np.random.default_rng(seed)
    frailty = rng.gamma(1 / variance, variance, n) + 1e-300 if variance > 0 else np.ones(n)
    end = rng.uniform(*censoring, n)
    with np.errstate(over="ignore"):
        levels = np.array(rates)[:, None] * np.clip([frailty, frailty**frailty_power], 1e-300, 1e290)

    def draw(count: int) -> Floats:
        z = rng.standard_normal((p, count))
        for j in range(1, p if correlation else 0):
            z[j] = correlation * z[j - 1] + np.sqrt(1 - correlation**2) * z[j]
        return process.marginal(z.T)

    # Each round gives every patient still followed one more row.
    who, now, z = np.arange(n), np.zeros(n), draw(n) if covariates is None else covariates.to_numpy(float)
    visit = np.full(n, visit_every if updates == "visits" else np.inf)
    rounds, cells = [], 0
    while len(who):
        mass = rng.exponential(size=(2, len(who))) / levels[:, who]
        with np.errstate(over="ignore"):
            times = np.vstack([process.next_time(now, np.exp(truth @ z.T), mass), end[who], visit[who]])
        cause, stop = times.argmin(axis=0), np.maximum(times.min(axis=0), np.nextafter(now, np.inf))
        rounds.append((who + 1, now, stop, (cause == 0).astype(int), (cause == 1).astype(int), z))
        cells += z.size
        if cells > MAX_CELLS or len(rounds) > MAX_ROWS_PER_PATIENT:
            raise InputError("This design gives too many readmissions to simulate. Lower the rates or coefficients.")
        visit[who[cause == 3]] += visit_every
        stays = (cause == 0) | (cause == 3)
        who, now, z = who[stays], stop[stays], z[stays]
        redrawn = cause[stays] == {"readmission": 0, "visits": 3, "fixed": -1}[updates]
        z[redrawn] = draw(int(redrawn.sum()))

    *outcomes, values = (np.concatenate(part) for part in zip(*rounds, strict=True))
    order = np.argsort(outcomes[0], kind="stable")
    names = [f"x{j + 1}" for j in range(p)] if covariates is None else list(covariates.columns)
    columns = dict(zip([*COLUMNS, *names], [*outcomes, *values.T], strict=True))
    data = pd.DataFrame({name: column[order] for name, column in columns.items()}, copy=False).copy()
    return Simulation(
        data,
        pd.Series(truth[0], names, name="alpha"),
        pd.Series(truth[1], names, name="beta"),
        frailty,
        variance,
        model,
        frailty_power,
    )


def _check_covariates(covariates: pd.DataFrame) -> None:
    for name, values in covariates.items():
        if not pd.api.types.is_numeric_dtype(values) or not np.isfinite(values.to_numpy(float, na_value=np.nan)).all():
            raise InputError(f"Covariate '{name}' must hold finite numbers. Give a category as 0/1 indicators.")
        if name in COLUMNS or list(covariates.columns).count(name) > 1:
            raise InputError(f"The simulated table already has a column '{name}'. Rename that covariate.")


def _coefficients(own: Sequence[float] | Floats | None, default: Sequence[float], p: int) -> Floats:
    values = np.zeros(p)
    if own is None:
        values[TRUE_TERMS] = default
    elif len(own) > p or not np.isfinite(own).all():
        raise InputError(f"Give at most {p} finite coefficients for each outcome, one per covariate.")
    else:
        values[: len(own)] = own
    return values
