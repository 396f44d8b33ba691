"""The report of one fit. It holds counts and summaries, and no patient's id, row or values."""

import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from swjm_core.charts.baseline import baseline_chart
from swjm_core.charts.curves import MAX_CURVES, curve_chart
from swjm_core.charts.path import MAX_LINES, cross_validation_chart, path_chart
from swjm_core.charts.variables import MAX_ROWS, first_to_enter, forest_chart
from swjm_core.cohort.cohort import Cohort
from swjm_core.cohort.flow import Flow
from swjm_core.display.curves import curve_table, curves_of, histogram
from swjm_core.display.describe import Sufficiency, baseline_table, events_per_term
from swjm_core.display.effects import effects, in_model, marked_names, readable
from swjm_core.display.frailty import frailty_text
from swjm_core.display.horizons import horizons
from swjm_core.display.wording import curves_caption, describe_fit, forest_caption, table_caption
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.prediction.estimate import Estimate
from swjm_core.prediction.fit import Fit
from swjm_core.prediction.scorecard import Scorecard
from swjm_core.reports.html import render
from swjm_core.reports.svg import inline_svg
from swjm_core.reports.tripod import tripod_items
from swjm_core.reports.validation import validation_tables
from swjm_core.selection.confirmation import LEVEL
from swjm_core.selection.imputation import IMPUTATIONS
from swjm_core.selection.refit import FAILED
from swjm_core.selection.roles import NOT_SELECTED
from swjm_core.selection.settings import PENALTIES
from swjm_core.tables.notes import Note
from swjm_core.terms.curves import Curve
from swjm_core.words import number_text

WIDTH = 720
DIGITS = 6  # enough to rebuild a prediction from the page
PATH_SETTINGS = ("penalty", "eps", "max_iter", "lambda_min_ratio", "patience", "folds", "rule", "confirm")
CURVE_VALUES = 9
LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "pandas": "pandas", "numba": "Numba"}


def analysis_report(fit: Fit, scorecard: Scorecard | None = None, per: str = "round") -> str:
    """An HTML page. `scorecard` holds what validation and stability found; `per` is the step of each ratio."""
    cohort, estimate, settings = fit.cohort, fit.selected, fit.settings
    scorecard, table, curves = scorecard or estimate.scorecard, effects(fit, per), curves_of(fit)
    return render(
        "analysis.html",
        fit=fit,
        cohort=cohort,
        estimate=estimate,
        settings=settings,
        model=MODELS[settings.model],
        penalty=PENALTIES[settings.penalty].title.lower(),
        description=describe_fit(fit),
        roles={role: list(marked_names(rows)) for role, rows in in_model(table).groupby("role", sort=False)},
        frailty=frailty_text(estimate),
        captions={
            "forest": forest_caption(fit),
            "table": table_caption(fit),
            "curves": curves_caption(curve_table(fit)),
        },
        imputations=IMPUTATIONS,
        failure=FAILED,
        candidates=int((fit.roles != NOT_SELECTED).sum()),
        level=LEVEL,
        software=_software(),
        every_setting=_settings(fit),
        effects=readable(table),
        coefficients=_coefficients(estimate, [curve.name for curve in curves]),
        curves={curve.name: _curve_values(estimate, curve) for curve in curves},
        baselines=_baselines(estimate),
        scorecard=scorecard,
        validation=validation_tables(scorecard, estimate),
        stability=pd.DataFrame(
            [
                (name, f"{share:.0%}", fit.roles.get(name, NOT_SELECTED).capitalize())
                for name, share in scorecard.selected
            ],
            columns=["Variable", "Subsamples that selected it", "Role in this fit"],
        ),
        tripod=tripod_items(bool(scorecard.validated_on)),
        charts=_effect_charts(fit, table, curves) | ({} if fit.prespecified else _path_charts(fit)),
        most={"lines": MAX_LINES, "rows": MAX_ROWS, "curves": MAX_CURVES},
        **_patients(cohort),
    )


def _patients(cohort: Cohort) -> dict[str, Any]:
    flow = (cohort.flow or Flow(cohort.n_patients)).to_frame()
    events = events_per_term(cohort)
    return {
        "flow": flow.assign(patients=flow["patients"].map("{:,}".format)).rename(columns=str.capitalize),
        "events": pd.DataFrame(
            {
                "Outcome": events.index.str.capitalize(),
                "Events": events["events"].map("{:,}".format),
                "Patients with one": events["patients"].map("{:,}".format),
                "Events per term": events["per_term"].map("{:,.1f}".format),
            }
        ),
        "scarce": events.loc[events["verdict"] != Sufficiency.ENOUGH, "advice"].to_dict(),
        "cleaning": [note.shareable for note in cohort.notes if isinstance(note, Note)],
        "characteristics": baseline_table(cohort),
    }


def _software() -> str:
    versions = [f"{title} {version(name)}" for name, title in LIBRARIES.items()]
    return ", ".join([f"Python {platform.python_version()}", *versions])


def _settings(fit: Fit) -> dict[str, str]:
    settings = fit.settings
    values = asdict(settings) | {"eps": settings.eps or MODELS[settings.model].eps, "always": list(settings.always)}
    if settings.exactly:
        values = {name: value for name, value in values.items() if name not in PATH_SETTINGS}
    return {name: repr(value) for name, value in values.items()}


def _exact(value: float) -> str:
    return "–" if pd.isna(value) else number_text(value, DIGITS)


def _curve_values(estimate: Estimate, curve: Curve) -> pd.DataFrame:
    """What the curve adds to each outcome's score, against the average patient, at a few values across its range."""
    knots = np.array(curve.knots)[np.linspace(0, len(curve.knots) - 1, CURVE_VALUES).round().astype(int)]
    values = np.unique([float(number_text(knot, 4)) for knot in knots])
    own = estimate.encoding.terms_of(curve.name)
    terms = estimate.encoding.only([curve.name]).encode(pd.DataFrame({curve.name: values}))
    scores = estimate.coefficients[:, own] @ (terms - estimate.term_means[own]).T
    rows = [[outcome.capitalize(), *(f"{x:z.3f}" for x in row)] for outcome, row in zip(OUTCOMES, scores, strict=True)]
    return pd.DataFrame(rows, columns=[curve.name, *map(_exact, values)])


def _coefficients(estimate: Estimate, curved: list[str]) -> pd.DataFrame:
    table = estimate.summary().drop(index=curved, errors="ignore")
    columns = {"Term": table.index, "Mean": estimate.means[table.index].map(_exact)}
    for outcome, name in zip(OUTCOMES, ("alpha", "beta"), strict=True):
        errors = table[f"{name}_se"].map(lambda error: "" if pd.isna(error) else f" ({number_text(error)})")
        columns[outcome.capitalize()] = [
            _exact(value) + error for value, error in zip(table[name], errors, strict=True)
        ]
    return pd.DataFrame(columns)


def _baselines(estimate: Estimate) -> pd.DataFrame:
    times = horizons(estimate.follow_up, estimate.time_unit)
    table = estimate.baseline_hazard(list(times)).map(_exact).rename(columns=str.capitalize)
    return table.set_axis(pd.Index(times.values(), name="Time")).reset_index()


def _path_charts(fit: Fit) -> dict[str, Any]:
    return {
        "paths": {o: inline_svg(path_chart(fit.path, o, fit.lambda_), WIDTH) for o in OUTCOMES},
        "cross_validation": inline_svg(cross_validation_chart(fit), WIDTH, 200),
    }


def _effect_charts(fit: Fit, table: pd.DataFrame, curves: list[Curve]) -> dict[str, Any]:
    ratio, rows, points = MODELS[fit.settings.model].ratio, first_to_enter(in_model(table)), curve_table(fit)
    drawn = {
        curve.name: curve_chart(points[points["variable"] == curve.name], histogram(fit, curve), ratio)
        for curve in curves[:MAX_CURVES]
    }
    return {
        "forest": inline_svg(forest_chart(rows, ratio), WIDTH) if len(rows) else None,
        "curves": {name: inline_svg(chart, WIDTH // 2, 190) for name, chart in drawn.items()},
        "baselines": {o: inline_svg(baseline_chart(fit.selected, o), WIDTH // 2, 150) for o in OUTCOMES},
    }
