"""DuckDB, in this process and in memory. It fetches nothing, writes nothing, and opens only the files it was given.

No text of the user's enters a query: paths and cells are parameters or tables, and columns go by position.
"""

import glob
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta, timezone
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from swjm_core.cohort.hospital.export import GZIP, RawTable
from swjm_core.errors import InputError
from swjm_core.tables.column import CATEGORY, DATE, Column
from swjm_core.tables.dates import as_stamps
from swjm_core.threads import thread_count

BATCH = 250_000  # rows
SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",  # patients' rows are never spilled to disk
    "preserve_insertion_order": False,
}
# The size of a file is not known to the planner, which would otherwise hold its rows in memory to join them.
SESSION = """
    SET disabled_optimizers = 'join_order,build_side_probe_side';
    SET TimeZone = 'UTC'; SET enable_external_access = false; SET streaming_buffer_size = '64MB';
    SET enable_progress_bar = false"""
MEASURED = ("date", "recorded", "value")  # parts whose cells count by their meaning, and not their spelling


def query(table: RawTable, columns: Mapping[str, str], sql: str, **frames: pd.DataFrame) -> Iterator[pa.RecordBatch]:
    """The rows of `sql`, in which `frames` are tables, and `cells` is `table`'s `columns` as text, named by part."""
    import duckdb

    try:
        with ExitStack() as files, duckdb.connect(config=SETTINGS | {"threads": thread_count()}) as database:
            origin, places, parameters = _origin(table, columns, database, files)
            for name, frame in frames.items():
                database.register(name, pa.Table.from_pandas(frame, preserve_index=False))
            paths = [str(table.source), parameters["path"]] if parameters else []
            database.execute("SET allowed_paths = $paths", {"paths": paths})
            database.execute(SESSION)
            named = ", ".join(f'CAST(#{place + 1} AS VARCHAR) AS "{part}"' for part, place in places.items())
            rows = database.sql(f"WITH cells AS (SELECT {named} FROM {origin}) {sql}", params=parameters)
            yield from rows.to_arrow_reader(BATCH)
    except (duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException, pa.ArrowInvalid, OSError):
        raise InputError(  # the library's own message would quote a patient's row
            f"'{table.name}' could not be read to its end. A table this large must be Parquet, or UTF-8 text with its "
            "column names on the first row and as many cells on every row. Export it again in that form."
        ) from None


def _origin(
    table: RawTable, columns: Mapping[str, str], database: Any, files: ExitStack
) -> tuple[str, dict[str, int], dict[str, Any]]:
    """What to select from, the position there of each part's column, and the parameters that it takes."""
    if not table.is_large:
        database.register("source", pa.table({part: _cells(table, name, part) for part, name in columns.items()}))
        return "source", {part: place for place, part in enumerate(columns)}, {}
    header = list(table.head.columns)
    places = {part: header.index(table.head[name].name) for part, name in columns.items()}
    if not isinstance(table.source, Path):
        database.register("source", files.enter_context(_stream(table)))
        return "source", places, {}
    path = {"path": glob.escape(str(table.source))}
    if table.form == "parquet":
        return "read_parquet($path)", places, path
    separator, names = _text_layout(table)
    options = "columns = $columns, delim = $separator, compression = $packing, header = true, auto_detect = false"
    packing = "gzip" if table.magic.startswith(GZIP) else "none"
    given = {"columns": dict.fromkeys(names, "VARCHAR"), "separator": separator, "packing": packing}
    return f"""read_csv($path, {options}, quote = '"', escape = '"')""", places, path | given


def _text_layout(table: RawTable) -> tuple[str, Sequence[str]]:
    first_line = table.start.splitlines()[0].decode(errors="replace")
    return max(",\t;|", key=first_line.count), [f"column{place}" for place in range(len(table.head.columns))]


@contextmanager
def _stream(table: RawTable) -> Iterator[Any]:
    """A large table that is no file of its own, such as one in a zip, a batch of rows at a time."""
    with table.opened() as file:
        if table.form == "parquet":
            whole = parquet.ParquetFile(file)
            yield pa.RecordBatchReader.from_batches(whole.schema_arrow, whole.iter_batches())
        else:
            separator, names = _text_layout(table)
            yield csv.open_csv(
                file,
                csv.ReadOptions(column_names=names, skip_rows=1),
                csv.ParseOptions(delimiter=separator, newlines_in_values=True),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
                ),
            )


def _cells(table: RawTable, name: str, part: str) -> Any:
    """One column of a table that is in memory."""
    if isinstance(frame := table.source, pd.DataFrame):
        own = [own for own in frame.columns if str(own) == table.head[name].name]
        if len(own) == 1:
            cells = frame[own[0]]
            return pa.array(cells if cells.dtype.kind in "iufM" else cells.astype("str"), from_pandas=True)
    column = table.whole[name]
    return _understood(column.settled()) if part in MEASURED else pa.array(_as_written(column))


def _as_written(column: Column) -> Any:
    column = column.unmarked or column
    return (column.labels if column.text is None else column.text).astype("str")


def _understood(column: Column) -> Any:
    """Numbers and dates in their plainest form, and as written where they are neither."""
    if column.kind == CATEGORY:
        return pa.array(_as_written(column))
    if column.utc_offset is not None:
        clock = timezone(timedelta(seconds=column.utc_offset))
        return pa.array(as_stamps(column.values).dt.tz_localize(clock).astype("str"))
    plain = pa.array(
        as_stamps(column.values).dt.as_unit("s") if column.kind == DATE else column.values, from_pandas=True
    )
    return plain if column.text is None else pc.coalesce(plain.cast(pa.large_string()), pa.array(_as_written(column)))
