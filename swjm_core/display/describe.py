"""A cohort described before any model: who the patients are, what happened to them, and how much that can support."""

from enum import StrEnum

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Ints
from swjm_core.cohort.cohort import MISSING_LEVEL, Cohort
from swjm_core.errors import require_choice
from swjm_core.terms.encoding import encoding_of

EVERYONE, MISSING, OTHER = "All patients", "(missing)", "(other levels)"
MAX_GROUPS = 6
FEW_VALUES = 5


class Sufficiency(StrEnum):
    ENOUGH = "Enough"
    BORDERLINE = "Borderline"
    FEW = "Few"
    NONE = "None"


LEAST_EVENTS_PER_TERM = {Sufficiency.ENOUGH: 10, Sufficiency.BORDERLINE: 4, Sufficiency.FEW: 0}
ADVICE = {
    Sufficiency.ENOUGH: "Effects can be estimated even if every covariate turns out to matter.",
    Sufficiency.BORDERLINE: "Strong effects should be found. Weak ones may be missed, and intervals will be wide.",
    Sufficiency.FEW: "Only a few strong effects can be confirmed. Offer fewer covariates, chosen on clinical grounds.",
    Sufficiency.NONE: "Nothing can be learnt about this outcome.",
}
TIMELINE_ORDERS = ("A random sample", "Most readmissions", "Earliest deaths", "Longest follow-up")


def patient_groups(cohort: Cohort, by: str | None = None) -> pd.Series:
    """Each patient's group by the first value of covariate `by`: its levels, or its thirds if it has many values."""
    if by is None:
        return pd.Series(pd.Categorical.from_codes(np.zeros(cohort.n_patients, int), [EVERYONE]))
    values = _first_values(cohort, require_choice("The group", by, cohort.covariates.columns))
    groups = _number_groups(values) if pd.api.types.is_numeric_dtype(values) else _levels(values)
    groups = groups.cat.remove_unused_categories()
    if len(groups.cat.categories) > MAX_GROUPS:
        rare = groups.value_counts().index[MAX_GROUPS - 1 :]
        groups = _fill(groups.mask(groups.isin(rare)), OTHER).mask(groups.isna())
    return _fill(groups, MISSING).cat.remove_unused_categories()


def baseline_table(cohort: Cohort, by: str | None = None) -> pd.DataFrame:
    """The patients' first covariates as text: median (quartiles), or count (share of those with a value)."""
    columns = {f"{EVERYONE} (n = {cohort.n_patients:,})": np.ones(cohort.n_patients, bool)}
    if by is not None:
        groups = patient_groups(cohort, by)
        for level, count in groups.value_counts(sort=False).items():
            columns[f"{by}: {level} (n = {count:,})"] = (groups == level).to_numpy()
    lines = []
    for name in cohort.covariates:
        values = _first_values(cohort, name)
        missing = _share(int(values.isna().sum()), len(values)) if values.hasnans else "0"
        for line, (label, cells) in enumerate(_summaries(values, list(columns.values()))):
            lines.append(["" if line else name, label, *cells, "" if line else missing])
    return pd.DataFrame(lines, columns=["Characteristic", "Shown as", *columns, "Missing"])


def events_per_term(cohort: Cohort) -> pd.DataFrame:
    """For each outcome, its events against the terms on offer (a category has one per level but the first)."""
    terms, lines = len(encoding_of(cohort).terms), {}
    for outcome, flags in (("readmission", cohort.readmission), ("death", cohort.death)):
        events = int(flags.sum())
        per_term = events / max(terms, 1)
        earned = next(verdict for verdict, least in LEAST_EVENTS_PER_TERM.items() if per_term >= least)
        verdict = earned if events else Sufficiency.NONE
        lines[outcome] = [events, len(np.unique(cohort.patient[flags])), terms, per_term, verdict, ADVICE[verdict]]
    return pd.DataFrame.from_dict(
        lines, orient="index", columns=["events", "patients", "terms", "per_term", "verdict", "advice"]
    )


def pick_patients(cohort: Cohort, order: str, count: int) -> Ints:
    """The positions of `count` patients to draw, by one of `TIMELINE_ORDERS`."""
    end = cohort.stop[cohort.last_rows]
    if require_choice("The order", order, TIMELINE_ORDERS) == "A random sample":
        chosen = np.random.default_rng(0).permutation(cohort.n_patients)[:count]
        return chosen[np.argsort(-end[chosen], kind="stable")]
    keys = {
        "Most readmissions": -np.bincount(cohort.patient, cohort.readmission),
        "Earliest deaths": np.where(cohort.death[cohort.last_rows], end, np.inf),
        "Longest follow-up": -end,
    }
    return np.argsort(keys[order], kind="stable")[:count]


def timelines(cohort: Cohort, patients: Ints, resolution: int = 100) -> pd.DataFrame:
    """The marks of these patients' timelines: [patient, kind, start, stop].

    A stretch is "followed" or "death only" (not at risk of readmission), and a point is a "readmission", a "death" or
    the last contact, "alive". A patient with over `resolution` marks of one kind has them thinned evenly.
    """
    marks = []
    for patient in patients:
        rows = slice(cohort.first_rows[patient], cohort.last_rows[patient] + 1)
        start, stop, exposed = cohort.start[rows], cohort.stop[rows], cohort.can_be_readmitted[rows]
        opens = np.append(True, (start[1:] > stop[:-1]) | (exposed[1:] != exposed[:-1]))
        stretches, exposed = np.column_stack([start[opens], stop[np.roll(opens, -1)]]), exposed[opens]
        points = np.column_stack([stop, stop])
        for kind, spans in (
            ("followed", stretches[exposed]),
            ("death only", stretches[~exposed]),
            ("readmission", points[cohort.readmission[rows]]),
            ("death" if cohort.death[rows][-1] else "alive", points[-1:]),
        ):
            marks += [
                (str(cohort.ids[patient]), kind, *span) for span in spans[:: 1 + (len(spans) - 1) // resolution or 1]
            ]
    return pd.DataFrame(marks, columns=["patient", "kind", "start", "stop"])


def _first_values(cohort: Cohort, name: str) -> pd.Series:
    """Cleaning gives a category's empty cells a level of their own. Here they count as missing again."""
    values = cohort.covariates[name].iloc[cohort.first_rows].reset_index(drop=True)
    if values.dtype == "category" and MISSING_LEVEL in values.cat.categories:
        return values.cat.remove_categories(MISSING_LEVEL)
    return values


def _is_flag(numbers: np.ndarray) -> bool:
    return bool(((numbers == 0) | (numbers == 1) | np.isnan(numbers)).all())


def _levels(values: pd.Series) -> pd.Series:
    return values.astype("category").cat.rename_categories(str)


def _fill(groups: pd.Series, label: str) -> pd.Series:
    return groups.cat.set_categories(groups.cat.categories.union([label], sort=False)).fillna(label)


def _number_groups(values: pd.Series) -> pd.Series:
    numbers = values.to_numpy(float, na_value=np.nan)
    seen = numbers[~np.isnan(numbers)]
    distinct = np.unique(seen)
    if _is_flag(numbers):
        cuts, labels = np.zeros(1), ["No", "Yes"]
    elif len(distinct) <= FEW_VALUES:
        cuts, labels = distinct[:-1], _distinct_texts(distinct)
    else:
        cuts = np.unique(np.minimum(np.quantile(seen, [1 / 3, 2 / 3], method="lower"), distinct[-2]))
        texts = _distinct_texts(cuts)
        labels = [f"Up to {texts[0]}", *(f"Over {texts[0]}, up to {text}" for text in texts[1:]), f"Over {texts[-1]}"]
    return pd.Series(pd.Categorical.from_codes(np.where(np.isnan(numbers), -1, np.searchsorted(cuts, numbers)), labels))


def _distinct_texts(numbers: np.ndarray) -> list[str]:
    texts = [_number(number) for number in numbers]
    return texts if len(set(texts)) == len(texts) else [str(number) for number in numbers]


def _summaries(values: pd.Series, groups: list[Flags]) -> list[tuple[str, list[str]]]:
    """A covariate's lines in the baseline table, each with a cell per group."""
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy(float, na_value=np.nan)
        seen = [numbers[group & ~np.isnan(numbers)] for group in groups]
        if _is_flag(numbers):
            return [("Yes", [_share(int(part.sum()), len(part)) for part in seen])]
        return [("Median (quartiles)", [_quartiles(part) for part in seen])]
    values = _levels(values)
    codes, levels = values.cat.codes.to_numpy(), values.cat.categories
    counts = [np.bincount(codes[group & (codes >= 0)], minlength=len(levels)) for group in groups]
    return [(level, [_share(part[code], part.sum()) for part in counts]) for code, level in enumerate(levels)]


def _share(count: int, total: int) -> str:
    return f"{count:,} ({count / total:.1%})" if total else "–"


def _quartiles(numbers: np.ndarray) -> str:
    """Rounded alike, to three digits of the distance between the quartiles."""
    if not len(numbers):
        return "–"
    values = np.quantile(numbers, [0.5, 0.25, 0.75])
    decimals = 2 - int(np.floor(np.log10(np.ptp(values) or abs(values[0]) or 1)))
    return "{} ({} to {})".format(*(f"{value + 0:,.12g}" for value in values.round(max(decimals, 0))))


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
