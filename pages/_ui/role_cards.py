"""The selected variables, a card per role."""

import streamlit as st

from _ui import widgets
from _ui.text import escape
from swjm_core import Fit
from swjm_core.charts.variables import ROLE_COLOURS
from swjm_core.display.effects import marked_names
from swjm_core.selection.refit import FAILED
from swjm_core.selection.roles import NOT_SELECTED, ROLES, WITHOUT_ROLE

MEANINGS = (
    "Both outcomes rise or fall together",
    "One outcome rises as the other falls",
    "No evidence for death",
    "No evidence for readmission",
)
MAX_NAMES = 12


def show(fit: Fit) -> None:
    """The cards, what became of the other variables, and the fit's notes."""
    if not fit.converged:
        st.warning(f"**Do not rely on these results.** {FAILED}", icon=":material/warning:")
    marked = marked_names(fit.summary())
    in_order = fit.roles[marked.index]
    for column, role, meaning in zip(
        st.container(key="roles").columns(len(ROLES), border=True), ROLES, MEANINGS, strict=True
    ):
        names = list(marked[in_order == role])
        with column.container(gap="xsmall"):
            st.html(f'<div style="height:4px;border-radius:2px;background:{ROLE_COLOURS[role]}"></div>')
            st.markdown(f"**{role.capitalize()}** · {len(names)}")
            st.caption(meaning)
            st.markdown("  \n".join(_listed(names)) or ":gray[None]")
    rest = []
    for role in WITHOUT_ROLE:
        if names := list(marked[in_order == role]):
            rest.append(f"**{role.capitalize()} ({len(names)}):** {', '.join(_listed(names))}.")
    if left_out := int((fit.roles == NOT_SELECTED).sum()):
        fate = "Not fitted" if fit.prespecified else "Not selected"
        rest.append(f"**{fate}:** {left_out:,} of the {len(fit.roles):,} variables.")
    if fit.confirmed is None:
        rest.append("Confirmation is off, so these roles are untested, and too many variables may look shared.")
    st.caption(" ".join(rest))
    widgets.notes(note for note in fit.notes if note != FAILED)


def _listed(names: list[str]) -> list[str]:
    more = [f"and {len(names) - MAX_NAMES:,} more"] if len(names) > MAX_NAMES else []
    return [*map(escape, names[:MAX_NAMES]), *more]
