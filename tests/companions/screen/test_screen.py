import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ttest_ind

import swjm_core as sw
from benchmarks.screen import hidden_effects
from swjm_core.cohort.observed import observed_risks
from swjm_core.companions.screen.dependence import weighted_risk
from swjm_core.companions.screen.rules import grow_tree, tree_scores
from swjm_core.models.design import follow_up


@pytest.fixture(scope="module")
def found():
    return sw.screen(hidden_effects(1000, 0), trees=150)


def test_tree_scores_follow_the_plain_definition():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((500, 4)).astype(np.float32)
    y = x[:, 0].astype(float) ** 2 + x[:, 1] + rng.standard_normal(500)
    tree = grow_tree(x, y, rng)
    nodes, held, rules = tree.model.tree_, tree.out_of_bag, [[] for _ in range(4)]

    def walk(node, met):
        if nodes.children_left[node] >= 0:
            term = nodes.feature[node]
            left = x[held, term] <= nodes.threshold[node]
            walk(nodes.children_left[node], [*met, (term, left)])
            walk(nodes.children_right[node], [*met, (term, ~left)])
            return
        inside = np.all([holds for _, holds in met], axis=0)
        for term in {term for term, _ in met}:
            added = ~inside & np.all([holds | (own == term) for own, holds in met], axis=0)
            if min(inside.sum(), added.sum()) > 1:
                rules[term].append((abs(ttest_ind(y[held][inside], y[held][added]).statistic), inside.sum()))

    walk(0, [])
    plain = [np.average([t for t, _ in own], weights=[n for _, n in own]) if own else np.nan for own in rules]
    assert_allclose(tree_scores(tree, x, y), plain)


def test_it_finds_what_the_joint_model_misses_and_leaves_a_rare_level_untested(found):
    for outcome in found.outcomes:
        assert {"x3", "x4"} <= set(found.missed.loc[outcome].index)
        assert found.table.loc[outcome].loc[["x1", "x2"], ["selected", "in_model"]].all(axis=None)
        assert found.terms.loc[(outcome, "ward=rare")].tolist() == ["ward", 0, 0, "untested"]


@pytest.mark.parametrize("local", [False, True])
def test_dependence_shows_the_u(found, local):
    table = found.dependence("x2", "death", 2, local=local, refits=3).table.dropna()
    risk = table["risk"].to_numpy()
    assert min(risk[0], risk[-1]) > risk[len(risk) // 2] + 0.1
    assert table[["risk", "low", "high"]].stack().between(0, 1).all()


def test_local_dependence_drops_values_that_contradict_a_correlated_variable():
    design = {"alpha": [1], "beta": [0], "rates": (0.5, 1e-6), "updates": "fixed", "correlation": 0.95}
    found = sw.screen(sw.load_cohort(sw.generate_data(400, 2, seed=1, **design).data), trees=20)
    local, marginal = (found.dependence("x2", "readmission", 1, local=on, refits=2).table for on in (True, False))
    assert marginal["kept"].min() == 1
    assert local["kept"].iloc[[0, -1]].max() < 0.5 < local["kept"].iloc[7]


def test_dependence_at_the_ends_of_follow_up(found):
    early = found.dependence("ward", "readmission", 0, refits=2)
    assert early.table[["value", "risk"]].to_numpy().tolist() == [["A", 0], ["B", 0], ["C", 0], ["rare", 0]]
    assert "before the first readmission" in early.notes[0]
    with pytest.raises(sw.InputError, match="earlier time"):
        found.dependence("x1", "death", 100)


def test_equal_weights_give_the_observed_risks():
    cohort = sw.load_sample("bladder1")
    rows, equal = follow_up(cohort), np.ones(cohort.n_patients)
    ours = weighted_risk(rows.before_first_event()[1], equal, 0, 24), weighted_risk(rows, equal, 1, 24)
    assert_allclose(ours, observed_risks(cohort, [24]).iloc[0, :2])


def test_guided_mode_tuning_and_frequency():
    design = {"alpha": [1, 1], "beta": [0], "rates": (0.5, 1e-6), "updates": "fixed"}
    cohort = sw.load_cohort(sw.generate_data(300, 17, seed=1, **design).data)
    found = sw.screen(cohort, trees=20, guided=True, tune=True, subsamples=4)
    table = found.table.loc["readmission"]
    assert found.outcomes == ["readmission"]
    assert (table["status"] == "not eligible").sum() == 7
    assert set(table.index[table["tuned"]]) == {"x1", "x2"}
    assert found.cutoffs["readmission"] == table["z"].iloc[1]
    assert table["frequency"][["x1", "x2"]].tolist() == [1, 1]
    assert table["frequency"].iloc[2:].mean() < 0.25


def test_row_order_and_threads_have_no_say():
    rows = sw.generate_data(100, 10, seed=1).data
    with sw.use_threads(1):
        shuffled = sw.screen(sw.load_cohort(rows.sample(frac=1, random_state=0)), trees=30)
    pd.testing.assert_frame_equal(sw.screen(sw.load_cohort(rows), trees=30).table, shuffled.table)


def test_a_tiny_cohort_is_refused():
    with pytest.raises(sw.InputError, match="at least 60 patients"):
        sw.screen(sw.load_cohort(sw.generate_data(30, 10, seed=1).data))
