"""The selected variables, a card per role."""

import streamlit as st

from _ui.text import escape
from swjm_core import Fit
from swjm_core.charts.variables import ROLE_COLOURS
from swjm_core.selection.roles import NOT_SELECTED, ROLES, WITHOUT_ROLE

MEANINGS = (
    "Both outcomes rise or fall together",
    "One outcome rises as the other falls",
    "No evidence for death",
    "No evidence for readmission",
)
MAX_NAMES = 12


def show(fit: Fit) -> None:
    in_order = fit.roles[fit.summary()["variable"].unique()]
    for column, role, meaning in zip(
        st.container(key="roles").columns(len(ROLES), border=True), ROLES, MEANINGS, strict=True
    ):
        names = list(in_order.index[in_order == role])
        with column.container(gap="xsmall"):
            st.html(f'<div style="height:4px;border-radius:2px;background:{ROLE_COLOURS[role]}"></div>')
            st.markdown(f"**{role.capitalize()}** · {len(names)}")
            st.caption(meaning)
            st.markdown("  \n".join(_listed(names)) or ":gray[None]")
    rest = []
    for role in WITHOUT_ROLE:
        if names := list(in_order.index[in_order == role]):
            rest.append(f"**{role.capitalize()} ({len(names)}):** {', '.join(_listed(names))}.")
    if left_out := int((fit.roles == NOT_SELECTED).sum()):
        rest.append(f"**Not selected:** {left_out:,} of the {len(fit.roles):,} variables offered.")
    if fit.confirmed is None:
        rest.append("Confirmation is off, so these roles are untested, and too many variables may look shared.")
    st.caption(" ".join(rest))


def _listed(names: list[str]) -> list[str]:
    more = [f"and {len(names) - MAX_NAMES:,} more"] if len(names) > MAX_NAMES else []
    return [*map(escape, names[:MAX_NAMES]), *more]
