import re
from dataclasses import replace

import altair as alt
import numpy as np
import pandas as pd
import pytest
from scipy.stats import gamma

import swjm_core as sw
from swjm_core.charts.baseline import baseline_chart
from swjm_core.cli import main
from swjm_core.prediction.scorecard import Metric, Scorecard, Validated
from swjm_core.reports.svg import inline_svg
from tests.reports.reading import Page


@pytest.fixture(scope="module")
def page(sample_fit):
    return Page(sw.analysis_report(sample_fit))


def test_it_stands_alone_and_admits_what_was_not_checked(page):
    page.assert_self_contained()
    assert "has not been validated" in page.text
    assert "stability of the selection has not been checked" in page.text
    assert {"Variables in the model", "Held-out score (lower is better)", "Cumulative hazard"} <= set(page.drawn)
    checklist = page.table("Item", "In this report", "Only the author can supply")
    assert [int(item.split(".")[0]) for item in checklist] == list(range(1, 23))
    assert "validate the model" in checklist["16. Performance"][1]


def test_a_reader_can_rebuild_a_risk_from_the_page(page, sample_fit):
    patient = sample_fit.cohort.baseline.iloc[7]
    total = 0
    for term, (mean, _, death) in page.table("Term", "Mean", "Readmission", "Death").items():
        name, _, level = term.partition("=")
        total += float(death.split()[0]) * (float(patient[name] == level if level else patient[name]) - float(mean))
    baseline = float(page.table("Time", "Readmission", "Death")["1 year"][1])
    variance = float(re.search(r"frailty variance v is (\d\.\d+)", page.text)[1])
    power = float(re.search(r"its power k is\s+(\d\.\d+)", page.text)[1])
    risk = 1 - gamma(1 / variance, scale=variance).expect(lambda g: np.exp(-(g**power) * np.exp(total) * baseline))
    assert risk == pytest.approx(sample_fit.confirmed.predict(patient, 365).death_risk.iloc[0, 0], abs=1e-5)


def test_the_methods_give_the_actual_settings_and_repeat_the_fit(awkward_frame, awkward_names):
    cohort = sw.load_cohort(awkward_frame)
    fit = sw.cv_stagewise(cohort, "jscm", "lasso", folds=3, seed=7, always=["> 65"], confirm=False)
    fit = fit.at(fit.path.lambdas[0] / 20)
    metrics = Metric("death", 2, 0.71, 0.62, 0.8, 0.1, 0.125, 0.2, 0.25), Metric("death", 3, *[None] * 7)
    validated = Validated("outside", "<i>others</i>", "It ranks well.", None, metrics)
    page = Page(sw.analysis_report(fit, Scorecard((validated,), 50, (("=1+1", 0.9),))))
    page.assert_self_contained()
    for words in (
        "scale-change",
        "lasso penalty",
        "3-fold",
        "seed 7",
        "by hand",
        "without penalty: > 65",
        np.__version__,
    ):
        assert words in page.text
    assert "Validated on <i>others</i>. It ranks well." in page.text
    assert not re.search("hazard ratio|Benjamini|not been validated|not been checked", page.text)
    assert ["0.71 (0.62 to 0.80)", "0.100", "0.125", "20%", "25%"] in [row[1:6] for row in page.rows]
    assert ["=1+1", "90%"] in [row[:2] for row in page.rows]
    assert set(awkward_names) <= {row[0] for row in page.rows}
    assert {"<b>x</b> -> $y$", "> 65"} <= set(page.drawn)
    again = eval(
        re.search(r"To repeat the fit: (.*?\.at\([\d.]+\))", page.text)[1],
        {"cohort": cohort, "cv_stagewise": sw.cv_stagewise},
    )
    pd.testing.assert_series_equal(again.estimate.alpha, fit.estimate.alpha)


def test_notes_keep_their_counts_and_lose_their_cells():
    frame = sw.generate_data(n=150, p=10, scenario=1, seed=2).data.iloc[:, :7]
    number = pd.factorize(frame["id"])[0]
    frame["id"] = [f"SECRET{n}" for n in number]
    frame["ward"] = np.select([number == 0, number == 1, number % 2 == 0], ["SECRET-A", "SECRET-B", "North"], "South")
    frame["sodium"] = np.where(number == 2, "<1.2345", (130 + number % 17).astype(str))
    frame["cost"] = [f"{7 + n % 13},654" for n in number]
    cohort = sw.load_cohort(frame, wild_values="keep")
    quoted = ("SECRET", "1.2345", "7,654")
    assert all(words in " ".join(cohort.notes) for words in quoted)
    fit = sw.cv_stagewise(replace(cohort, notes=(*cohort.notes, "A remark on SECRET3.")))
    html = sw.analysis_report(fit.at(fit.path.lambdas[0]))
    assert not [words for words in quoted if words in html]
    assert "rare levels were pooled as 'other' (2 patients)." in Page(html).text
    assert "No variable is in the final model" in html


def test_charts_keep_their_data_from_the_hook_that_other_visitors_pages_set(sample_fit):
    taken = []
    alt.data_transformers.register("visitor", lambda data: taken.append(data) or {"name": "theirs"})
    with alt.data_transformers.enable("visitor"):
        svg = inline_svg(baseline_chart(sample_fit.estimate, "death"), 300)
    assert not taken
    assert "mark-line" in svg


def test_the_command_writes_it_but_never_over_its_input(tmp_path, awkward_frame, capsys):
    data, report = tmp_path / "stays.csv", tmp_path / "report.html"
    awkward_frame.to_csv(data, index=False)
    assert main(["fit", str(data), "--report", str(data)]) == 2
    assert main(["fit", str(data), "--report", str(report), "--save", str(report)]) == 2
    assert main(["fit", str(data), "--report", str(report)]) == 0
    assert ["Analysed", "400"] in Page(report.read_text(encoding="utf-8")).rows


def test_a_prespecified_model_is_reported_without_a_path_and_can_be_repeated(prespecified_fit):
    page = Page(sw.analysis_report(prespecified_fit))
    page.assert_self_contained()
    assert "We prespecified 3 variables" in page.text
    assert not re.search("lambda|cross-validation|tick", page.text, re.IGNORECASE)
    call = re.search(r"To repeat the fit: (.*?frailty_power=None\))", page.text)[1]
    again = eval(call, {"cohort": prespecified_fit.cohort, "cv_stagewise": sw.cv_stagewise})
    assert again.settings == prespecified_fit.settings


def test_a_curve_is_drawn_and_tabulated_and_has_no_coefficient(potassium_fit):
    page = Page(sw.analysis_report(potassium_fit))
    assert "Hazard ratio against 4.3" in page.drawn
    assert set(page.table("Term", "Mean", "Readmission", "Death")) == {"Age", "Treated"}
    header = next(row for row in page.rows if row[0] == "Potassium" and len(row) > 8)
    added = np.array(page.table(*header)["Death"], dtype=float)
    patients = pd.DataFrame({"Potassium": np.array(header[1:], dtype=float), "Age": 70, "Treated": 0})
    expected = potassium_fit.confirmed.predict(patients, 30).contributions["death", "Potassium"]
    assert added == pytest.approx(expected.to_numpy(), abs=1e-3)
    assert f"Its form asks for {len(potassium_fit.forecast.variables)} variables" in page.text
