"""Follow-up for one event, which another may prevent."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from swjm_core.arrays import Flags, Floats, Ints
from swjm_core.cohort.cohort import Cohort


@dataclass(frozen=True, eq=False)
class Spells:
    """A row per unbroken stretch (start, stop] at risk, grouped by patient. Both flags apply at `stop`."""

    ids: pd.Index  # (patients,)
    patient: Ints  # (rows,) position in `ids`
    start: Floats  # (rows,)
    stop: Floats  # (rows,)
    event: Flags  # (rows,)
    competing: Flags  # (rows,)
    covariates: pd.DataFrame  # (rows, variables) each patient's first values
    references: Mapping[str, str]  # as in `Cohort`
    pooled: Mapping[str, tuple[str, ...]]

    def as_cohort(self) -> Cohort:
        """For estimators that take a cohort. The event is its first outcome, and what competes is its second."""
        rows = self.patient, self.start, self.stop, self.event, self.competing, np.ones(len(self.stop), bool)
        return Cohort(self.ids, *rows, self.covariates, references=self.references, pooled=self.pooled)

    def subset(self, keep: Flags) -> "Spells":
        """The patients marked in `keep`, (patients,)."""
        own = self.as_cohort().subset(keep)
        rows = own.patient, own.start, own.stop, own.readmission, own.death
        return Spells(own.ids, *rows, own.covariates, self.references, self.pooled)
