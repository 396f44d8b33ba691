"""A hospital's tables: which is which, who is in the cohort, and what is made from codes and results."""

from collections.abc import Callable, Mapping
from datetime import date
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from _ui.data import source
from _ui.data.drafts import Draft, Stages
from _ui.text import escape
from swjm_core.cohort.hospital.arrangement import LONG
from swjm_core.cohort.hospital.eligibility import describe
from swjm_core.cohort.hospital.linking import long_columns
from swjm_core.cohort.recipe import COLUMNS, STANDARDS, TABLES, Condition
from swjm_core.tables.column import DATE, NUMBER, Column
from swjm_core.tables.table import Table

TITLES = dict(zip(TABLES, ("Stays", "Patients", "Codes", "Measurements", "Names of codes or tests"), strict=True))
MOST_VALUES, FEW_NUMBERS = 200, 6
CODES_HELP = "Separate codes with commas. I50 takes in I50.1 and I50.9, and I20-I25 is a range."


def tables(draft: Draft, stages: Stages) -> None:
    found = stages.tables
    if found and found.standard:
        st.caption(f"Recognised as {STANDARDS[found.standard]}. Change these only if your export differs from it.")
    if len(stages.names) > 1:
        chosen = found.names if found else draft.recipe.tables
        for place, (part, title) in zip(st.columns(len(TITLES)), TITLES.items(), strict=True):
            change = partial(draft.set_table, part, chosen, found.standard if found else None)
            bound = draft.bound(f"table-{part}", chosen.get(part), change)
            place.selectbox(title, stages.names, None, placeholder="None", **bound)
    if found and stages.table and stages.proposal:
        main_id = stages.table.find(stages.proposal.parts.get("id", ""))
        for part, columns in long_columns(found, draft.recipe, main_id).items():
            _long_columns(draft, part, found.long[part].head, columns)
        if set(found.long) & set(LONG) and stages.proposal.kind == "admissions":
            _stay_columns(draft, stages, stages.table)
    label = "Add tables: diagnosis codes, test results or patients. One with the name of an earlier table replaces it"
    source.uploader(label, "more", draft.add_files, None, accept_multiple_files=True)


def _long_columns(draft: Draft, table: str, head: Table, columns: Mapping[str, str | None]) -> None:
    st.markdown(f"**{TITLES[table]}**")
    with st.container(horizontal=True):
        for part, title in COLUMNS[table].items():
            column = head.find(columns[part] or "")
            bound = draft.bound(f"{table}-{part}", column and column.name, partial(draft.set_column, table, part))
            st.selectbox(title, list(head.columns), None, placeholder="None", width=170, **bound)


def _stay_columns(draft: Draft, stages: Stages, table: Table) -> None:
    settled = stages.linked.settled if stages.linked else {}
    stay_id, emergency = (getattr(draft.recipe, name) or settled.get(name) for name in ("stay_id", "emergency"))
    name, values = (emergency, ("1",)) if isinstance(emergency, str) else emergency or (None, ())
    column, names = table.find(name or ""), list(table.columns)
    st.markdown("**Stays**")
    left, middle, right = st.columns(3)
    own = table.find(stay_id or "")
    bound = draft.bound("stay_id", own and own.name, lambda name: draft.set_recipe(stay_id=name))
    left.selectbox("Stay id that the codes refer to", names, None, placeholder="None", **bound)
    bound = draft.bound(
        "emergency", column and column.name, lambda name: draft.set_recipe(emergency=name and (name, ()))
    )
    middle.selectbox(
        "Column that marks emergency visits", names, None, placeholder="None", help="LACE needs it.", **bound
    )
    if column:
        bound = draft.bound("emergency-values", list(values), lambda codes: draft.set_recipe(emergency=(name, codes)))
        right.multiselect("Values that mean an emergency visit", _choices(column, values), **bound)


def _choices(column: Column, chosen: Any) -> list[str]:
    return list(dict.fromkeys([*column.labels.categories[:MOST_VALUES], *chosen]))


def rules(draft: Draft, table: Table, dated: bool) -> None:
    recipe = draft.recipe
    first = "Follow-up starts at each patient's first stay that meets" if dated else "A patient's first row must meet"
    st.caption(f"{first} every rule. Each rule is a line of the patient flow.")
    with st.container(horizontal=True):
        _codes(draft, "Index codes", "index_codes", "Any, or like I50")
        for name, label in (("min_age", "Youngest age"), ("max_age", "Oldest age")):
            bound = draft.bound(name, getattr(recipe, name), partial(_set, draft, name))
            st.number_input(label, 0.0, None, None, 1.0, "%g", placeholder="Any", width=130, **bound)
        for name, label in (("discharged_from", "Discharged from"), ("discharged_until", "Discharged until")):
            if dated or getattr(recipe, name):
                day = pd.to_datetime(getattr(recipe, name), errors="coerce")
                bound = draft.bound(name, None if pd.isna(day) else day.date(), partial(_set, draft, name))
                st.date_input(label, None, date(1900, 1, 1), date(2300, 1, 1), format="YYYY-MM-DD", width=150, **bound)
    for name, condition in recipe.where.items():
        _removable(
            f"Only with {describe(name, condition)}", f"where-{name}", partial(draft.set_entry, "where", name, None)
        )
    with st.container(horizontal=True):
        names = [name for name, column in table.columns.items() if column.kind != DATE]
        key = f"data-where-{draft.token}"
        if chosen := st.selectbox(
            "Or by a column's values", names, None, placeholder="Choose a column", key=key, width=240
        ):
            _condition(draft, table[chosen], recipe.where.get(chosen))


def _set(draft: Draft, name: str, value: Any) -> None:
    draft.set_recipe(**{name: value})


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _codes(draft: Draft, label: str, name: str, placeholder: str) -> None:
    bound = draft.bound(name, ", ".join(getattr(draft.recipe, name)), lambda text: _set(draft, name, _items(text)))
    st.text_input(label, placeholder=placeholder, help=CODES_HELP, width=240, **bound)


def _removable(text: str, key: str, remove: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(escape(text), width="content")
        st.button("Remove", key=f"data-remove-{key}", type="tertiary", icon=":material/close:", on_click=remove)


def _condition(draft: Draft, column: Column, condition: Condition | None) -> None:
    change = partial(draft.set_entry, "where", column.name)
    if column.kind != NUMBER or len(column.labels.categories) <= FEW_NUMBERS:
        chosen = list(condition) if isinstance(condition, tuple) else []
        bound = draft.bound(f"where-{column.name}", chosen, change)
        st.multiselect("Values to keep", _choices(column, chosen), accept_new_options=True, width=400, **bound)
        return
    limits = dict(condition) if isinstance(condition, Mapping) else {}

    def set_limit(limit: str, number: float | None) -> None:
        change({own: at for own, at in (limits | {limit: number}).items() if at is not None})

    for limit, label in (("min", "At least"), ("max", "At most")):
        bound = draft.bound(f"where-{column.name}-{limit}", limits.get(limit), partial(set_limit, limit))
        st.number_input(label, value=None, format="%g", placeholder="Any", width=130, **bound)


def candidates(draft: Draft, stages: Stages, table: Table, dated: bool) -> None:
    """What is made from the long tables, and the score to compare the model with."""
    recipe, long = draft.recipe, stages.tables.long if stages.tables else {}
    with st.container(horizontal=True):
        numbers = [name for name, column in table.columns.items() if column.kind == NUMBER]
        score = table.find(recipe.existing_score or "")
        st.selectbox(
            "Existing score",
            list(dict.fromkeys([*numbers, *([score.name] if score else [])])),
            None,
            placeholder="LACE" if stages.timeline and "LACE" in stages.timeline.scores else "None",
            help="A score that you use now. The model is compared with it, and it is no covariate.",
            width=240,
            **draft.bound("existing_score", score and score.name, partial(_set, draft, "existing_score")),
        )
        if "measurements" in long:
            bound = draft.bound("lookback", recipe.lookback, partial(_set, draft, "lookback"))
            label = "Ignore results this old" + " (days)" * dated
            st.number_input(label, 0.0, None, None, 30.0, "%g", placeholder="No limit", width=240, **bound)
        if "codes" in long and not dated:
            _codes(draft, "Codes that count as the readmission", "readmission_codes", "None")
    if "codes" in long:
        for name, codes in recipe.code_lists.items():
            _removable(f"{name}: {', '.join(codes)}", f"list-{name}", partial(draft.set_code_list, name, []))
        _pair(
            "A code list of your own",
            "Its codes",
            "I48, I49.5",
            lambda name, text: draft.set_code_list(name, _items(text)),
        )
    if "measurements" in long:
        answers = draft.options.units if isinstance(draft.options.units, Mapping) else {}
        for test, units in answers.items():
            _removable(f"{test}: {units}", f"units-{test}", partial(draft.set_units, test, ""))
        _pair("A test in several units", "The units that count", "umol/L; mg/dL x 88.4", draft.set_units)


def _pair(name_label: str, value_label: str, example: str, add: Callable[[str, str], None]) -> None:
    """Two fields and a button, which adds one entry."""
    keys = [f"data-new-{label}" for label in (name_label, value_label)]

    def submitted() -> None:
        name, value = (st.session_state[key].strip() for key in keys)
        if name and value:
            add(name, value)
            st.session_state.update(dict.fromkeys(keys, ""))
        else:
            st.toast("Fill in both fields.")

    with st.form(name_label, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(name_label, placeholder="Its name", key=keys[0], width=240)
        st.text_input(value_label, placeholder=f"Like {example}", key=keys[1], width=400)
        st.form_submit_button("Add", on_click=submitted, key=f"data-add-{name_label}")
