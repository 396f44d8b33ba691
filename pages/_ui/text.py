"""Users' text stays text wherever Streamlit would read it as Markdown."""

import re

from swjm_core.words import counted as count

__all__ = ["count", "escape"]

# Only what can mean something is escaped, because screen readers get a label with its backslashes.
_MARKUP = re.compile(r"[\\`*_\[\]<>~$&|#:]|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)(?=[.)](?:\s|$))")
# Streamlit also rewrites text after Markdown has parsed it: arrows and dashes, :emoji:, icons and bare links.
# A word joiner, which is invisible, breaks those patterns.
_REWRITTEN = re.compile(r"(?<=[-<>~])(?=[-=>])|(?<=:)(?=\S)|(?<=\bwww)(?=\.)|(?=@)", re.IGNORECASE)


def escape(text: object) -> str:
    """For labels, alerts, captions, metrics, tabs and radio options. Tables and select boxes need no escaping."""
    one_line = " ".join(str(text).split())
    return _LIST_NUMBER.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", _REWRITTEN.sub("\u2060", one_line)))
