import pandas as pd
import pytest

from swjm_core.ward.choices import Choices, Scope
from swjm_core.ward.ranking import rank
from swjm_core.ward.sources import read_roster
from swjm_core.ward.values import read_values


@pytest.fixture
def ranked(sample_fit):
    """The ranking of a table as it would be saved, or of any other source."""

    def ranked(source, scope=None, estimate=None, **choices):
        estimate, choices = estimate or sample_fit.estimate, Choices(**choices)
        source = source.to_csv(index=False).encode() if isinstance(source, pd.DataFrame) else source
        roster = read_roster(estimate, source, scope or Scope())
        return rank(estimate, roster, read_values(estimate, roster.table, choices), choices).with_calls(choices.calls)

    return ranked


@pytest.fixture
def ward(sample_fit):
    """Twelve of the sample's patients, with ids."""
    return sample_fit.cohort.baseline.iloc[:12].astype(object).rename_axis("id").reset_index()
