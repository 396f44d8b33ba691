"""A Cox model on (start, stop] rows, with strata, borrowing external coefficients."""

from collections.abc import Sequence

import numpy as np

from swjm_core.cohort.fields import read_outcome, read_times
from swjm_core.cohort.ids import identify
from swjm_core.companions.borrowing.kl import BorrowedPath, Etas, PartialLikelihood, checked_etas, fit_path
from swjm_core.companions.borrowing.outside import External, align
from swjm_core.companions.frames import PlainTable
from swjm_core.errors import InputError
from swjm_core.monitor import Monitor
from swjm_core.tables.table import Source


def fit_cox_kl(
    frame: Source,
    time: str,
    event: str,
    covariates: Sequence[str] | None = None,
    external: External | None = None,
    etas: Etas | None = None,
    *,
    start: str | None = None,
    strata: str | None = None,
) -> BorrowedPath:
    """A fit for each eta, with Breslow ties. `time` ends each row; `external` holds log hazard ratios."""
    table, grid = PlainTable(frame), checked_etas(etas)
    roles = {"time": time, "event": event, "start": start, "strata": strata}
    names = {role: table.column(role, name).name for role, name in roles.items() if name or role in ("time", "event")}
    stop, happened = read_times(table, names["time"]), read_outcome(table, names["event"], "an event")
    begin = read_times(table, names["start"]) if start else np.full(len(stop), -1.0)
    table.problem(
        begin >= stop,
        lambda at: f"'{start}' is {begin[at]:g}, which is not before '{time}' at {stop[at]:g}",
        "Correct the row, or check which columns are start and stop.",
    )
    stratum = identify(table.table[names["strata"]])[0] if strata else np.zeros(len(stop), dtype=int)
    table.problem(stratum < 0, lambda _: f"the stratum '{strata}' is empty", "Fill it in, or delete the row.")
    terms = table.terms(covariates, list(names.values()))
    if not happened.any():
        raise InputError(f"Column '{names['event']}' has no events. Check the column and its codes.")
    likelihood, aligned = PartialLikelihood(terms.x, begin, stop, happened, stratum), align(external, terms.encoding)
    return fit_path(likelihood, terms.x, terms.encoding, table.ids, aligned, grid, "risk set", table.notes, Monitor())
