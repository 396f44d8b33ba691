"""The verbs: trace a path, cross-validate it, fit without penalty, score."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from swjm_core.arrays import Floats
from swjm_core.cohort.cohort import Cohort
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.models.design import DesignMatrix
from swjm_core.models.interface import BOTH, residuals
from swjm_core.models.linear import predictors, scores
from swjm_core.models.risks import MAX_FRAILTY_VARIANCE
from swjm_core.monitor import Monitor
from swjm_core.prediction.building import estimate_from_refit
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.fit import Fit, Search
from swjm_core.prediction.forecast.build import Forecaster
from swjm_core.selection.checks import check_fit, check_model, check_prespecified, check_size, usable_folds
from swjm_core.selection.confirmation import Confirmation, confirm, confirm_prespecified
from swjm_core.selection.cross_validation import cross_validate
from swjm_core.selection.path import Path
from swjm_core.selection.penalties import CODES, steepest
from swjm_core.selection.refit import Refitter
from swjm_core.selection.settings import Settings
from swjm_core.selection.tracing import Tracer, path_scores
from swjm_core.terms.encoding import encoding_of

Coefficients: TypeAlias = pd.Series | Sequence[float] | Floats


def stagewise_fit(
    cohort: Cohort, model: str = "jfm", penalty: str = "coop", *, monitor: Monitor | None = None, **options: Any
) -> Path:
    """The stagewise path on the whole cohort. `options` are the other fields of `Settings`."""
    settings, watcher = _settings(model, penalty, options), monitor or Monitor()
    check_model(cohort, settings)

    def report(fraction: float, so_far: Callable[[], Path]) -> None:
        watcher.preview = so_far
        watcher.update(fraction, "Growing the path")

    return Tracer(DesignMatrix(cohort, model, settings.frailty), settings).run(None, report)


def cv_stagewise(
    cohort: Cohort, model: str = "jfm", penalty: str = "coop", *, monitor: Monitor | None = None, **options: Any
) -> Fit:
    """Trace the path, choose lambda by cross-validation, and confirm. `options` are the other fields of `Settings`.

    Settings that leave nothing to select give a prespecified model.
    """
    settings, monitor = _settings(model, penalty, options), monitor or Monitor()
    if settings.exactly or (settings.always and _all_forced(cohort, settings)):
        return _prespecified(cohort, settings, monitor)
    caveats = check_fit(cohort, settings)
    notes = list(caveats)
    monitor.update(0, "Preparing")
    tracer = Tracer(DesignMatrix(cohort, model, settings.frailty), settings)
    share = 0.85 if settings.confirm else 1.0
    while True:
        path, cv = cross_validate(tracer, usable_folds(cohort, settings), monitor, share)
        if not (cv.lowest_at_end and tracer.extend(path)):
            break
    if cv.lowest_at_end and path.stop_reason != "lambda_min_ratio":
        notes.append(
            f"{path.stop_text} The held-out score was still falling there, so weaker variables may be missing. "
            + ("Raise the limit of steps." if path.stop_reason == "max_iter" else "Try a smaller step size.")
        )
    if settings.rule == "min" and cv.follows_one_outcome:
        notes.append(
            "The chosen penalty lets in more than the best one for both outcomes together, because one outcome's "
            "held-out score was clearly still improving."
        )
    if settings.confirm:
        monitor.update(share, "Confirming the candidates")
    lam = cv.lambda_min if settings.rule == "min" else cv.lambda_1se
    confirmation = confirm(tracer.design, path, lam, monitor) if settings.confirm else None
    forecaster = Forecaster(tracer.design, settings, _ranked(path, confirmation), tuple(caveats))
    fit = Fit(tracer.design, settings, Search(path, cv, lam), confirmation, tuple(notes), forecaster)
    monitor.update(1, "Done")
    return fit


def fit_prespecified(
    cohort: Cohort,
    variables: Sequence[str] | None = None,
    model: str = "jfm",
    *,
    monitor: Monitor | None = None,
    **options: Any,
) -> Fit:
    """Exactly these variables, by default all, in both outcomes. There is no path, and a role still needs evidence."""
    check_model(cohort, Settings(model))
    names = encoding_of(cohort).names if variables is None else variables
    if not len(names):
        raise InputError("Name at least one variable to fit.")
    return cv_stagewise(cohort, model, monitor=monitor, exactly=names, **options)


def _all_forced(cohort: Cohort, settings: Settings) -> bool:
    return isinstance(cohort, Cohort) and set(settings.always) >= set(encoding_of(cohort).names)


def _ranked(path: Path, confirmation: Confirmation | None) -> list[str]:
    """Every variable: those forced or confirmed, then in the order in which they entered the path, then the rest."""
    kept = []
    if confirmation:
        encoding = confirmation.design.encoding
        kept = [encoding.names[variable] for variable in encoding.owner[confirmation.kept.mask.any(axis=0)]]
    return list(dict.fromkeys([*path.settings.forced, *kept, *path.entry["variable"], *path.encoding.names]))


def _prespecified(cohort: Cohort, settings: Settings, monitor: Monitor) -> Fit:
    notes = check_prespecified(cohort, settings)
    monitor.update(0, "Fitting the prespecified model")
    design = DesignMatrix(cohort, settings.model, settings.frailty)
    forecaster = Forecaster(design, settings, settings.forced, tuple(notes))
    fit = Fit(design, settings, None, confirm_prespecified(design, settings, monitor), tuple(notes), forecaster)
    monitor.update(1, "Done")
    return fit


def fit_unpenalized(
    cohort: Cohort,
    model: str = "jfm",
    frailty: bool = True,
    *,
    frailty_power: float | None = None,
    impute: bool = True,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> Estimate:
    """Every covariate, as a straight term in both outcomes. A `frailty_power` is held; otherwise it is estimated.

    `seed` draws any imputations, and the resamples behind the intervals of risks.
    """
    settings = Settings(
        model, frailty=frailty, seed=seed, shapes="straight", impute=impute, frailty_power=frailty_power
    )
    notes = check_model(cohort, settings)
    check_size(cohort, len(encoding_of(cohort).terms))
    design = DesignMatrix(cohort, model, frailty)
    return unpenalized_estimate(design, settings, design.encoding.names, notes, monitor or Monitor())


def unpenalized_estimate(
    design: DesignMatrix, settings: Settings, variables: Sequence[str], notes: Sequence[str], monitor: Monitor
) -> Estimate:
    """With the plain sandwich covariance, and no tests."""
    encoding = design.encoding.only(variables)
    fit = Refitter(design, settings, monitor).fit(encoding, np.ones((2, len(encoding.groups)), dtype=bool))
    refit = fit.refit(design.encoding, cautious=False)
    return estimate_from_refit(design, settings, "unpenalized", refit, (*notes, *fit.notes))


def score(
    cohort: Cohort, alpha: Coefficients, beta: Coefficients, model: str = "jfm", frailty_variance: float = 0.0
) -> tuple[pd.Series, pd.Series]:
    """The exact estimating functions over the number of patients, on the original scale."""
    check_model(cohort, Settings(model))
    require_number("frailty_variance", frailty_variance, 0, MAX_FRAILTY_VARIANCE)
    design, terms = DesignMatrix(cohort, model, frailty_variance > 0, always_walk=True), encoding_of(cohort).terms
    theta = np.array([_by_term("alpha", alpha, terms), _by_term("beta", beta, terms)]) * design.scale
    z = design.exact_terms(np.arange(len(terms)))
    out = np.empty((2, z.shape[1]))
    residuals(
        design.model.equations(np.ones(design.n), "exact"), predictors(theta, z), float(frailty_variance), BOTH, out
    )
    readmission, death = scores(z, out, design.n) * design.scale
    return pd.Series(readmission, terms, name="score_alpha"), pd.Series(death, terms, name="score_beta")


def explain_step(cohort: Cohort, path: Path, step: int) -> pd.DataFrame:
    """Every term as things stood before a step (from 0): standardised scores, dual norm, and original coefficients."""
    require_number("step", step, 0, path.n_steps - 1, whole=True)
    settings, entry = path.settings, path.step_entries[[step]]
    theta = path.before(entry)[0]
    design = DesignMatrix(cohort, settings.model, settings.frailty)
    pairs = path_scores(design, theta, float(path.log["variance"][entry[0]])).T * [1, path.death_scale]
    table = pd.DataFrame(pairs, pd.Index(path.terms, name="term"), ["score_readmission", "score_death"])
    alpha, beta = theta / path.scale
    return table.assign(dual_norm=[steepest(CODES[settings.penalty], *u)[0] for u in pairs], alpha=alpha, beta=beta)


def _settings(model: str, penalty: str, options: dict[str, Any]) -> Settings:
    for name in options:
        require_choice("Each setting", name, [field.name for field in fields(Settings)])
    return Settings(model, penalty, **options)


def _by_term(name: str, values: Coefficients, terms: list[str]) -> Floats:
    if isinstance(values, pd.Series) and not isinstance(values.index, pd.RangeIndex):
        values = values.reindex(terms) if len(values) == len(terms) else []
    numbers = pd.to_numeric(pd.Series(np.ravel(values)), errors="coerce").to_numpy(dtype=float)
    if len(numbers) != len(terms) or not np.isfinite(numbers).all():
        raise InputError(f"{name} needs one finite number for each of these {len(terms)} terms: {', '.join(terms)}.")
    return numbers
