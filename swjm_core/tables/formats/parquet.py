"""Parquet files."""

from typing import Any

import pyarrow as pa

from swjm_core.tables.grid import Grid, frame_grid
from swjm_core.tables.limits import require_shape, require_within
from swjm_core.tables.options import Reading


def read_parquet(data: bytes, reading: Reading) -> Grid:
    from pyarrow import parquet

    # Counted in nanoseconds, as they are by default, dates after 2262 wrap round.
    file = parquet.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
    require_shape(file.metadata.num_rows, file.metadata.num_columns)
    size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
    require_within("bytes", size, "Once decompressed, the file")
    table = file.read()
    described = (table.schema.pandas_metadata or {}).get("columns", ())
    declared = {column.get("field_name") for column in described if column["pandas_type"] == "categorical"}
    for position, field in enumerate(table.schema):
        if _only_compressed(field, declared):
            table = table.set_column(position, field.name, table.column(position).cast(field.type.value_type))
    return frame_grid(table.to_pandas(date_as_object=False, split_blocks=True))


def _only_compressed(field: Any, declared: set[str]) -> bool:
    """A dictionary lists values as they first appear. That is no order of levels, unless the writer says so."""
    return pa.types.is_dictionary(field.type) and not field.type.ordered and field.name not in declared
