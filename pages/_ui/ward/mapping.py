"""The panel in which a visitor says which column is which, and what an odd cell means."""

from functools import partial
from typing import Any

import streamlit as st

from _ui.text import count, escape
from _ui.ward.desk import Desk
from swjm_core.terms.inputs import Input
from swjm_core.ward.ranking import carried_columns
from swjm_core.ward.roster import Roster
from swjm_core.ward.values import Values

MOST_CELLS = 12  # of one variable, offered at a time
UNKNOWN = "(unknown)"
WIDTH = 230


def panel(desk: Desk, roster: Roster, values: Values) -> None:
    counts = {"variable": len(values.absent), "cell": sum(len(own.unreadable_cells) for own in values.cells.values())}
    with st.expander("Columns and values", icon=":material/table_edit:", key="ward-mapping"):
        _shown_columns(desk, roster, values)
        _meanings(desk, values)
        _columns(desk, values)
    if unsettled := [count(number, noun) for noun, number in counts.items() if number]:
        st.caption(f"Could not find or read {' and '.join(unsettled)}. Point them out under Columns and values.")


def _shown_columns(desk: Desk, roster: Roster, values: Values) -> None:
    names = list(roster.own_row.columns)
    with st.container(horizontal=True, gap="medium"):
        chosen = desk.bound("id", roster.id_column, lambda name: desk.set_scope(id=name))
        st.selectbox("Column with the patient id", names, None, placeholder="Automatic", width=WIDTH, **chosen)
        carried = carried_columns(roster, values, desk.choices_for(roster))
        shown = desk.bound("carry", carried, lambda names: desk.choose(carry=tuple(names)))
        st.multiselect("Also show", names, placeholder="Such as name, bed and ward", **shown)
    if not roster.period and (roster.history is not None or not desk.scope.history):
        history = desk.bound("history", desk.scope.history, lambda on: desk.set_scope(history=on))
        st.toggle("Take each patient's history from their rows", **history)


def _meanings(desk: Desk, values: Values) -> None:
    offered = [(own, cell) for own in values.inputs for cell in _odd_cells(desk, own, values)[:MOST_CELLS]]
    if not offered:
        return
    st.markdown("**What these cells mean**")
    with st.container(horizontal=True):
        for variable, cell in offered:
            label, now = escape(f"“{cell}” in {variable.name}"), values.cells[variable.name].meaning(cell)
            keep = partial(_keep_meaning, desk, variable.name, cell)
            if variable.choices:
                text = UNKNOWN if now is None else variable.text(now)
                options = [UNKNOWN, *map(variable.text, variable.choices)]
                st.selectbox(label, options, width=WIDTH, **desk.bound(f"cell-{variable.name}-{cell}", text, keep))
            else:
                number = desk.bound(f"cell-{variable.name}-{cell}", now, keep)
                st.number_input(label, value=None, format="%g", placeholder="Unknown", width=WIDTH, **number)


def _odd_cells(desk: Desk, variable: Input, values: Values) -> list[str]:
    """Those that were unreadable, doubtful, respelled or explained. Beside a stray 2, even a 1 may not mean yes."""
    own = values.cells[variable.name]
    doubtful = own.written[list(variable.questions(values.frame[variable.name]))]
    odd = {*own.unreadable_cells, *doubtful, *own.matched, *desk.choices.values.get(variable.name, ())}
    if variable.choices and not variable.is_text and "2" in odd:
        odd.add("1")
    return [cell for cell in own.written.remove_unused_categories().categories if cell in odd] if odd else []


def _keep_meaning(desk: Desk, name: str, cell: str, meaning: Any) -> None:
    earlier = desk.choices.values
    desk.choose(values={**earlier, name: {**earlier.get(name, {}), cell: None if meaning == UNKNOWN else meaning}})


def _columns(desk: Desk, values: Values) -> None:
    st.markdown("**The column that holds each of the model's variables**")
    options = [UNKNOWN, *values.table.columns]
    with st.container(horizontal=True):
        for name in sorted(values.matches, key=lambda name: values.table.find(name) is not None):
            match = values.matches[name]
            chosen = desk.bound(f"column-{name}", match.column or UNKNOWN, partial(_keep_column, desk, name))
            st.selectbox(escape(name), options, width=WIDTH, **chosen)


def _keep_column(desk: Desk, name: str, column: str) -> None:
    desk.choose(columns={**desk.choices.columns, name: None if column == UNKNOWN else column})
