"""Which columns are covariates, their types, and the cleaning choices."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from _ui.data.drafts import Draft, Stages
from _ui.text import escape
from swjm_core.analysis import Analysis
from swjm_core.arrays import distinct
from swjm_core.cohort.spans import Timeline
from swjm_core.tables.column import CATEGORY, DATE, NUMBER, Column
from swjm_core.terms.encoding import encoding_of
from swjm_core.words import listed

MISSING = {"fill": "Fill it in, or use a level 'missing'", "drop": "Leave out those patients"}
REPEATS = {"once": "Count once", "keep": "Keep them all"}
LATE = {"count": "Counts", "ignore": "Does not count"}
FIRST_ONLY = {False: "Every readmission", True: "Only the first"}


def show(draft: Draft, stages: Stages, timeline: Timeline, analysis: Analysis) -> DeltaGenerator:
    """Returns an empty place just under the table."""
    if timeline.candidates:
        st.caption("Tick the columns to select from. Numbers that stand for groups should have the type 'category'.")
        _table(draft, stages, timeline, analysis)
    under_table = st.container()
    missing, rare, first = st.columns(3)
    missing.selectbox(
        "Where a covariate is missing",
        list(MISSING),
        format_func=MISSING.__getitem__,
        help="A patient's previous value is always carried forward first.",
        **draft.option("missing"),
    )
    about = "Levels in at least 5% of patients are never pooled. 0 pools nothing."
    rare.number_input("Pool levels with fewer patients than", 0, step=1, help=about, **draft.option("rare_level"))
    first.selectbox(
        "Readmissions that were recorded",
        list(FIRST_ONLY),
        None,
        FIRST_ONLY.__getitem__,
        placeholder="Judge from the data",
        **draft.option("first_event_only"),
    )
    repeats, late, _ = st.columns(3)
    repeats.selectbox("Identical rows", list(REPEATS), format_func=REPEATS.__getitem__, **draft.option("repeated_rows"))
    if getattr(analysis.layout, "last_contact", None):
        label = "A death after the last contact"
        late.selectbox(label, list(LATE), format_func=LATE.__getitem__, **draft.option("late_deaths"))
    _reference(draft, stages)
    return under_table


def _table(draft: Draft, stages: Stages, timeline: Timeline, analysis: Analysis) -> None:
    options = analysis.options
    declared = dict.fromkeys(options.categorical, CATEGORY) | dict.fromkeys(options.numeric, NUMBER)
    dates = [name for name, column in timeline.candidates.items() if declared.get(name, column.kind) == DATE]
    columns = [column for name, column in timeline.candidates.items() if name not in dates]
    table = pd.DataFrame(
        {
            "Use": [column.name in (analysis.covariates or ()) for column in columns],
            "Column": [column.name for column in columns],
            "Type": [declared.get(column.name, column.kind) for column in columns],
            "Values": draft.once("values", timeline, lambda: [_values(column) for column in columns]),
            "Empty": draft.once("empty", timeline, lambda: [_percent_empty(timeline, column) for column in columns]),
            "Why it starts off": [f"It {stages.off[c.name]}." if c.name in stages.off else "" for c in columns],
        }
    )
    key = f"data-covariates-{draft.token}-{hash(tuple(timeline.candidates))}"

    def apply() -> None:
        for row, edits in st.session_state[key]["edited_rows"].items():
            column = columns[int(row)]
            if "Use" in edits:
                draft.switches[column.name] = edits["Use"]
            if edits.get("Type", table["Type"][int(row)]) != table["Type"][int(row)]:
                _declare(draft, column, edits["Type"])

    config = {
        "Type": st.column_config.SelectboxColumn(options=[NUMBER, CATEGORY], required=True, width=90),
        "Empty": st.column_config.NumberColumn(format="%.0f%%", width=60),
        "Use": st.column_config.CheckboxColumn(width=60),
        "Why it starts off": st.column_config.TextColumn(width=380),
        "Values": st.column_config.TextColumn(width=190),
    }
    fixed = [name for name in table if name not in ("Use", "Type")]
    st.data_editor(table, hide_index=True, disabled=fixed, column_config=config, key=key, on_change=apply)
    if dates:
        st.caption(f"Dates cannot be covariates, so these are not listed: {escape(listed(dates))}.")


def _declare(draft: Draft, column: Column, kind: str) -> None:
    def names(option: str, wanted: str) -> list[str]:
        others = [name for name in getattr(draft.options, option) if name != column.name]
        return others + [column.name] * (kind == wanted != column.kind)

    references = {name: level for name, level in draft.options.references.items() if name != column.name}
    draft.options = replace(
        draft.options,
        categorical=names("categorical", CATEGORY),
        numeric=names("numeric", NUMBER),
        references=references,
    )


def _percent_empty(timeline: Timeline, column: Column) -> float:
    """Of the file's rows that are analysed, such as stays, before any value is carried forward."""
    return 100 * float(column.missing[distinct(timeline.spans.source)].mean())


def _values(column: Column) -> str:
    if column.missing.all():
        return ""
    if column.kind == CATEGORY:
        return listed(column.values.categories, 4, "")
    low, high = int(np.nanargmin(column.values)), int(np.nanargmax(column.values))
    if column.kind == DATE:
        return f"{column.cell(low)} to {column.cell(high)}"
    return "yes or no" if column.is_flag else f"{column.values[low]:.7g} to {column.values[high]:.7g}"


def _reference(draft: Draft, stages: Stages) -> None:
    def set_references(references: dict[str, str]) -> None:
        draft.set_option("references", references)

    if stages.cohort is None:
        if draft.options.references:
            st.button("Reset the reference levels", on_click=set_references, args=[{}])
        return
    categories = {one.name: one for one in encoding_of(stages.cohort).groups if one.level_terms}
    if categories:
        left, middle, _ = st.columns(3)
        category = categories[left.selectbox("Change the reference level of", list(categories))]
        middle.selectbox(
            "Compare its other levels with",
            list(category.level_terms),
            **draft.bound(
                f"reference-{category.name}",
                category.reference,
                lambda level: set_references({**draft.options.references, category.name: level}),
            ),
        )
