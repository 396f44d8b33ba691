"""Compiling every kernel, or loading it from the cache, before anyone waits for it."""

# This runs beside the first visitors' pages. Two threads that start on different submodules of one package can
# deadlock, as Altair and scikit-learn do in narwhals. Whoever asks for Altair second just waits for the first.
import altair  # noqa: F401

import swjm_core as sw


def warm_up() -> None:
    """The default fit goes first, as it is the one a visitor is likely to ask for."""
    cohort = sw.load_cohort(sw.generate_data(n=100, scenario=2, model="jscm", frailty_variance=2).data)
    for model, frailty in (("jfm", True), ("jfm", False), ("jscm", False)):
        sw.cv_stagewise(cohort, model, frailty=frailty, max_iter=5, folds=2).baseline_hazard()
    sw.fit_unpenalized(cohort, frailty_power=0.5).intervals(cohort.baseline[:1], 1)
    fit = sw.cv_stagewise(cohort, max_iter=5, folds=2)
    sw.validate(cohort, fit, outer_folds=2).verdict()
    sw.fit_fine_gray(cohort, cause="readmission", penalizer=0.01)
    sw.screen(cohort, fit, trees=20)
