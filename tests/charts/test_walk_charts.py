import pandas as pd
import pytest

import swjm_core as sw
from swjm_core.charts import path as path_charts
from swjm_core.charts.variables import forest_chart
from swjm_core.display.effects import effects


def tables(chart):
    return [pd.DataFrame(rows) for rows in chart.to_dict()["datasets"].values()]


@pytest.mark.parametrize(("outcome", "coefficients"), [("readmission", "alpha"), ("death", "beta")])
def test_coloured_lines_are_the_terms_in_the_model(sample_fit, outcome, coefficients):
    lines = max(tables(path_charts.path_chart(sample_fit.path, outcome, sample_fit.lambda_)), key=len)
    penalized = getattr(sample_fit.penalized, coefficients)
    assert set(lines.loc[lines["selected"], "term"]) == set(penalized.index[penalized != 0])


def test_a_wide_path_stays_small_and_readable():
    cohort = sw.load_cohort(sw.generate_data(n=150, p=400, seed=0).data)
    path = sw.stagewise_fit(cohort, frailty=False, penalty="group")
    assert len(path.entry) > path_charts.MAX_LINES
    drawn = tables(path_charts.path_chart(path, "readmission"))
    assert max(drawn, key=len)["term"].nunique() == path_charts.MAX_LINES
    assert len(next(table for table in drawn if "place" in table)) == path_charts.MAX_LABELS
    assert sum(table.memory_usage(deep=True).sum() for table in drawn) < 900_000


def test_the_forest_plot_draws_each_outcomes_own_ratio(sample_fit):
    table = effects(sample_fit)
    points = max(tables(forest_chart(table, "hazard ratio")), key=len).set_index(["label", "outcome"])
    for outcome in ("readmission", "death"):
        drawn = points.loc[("Defibrillator, yes vs no", outcome), ["low", "ratio", "high"]]
        assert list(drawn) == pytest.approx([table.loc["Defibrillator", f"{outcome}_{part}"] for part in drawn.index])
