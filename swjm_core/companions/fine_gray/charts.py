"""Fine-Gray's path, its cross-validation, and its held-out accuracy beside the joint model's."""

import altair as alt
import numpy as np
import pandas as pd

from swjm_core.charts import path
from swjm_core.charts.theme import OPPOSITE, SHARED, Chart, finish, tooltips
from swjm_core.companions.fine_gray.path import FineGrayPath


def fine_gray_path_chart(fits: FineGrayPath, outcome: str) -> Chart:
    """Coefficients against the penalty. Terms that the chosen fit leaves out are grey."""
    trace = (fits.coefficients * fits.fit.endpoint.terms.scale).rename_axis(index="lambda", columns="term")
    long = trace.stack().rename("standardized").reset_index()
    return finish(path.trace_layers(long, _sizes(fits), outcome, fits.fit.penalizer, fits.coef), path.HEIGHT)


def fine_gray_cv_chart(fits: FineGrayPath) -> Chart:
    table = fits.table.rename(columns={"deviance": "score"}).rename_axis("lambda").reset_index()
    names = {"score": "Deviance per event (± 1 standard error)"}
    penalties = fits.penalizer_min, fits.penalizer_1se, fits.fit.penalizer
    return finish(path.held_out_layers(table, names, _sizes(fits), *penalties), 240)


def _sizes(fits: FineGrayPath) -> pd.DataFrame:
    rows = fits.table.iloc[np.linspace(0, len(fits.table) - 1, 7).round().astype(int)]
    return pd.DataFrame({"lambda": rows.index, "count": rows["variables"].to_numpy()})


def versus_chart(scores: pd.DataFrame, measure: str, title: str, horizons: dict[float, str]) -> Chart:
    """One measure of `compare_fine_gray` at each horizon, with its interval."""
    rows = scores[["model", measure, f"{measure}_low", f"{measure}_high"]]
    rows = rows.set_axis(["model", "score", "low", "high"], axis=1).assign(horizon=scores["time"].map(horizons))
    models = list(rows["model"].unique())
    legend = alt.Legend(title=None, orient="top")
    base = alt.Chart(rows.dropna()).encode(
        y=alt.Y("horizon:N", title=None, sort=list(horizons.values())).axis(
            labelOverlap=False, labelFlush=False, grid=False
        ),
        yOffset=alt.YOffset("model:N", sort=models).scale(paddingOuter=0.6),
        color=alt.Color("model:N", legend=legend).scale(domain=models, range=[SHARED, OPPOSITE]),
        tooltip=tooltips(model="Model") + tooltips(".3f", score=title),
    )
    figure = alt.layer(
        base.mark_rule(strokeWidth=2).encode(x=alt.X("low:Q", title=title).scale(zero=False), x2="high:Q"),
        base.mark_point(filled=True, size=80, opacity=1).encode(
            x="score:Q", shape=alt.Shape("model:N", legend=legend).scale(domain=models, range=["circle", "square"])
        ),
    )
    return finish(figure, 48 * len(horizons))
