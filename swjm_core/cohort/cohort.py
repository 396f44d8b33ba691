"""The checked cohort that every layout ends in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.flow import Flow
from swjm_core.cohort.recipe import Recipe

MISSING_LEVEL, OTHER_LEVEL = "missing", "other"
RARE_REFERENCE = 0.05  # a level in a smaller share of the patients is not the reference by default


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Rows (start, stop], grouped by patient and in time order within each. Both flags apply at `stop`."""

    ids: pd.Index  # (patients,) the labels
    patient: Ints  # (rows,) position in `ids`, never falling
    start: Floats  # (rows,)
    stop: Floats  # (rows,)
    readmission: Flags  # (rows,)
    death: Flags  # (rows,)
    can_be_readmitted: Flags  # (rows,) False where the row is at risk of death only
    covariates: pd.DataFrame  # (rows, variables) numeric or categorical; the encoding fills what is still missing
    first_event_only: bool = False  # at most one readmission per patient was recorded, by design
    time_unit: str | None = None  # "days", "months" and so on, where known
    references: Mapping[str, str] = field(default_factory=dict)  # reference levels that the user chose
    notes: tuple[str, ...] = ()  # those from loading are each a `Note`, with the file rows it touched
    pooled: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # rare levels that became "other"
    flow: Flow | None = None  # patients in the file, excluded and analysed; None for a subset
    caveats: tuple[str, ...] = ()  # what the records are known to lack; every fit carries these among its notes
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)  # (rows, scores) such as LACE, to compare a model with
    recipe: Recipe | None = None  # how it was made from its tables
    left_out: pd.DataFrame | None = None  # the rows of the long tables that could not be used; None for a subset

    @property
    def n_patients(self) -> int:
        return len(self.ids)

    @property
    def n_rows(self) -> int:
        return len(self.patient)

    @property
    def n_readmissions(self) -> int:
        return int(self.readmission.sum())

    @property
    def n_deaths(self) -> int:
        return int(self.death.sum())

    @cached_property
    def first_rows(self) -> Ints:
        """(patients,) each patient's first row."""
        return np.flatnonzero(np.diff(self.patient, prepend=-1))

    @cached_property
    def last_rows(self) -> Ints:
        """(patients,) each patient's last row."""
        return np.append(self.first_rows[1:], self.n_rows) - 1

    @cached_property
    def not_yet_readmitted(self) -> Flags:
        """(rows,) each patient's rows up to and including the first readmission."""
        earlier: Ints = np.cumsum(self.readmission) - self.readmission
        return earlier == earlier[self.first_rows][self.patient]

    @cached_property
    def baseline(self) -> pd.DataFrame:
        """Each patient's first covariates, indexed by id."""
        return self.covariates.iloc[self.first_rows].set_axis(self.ids)

    @cached_property
    def changing(self) -> list[str]:
        """The covariates that take a new value during some patient's follow-up."""
        first = self.first_rows[self.patient]
        return [name for name, own in self.covariates.items() if (own.notna() & (own != own.array.take(first))).any()]

    def subset(self, keep: Flags) -> "Cohort":
        """The patients marked in `keep`, (patients,)."""
        rows = keep[self.patient]
        return replace(
            self,
            ids=self.ids[keep],
            patient=(np.cumsum(keep) - 1)[self.patient[rows]],
            start=self.start[rows],
            stop=self.stop[rows],
            readmission=self.readmission[rows],
            death=self.death[rows],
            can_be_readmitted=self.can_be_readmitted[rows],
            covariates=self.covariates[rows].reset_index(drop=True),
            flow=None,
            scores=self.scores[rows].reset_index(drop=True) if len(self.scores) else self.scores,
            left_out=None,
        )

    def to_frame(self) -> pd.DataFrame:
        """The cleaned table in the swjm convention, with a `death_only` column if any row is. It loads back as is."""
        parts = {"id": self.ids[self.patient], "t.start": self.start, "t.stop": self.stop}
        parts |= {"event": self.readmission.astype(int), "status": self.death.astype(int)}
        if not self.can_be_readmitted.all():
            parts["death_only"] = (~self.can_be_readmitted).astype(int)
        clashes = {name: f"{name} (covariate)" for name in (*parts, "death_only")}
        return pd.concat([pd.DataFrame(parts), self.covariates.rename(columns=clashes)], axis=1)

    def __repr__(self) -> str:
        return (
            f"Cohort of {self.n_patients:,} patients: {self.n_readmissions:,} readmissions, "
            f"{self.n_deaths:,} deaths, {self.covariates.shape[1]} covariates"
        )
