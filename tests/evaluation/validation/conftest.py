import numpy as np
import pytest

import swjm_core as sw


@pytest.fixture(scope="session")
def simulated():
    def rows(n=250, seed=1, **design):
        return sw.generate_data(n, 10, scenario=2, seed=seed, updates="fixed", **design).data

    return rows


@pytest.fixture(scope="session")
def fit(simulated):
    rows = simulated()
    rows["ward"] = np.where(rows["id"] % 2, "A", "B")
    return sw.cv_stagewise(sw.load_cohort(rows, time_unit="years"), folds=2, frailty=False, always="ward")


@pytest.fixture(scope="session")
def outside(simulated):
    return simulated(seed=2).assign(ward="A")
