import runpy

import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.cohort import samples


@pytest.mark.parametrize(
    ("name", "counts", "covariates", "unit"),
    [("heart_failure", (1500, 2019, 430), 30, "days"), ("bladder1", (117, 189, 29), 3, "months")],
)
def test_samples_load_with_their_documented_counts(name, counts, covariates, unit):
    cohort = sw.load_sample(name)
    assert (cohort.n_patients, cohort.n_readmissions, cohort.n_deaths) == counts
    assert cohort.covariates.shape[1] == covariates
    assert cohort.time_unit == unit


def test_the_synthetic_file_is_what_its_generator_writes():
    path = samples.SAMPLES["heart_failure"].path
    make = runpy.run_path(str(path.with_name("make_heart_failure.py")))["make"]
    pd.testing.assert_frame_equal(pd.read_csv(path), make(), check_dtype=False)


def test_an_installed_package_uses_its_own_copy(tmp_path, monkeypatch):
    (tmp_path / "_app").mkdir()
    monkeypatch.setattr(samples, "PACKAGE", tmp_path)
    assert samples.SAMPLES["bladder1"].path == tmp_path / "_app" / "sample_data" / "bladder1.csv"


def test_an_unknown_sample_lists_the_known_ones():
    with pytest.raises(sw.InputError, match="heart_failure, four_hospitals, bladder1"):
        sw.load_sample("kidney")
