"""Matched sets drawn from a cohort: each case with controls who were still at risk at that time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from swjm_core.arrays import Ints
from swjm_core.cohort.cohort import Cohort
from swjm_core.companions.borrowing.kl import Etas
from swjm_core.companions.borrowing.matched import MatchedBorrowing, Sets, cross_validate_sets
from swjm_core.companions.borrowing.published import OutsideSource, read_outside, single_outcome
from swjm_core.companions.frames import chosen_variables
from swjm_core.errors import InputError, require_choice, require_number
from swjm_core.models.catalog import OUTCOMES
from swjm_core.models.design import DesignMatrix, follow_up
from swjm_core.monitor import Monitor
from swjm_core.selection.checks import check_model
from swjm_core.selection.settings import Settings
from swjm_core.terms.encoding import encoding_of
from swjm_core.words import counted

MAX_CONTROLS = 50


def draw_matched_sets(
    cohort: Cohort, outcome: str = "death", controls: int = 4, match_on: Sequence[str] = (), seed: int = 0
) -> pd.DataFrame:
    """A set for each death or first readmission: columns set, case, id and time, then the covariates at that time.

    Controls share the case's values of `match_on`. Someone who becomes a case later can be a control before that.
    """
    rows, member, _ = _draw(cohort, outcome, controls, match_on, seed, Monitor())
    case = np.diff(member, prepend=-1) > 0
    front = {"set": member + 1, "case": case.astype(int), "id": cohort.ids[cohort.patient[rows]]}
    front["time"] = cohort.stop[rows[case]][member]
    covariates = cohort.covariates.iloc[rows].rename(columns={name: f"{name} (covariate)" for name in front})
    return pd.concat([pd.DataFrame(front), covariates.reset_index(drop=True)], axis=1)


def cv_nested_kl(
    cohort: Cohort,
    outside: OutsideSource,
    outcome: str = "death",
    *,
    controls: int = 4,
    match_on: Sequence[str] = (),
    covariates: Sequence[str] | None = None,
    etas: Etas | None = None,
    criterion: str = "loss",
    folds: int = 5,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> MatchedBorrowing:
    """`cv_matched_kl` on `draw_matched_sets`. The covariates default to those that the outside model names."""
    monitor = monitor or Monitor()
    rows, member, unmatched = _draw(cohort, outcome, controls, match_on, seed, monitor)
    aligned = single_outcome(read_outside(outside), outcome, encoding_of(cohort))
    matched = chosen_variables(encoding_of(cohort), match_on) if match_on else []
    names = [name for name in aligned.named if name not in matched] if covariates is None else covariates
    encoding = encoding_of(cohort).only(chosen_variables(encoding_of(cohort), names))
    notes = (f"Left out for want of a control: {counted(unmatched, 'case')}.",) if unmatched else ()
    x, case = encoding.encode(cohort.covariates.iloc[rows]), np.diff(member, prepend=-1) > 0
    sets = Sets(x, encoding, case, member, pd.RangeIndex(len(rows)), notes)
    return cross_validate_sets(sets, aligned.only(encoding.terms), etas, criterion, folds, monitor)


def _draw(
    cohort: Cohort, outcome: str, controls: int, match_on: Sequence[str], seed: int, monitor: Monitor
) -> tuple[Ints, Ints, int]:
    """The cohort rows of the sets, each case first; their sets' numbers; and how many cases found no control."""
    check_model(cohort, Settings(seed=seed))
    which = OUTCOMES.index(require_choice("outcome", outcome, OUTCOMES))
    require_number("controls", controls, 1, MAX_CONTROLS, whole=True)
    record = follow_up(cohort)
    rows = np.arange(cohort.n_rows) if which else record.before_first_event()[0]
    rows = rows[record.at_risk[which, rows]]
    rank, event = np.argsort(DesignMatrix(cohort, "jfm", False).patients)[cohort.patient], record.events[which]
    stratum = np.zeros(cohort.n_rows, dtype=int)
    if match_on:
        columns = chosen_variables(encoding_of(cohort), match_on)
        stratum = cohort.covariates.groupby(columns, dropna=False, sort=True).ngroup().to_numpy()
    # In this order, a case's possible controls run from its stratum's first row up to the cases of its own time.
    rows = rows[np.lexsort((rank[rows], event[rows], -cohort.stop[rows], stratum[rows]))]
    stop, start, group, cases = cohort.stop[rows], cohort.start[rows], stratum[rows], np.flatnonzero(event[rows])
    rng, sets, end = np.random.default_rng(seed), [], 0
    for at in cases:
        monitor.check()
        tied = at and event[rows[at - 1]] and stop[at - 1] == stop[at] and group[at - 1] == group[at]
        first, end = int(np.searchsorted(group, group[at])), end if tied else int(at)
        for tries in (20 * controls, end - first):
            drawn = first + rng.choice(end - first, min(tries, end - first), replace=False)
            if len(drawn := drawn[start[drawn] < stop[at]][:controls]) == controls:
                break
        sets += [rows[[at, *drawn]]] if len(drawn) else []
    if not sets:
        cause = (
            "no case has a control. Match on fewer variables" if len(cases) else "there are none. Change the outcome"
        )
        raise InputError(f"Sets cannot be drawn around {outcome}s: {cause}.")
    return np.concatenate(sets), np.repeat(np.arange(len(sets)), list(map(len, sets))), len(cases) - len(sets)
