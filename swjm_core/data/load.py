"""From a file or a DataFrame to a cohort."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from swjm_core.data.cohort import Cohort
from swjm_core.data.layouts import Intervals, Outcome


def load_cohort(
    source: str | Path | pd.DataFrame,
    layout: Intervals | None = None,
    covariates: Sequence[str] | None = None,
    *,
    time_unit: str | None = None,
) -> Cohort:
    frame = source if isinstance(source, pd.DataFrame) else pd.read_csv(source, float_precision="round_trip")
    layout = layout or Intervals("id", "t.start", "t.stop", "event", "status")
    used = [part if isinstance(part, str) else part[0] for part in vars(layout).values()]
    patient, ids = pd.factorize(frame[layout.id])
    order = np.lexsort((frame[layout.stop], patient))
    frame = frame.iloc[order].reset_index(drop=True)

    def flag(outcome: Outcome) -> np.ndarray:
        column, codes = (outcome, [1]) if isinstance(outcome, str) else outcome
        return frame[column].isin(codes).to_numpy(copy=True)

    values = frame[[name for name in frame if name not in used] if covariates is None else list(covariates)]
    text = [name for name in values if not pd.api.types.is_numeric_dtype(values[name])]
    return Cohort(
        ids,
        patient[order],
        frame[layout.start].to_numpy(float, copy=True),
        frame[layout.stop].to_numpy(float, copy=True),
        flag(layout.readmission),
        flag(layout.death),
        np.ones(len(frame), bool),
        values.astype(dict.fromkeys(text, "category")),
        time_unit=time_unit,
    )
