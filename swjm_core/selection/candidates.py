"""What confirmation is asked to judge: the variables to fit first, and the additions to test against that fit."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from swjm_core.arrays import Flags, Floats
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.design import DesignMatrix
from swjm_core.selection.settings import Settings
from swjm_core.terms.curves import Curve
from swjm_core.terms.groups import Straight, TermGroup
from swjm_core.terms.shapes import effect_curve

EVENTS_PER_TERM = 4
LOPSIDED = 6  # a kurtosis above this: a flag in under one patient in seven, or a measurement with a long tail
FEW_EVENTS = 20


@dataclass(frozen=True)
class Member:
    """A variable in the form in which it is fitted or tested."""

    group: TermGroup
    outcomes: tuple[bool, bool]
    on_trial: bool = False  # it is a curve only for as long as its bend has evidence
    thin: bool = False  # few patients inform it, so a Wald test is poor
    entry_p: float = 1.0  # of the score test that let a thin variable in

    @property
    def name(self) -> str:
        return self.group.name


class Candidates(NamedTuple):
    first: list[Member]
    additions: list[Member]  # a variable can be here twice: as it is, and as a curve on trial
    notes: list[str]


def candidates_of(design: DesignMatrix, settings: Settings, on_path: Flags, entered: Floats) -> Candidates:
    """`on_path` and `entered` are (2, variables), as the path has them."""
    groups, proposed = design.encoding.groups, on_path.any(axis=0)
    forced = np.isin(design.encoding.names, settings.forced)
    thin = np.array([own and _is_thin(design, group) for group, own in zip(groups, proposed & ~forced, strict=True)])
    events = design.event_counts.sum(axis=1).astype(int)
    offered, notes = _within_limits(design, on_path & ~thin, entered, events)

    first, additions = [], []
    for v, group in enumerate(groups):
        shape = settings.shape_of(group.name)
        curve = curve_of(design, group) if shape != "straight" and (forced[v] or not settings.exactly) else None
        fitted = Member(group, (bool(offered[0, v]), bool(offered[1, v])))
        if curve and shape == "curved":
            fitted = replace(fitted, group=curve)
        if any(fitted.outcomes):
            first.append(fitted)
        elif thin[v] or fitted.group is curve:
            additions.append(replace(_as_events_allow(fitted.group, events), thin=fitted.group is not curve))
        if curve and shape == "auto":
            member = replace(fitted, group=curve) if any(fitted.outcomes) else _as_events_allow(curve, events)
            additions.append(replace(member, on_trial=True))
    return Candidates(first, [member for member in additions if any(member.outcomes)], notes)


def curve_of(design: DesignMatrix, group: TermGroup) -> Curve | None:
    """None for all but a measurement with enough different values."""
    if not isinstance(group, Straight) or group.number.choices:
        return None
    values = design.cohort.covariates[group.name].to_numpy(dtype=float, na_value=np.nan)
    first_values = values[design.cohort.first_rows]
    return effect_curve(group.number, first_values)


def _is_thin(design: DesignMatrix, group: TermGroup) -> bool:
    """A term's kurtosis is about one over the share of patients who inform it."""
    kurtosis = np.square(np.square(design.z[design.encoding.terms_of(group.name)])).mean(axis=1).max(initial=0)
    with_event = np.count_nonzero(design.event_counts, axis=1)
    return bool(kurtosis > LOPSIDED and with_event[with_event > 0].min() < FEW_EVENTS * kurtosis)


def _as_events_allow(group: TermGroup, events: Floats) -> Member:
    readmission, death = events >= EVENTS_PER_TERM * len(group.terms)
    return Member(group, (bool(readmission), bool(death)))


def _within_limits(design: DesignMatrix, on_path: Flags, entered: Floats, counts: Floats) -> tuple[Flags, list[str]]:
    """Every candidate for both outcomes, unless an outcome has too few events to carry them all."""
    sizes = np.bincount(design.encoding.owner, minlength=on_path.shape[1])
    offered, notes = np.tile(on_path.any(axis=0), (2, 1)), []
    for outcome, events in enumerate(counts.tolist()):
        if 0 < events < EVENTS_PER_TERM * sizes[offered[outcome]].sum():
            order = np.argsort(entered[outcome], kind="stable")
            fits = (sizes * on_path[outcome])[order].cumsum() * EVENTS_PER_TERM <= events
            offered[outcome, order] = on_path[outcome, order] & (fits | (entered[outcome, order] < 0))
            if offered[outcome].sum() < on_path.any(axis=0).sum():
                notes.append(
                    f"With {events} {OUTCOMES[outcome]}{'s' * (events != 1)}, {offered[outcome].sum()} of the "
                    f"{on_path.any(axis=0).sum()} candidates could be tested for that outcome: those that entered for "
                    f"it first, at {EVENTS_PER_TERM} events per term."
                )
    return offered, notes
