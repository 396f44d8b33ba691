"""The patient flow: who was in the file, and who was left out for which reason."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Flow:
    """Patients in the file, and how many were excluded for each reason."""

    in_file: int
    excluded: tuple[tuple[str, int], ...] = ()

    @property
    def analysed(self) -> int:
        return self.in_file - sum(count for _, count in self.excluded)

    def to_frame(self) -> pd.DataFrame:
        excluded = [(f"Excluded: {reason}", count) for reason, count in self.excluded]
        steps = [("In the file", self.in_file), *excluded, ("Analysed", self.analysed)]
        return pd.DataFrame(steps, columns=["step", "patients"])
