"""What the server starts with: a saved model, or else kernels compiling while the first page is on screen."""

import threading
from pathlib import Path
from typing import NamedTuple

import swjm_core as sw

_compiling = threading.Event()


class OpenModel(NamedTuple):
    name: str
    estimate: "sw.Estimate"


_served: OpenModel | None = None


def serve_model(path: str | None) -> None:
    """Open the model that every visitor of this process starts with, if there is one."""
    global _served
    _served = None if path is None else OpenModel(Path(path).name, sw.load_model(path))


def served_model() -> OpenModel | None:
    return _served


def compile_in_background() -> None:
    if _served:  # a saved model predicts without kernels
        return
    _compiling.set()
    threading.Thread(target=_compile, name="swjm-compile", daemon=True).start()


def is_compiling() -> bool:
    return _compiling.is_set()


def _compile() -> None:
    try:
        from swjm_core.server.warm_up import warm_up

        warm_up()
    finally:
        _compiling.clear()
