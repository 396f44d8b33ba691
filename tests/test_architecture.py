"""Imports point one way. That the first page loads neither numba nor scikit-learn is in pages/test_walk.py."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
CORE = sorted((ROOT / "swjm_core").rglob("*.py"))

# A module may import from its own line and those above. The longest name that matches it gives its line.
LAYERS = [
    "__init__ arrays errors jit monitor threads",
    "data",
    "models",
    "selection",
    "prediction",
    "fitting",
    "analysis",
    "display.effects display.horizons display.wording",  # words and times, which verdicts use too
    "evaluation",
    "companions",
    "warm_up",
    "charts display",
    "reports",
    "access guard startup",
    "commands",
    "cli __main__",
]
LAYER_OF = {name: layer for layer, names in enumerate(LAYERS) for name in names.split()}


def imports(file):
    """Every import, wherever it stands: `from a import b` gives "a.b", and so does `sw.b`."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'swjm_core.' * node.level}{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "sw":
            yield f"swjm_core.{node.attr}"


HOMES = {name.rpartition(".")[2]: name for name in imports(ROOT / "swjm_core" / "__init__.pyi")}


def layer(name):
    parts = name.split(".")[1:]
    if parts[0] in HOMES:
        parts = HOMES[parts[0]].split(".")[1:]
    known = [prefix for prefix in (".".join(parts[:2]), parts[0]) if prefix in LAYER_OF]
    assert known, f"Give {name} a place in LAYERS."
    return LAYER_OF[known[0]]


def module(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts)


def importers(*packages):
    return {module(file) for file in CORE if any(name.split(".")[0] in packages for name in imports(file))}


def test_the_core_imports_only_from_earlier_layers():
    pairs = {(module(file), name) for file in CORE for name in imports(file) if name.startswith("swjm_core.")}
    assert len(pairs) > 100
    assert not sorted((importer, name) for importer, name in pairs if layer(name) > layer(importer))


def test_the_core_uses_streamlit_only_to_start_it():
    assert importers("streamlit") == {"swjm_core.commands.dashboard"}


def test_the_core_knows_nothing_of_the_pages():
    assert not importers("pages", "_ui", "app")
