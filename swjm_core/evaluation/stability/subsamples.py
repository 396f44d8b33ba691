"""The two kinds of repeat behind a stability check: a refit on half the patients, and a race against noise."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.evaluation.stability.noise import kind_of, with_noise
from swjm_core.models.catalog import MODELS
from swjm_core.models.design import DesignMatrix
from swjm_core.models.follow_up import Baselines
from swjm_core.models.risks import FrailtyLaw
from swjm_core.monitor import Monitor
from swjm_core.prediction.building import build_estimate
from swjm_core.prediction.estimate import Estimate
from swjm_core.selection.confirmation import confirm
from swjm_core.selection.path import Path
from swjm_core.selection.roles import NOT_SELECTED, roles_of
from swjm_core.selection.settings import Settings
from swjm_core.selection.tracing import DEFAULT_RATIO, Tracer
from swjm_core.terms.encoding import Encoding, encoding_of


class Plan(NamedTuple):
    settings: Settings
    lambda_: float  # the whole cohort's
    top_lambda: float
    seed: int


class Curves(NamedTuple):
    """As much of a refit as its risks need, on the original scale."""

    encoding: Encoding  # of the variables in use
    coefficients: Floats  # (2, terms)
    means: Floats  # (terms,)
    frailty: FrailtyLaw
    baselines: Baselines


class Subsample(NamedTuple):
    """The real variables come first, then their copies."""

    roles: list[str]
    on_path: Flags
    curves: Curves | None  # None if the subsample held too few events to fit


def in_order(design: DesignMatrix) -> Cohort:
    """The cohort with its patients in the order that their data decide, and its reference levels fixed."""
    cohort, place = design.cohort, np.argsort(design.patients)
    rows = np.argsort(place[cohort.patient], kind="stable")
    parts = {name: getattr(cohort, name)[rows] for name in ("start", "stop", "readmission", "death")}
    return replace(
        cohort,
        ids=cohort.ids[design.patients],
        patient=place[cohort.patient[rows]],
        can_be_readmitted=cohort.can_be_readmitted[rows],
        covariates=cohort.covariates.iloc[rows].reset_index(drop=True),
        references={own.name: own.reference for own in encoding_of(cohort).groups if own.reference is not None},
        **parts,
    )


def refit(plan: Plan, cohort: Cohort, number: int, monitor: Monitor) -> Subsample:
    """Fit half of the patients and their noise copies. `cohort` comes from `in_order`."""
    rng = np.random.default_rng([plan.seed, 0, number])
    # Not stratified: with the deaths held fixed, the refits' death risks would spread too little.
    half = cohort.subset(rng.permutation(cohort.n_patients) < cohort.n_patients // 2)
    n_variables = 2 * len(encoding_of(cohort).names)
    if not half.n_readmissions and not (MODELS[plan.settings.model].can.fit_deaths_alone and half.n_deaths):
        return Subsample([NOT_SELECTED] * n_variables, np.zeros(n_variables, dtype=bool), None)
    tracer = _noisy_tracer(half, replace(plan.settings, seed=plan.seed), rng)
    design, lam = tracer.design, _rescaled(plan, cohort.n_patients / half.n_patients, tracer.top_lambda)
    path = _path_to(tracer, lam, monitor)
    theta, frailty = path.standardized(np.array([lam]))[0], FrailtyLaw(float(path.variances(np.array([lam]))[0]))
    on_path, supported = np.bincount(design.encoding.owner, theta.any(axis=0), n_variables) > 0, theta
    if plan.settings.confirm:
        found = confirm(design, path, lam, monitor)
        design, theta, frailty = found.design, found.kept.theta, found.kept.frailty
        supported = theta * found.supported[:, design.encoding.owner]
    curves = curves_of(build_estimate(design, plan.settings, "", theta, frailty, ()), encoding_of(cohort).names)
    return Subsample(roles_of(supported[0], supported[1], design.encoding).tolist(), on_path, curves)


def curves_of(estimate: Estimate, variables: list[str]) -> Curves:
    """Of these `variables` only. Any other stays at its average."""
    used, (alpha, beta, means) = estimate.in_use
    own = np.isin(used.names, variables)[used.owner]
    frailty = FrailtyLaw(estimate.frailty_variance, estimate.frailty_power)
    return Curves(used.only(variables), np.array([alpha, beta])[:, own], means[own], frailty, estimate.baselines)


def _rescaled(plan: Plan, shrinkage: float, top_lambda: float) -> float:
    """Lambda follows the scores' sampling error, which goes as one over the root of the number of patients.

    The top of the path does not rise with it, so a lambda in the upper half keeps its place relative to the top.
    """
    place = max(plan.lambda_ / max(plan.top_lambda, 1e-300), 0.5)
    return min(plan.lambda_ * shrinkage**0.5, place * top_lambda)


def race(plan: Plan, cohort: Cohort, number: int, monitor: Monitor) -> Flags:
    """Whether each variable enters the whole cohort's path before every copy of its kind."""
    tracer, lam = _noisy_tracer(cohort, plan.settings, np.random.default_rng([plan.seed, 1, number])), plan.lambda_
    kinds: Ints = np.unique([kind_of(variable) for variable in encoding_of(cohort).inputs], return_inverse=True)[1]
    end = min(lam, DEFAULT_RATIO * tracer.top_lambda)
    while True:
        path = _path_to(tracer, lam, monitor)
        real, copies = path.entered.min(axis=0).reshape(2, -1)
        first_copy = np.array([copies[kinds == kind].min() for kind in range(kinds.max() + 1)])[kinds]
        decided = np.isfinite(np.minimum(real, first_copy)).all()
        if decided or lam <= end or not tracer.top_lambda or path.stop_reason != "lambda_min_ratio":
            return real < first_copy
        lam = max(min(lam, tracer.top_lambda) / 3, end)


def _noisy_tracer(cohort: Cohort, settings: Settings, rng: np.random.Generator) -> Tracer:
    noisy = with_noise(
        cohort, rng.permutation(cohort.n_patients), not MODELS[settings.model].can.follow_changing_values
    )
    return Tracer(DesignMatrix(noisy, settings.model, settings.frailty), settings)


def _path_to(tracer: Tracer, lam: float, monitor: Monitor) -> Path:
    tracer.ratio = float(np.clip(lam / max(tracer.top_lambda, 1e-300), 1e-6, 0.999))
    while True:
        path = tracer.run(None, lambda *_: monitor.check())
        if not (path.stop_reason == "max_iter" and tracer.extend(path)):
            return path
