"""Each patient's diagnosis codes and when they were known, and the candidates that they give."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints, by_code
from swjm_core.cohort.hospital import vocabulary
from swjm_core.cohort.hospital.long_table import (
    NO_ID,
    Anchors,
    LongTable,
    first_filled,
    part_of,
)
from swjm_core.cohort.hospital.vocabulary import INDICES, SCORE
from swjm_core.cohort.recipe import Candidate
from swjm_core.errors import InputError
from swjm_core.tables.dates import DAY

KIND = ("code", "version", "concept", "description")
MOST_GROUPS = 50


@dataclass(frozen=True, eq=False)
class StayKeys:
    """How codes find the rows of the main table that they name."""

    row: Ints  # (stay ids,) the stay's row; of several, the one that ends last
    starts: Floats  # (rows,) before which no code of the row's stay is known, whatever its date
    ends: Floats  # (rows,) when those with no date are known


@dataclass(frozen=True, eq=False)
class Coded:
    """The codes that could be placed. The arrays have an entry for each, in the order of their kinds."""

    anchors: Anchors
    system: str
    kinds: pd.DataFrame  # each different code: its `code`, `icd` version or 0, `concept`, `name`, `group` and `title`
    bounds: Ints  # (kinds + 1,) where each kind's entries begin
    patient: Ints
    moment: Floats
    row: Ints  # of its stay in the main table, or -1
    left_out: pd.DataFrame
    indices: Mapping[str, tuple[pd.DataFrame, Ints]] = field(default_factory=dict)  # as `_scored` gives them

    def _entries(self, kinds: Flags) -> Ints:
        return np.concatenate([np.arange(0), *map(np.arange, self.bounds[:-1][kinds], self.bounds[1:][kinds])])

    def _earliest(self, entries: Ints) -> Floats:
        """(rows,) the moment of the patient's first of these entries, or infinity."""
        first = np.full(len(self.anchors.ids), np.inf)
        np.minimum.at(first, self.patient[entries], self.moment[entries])
        return by_code(first, self.anchors.patient, np.inf)

    def known(self, kinds: Flags) -> Flags:
        """(rows,) whether the patient has had any of these kinds of code by then."""
        first = self._earliest(self._entries(kinds))
        return np.isfinite(first) & (first <= self.anchors.known_until)

    def first_after_entry(self, wanted: Sequence[str]) -> Floats:
        """(rows,) the time of the patient's first such code after time 0, or infinity."""
        own = self._entries(vocabulary.among(wanted, self.kinds))
        return self._earliest(own[self.moment[own] > 0])

    def in_stay(self, wanted: Sequence[str], admitted: Floats) -> Flags:
        """(rows,) whether the stay has one of these codes: by its id, or else by a date that falls in it."""
        own = self._entries(vocabulary.among(wanted, self.kinds))
        named, loose = own[self.row[own] >= 0], own[self.row[own] < 0]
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
            for index, (scored, _) in self.indices.items()
            for key in [SCORE, *scored.columns[:-1]]
        ]
        groups = (
            self.kinds[self.kinds["group"] != ""].groupby("group").agg(title=("title", "min"), rows=("rows", "sum"))
        )
        frequent = groups.sort_values("rows", ascending=False, kind="stable").head(2 * MOST_GROUPS)
        return offered + [Candidate(title, "group", key) for key, title in frequent["title"].items()]

    def values(self, candidate: Candidate, lists: Mapping[str, Sequence[str]]) -> Floats:
        """(rows,)"""
        if candidate.kind in INDICES:
            if not self.indices:
                raise InputError(f"'{candidate.name}' needs ICD codes. Name the code system, or switch it off.")
            scored, pattern = self.indices[candidate.kind]
            return scored[candidate.key].to_numpy(float)[pattern]
        if candidate.kind == "list":
            return self.known(vocabulary.among(lists[candidate.key], self.kinds)).astype(float)
        return self.known((self.kinds["group"] == candidate.key).to_numpy()).astype(float)

    def scored(self) -> "Coded":
        """With the comorbidity indices, if the codes are ICD."""
        return self if self.system == "other" else replace(self, indices={one: self._scored(one) for one in INDICES})

    def _scored(self, index: str) -> tuple[pd.DataFrame, Ints]:
        """(patterns, conditions and SCORE), and each row's pattern.

        Codes that count for the same conditions are of one class. The library then scores each pattern of classes
        once, in place of every code at every discharge.
        """
        icd = self.kinds[self.kinds["icd"] > 0]
        each = np.arange(len(icd))
        counts_for = vocabulary.comorbidities(index, icd, each, each, len(icd) + 1).drop(columns=SCORE).to_numpy()[:-1]
        icd, counts_for = icd[counts_for.any(axis=1)], counts_for[counts_for.any(axis=1)]
        _, examples, classes = np.unique(counts_for, axis=0, return_index=True, return_inverse=True)
        of_kind = np.full(len(self.kinds), -1)
        of_kind[icd.index] = classes
        has = np.zeros((len(examples), len(self.anchors.patient)), bool)
        pattern = np.zeros(has.shape[1], np.int64)
        for number in range(len(examples)):
            has[number] = self.known(of_kind == number)
            pattern = pd.factorize(2 * pattern + has[number])[0]
        _, first = np.unique(pattern, return_index=True)
        example, owner = np.nonzero(has[:, first])
        return vocabulary.comorbidities(index, icd.iloc[examples], example, owner, len(first)), pattern


def _condition_name(index: str, key: str) -> str:
    return f"{index.capitalize()} score" if key == SCORE else f"{key.split(',')[0]} ({index.capitalize()})"


def place_codes(
    long: LongTable, anchors: Anchors, keys: StayKeys | None, system: str | None, name: Callable[[pd.Series], pd.Series]
) -> Coded:
    """`name` looks up concepts in the dictionary."""
    system = system or vocabulary.system_of(part_of(long.kinds, "code"), long.kinds["rows"])
    kinds = _kinds(long.kinds, system, name)
    patient, kind, row = long.column("patient", NO_ID), long.column("kind", 0), np.full(long.kinds["rows"].sum(), -1)
    moment = long.column("moment", np.nan if anchors.clock else 0.0)
    if keys:
        row = by_code(keys.row, np.maximum(long.column("stay", NO_ID), -1), -1)
        of_stay = by_code(anchors.patient, row, -1)
        patient = np.where(patient == NO_ID, of_stay, patient)
        row = np.where(patient == of_stay, row, -1)
        starts, ends = (by_code(dates, row, np.nan) for dates in (keys.starts, keys.ends))
        moment = np.where(np.isnan(moment), ends, np.fmax(moment, starts))
    undated = (patient >= 0) & np.isnan(moment)
    empty = (patient >= 0) & ~undated & (kinds["group"] == "").to_numpy()[kind]
    left_out = [
        long.left_out("no such patient", long.unplaced["patient"]),
        long.left_out("no patient id", cells=long.by_kind(kind[patient == NO_ID], kinds["code"])),
        long.left_out("no readable date and no known stay", long.by_patient(patient[undated])),
        long.left_out("no code", long.by_patient(patient[empty])),
    ]
    keep = np.flatnonzero((patient >= 0) & ~undated & ~empty)
    keep = keep[np.argsort(kind[keep].astype(np.min_scalar_type(len(kinds))), kind="stable")]
    bounds = np.searchsorted(kind[keep], np.arange(len(kinds) + 1))
    return Coded(
        anchors, system, kinds, bounds, patient[keep].astype(np.int64), moment[keep], row[keep], pd.concat(left_out)
    )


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
