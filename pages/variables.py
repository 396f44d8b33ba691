"""Step 4: which variables drive which outcome, and by how much."""

import pandas as pd
import streamlit as st

import swjm_core as sw
from _ui import report, role_cards, state, widgets
from _ui.tables import download, download_csv, table_height
from _ui.text import escape
from swjm_core.charts.baseline import baseline_chart
from swjm_core.charts.variables import MAX_ROWS, first_to_enter, forest_chart, role_map
from swjm_core.display.effects import STEPS, effects, readable
from swjm_core.display.results import result_tables
from swjm_core.display.wording import describe_fit
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.selection.roles import ROLES
from swjm_core.tables.export import to_xlsx


def show_forest(fit: sw.Fit, table: pd.DataFrame, ratio: str) -> None:
    if len(table) > MAX_ROWS:
        st.caption(f"The first {MAX_ROWS} of {len(table):,} terms to enter are drawn. The table below has them all.")
    widgets.chart(forest_chart(first_to_enter(table), ratio), f"Forest plot of each variable's {ratio}")
    if fit.confirmed is not None:
        st.caption(
            "A filled dot is confirmed. A hollow one has no evidence for that outcome, which is not proof of no "
            "effect: see how wide its interval is. The black tick is the penalised estimate, usually nearer 1. "
            "The intervals do not allow for the selection."
        )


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
        confirmed = table[table["role"].isin(ROLES)]
        show_all = 0 < len(confirmed) < len(table) and st.toggle(
            "Include those not confirmed", key="show-unconfirmed", persist_state="session"
        )
    show_forest(fit, table if show_all or confirmed.empty else confirmed, model.ratio)
    if len(confirmed):
        widgets.section(
            "Readmission against death",
            "Top right goes with more of both outcomes, bottom left with less. On a line at 1, only one has evidence.",
        )
        widgets.chart(role_map(confirmed, model.ratio), "Each variable's effect on readmission against that on death")
    return table, per


def show_entry(fit: sw.Fit) -> None:
    if fit.prespecified:
        st.caption("There is none, as this model was prespecified.")
        return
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


def show_downloads(fit: sw.Fit, table: pd.DataFrame, per: str) -> None:
    widgets.section(
        "Report and downloads", "Run Validation and Stability first, and the report includes their results."
    )
    with st.container(horizontal=True):
        report.download(fit)
        download("All results (Excel)", lambda: to_xlsx(result_tables(fit, per)), "swjm-results.xlsx")
        download_csv("Variables (CSV)", table.drop(columns="label"), "swjm-variables.csv")
        download_csv("Baselines (CSV)", fit.baseline_hazard(), "swjm-baselines.csv")


widgets.header("Variables", "Which factors go with readmission, with death or with both, and how strongly.")
fit = state.require_fit()
model = MODELS[fit.settings.model]
st.caption(escape(describe_fit(fit)))
role_cards.show(fit)
table, per = effects(fit, "round"), "round"
if not table["role"].isin(ROLES).any():
    widgets.info(
        "No variable was selected and confirmed at this penalty, so every patient gets the same forecast. "
        "The cohort may have too few events to tell. You can relax the penalty on the Path page."
    )
widgets.notes(fit.notes)
if len(table):
    table, per = show_effects(fit)

widgets.section("Baselines", f"{model.baseline}. It is steep where risk is high, and ends where few patients remain.")
for column, outcome in zip(st.columns(2, gap="large"), OUTCOMES, strict=True):
    widgets.chart(baseline_chart(fit.selected, outcome), f"Baseline for {outcome}", column)

widgets.section("All the numbers")
ratios_tab, entry_tab = st.tabs(["Confirmed and penalised ratios", "Order of entry"])
with ratios_tab:
    if table.empty:
        st.caption("There are none, as no variable is in the model at this penalty.")
    else:
        st.dataframe(readable(table), hide_index=True, height=table_height(table))
        st.caption(f"Each {model.ratio} with its 95% interval. An asterisk marks an outcome for which it was not kept.")
with entry_tab:
    show_entry(fit)
show_downloads(fit, table, per)
widgets.next_step("patient.py", "See a patient", "Next: what all this means for one person.")
