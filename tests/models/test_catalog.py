from dataclasses import replace

import plain
from numpy.testing import assert_allclose

import swjm_core as sw
from swjm_core.models import interface
from swjm_core.models.catalog import MODELS


def test_a_model_is_known_by_its_entry_alone(monkeypatch):
    """Under another name, a model simulates, fits, predicts and reports just the same."""
    monkeypatch.setitem(MODELS, "third", replace(MODELS["jscm"], title="A third model"))
    monkeypatch.setitem(interface.MODEL_TYPES, "third", interface.MODEL_TYPES["jscm"])  # filled in on import
    cohort, _ = plain.simulated(n=150, model="third", seed=2)
    third, known = (sw.cv_stagewise(cohort, name, max_iter=100) for name in ("third", "jscm"))
    assert_allclose(*(fit.predict(cohort.baseline, 1).table() for fit in (third, known)))
    assert "A third model" in sw.analysis_report(third)
