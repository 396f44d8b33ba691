"""The forecast record, its words, and its charts."""

import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest

import swjm_core as sw
from swjm_core.charts import icons
from swjm_core.charts.patient import MAX_BARS, contribution_bars, contribution_chart, risk_chart
from swjm_core.display import frequencies
from swjm_core.display.forecast import Scenario, make_forecast
from swjm_core.display.frequencies import Figure
from swjm_core.display.horizons import horizons
from swjm_core.models.risks import MEASURES
from swjm_core.reports import fragments


@pytest.fixture(scope="module", params=["jfm", "jscm"])
def wide(request):
    """A model with more variables than bars, and no time unit."""
    cohort = sw.load_cohort(sw.generate_data(n=250, p=15, model=request.param, seed=2).data)
    return sw.fit_unpenalized(cohort, model=request.param)


@pytest.fixture
def patient(sample_fit):
    return sample_fit.cohort.baseline.iloc[7].to_dict()


@pytest.mark.parametrize("history", [None, sw.History(180, 2)])
def test_every_figure_is_the_models_own(sample_fit, patient, history):
    changes = {"Smoking": "Current", "Age (years)": None}
    forecast = make_forecast(sample_fit.estimate, patient, [Scenario("", changes)], history, 180)
    history = history and history._replace(values=patient)  # a scenario starts after it
    table = sample_fit.estimate.intervals([patient, patient | changes], list(forecast.horizons), history)
    for (measure, row, time), expected in table.iterrows():
        assert forecast.outlooks[row].figures[measure][time] == pytest.approx(tuple(expected))
    risks = sample_fit.estimate.predict(patient | changes, forecast.times, history)
    assert forecast.scenarios[0].curves["death"] == pytest.approx(risks.death_risk.iloc[0])
    bars = sample_fit.estimate.predict(patient | changes, 180, history).contributions["death"]
    assert forecast.scenarios[0].contributions["death"] == pytest.approx(bars.iloc[0].to_dict())
    readmitted, die = (round(100 * table.loc[(measure, 0, 180), "estimate"]) for measure in MEASURES[:2])
    again, period = (" again", "in the next") if history else ("", "within")
    assert forecast.sentence().endswith(f", {readmitted} are readmitted{again} and {die} die {period} 180 days.")


def test_the_percentile_is_the_share_of_the_cohort_below(sample_fit, patient):
    everyone = sample_fit.predict(sample_fit.cohort.baseline, [365]).death_risk[365]
    forecast = make_forecast(sample_fit.estimate, patient)
    assert forecast.baseline.percentiles["death"] == pytest.approx(100 * (everyone < everyone.iloc[7]).mean(), abs=2)


def test_nothing_reaches_past_reliable_follow_up(sample_fit, patient):
    limit = sample_fit.estimate.description.reliable_follow_up
    late = make_forecast(sample_fit.estimate, patient, history=sw.History(limit - 45))
    assert late.times[-1] == pytest.approx(45)
    assert max(late.horizons) == 30
    with pytest.raises(sw.InputError, match="Too few of the cohort"):
        make_forecast(sample_fit.estimate, patient, history=sw.History(limit))


def test_a_follow_up_of_30_days_offers_30_days():
    assert horizons(30, "days")[30] == "30 days"


def test_unknown_and_unseen_values_are_flagged_once_each(sample_fit, patient):
    assert not make_forecast(sample_fit.estimate, patient).warnings
    scenarios = [Scenario("Thin", {"Albumin (g/L)": 15}), Scenario("Thin", {})]
    forecast = make_forecast(sample_fit.estimate, patient | {"COPD": math.nan, "Age (years)": 120}, scenarios)
    unknown, age, albumin = forecast.warnings
    assert unknown.startswith("Not known: COPD. The forecast averages")
    assert ": 120 is outside the cohort's range, 35 to 98" in age
    assert albumin.startswith("In “Thin”, Albumin")
    assert [(own.name, own.changes) for own in forecast.scenarios] == [("Thin", "Albumin (g/L): 15"), ("Thin (2)", "")]


def test_an_unknown_time_unit_is_not_called_days(wide):
    history = sw.History(0.1, 1)
    for forecast in (make_forecast(wide, {}), make_forecast(wide, {}, history=history)):
        shown = fragments.cards(forecast) + fragments.horizon_table(forecast)
        assert not re.search(r"\b(day|month|year)s?\b", shown + json.dumps(risk_chart(forecast, "death")))


def test_a_clock_that_outruns_follow_up_gives_no_figure(wide):
    extreme = (2.5 * np.sign(wide.beta)).to_dict()
    forecast = make_forecast(wide, extreme)
    assert forecast.figure("death_risk").known == (wide.model == "jfm")
    assert ("No figure" in fragments.cards(forecast)) == (wide.model == "jscm")
    json.dumps([draw(forecast, "death") for draw in (risk_chart, contribution_chart)], allow_nan=False)


def test_no_recorded_deaths_is_not_shown_as_no_risk(sample_fit, patient):
    estimate = replace(sample_fit.estimate, description=sample_fit.estimate.description._replace(n_deaths=0))
    forecast = make_forecast(estimate, patient)
    assert "die" not in fragments.cards(forecast).lower()
    assert forecast.warnings == ["The cohort records no deaths, so that risk is unknown."]


def test_bars_keep_the_total_and_show_what_moved(wide):
    values = dict.fromkeys(wide.variables[1:], 0.7)
    least = wide.beta[1:].abs().idxmin()
    forecast = make_forecast(wide, values, [Scenario("Other", {least: -1})])
    was, moved, *rest = contribution_bars(forecast, "death")
    rest = [bar for bar in rest if bar["name"] == "Baseline"]
    assert (was["value"], moved["value"], moved["name"]) == (f"{least}: 0.7", f"{least}: -1", "Other")
    assert moved["log"] - was["log"] == pytest.approx(-1.7 * wide.beta[least])
    assert len(rest) == MAX_BARS
    total = wide.predict(values | {wide.variables[0]: None}, [0.1]).ratios["death"].iloc[0]
    assert math.prod(bar["ratio"] for bar in (was, *rest)) == pytest.approx(total)


@pytest.mark.parametrize("history", [sw.History(0.05), sw.History(0.2, 2, since_discharge=0)])
def test_the_history_has_a_bar_and_the_total_its_own_name(wide, history):
    values = dict.fromkeys(wide.variables, 0.3)
    forecast = make_forecast(wide, values, history=history)
    bars = contribution_bars(forecast, "readmission")
    assert bars[0]["value"] == "History so far"
    total = wide.predict(values, forecast.horizon, history).ratios["readmission"].iloc[0]
    assert math.prod(bar["ratio"] for bar in bars) == pytest.approx(total)
    accelerated = wide.model == "jscm" and not history.readmissions
    assert ("Time-acceleration" in json.dumps(contribution_chart(forecast, "readmission"))) == accelerated


def test_a_history_keeps_the_usual_horizons(wide):
    assert set(make_forecast(wide, {}, history=sw.History(0.2, 1)).horizons) <= set(make_forecast(wide, {}).horizons)


def test_names_stay_text(sample_fit, patient):
    forecast = make_forecast(sample_fit.estimate, patient, [Scenario("<b>x</b>", {})])
    assert "&lt;b&gt;x" in fragments.comparison(forecast)


@pytest.mark.parametrize(
    ("risk", "words"), [(0, "fewer than 1"), (0.004, "fewer than 1"), (0.344, "34"), (0.996, "more than 99")]
)
def test_no_risk_rounds_to_none_or_all(risk, words):
    assert frequencies.in_hundred(risk) == words
    assert 0 < icons.filled(risk) < 100
    assert abs(icons.filled(risk) - 100 * risk) <= 0.5


@pytest.mark.parametrize(
    ("numbers", "texts"),
    [
        ((-0.042, -0.06, -0.021), ("4.2 fewer in 100", "2.1 to 6.0 fewer")),
        ((0.003, -0.01, 0.016), ("0.3 more in 100", "1.0 fewer to 1.6 more")),
        ((0.0002, 0.0001, 0.0003), ("under 0.1 more in 100", "under 0.1 more")),
        ((0, -0.02, 0.02), ("no change", "2.0 fewer to 2.0 more")),
        ((0, 0, 0), ("no change", "")),
        ((0.05, math.nan, math.nan), ("5.0 more in 100", "")),
    ],
)
def test_differences_in_words(numbers, texts):
    figure, measure = Figure(0.3, 0.2, 0.4, *numbers), "death_risk"
    assert (
        frequencies.difference_text(measure, figure),
        frequencies.difference_interval_text(measure, figure),
    ) == texts
