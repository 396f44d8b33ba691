"""What commands print, and the files that they write."""

import json
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from swjm_core.display.results import strict_json
from swjm_core.errors import InputError
from swjm_core.words import wrapped


def require_output(path: str | None, *inputs: str | None) -> None:
    """Refuse, before any work is done, a place that does not exist or that holds one of the command's own inputs."""
    if not path:
        return
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"Cannot write '{path}'. Name a file in a folder that exists.")
    if target.exists() and any(source and Path(source).exists() and target.samefile(source) for source in inputs):
        raise InputError(f"Writing '{path}' would destroy a file that this command reads. Choose another name.")


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(strict_json(record), indent=2))


def print_report(parts: Iterable[str], notes: Iterable[str]) -> None:
    """Sentences are wrapped, and tables are not."""
    shown = [part if "\n" in part else textwrap.fill(part, 110) for part in parts]
    remarks = "\n".join(wrapped(notes, "Note: "))
    print("\n\n".join([*shown, remarks]).rstrip())
