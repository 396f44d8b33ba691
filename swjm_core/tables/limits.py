"""How much input is taken. Anything larger is refused before the work starts."""

from swjm_core.errors import InputError

LIMITS = {
    "bytes": 4_000_000_000,  # of a file, and again after decompression
    "rows": 5_000_000,
    "columns": 5_000,
    "cells": 300_000_000,
    "terms": 5_000,
}
REPAIRS = {
    "bytes": "Keep only the columns you need, or save the table as Parquet.",
    "rows": "Use a random sample of the patients, with all of their rows.",
    "columns": "Keep only the columns you need.",
    "cells": "Keep only the columns you need, or a random sample of the patients.",
    "terms": "Switch off categories with many levels, or group their levels.",
}


def require_within(measure: str, count: int, subject: str = "The table") -> None:
    if count > LIMITS[measure]:
        raise InputError(f"{subject} has more than {LIMITS[measure]:,} {measure}, the limit. {REPAIRS[measure]}")


def require_shape(rows: int, columns: int) -> None:
    require_within("rows", rows)
    require_within("columns", columns)
    require_within("cells", rows * columns)


def describe_limits() -> str:
    return (
        f"Up to {LIMITS['bytes'] / 1e9:g} GB (also after decompression), {LIMITS['rows']:,} rows, "
        f"{LIMITS['columns']:,} columns, {LIMITS['cells']:,} cells and {LIMITS['terms']:,} model terms."
    )
