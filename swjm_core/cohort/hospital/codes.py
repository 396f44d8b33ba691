"""Each patient's diagnosis codes and when they were known, and the candidates that they give."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints, by_code, distinct
from swjm_core.cohort.hospital import vocabulary
from swjm_core.cohort.hospital.long_table import (
    Anchors,
    LongTable,
    first_filled,
    matched,
    part_of,
    positions_of,
)
from swjm_core.cohort.hospital.vocabulary import INDICES, SCORE
from swjm_core.cohort.recipe import Candidate
from swjm_core.monitor import Monitor
from swjm_core.tables.dates import DAY

KIND = ("code", "version", "concept", "description")
MOST_GROUPS = 50


@dataclass(frozen=True, eq=False)
class StayKeys:
    """How codes find the rows of the main table that they name."""

    ids: pd.Index
    row: Ints  # (ids,) the stay's row; of several, the one that ends last
    starts: Floats  # (rows,) before which no code of the row's stay is known, whatever its date
    ends: Floats  # (rows,) when those with no date are known


@dataclass(frozen=True, eq=False)
class Coded:
    """The codes that could be placed. The arrays have an entry for each."""

    anchors: Anchors
    system: str
    kinds: pd.DataFrame  # each different code: its `code`, `icd` version or 0, `concept`, `name`, `group` and `title`
    patient: Ints
    kind: Ints
    moment: Floats
    row: Ints  # of its stay in the main table, or -1
    left_out: pd.DataFrame

    def known(self, kinds: Flags) -> Flags:
        """(rows,) whether the patient has had any of these kinds of code by then."""
        own, first = kinds[self.kind], np.full(len(self.anchors.ids), np.inf)
        np.minimum.at(first, self.patient[own], self.moment[own])
        return by_code(first, self.anchors.patient, np.inf) <= self.anchors.known_until

    def first_after_entry(self, wanted: Sequence[str]) -> Floats:
        """(rows,) the time of the patient's first such code after time 0, or infinity."""
        own, first = (
            vocabulary.among(wanted, self.kinds)[self.kind] & (self.moment > 0),
            np.full(len(self.anchors.ids), np.inf),
        )
        np.minimum.at(first, self.patient[own], self.moment[own])
        return by_code(first, self.anchors.patient, np.inf)

    def in_stay(self, wanted: Sequence[str], admitted: Floats) -> Flags:
        """(rows,) whether the stay has one of these codes: by its id, or else by a date that falls in it."""
        own = vocabulary.among(wanted, self.kinds)[self.kind]
        named, loose = own & (self.row >= 0), own & (self.row < 0)
        found = np.zeros(len(admitted), bool)
        found[self.row[named][self.moment[named] <= self.anchors.known_until[self.row[named]]]] = True
        rows = np.flatnonzero(np.isfinite(self.anchors.known_until))
        ends = pd.DataFrame({"patient": self.anchors.patient[rows], "at": self.anchors.known_until[rows], "row": rows})
        codes = pd.DataFrame({"patient": self.patient[loose], "at": self.moment[loose], "coded": self.moment[loose]})
        last = pd.merge_asof(ends.sort_values("at"), codes.sort_values("at"), on="at", by="patient")
        found[last["row"]] |= last["coded"].to_numpy() >= admitted[last["row"]] // DAY * DAY
        return found

    def offers(self) -> list[Candidate]:
        """Every candidate that the codes could give, the indices first and then the groups by their rows."""
        offered = [
            Candidate(_condition_name(index, key), index, key)
            for index in INDICES
            if self.system != "other"
            for key in [SCORE, *self._indices[index].columns[:-1]]
        ]
        groups = (
            self.kinds[self.kinds["group"] != ""].groupby("group").agg(title=("title", "min"), rows=("rows", "sum"))
        )
        frequent = groups.sort_values("rows", ascending=False, kind="stable").head(2 * MOST_GROUPS)
        return offered + [Candidate(title, "group", key) for key, title in frequent["title"].items()]

    def values(self, candidate: Candidate, lists: Mapping[str, Sequence[str]]) -> Floats:
        """(rows,)"""
        if candidate.kind in INDICES:
            return self._indices[candidate.kind][candidate.key].to_numpy(float)[self._patterns[0]]
        if candidate.kind == "list":
            return self.known(vocabulary.among(lists[candidate.key], self.kinds)).astype(float)
        return self.known((self.kinds["group"] == candidate.key).to_numpy()).astype(float)

    @cached_property
    def _patterns(self) -> tuple[Ints, Flags, pd.DataFrame]:
        """Each row's pattern, (patterns, classes) which it has, and a code of each class.

        Codes that count for the same conditions are of one class. The library then scores a few patterns of a few
        classes, in place of every code at every discharge.
        """
        icd = self.kinds[self.kinds["icd"] > 0]
        each = np.arange(len(icd))
        counts_for = np.hstack(
            [vocabulary.comorbidities(index, each, icd, len(icd)).drop(columns=SCORE) for index in INDICES]
        )
        icd, counts_for = icd[counts_for.any(axis=1)], counts_for[counts_for.any(axis=1)]
        _, examples, classes = np.unique(counts_for, axis=0, return_index=True, return_inverse=True)
        of_kind = np.full(len(self.kinds), -1)
        of_kind[icd.index] = classes
        has = np.zeros((len(self.anchors.patient), len(examples) + 1), bool)
        for number in range(len(examples)):
            has[:, number] = self.known(of_kind == number)
        packed = np.packbits(has, axis=1)
        _, first, pattern = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        return pattern, has[first], icd.iloc[examples]

    @cached_property
    def _indices(self) -> dict[str, pd.DataFrame]:
        """(patterns, conditions and SCORE) for each index."""
        _, has, examples = self._patterns
        owner, example = np.nonzero(has)
        return {
            index: vocabulary.comorbidities(index, owner, examples.iloc[example], max(len(has), 1)) for index in INDICES
        }


def _condition_name(index: str, key: str) -> str:
    return f"{index.capitalize()} score" if key == SCORE else f"{key.split(',')[0]} ({index.capitalize()})"


def read_codes(
    long: LongTable,
    anchors: Anchors,
    keys: StayKeys | None,
    system: str | None,
    name: Callable[[pd.Series], pd.Series],
    monitor: Monitor,
) -> Coded:
    """The second pass. `name` looks up concepts in the dictionary."""
    system = system or vocabulary.system_of(part_of(long.kinds, "code"), long.kinds["rows"])
    kinds = _kinds(long.kinds, system, name)
    parts = [part for part in KIND if part in long.kinds]
    named = pd.DataFrame({"stay": pd.Series(dtype="str"), "row": pd.Series(dtype=int)})
    if keys and len(long.stays):
        named = long.stays[["stay"]].assign(row=by_code(keys.row, positions_of(long.stays["stay"], keys.ids), -1))
    found = long.join(
        f"""SELECT coalesce(patient, -1) AS patient, kind, moment, coalesce(row, -1) AS row, id IS NULL AS nameless
            FROM tied JOIN kinds ON {matched(parts, "kinds")} LEFT JOIN named USING (stay)""",
        monitor,
        "Joining the codes",
        kinds=long.kinds[parts].assign(kind=np.arange(len(kinds), dtype=np.int32)),
        named=named,
    )
    patient, kind, row = (found[part].to_numpy(np.int64) for part in ("patient", "kind", "row"))
    of_stay = by_code(anchors.patient, row, -1)
    patient = np.where(found["nameless"], of_stay, patient)
    row = np.where(patient == of_stay, row, -1)
    moment = found["moment"].to_numpy(float)
    if keys:
        starts, ends = (by_code(dates, row, np.nan) for dates in (keys.starts, keys.ends))
        moment = np.where(np.isnan(moment), ends, np.fmax(moment, starts))
    elif "date" not in long.columns and not long.dated:
        moment = np.zeros(len(moment))
    empty, undated = (kinds["group"] == "").to_numpy()[kind], (patient >= 0) & np.isnan(moment)
    strangers = long.ids[(long.ids["patient"] < 0) & long.ids["id"].notna()]
    left_out = [
        long.left_out("no such patient", strangers["rows"], strangers["id"]),
        long.left_out("no patient id", *_by_code(kinds, kind[found["nameless"] & (patient < 0)])),
        long.left_out("no date and no known stay", *_by_patient(anchors, patient[undated])),
        long.left_out("no code", *_by_patient(anchors, patient[empty & ~undated & (patient >= 0)])),
    ]
    keep = (patient >= 0) & ~undated & ~empty
    return Coded(anchors, system, kinds, patient[keep], kind[keep], moment[keep], row[keep], pd.concat(left_out))


def _by_patient(anchors: Anchors, patient: Ints) -> tuple[pd.Series, pd.Index]:
    who = distinct(patient)
    return pd.Series(np.bincount(patient)[who]), anchors.ids[who].astype("str")


def _by_code(kinds: pd.DataFrame, kind: Ints) -> tuple[pd.Series, str, pd.Series]:
    return pd.Series(np.bincount(kind, minlength=len(kinds))), "", kinds["code"]


def _kinds(found: pd.DataFrame, system: str, name: Callable[[pd.Series], pd.Series]) -> pd.DataFrame:
    code, concept = part_of(found, "code"), part_of(found, "concept")
    key = first_filled(concept, code)
    title = first_filled(name(key), part_of(found, "description"), code, concept)
    kinds = pd.DataFrame({"code": code, "concept": concept, "name": title, "group": key, "title": title})
    kinds = kinds.assign(icd=vocabulary.versions(code, part_of(found, "version"), system), rows=found["rows"])
    if (icd := kinds["icd"] > 0).any():
        blocks = map(vocabulary.block_of, vocabulary.bare(code[icd]), kinds["icd"][icd])
        kinds.loc[icd, ["group", "title"]] = np.array(list(blocks))
    return kinds
