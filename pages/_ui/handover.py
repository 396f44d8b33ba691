"""Handing the browser a file that must hold whatever was typed last.

A download button would fetch its file while the click was still committing the last field, and get the former values.
A plain button reruns the page with that field first. The file then comes with the page, and has no address of its own.
"""

from base64 import b64encode
from mimetypes import guess_type
from uuid import uuid4

import streamlit as st

# The browser may run a script again when it redraws, so each is marked as done.
SAVE = """<script>
if (window.lastFile !== "{mark}") {{
    window.lastFile = "{mark}";
    const link = document.createElement("a");
    const bytes = Uint8Array.from(atob("{content}"), letter => letter.charCodeAt(0));
    link.href = URL.createObjectURL(new Blob([bytes], {{type: "{kind}"}}));
    link.download = "{file}";
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}}
</script>"""


def send(content: bytes, file: str) -> None:
    """`file` is a name of ours, never the user's text."""
    parts = {"mark": uuid4().hex, "content": b64encode(content).decode(), "file": file, "kind": guess_type(file)[0]}
    st.html(SAVE.format(**parts), unsafe_allow_javascript=True)
