"""DuckDB, in this process and in memory. It fetches nothing, writes nothing, and opens only the files it was given.

No text of the user's enters a query: paths and cells are parameters or tables, and columns go by position.
"""

import glob
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from swjm_core.cohort.hospital.export import GZIP, RawTable
from swjm_core.errors import InputError
from swjm_core.monitor import Monitor
from swjm_core.tables.column import CATEGORY, DATE, Column
from swjm_core.tables.dates import as_stamps
from swjm_core.threads import thread_count

MEMORY = "3GB"
POLL = 0.1  # seconds between looks at a query's progress
SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",  # patients' rows are never spilled to disk
    "memory_limit": MEMORY,
    "preserve_insertion_order": False,
}
MEASURED = ("date", "recorded", "value")  # parts whose cells count by their meaning, and not their spelling


def query(
    table: RawTable, columns: Mapping[str, str], sql: str, monitor: Monitor, stage: str, **inputs: Any
) -> pd.DataFrame:
    """The result of `sql`, in which `cells` is `table` as text, with these columns named for their parts.

    Each of `inputs` is a DataFrame, which is a table in the query, or else a parameter.
    """
    import duckdb

    frames = {name: one for name, one in inputs.items() if isinstance(one, pd.DataFrame)}
    parameters = {name: one for name, one in inputs.items() if name not in frames}
    try:
        with duckdb.connect(config=SETTINGS | {"threads": thread_count()}) as database, ExitStack() as files:
            origin, places, own = _origin(table, columns, database, files)
            for name, frame in frames.items():
                database.register(name, pa.Table.from_pandas(frame, preserve_index=False))
            database.execute("SET allowed_paths = $paths", {"paths": [str(table.source), own["path"]] if own else []})
            database.execute("SET TimeZone = 'UTC'; SET enable_external_access = false")
            database.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
            named = ", ".join(f'CAST(#{place + 1} AS VARCHAR) AS "{part}"' for part, place in places.items())
            text = f"WITH cells AS (SELECT {named} FROM {origin}) {sql}"
            return _watched(database, text, parameters | own, monitor, stage)
    except duckdb.OutOfMemoryException:
        raise InputError(
            f"Joining '{table.name}' needs more than {MEMORY} of memory, the limit. Nothing is spilled to disk, so "
            "use fewer patients or fewer tests."
        ) from None
    except (duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException, pa.ArrowInvalid):
        raise InputError(  # the library's own message would quote a patient's row
            f"'{table.name}' could not be read to its end. A table this large must be Parquet, or UTF-8 text with its "
            "column names on the first row and as many cells on every row. Export it again in that form."
        ) from None


def _watched(database: Any, sql: str, parameters: dict[str, Any], monitor: Monitor, stage: str) -> pd.DataFrame:
    monitor.update(0, stage)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(lambda: database.sql(sql, params=parameters).to_arrow_table())
        try:
            while wait([running], POLL).not_done:
                monitor.update(max(database.query_progress(), 0) / 100, stage)
        except BaseException:
            database.interrupt()
            raise
    return running.result().to_pandas()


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
    if column.kind == CATEGORY or column.utc_offset:
        return pa.array(_as_written(column))
    plain = pa.array(
        as_stamps(column.values).dt.as_unit("s") if column.kind == DATE else column.values, from_pandas=True
    )
    return plain if column.text is None else pc.coalesce(plain.cast(pa.large_string()), pa.array(_as_written(column)))
