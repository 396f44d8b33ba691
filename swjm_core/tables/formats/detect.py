"""From a file's bytes to its untyped columns. The contents decide the format, whatever the file is called."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from swjm_core.errors import InputError
from swjm_core.tables.formats.delimited import read_delimited
from swjm_core.tables.formats.parquet import read_parquet
from swjm_core.tables.formats.r_files import read_r
from swjm_core.tables.formats.statistics import read_statistics
from swjm_core.tables.formats.workbook import read_workbook
from swjm_core.tables.grid import Grid
from swjm_core.tables.limits import require_within
from swjm_core.tables.options import Reading

PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}


def read_grid(data: bytes, reading: Reading) -> Grid:
    require_within("bytes", len(data), "The file")
    title = "a compressed file"
    try:
        data = _unpack(data)
        title, reader = next((title, reader) for magic, title, reader in FORMATS if re.match(magic, data[:32], re.S))
        return reader(data, reading)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(
            f"The file could not be read as {title}. It may be damaged, cut short or protected by a password. "
            "Export it again, or save it as CSV."
        ) from error


def _unpack(data: bytes) -> bytes:
    packer = next((packer for magic, packer in PACKERS.items() if data.startswith(magic)), None)
    if packer is None:
        return data
    unpacked = io.BytesIO()
    with packer.open(io.BytesIO(data)) as stream:
        while block := stream.read(1 << 24):
            require_within("bytes", unpacked.tell() + len(block), "Once decompressed, the file")
            unpacked.write(block)
    return unpacked.getvalue()


FORMATS: list[tuple[bytes, str, Callable[[bytes, Reading], Grid]]] = [
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0", "a workbook", read_workbook),
    (rb"PAR1", "a Parquet file", read_parquet),
    (rb"\$FL[23]", "an SPSS file", partial(read_statistics, "sav")),
    (rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01", "a Stata file", partial(read_statistics, "dta")),
    (rb"\x00{12}\xc2\xea\x81\x60", "a SAS file", partial(read_statistics, "sas7bdat")),
    (rb"HEADER RECORD\*{7}", "a SAS transport file", partial(read_statistics, "xport")),
    (rb"RD[XA][23]\n|X\n\x00|A\n[23]\n", "an R file", read_r),
    (rb"", "a text table", read_delimited),
]
