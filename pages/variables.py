"""Step 4: which variables drive which outcome, and by how much."""

import pandas as pd
import streamlit as st

import swjm_core as sw
from _ui import jobs, report, role_cards, state, widgets
from _ui.tables import download, download_csv, table_height
from _ui.text import escape
from swjm_core.charts.baseline import baseline_chart
from swjm_core.charts.curves import MAX_CURVES, curve_chart
from swjm_core.charts.variables import MAX_ROWS, first_to_enter, forest_chart, role_map
from swjm_core.display.curves import curve_table, curves_of, histogram
from swjm_core.display.effects import STEPS, effects, in_model, readable
from swjm_core.display.frailty import frailty_text
from swjm_core.display.results import result_tables
from swjm_core.display.wording import curves_caption, describe_fit, forest_caption, table_caption
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.selection.roles import ROLES
from swjm_core.tables.export import to_xlsx


def show_forest(fit: sw.Fit, table: pd.DataFrame, ratio: str) -> None:
    if len(table) > MAX_ROWS:
        st.caption(f"The first {MAX_ROWS} of {len(table):,} terms to enter are drawn. The table below has them all.")
    widgets.chart(forest_chart(first_to_enter(table), ratio), f"Forest plot of each variable's {ratio}")
    selected = fit.confirmed is not None and not fit.prespecified
    st.caption(forest_caption(fit) + " The intervals do not allow for the selection." * selected)


def show_effects(fit: sw.Fit) -> tuple[pd.DataFrame, str]:
    """Returns the effects as shown, and the step that they compare."""
    widgets.section(
        "Size of each effect",
        f"A {model.ratio} of 1.4 means that {model.phrase(1.4)}, other things being equal; 1 means no effect. "
        "These are associations, not the effects of treatment.",
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        per = widgets.choice("For measurements, compare patients who differ by", STEPS, "effect-step")
        table = effects(fit, per)
        final = in_model(table)
        show_all = 0 < len(final) < len(table) and st.toggle(
            "Include those not confirmed", key="show-unconfirmed", persist_state="session"
        )
    show_forest(fit, table if show_all or final.empty else final, model.ratio)
    return table, per


def show_curves(fit: sw.Fit) -> None:
    if not (curves := curves_of(fit)):
        return
    points, drawn = curve_table(fit), curves[:MAX_CURVES]
    widgets.section("Curved effects", curves_caption(points))
    for first in range(0, len(drawn), 2):
        for curve, column in zip(drawn[first : first + 2], st.columns(2, gap="large"), strict=False):
            figure = curve_chart(points[points["variable"] == curve.name], histogram(fit, curve), model.ratio)
            widgets.chart(figure, f"The {model.ratio} at each value of {curve.name}", column)
    if len(curves) > MAX_CURVES:
        st.caption(f"The first {MAX_CURVES} of {len(curves):,} curves are drawn. The workbook has them all.")


def show_ratios(fit: sw.Fit, table: pd.DataFrame) -> None:
    if table.empty:
        st.caption("There are none, as no variable is in the model at this penalty.")
        return
    st.dataframe(readable(table), hide_index=True, height=table_height(table))
    st.caption(table_caption(fit))


def show_map(table: pd.DataFrame) -> None:
    if (with_role := table[table["role"].isin(ROLES)]).empty:
        st.caption("There is nothing to draw, as no variable has a role.")
        return
    st.caption(
        "Top right goes with more of both outcomes, bottom left with less. On a line at 1, only one has evidence."
    )
    widgets.chart(role_map(with_role, model.ratio), "Each variable's effect on readmission against that on death")


def show_baselines(fit: sw.Fit) -> None:
    st.caption(f"{model.baseline}. It is steep where risk is high, and ends where few patients remain.")
    for column, outcome in zip(st.columns(2, gap="large"), OUTCOMES, strict=True):
        widgets.chart(baseline_chart(fit.selected, outcome), f"Baseline for {outcome}", column)


def show_entry(fit: sw.Fit) -> None:
    entry = fit.path.entry
    st.dataframe(
        entry[["order", "variable", "lambda", "outcome"]].assign(role=entry["variable"].map(fit.roles)),
        hide_index=True,
        column_config={
            "order": st.column_config.NumberColumn("Order", width="small"),
            "variable": "Variable",
            "lambda": st.column_config.ProgressColumn(
                "Entered at lambda", format="%.3g", max_value=float(fit.path.lambdas[0])
            ),
            "outcome": "Entered for",
            "role": "Role",
        },
    )


def show_details(fit: sw.Fit, table: pd.DataFrame) -> None:
    widgets.section("In more detail")
    views = {
        "Readmission against death": lambda: show_map(table),
        "All the ratios": lambda: show_ratios(fit, table),
        "Baselines": lambda: show_baselines(fit),
    }
    if not fit.prespecified:
        views["Order of entry"] = lambda: show_entry(fit)
    for tab, view in zip(st.tabs(list(views)), views.values(), strict=True):
        with tab:
            view()


def show_downloads(fit: sw.Fit, table: pd.DataFrame, per: str) -> None:
    widgets.section(
        "Report and downloads", "Run Validation and Stability first, and the report includes their results."
    )
    with st.container(horizontal=True):
        report.download(fit)
        download("All results (Excel)", lambda: to_xlsx(result_tables(fit, per)), "swjm-results.xlsx")
        download_csv("Variables (CSV)", table.drop(columns="label"), "swjm-variables.csv")
        download_csv("Baselines (CSV)", fit.selected.baseline_hazard(), "swjm-baselines.csv")


widgets.header("Variables", "Which factors go with readmission, with death or with both, and how strongly.")
if state.workspace().fit is None and jobs.watch(state.FIT_JOB):
    st.stop()
fit = state.require_fit()
model = MODELS[fit.settings.model]
st.caption(escape(describe_fit(fit)))
role_cards.show(fit)
table, per = effects(fit, "round"), "round"
if in_model(table).empty:
    widgets.info(
        "No variable was selected and confirmed. The cohort may have too few events to tell."
        + " You can relax the penalty on the Path page." * (not fit.prespecified)
    )
if len(table):
    table, per = show_effects(fit)
show_curves(fit)
if frailty := frailty_text(fit.selected):
    widgets.section("What the variables leave unexplained")
    st.markdown(frailty)
show_details(fit, table)
show_downloads(fit, table, per)
widgets.next_step("patient.py", "See a patient", "Next: what all this means for one person.")
