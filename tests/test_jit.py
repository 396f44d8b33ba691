import subprocess
import sys

import numpy as np

from swjm_core.jit import exponentiate
from swjm_core.server.warm_up import warm_up

COUNT_COMPILATIONS = """
import numpy as np, swjm_core as sw
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    cohort = sw.load_cohort(sw.generate_data(n=90, model="jscm", seed=5).data)
    for model, frailty in (("jfm", True), ("jfm", False), ("jscm", True)):
        fit = sw.cv_stagewise(cohort, model, "lasso", frailty=frailty, always=["x2"], max_iter=60)
        fit.penalized.predict(cohort.baseline, 1), fit.confirmed.predict(cohort.baseline, 1)
        sw.score(cohort, np.ones(10), np.ones(10), model, 1), sw.explain_step(cohort, fit.path, 3)
print(len(recorder.buffer))
"""


def python(code, folder=None):
    return subprocess.run([sys.executable, "-B", "-c", code], cwd=folder, capture_output=True, text=True).stdout.strip()


def test_the_vector_exponential_is_numpys():
    values = np.random.default_rng(0).uniform(-1, 1, 5000) * np.geomspace(1e-6, 299, 5000)
    out = np.empty(5000)
    exponentiate(values, np.full(5000, 2.0), out)
    np.testing.assert_allclose(out, 2 * np.exp(values), rtol=1e-13)


def test_a_second_process_compiles_nothing():
    warm_up()
    assert python(COUNT_COMPILATIONS) == "0"


def test_a_cached_kernel_sees_an_edit_to_a_kernel_it_imports(tmp_path):
    template = "from swjm_core.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
    (tmp_path / "outer.py").write_text(template.format("from inner import inner", "outer", "inner()"))
    for value in ("1", "2"):
        (tmp_path / "inner.py").write_text(template.format("", "inner", value))
        assert python("from outer import outer; print(outer())", tmp_path) == value


def test_a_kernel_in_a_table_counts_towards_the_name_of_the_cache(tmp_path):
    outer = "from swjm_core.jit import kernel\nimport inner\nTABLE = {1: inner.f}\n@kernel\ndef g():\n    return 0\n"
    (tmp_path / "outer.py").write_text(outer)
    names = set()
    for value in (1, 2):
        (tmp_path / "inner.py").write_text(f"from swjm_core.jit import kernel\n@kernel\ndef f():\n    return {value}\n")
        names.add(python("from outer import g; print(g.py_func.__qualname__)", tmp_path))
    assert len(names) == 2
