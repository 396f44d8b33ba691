"""Files that commands write."""

from pathlib import Path

from swjm_core.errors import InputError


def require_output(path: str, *inputs: str | None) -> None:
    """Refuse, before any work is done, a place that does not exist or that holds one of the command's own inputs."""
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"Cannot write '{path}'. Name a file in a folder that exists.")
    if target.exists() and any(source and Path(source).exists() and target.samefile(source) for source in inputs):
        raise InputError(f"Writing '{path}' would destroy a file that this command reads. Choose another name.")
