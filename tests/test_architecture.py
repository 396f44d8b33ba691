"""Imports point one way. That the first page loads neither numba nor scikit-learn is in pages/test_walk.py."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
CORE = sorted((ROOT / "swjm_core").rglob("*.py"))


def imports(file):
    """Every import, wherever it stands: `from a import b` gives "a.b", and so does `sw.b`."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'swjm_core.' * node.level}{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "sw":
            yield f"swjm_core.{node.attr}"


def module(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts)


def importers(*packages):
    return {module(file) for file in CORE if any(name.split(".")[0] in packages for name in imports(file))}


def test_the_core_uses_streamlit_only_to_start_it():
    assert importers("streamlit") == {"swjm_core.commands.dashboard"}


def test_the_core_knows_nothing_of_the_pages():
    assert not importers("pages", "_ui", "app")
