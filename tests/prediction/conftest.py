import pytest
from clustered import after_discharge

import swjm_core as sw


def load(rows):
    return sw.load_cohort(rows, covariates=list(rows.columns[5:]), time_unit="days")


@pytest.fixture(scope="session")
def ward_fit():
    """The default fit of a cohort whose risk peaks after each discharge."""
    return sw.cv_stagewise(load(after_discharge(3000, seed=1)))


@pytest.fixture(scope="session")
def new_ward_patients():
    return load(after_discharge(12_000, seed=2))


@pytest.fixture(scope="session")
def ward_patient(ward_fit):
    return ward_fit.cohort.baseline.iloc[0].to_dict()
