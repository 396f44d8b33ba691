"""Compiling the kernels while the first page is already on screen."""

import threading

_compiling = threading.Event()


def compile_in_background() -> None:
    _compiling.set()
    threading.Thread(target=_compile, name="swjm-compile", daemon=True).start()


def is_compiling() -> bool:
    return _compiling.is_set()


def _compile() -> None:
    try:
        from swjm_core.warm_up import warm_up

        warm_up()
    finally:
        _compiling.clear()
