import numpy as np
import pytest
from scipy.stats import chi2, ncx2

import swjm_core as sw
from swjm_core.evaluation.stability import power


@pytest.fixture(scope="module")
def study():
    design = {"alpha": [0.6], "beta": [0.6], "updates": "fixed", "rates": (0.5, 0.2)}
    data = sw.generate_data(n=2000, p=10, seed=1, **design).data
    data = data.assign(rare=(data["id"] % 400 == 0).astype(int), common=data["id"] % 2, twin=2 * data["x1"])
    cohort = sw.load_cohort(data, covariates=["x1", "x5", "rare", "common"])
    fit = sw.cv_stagewise(cohort, frailty=False)
    assert fit.estimate.variables == ["x1"]
    return data, fit, sw.stability(fit, subsamples=2, noise_draws=1)


def test_a_rare_flag_is_not_called_unimportant(study):
    data, _, result = study
    table = result.unselected().set_index(["variable", "outcome"])
    assert set(table.loc[["x5", "common"], "verdict"]) == {power.Absence.UNIMPORTANT}
    assert set(table.loc["rare", "verdict"]) == {power.Absence.TOO_FEW}
    assert table.loc["rare", "events"].tolist() == data.loc[data["rare"] == 1, ["event", "status"]].sum().tolist()
    assert table.loc["x5", "events"].tolist() == data[["event", "status"]].sum().tolist()
    assert power.Absence.UNIMPORTANT not in set(result.unselected(1.02)["verdict"])


def test_the_detectable_ratio_has_four_fifths_power_at_the_unpenalised_error(study):
    data, _, result = study
    plain = sw.fit_unpenalized(sw.load_cohort(data, covariates=["x1", "common"]), frailty=False)
    rows = result.unselected().query("variable == 'common'")
    np.testing.assert_allclose(np.log(rows["ratio"]), [plain.alpha["common"], plain.beta["common"]], atol=1e-6)
    z = np.log(rows["detectable"]) / [plain.alpha_se["common"], plain.beta_se["common"]]
    np.testing.assert_allclose(
        ncx2.sf(chi2.isf(0.05 * 2 / result.fit.confirmation.n_tests, 2), 2, z**2), 0.8, atol=1e-4
    )


def test_a_near_duplicate_is_not_blamed_on_the_events(study):
    data, fit, _ = study
    cohort = sw.load_cohort(data.assign(twin=data["twin"] + 0.01 * data["x6"]), covariates=["x1", "twin"])
    effects = power.probe(power.base_of(fit, sw.Monitor()), cohort, "twin", sw.Monitor())
    assert set(power.with_verdicts(effects)["verdict"]) == {power.Absence.OVERLAPS}
