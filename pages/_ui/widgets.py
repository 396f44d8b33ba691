"""The parts that every page is built from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import streamlit as st

from _ui.text import escape

if TYPE_CHECKING:
    from swjm_core.charts.theme import Chart


def header(title: str, summary: str) -> None:
    """The page's title, and one sentence on what it shows."""
    st.set_page_config(page_title=f"{title} · swjm")
    st.title(title, anchor=False)
    st.markdown(summary)


def section(title: str, explanation: str = "") -> None:
    st.subheader(title, anchor=False)
    if explanation:
        st.caption(explanation)


def next_step(page: str, label: str, summary: str = "", on_click: Callable[[], None] | None = None) -> None:
    """The button that leads on to `page`, such as "model.py", with a sentence on what comes there."""
    st.divider()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if st.button(label, type="primary", icon=":material/arrow_forward:", icon_position="right"):
            if on_click:
                on_click()
            st.switch_page(page)
        st.caption(summary)


def chart(figure: Chart, description: str | None = None, place: Any = st) -> None:
    """Draw an Altair chart as wide as its `place`, such as a column. `description` is for screen readers."""
    place.altair_chart(figure, width="stretch", alt=description)


def info(text: str) -> None:
    st.info(text, icon=":material/info:")


def notes(messages: Iterable[str]) -> None:
    """Notes from the core, which may quote the user's text."""
    if lines := [escape(message) for message in messages]:
        info(lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines))


def choice(label: str, options: Mapping[Any, str], key: str, **keywords: Any) -> Any:
    """A row of buttons, one of which is always on, at first the first. The choice survives a change of page."""
    return st.segmented_control(
        label,
        list(options),
        default=keywords.pop("default", next(iter(options))),
        format_func=options.__getitem__,
        required=True,
        key=key,
        persist_state="session",
        **keywords,
    )
