"""A curve is shown as a curve wherever a fit is shown."""

import numpy as np
import pytest

import swjm_core as sw
from swjm_core.commands.fit import report
from swjm_core.display.curves import curve_table, curves_of, histogram
from swjm_core.display.effects import effects, readable
from swjm_core.display.results import result_record, result_tables
from swjm_core.evaluation.comparison import compare_fits
from tests import potassium


def test_a_u_is_reported_as_a_rise_on_both_sides(potassium_fit):
    rows = effects(potassium_fit).query("variable == 'Potassium'")
    assert rows["contrast"].tolist() == ["3.5 vs 4.3", "5.1 vs 4.3"]
    assert rows["readmission_ratio"].to_numpy() == pytest.approx(np.exp(potassium.log_ratio([3.5, 5.1])), rel=0.15)
    assert (rows[["readmission_low", "death_low"]] > 1).all(axis=None)
    assert rows["readmission_penalized"].isna().all()
    patients = potassium_fit.cohort.baseline.iloc[[0, 0, 0]].assign(Potassium=[4.3, 3.5, 5.1]).reset_index(drop=True)
    usual, *others = potassium_fit.confirmed.predict(patients, 30).ratios["death"]
    assert rows["death_ratio"].to_numpy() == pytest.approx(np.array(others) / usual, rel=1e-5)


def test_the_band_holds_the_truth(potassium_fit):
    curve = curve_table(potassium_fit).query("3.3 < value < 5.3")
    truth = np.exp(potassium.log_ratio(curve["value"]))
    assert set(curve["outcome"]) == {"readmission", "death"}
    assert ((curve["low"] <= truth + 1e-9) & (truth <= curve["high"] + 1e-9)).mean() > 0.8


def test_each_bar_counts_its_patients(potassium_fit):
    (curve,) = curves_of(potassium_fit)
    bars, counts = histogram(potassium_fit, curve), potassium_fit.cohort.baseline["Potassium"].value_counts()
    assert len(bars) > 20
    assert bars["patients"].tolist() == counts[bars["start"].round(1)].tolist()


def test_no_output_gives_a_curve_a_ratio_per_unit(potassium_fit):
    record = result_record(potassium_fit)
    assert record["coefficients"]["Potassium"]["alpha"] is None
    assert record["coefficients"]["Age"]["beta"] == pytest.approx(0.05, abs=0.02)
    assert [row["step"] for row in record["variables"] if row["variable"] == "Potassium"] == [None, None]
    assert len(record["curves"]) == len(result_tables(potassium_fit)["Curves"]) > 20
    printed = report(potassium_fit, "round")
    assert "Potassium, 3.5 vs 4.3" in printed
    assert "Potassium, per" not in printed
    assert "Potassium=5.1" in repr(potassium_fit)


def test_a_measurement_that_is_mostly_zero_is_compared_only_upwards():
    stays = potassium.stays(400)
    stays["Excess"] = (stays.pop("Potassium") - 4.4).clip(lower=0).round(1)
    fit = sw.fit_prespecified(sw.load_cohort(stays), ["Excess"], shapes="curved")
    assert effects(fit)["contrast"].tolist() == ["0.7 vs 0"]


def test_a_forced_variable_is_marked_and_has_only_the_role_it_earned(prespecified_fit):
    shown = readable(effects(prespecified_fit))
    assert shown.loc["Treated", "Role"] == "Readmission only, forced in"
    assert shown.loc["Weight", "Role"] == "Forced in, no role shown"
    starred = shown.loc[["Treated", "Weight"], ["Readmission", "Death"]].map(lambda text: text.endswith("*"))
    assert starred.to_numpy().tolist() == [[False, True], [True, True]]
    assert not shown.columns.str.contains("penalised").any()


def test_a_prespecified_fit_has_the_same_record_with_no_lambda(potassium_fit, prespecified_fit):
    record = result_record(prespecified_fit)
    assert record.keys() == result_record(potassium_fit).keys()
    assert (record["prespecified"], record["lambda"]) == (True, None)
    assert "Order of entry" not in result_tables(prespecified_fit)


def test_fits_are_compared_at_the_same_points_of_a_curve(potassium_fit, prespecified_fit):
    straight = sw.cv_stagewise(potassium_fit.cohort, shapes={"Potassium": "straight"})
    comparison = compare_fits([potassium_fit, prespecified_fit, straight])
    assert comparison.roles.columns[1].startswith("JFM · Prespecified")
    assert comparison.roles.columns[2].endswith("Potassium straight")
    assert comparison.agreement[["Age", "Potassium"]].tolist() == ["All agree", "Picked by some"]
    rows = comparison.effects.query("label == 'Potassium, 5.1 vs 4.3' and outcome == 'readmission'")
    assert rows["ratio"].between(1.4, 2.2).tolist() == [True, True]
