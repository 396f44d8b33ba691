"""Several fits of one cohort side by side: what each picks, and where they disagree."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from enum import StrEnum
from itertools import product

import numpy as np
import pandas as pd

from swjm_core.cohort.cohort import Cohort
from swjm_core.display.effects import by_outcome, effects
from swjm_core.display.frailty import estimates_frailty
from swjm_core.errors import InputError
from swjm_core.evaluation.subgroups import is_within
from swjm_core.fitting import cv_stagewise
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.monitor import Monitor
from swjm_core.prediction.fit import Fit
from swjm_core.selection.roles import NOT_SELECTED, ROLES
from swjm_core.selection.settings import PENALTIES, Settings

SETTING_NAMES = {
    "eps": "step size",
    "max_iter": "most steps",
    "lambda_min_ratio": "last lambda",
    "impute": "imputation",
}


class Agreement(StrEnum):
    """Among the fits, on one variable. The sharpest disagreement comes first."""

    DIRECTION_DIFFERS = "Direction differs"
    ROLE_DIFFERS = "Role differs"
    PICKED_BY_SOME = "Picked by some"
    AGREED = "All agree"
    UNPICKED = "Picked by none"


@dataclass(frozen=True, eq=False)
class Comparison:
    roles: pd.DataFrame  # variables x fits, disagreements first
    agreement: pd.Series  # by variable, an `Agreement`
    overview: pd.DataFrame  # by fit: its variables in each role, and its frailty's variance and power
    effects: pd.DataFrame  # a row per fit, candidate term and outcome: the ratio over the step in `label`, and more

    @property
    def disputed(self) -> list[str]:
        return list(self.agreement.index[~self.agreement.isin([Agreement.AGREED, Agreement.UNPICKED])])

    def table(self) -> pd.DataFrame:
        """The roles and their agreement, without the variables that no fit picks."""
        return pd.concat([self.agreement, self.roles], axis=1)[self.agreement != Agreement.UNPICKED]

    def __repr__(self) -> str:
        return self.table().to_string()


def variants(
    base: Settings, models: Iterable[str], penalties: Iterable[str], frailties: Iterable[bool]
) -> list[Settings]:
    """`base` under every combination. A switch with no effect is left alone; a step size stays with its model."""
    combinations = (
        replace(
            base,
            model=model,
            penalty=base.penalty if base.exactly else penalty,
            frailty=frailty if MODELS[model].can.estimate_frailty else base.frailty or model != base.model,
            eps=base.eps if model == base.model else None,
        )
        for model, frailty, penalty in product(models, frailties, penalties)
    )
    return list(dict.fromkeys(combinations))


def fit_each(cohort: Cohort, settings: Sequence[Settings], monitor: Monitor | None = None) -> list[Fit]:
    monitor, fits = monitor or Monitor(), []
    for done, (one, name) in enumerate(zip(settings, fit_names(settings), strict=True)):
        share = monitor.part(done, len(settings), f"Fit {done + 1} of {len(settings)}: {name}")
        share.update(0, "Starting")
        fits.append(cv_stagewise(cohort, monitor=share, **asdict(one)))
    return fits


def fit_names(settings: Sequence[Settings]) -> list[str]:
    """Short, distinct names: the model and penalty, and whatever else differs among these fits."""
    differing = [
        field.name
        for field in fields(Settings)
        if field.name not in ("model", "penalty", "frailty") and len({getattr(one, field.name) for one in settings}) > 1
    ]
    if len({one.exactly for one in settings if one.exactly}) == 1 and "exactly" in differing:
        differing.remove("exactly")  # "Prespecified" tells it apart
    names: list[str] = []
    for one in settings:
        parts = [one.model.upper(), "Prespecified" if one.exactly else PENALTIES[one.penalty].title]
        if MODELS[one.model].can.estimate_frailty and not one.frailty:
            parts.append("no frailty")
        name = " · ".join(parts + [_setting(name, getattr(one, name)) for name in differing])
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names


def compare_fits(fits: Sequence[Fit], names: Sequence[str] | None = None) -> Comparison:
    """A variable is picked by a fit when it has one of the four roles there."""
    if not fits or any(not is_within(fit.cohort, fits[0].cohort) for fit in fits):
        raise InputError("Give one or more fits of the same cohort object, and after them any of its subgroups.")
    sizes = [f" · {fit.cohort.n_patients:,} patients" * (fit.cohort is not fits[0].cohort) for fit in fits]
    usual = [name + size for name, size in zip(fit_names([fit.settings for fit in fits]), sizes, strict=True)]
    named = dict(zip(names or usual, fits, strict=True))
    roles = pd.DataFrame({name: fit.roles for name, fit in named.items()}).rename_axis("variable")
    picked = roles.where(roles.isin(ROLES))
    ratios = _effects(named).reset_index(drop=True)
    # A prespecified fit has no opinion on a variable that it was not given.
    judged = (roles != NOT_SELECTED) | [not fit.prespecified for fit in fits]
    tests = [
        roles.index.isin(_reversed_variables(ratios)),
        picked.nunique(axis=1) > 1,
        (picked.isna() & judged).any(axis=1) & picked.notna().any(axis=1),
        picked.notna().any(axis=1),
    ]
    rank = np.select(tests, list(range(len(tests))), len(tests))
    order = np.argsort(rank, kind="stable")
    agreement = pd.Series(np.array(list(Agreement))[rank], roles.index, name="agreement")
    overview = pd.DataFrame({"Candidates": (roles != NOT_SELECTED).sum(), "Picked": picked.count()})
    overview = overview.assign(**{role.capitalize(): (roles == role).sum() for role in ROLES})
    overview[["Frailty variance", "Frailty power"]] = [
        fit.selected.frailty[:2] if estimates_frailty(fit.selected) else (np.nan, np.nan) for fit in fits
    ]
    return Comparison(roles.iloc[order], agreement.iloc[order], overview.rename_axis("Fit"), ratios)


def _setting(name: str, value: object) -> str:
    if isinstance(value, tuple):
        value = ", ".join(" ".join(np.ravel(item)) for item in value) or "none"
    elif isinstance(value, bool):
        value = "on" if value else "off"
    return f"{SETTING_NAMES.get(name, name.replace('_', ' '))} {'default' if value is None else value}"


def _reversed_variables(ratios: pd.DataFrame) -> list[str]:
    """The variables with a term that raises an outcome in one fit and lowers it in another, on evidence in both."""
    spans = ratios[ratios["supported"].astype(bool)].groupby(["variable", "term", "outcome"])["ratio"]
    reverses = (spans.min() < 1) & (spans.max() > 1)
    return list(reverses.index[reverses].unique("variable"))


def _effects(named: dict[str, Fit]) -> pd.DataFrame:
    """Every fit's ratios, each term over one common step."""
    table = pd.concat(
        effects(fit).assign(fit=name, measure=MODELS[fit.settings.model].ratio) for name, fit in named.items()
    ).reset_index(names="term")
    common = table.groupby("term")[["step", "label"]].transform("first")
    ratios = [f"{outcome}_{part}" for outcome in OUTCOMES for part in ("ratio", "low", "high")]
    table[ratios] = table[ratios].pow((common["step"] / table["step"]).fillna(1), axis=0)  # a curve has no step
    long = by_outcome(table.assign(label=common["label"])).join(table[["fit", "term", "measure"]])
    results = ["ratio", "low", "high", "kept", "supported", "text", "measure"]
    return long[["fit", "variable", "term", "label", "outcome", *results]]
