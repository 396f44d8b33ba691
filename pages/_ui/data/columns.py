"""The layout and the part that each column plays, each with the reason it was proposed."""

from datetime import date
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from _ui.data import source
from _ui.data.drafts import Draft, Stages
from _ui.text import escape
from swjm_core.cohort.fields import code_counts
from swjm_core.cohort.guess.proposal import Proposal, end_times
from swjm_core.cohort.guess.stay_kinds import codes_in_words
from swjm_core.cohort.ids import identify
from swjm_core.cohort.kinds import LAYOUTS, OUTCOMES, PARTS, STAY_KINDS, column_of
from swjm_core.tables.table import Table

MOST_CODES = 50
NO_CODE = "(none of these)"
TRANSFERS = {"same day": "On the day of discharge", "next day": "On the day of discharge or the next"}
BY_HOSPITAL = "On the day of discharge, or the next in another hospital"
MEANINGS = {"death_only": "death only", "died": "death", "planned": "planned", "inpatient": "inpatient"}


def show(draft: Draft, stages: Stages, table: Table, proposal: Proposal) -> None:
    layout = LAYOUTS[proposal.kind]
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        chosen = draft.bound("layout", proposal.kind, draft.set_kind)
        st.segmented_control("Layout", list(LAYOUTS), format_func=str.capitalize, required=True, **chosen)
        source.template(proposal.kind)
    st.caption(layout.description + ("" if draft.kind else f" Why this one: {proposal.reason.lower()}"))
    if proposal.kind == "admissions":  # first, what no file says by itself
        source.patient_table(draft, stages)
        _follow_up(draft, table, proposal)
        st.markdown("**Which column is which?**")
    plain = [part for part in layout.parts() if part not in OUTCOMES and part != "last_contact"]
    for start in range(0, len(plain), 3):
        for place, part in zip(st.columns(3), plain[start : start + 3], strict=False):
            with place:
                _column(draft, table, proposal, part)
    if proposal.kind == "admissions":
        _transfers(draft, stages, proposal)
    outcomes = [part for part in layout.parts() if part in OUTCOMES]
    for place, part in zip(st.columns(3), outcomes, strict=False):
        with place:
            _outcome(draft, table, proposal, part)
    coded = [
        value[0] for part in outcomes if part not in STAY_KINDS and isinstance(value := proposal.parts.get(part), tuple)
    ]
    for name in dict.fromkeys(coded):
        _code_table(draft, table, proposal, name)
    if proposal.kind != "admissions" and (draft.patients or st.toggle("Add a table of patients", key="data-second")):
        source.patient_table(draft, stages)


def _transfers(draft: Draft, stages: Stages, proposal: Proposal) -> None:
    usual = stages.linked.layout.given() if stages.linked else {}
    st.selectbox(
        "An admission is a transfer, and joins the last stay, if it comes",
        list(TRANSFERS),
        None,
        TRANSFERS.__getitem__,
        placeholder=TRANSFERS[usual.get("transfers", "same day")] if "hospital" not in usual else BY_HOSPITAL,
        width=520,
        **draft.bound("transfers", proposal.parts.get("transfers"), partial(draft.set_part, "transfers")),
    )


def _column(draft: Draft, table: Table, proposal: Proposal, part: str, change: Any = None) -> Any:
    optional = part not in LAYOUTS[proposal.kind].required()
    column = table.find(column_of(proposal.parts[part])) if proposal.parts.get(part) else None
    st.selectbox(
        PARTS[part] + " (optional)" * (optional and part != "last_contact"),
        list(table.columns),
        None,
        placeholder="None" if optional else "Choose a column",
        **draft.bound(part, column and column.name, change or partial(draft.set_part, part)),
    )
    if part in proposal.reasons:
        st.caption(escape(proposal.reasons[part]))
    return column


def _outcome(draft: Draft, table: Table, proposal: Proposal, part: str) -> None:
    def set_column(name: str | None) -> None:
        if name is None or table[name].is_flag:
            draft.set_part(part, name)
        else:
            draft.set_part(part, (name, codes_in_words(table[name], part) if part in STAY_KINDS else ()))

    if (column := _column(draft, table, proposal, part, set_column)) is None:
        return
    codes, value = list(column.labels.categories[: MOST_CODES + 1]), proposal.parts[part]
    if len(codes) > MOST_CODES:
        st.caption("This column has too many different values to be an outcome.")
        return

    def set_codes(chosen: list[str]) -> None:
        draft.parts[part] = column.name if column.is_flag and chosen == ["1"] else (column.name, tuple(chosen))

    chosen = ["1"] if isinstance(value, str) else list(value[1])
    names = {"0": "0 or no", "1": "1 or yes"} if column.is_flag else {}
    st.multiselect(
        f"Values that mean {MEANINGS.get(part, part)}",
        list(dict.fromkeys([*codes, *chosen, NO_CODE])),
        format_func=lambda code: names.get(code, code),
        placeholder="Choose the codes",
        **draft.bound(f"{part}-codes", chosen, set_codes),
    )


def _code_table(draft: Draft, table: Table, proposal: Proposal, name: str) -> None:
    column, parts = table.find(name), proposal.parts
    if column is None or "id" not in parts or len(column.labels.categories) > MOST_CODES:
        return

    def count() -> pd.DataFrame:
        return code_counts(column, identify(table[parts["id"]])[0], end_times(table, parts))

    counts = draft.once(f"codes {name}", (table, [v for v in parts.values() if isinstance(v, str)]), count)
    st.caption(f"The codes in {escape(name)}. Death, like the end of follow-up, is always a patient's last row.")
    shown = {
        "Code": counts.index,
        "Rows": counts["rows"],
        "Last row of a patient": counts["last rows"] / counts["rows"],
    }
    share = {"Last row of a patient": st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1)}
    st.dataframe(pd.DataFrame(shown), hide_index=True, width=520, column_config=share)


def _follow_up(draft: Draft, table: Table, proposal: Proposal) -> None:
    st.markdown("**When does follow-up end?** Give at least one. The earliest applies.")
    end, contact, window = st.columns(3)
    given = proposal.parts.get("study_end")
    end.date_input(
        "Study end date",
        None,
        date(1900, 1, 1),
        date(2300, 1, 1),
        format="YYYY-MM-DD",
        **draft.bound("study_end", given and pd.Timestamp(given).date(), lambda day: draft.parts.update(study_end=day)),
    )
    with contact:
        _column(draft, table, proposal, "last_contact")
    window.number_input(
        "Days after the first discharge",
        0.001,
        100_000.0,
        None,
        30.0,
        "%g",
        placeholder="Such as 365",
        **draft.bound("window", proposal.parts.get("window"), lambda days: draft.parts.update(window=days)),
    )
