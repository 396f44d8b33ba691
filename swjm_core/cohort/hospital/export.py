"""The tables of an export by name, wherever they are. None is read until it is needed, and a large one never whole."""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

import pandas as pd
from pyarrow import parquet

from swjm_core.errors import InputError
from swjm_core.tables.limits import require_within
from swjm_core.tables.options import Reading
from swjm_core.tables.table import Table, read_table

LARGE = 30_000_000  # bytes of text. A long table above this is streamed, and must be plain UTF-8 or Parquet.
PACKED = 6  # text is about so many times its compressed size
HEAD_BYTES, HEAD_ROWS = 500_000, 5000
MOST_FILES = 200
PACKERS = (".gz", ".bz2", ".xz")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (*WORKBOOKS, ".csv", ".tsv", ".txt", ".parquet", ".sas7bdat", ".xpt", ".sav", ".dta", ".rds", ".rdata")
GZIP, PARQUET, ZIP, OLD_WORKBOOK = b"\x1f\x8b", b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Member(NamedTuple):
    """A file inside a zip."""

    archive: Path | bytes
    name: str
    size: int


@dataclass(frozen=True, eq=False)
class RawTable:
    name: str
    source: Any  # a Path, bytes, a Member, a DataFrame or a Table
    reading: Reading

    @cached_property
    def whole(self) -> Table:
        source = self.source
        if isinstance(source, Member):
            require_within("bytes", source.size, "Once decompressed, the file")
            with self.opened(unpack=False) as file:
                source = file.read()
        return read_table(source, **self.reading.reading())

    @cached_property
    def head(self) -> Table:
        """The first rows, or all of them where that is as easy."""
        if isinstance(self.source, pd.DataFrame):
            return read_table(self.source.head(HEAD_ROWS), **self.reading.reading())
        if self.form == "parquet" and self.is_large:
            with self.opened() as file:
                return read_table(next(parquet.ParquetFile(file).iter_batches(HEAD_ROWS)).to_pandas())
        if self.form == "text" and len(self.start) == HEAD_BYTES:
            lines = self.start[: self.start.rfind(b"\n")]
            while lines.count(b'"') % 2 and b"\n" in lines:  # cut inside a cell of several lines
                lines = lines[: lines.rfind(b"\n")]
            return read_table(lines, **self.reading.reading())
        return self.whole

    @cached_property
    def start(self) -> bytes:
        with self.opened() as file:
            return file.read(HEAD_BYTES)

    @cached_property
    def magic(self) -> bytes:
        if not isinstance(self.source, Path | bytes | Member):
            return b""
        with self.opened(unpack=False) as file:
            return file.read(4)

    @cached_property
    def form(self) -> str:
        """'parquet' or 'text' if it can be read a piece at a time, and otherwise ''."""
        if self.magic == PARQUET:
            return "parquet"
        return "text" if self.magic and b"\0" not in self.start[:4096] and b"\n" in self.start else ""

    @property
    def is_empty(self) -> bool:
        if isinstance(self.source, pd.DataFrame):
            return self.source.empty
        if self.form == "parquet":
            with self.opened() as file:
                return not parquet.ParquetFile(file).metadata.num_rows
        return self.form == "text" and len(self.start.strip().splitlines()) < 2

    @property
    def is_large(self) -> bool:
        return bool(self.form) and self._size_as_text > LARGE

    @property
    def _size_as_text(self) -> int:
        source = self.source
        size = source.stat().st_size if isinstance(source, Path) else getattr(source, "size", len(source))
        return size * (PACKED if self.magic.startswith((GZIP, PARQUET)) else 1)

    @property
    def likely_rows(self) -> float:
        """Near enough for a progress bar."""
        if not self.is_large:
            return len(self.source if isinstance(self.source, pd.DataFrame) else self.whole)
        if self.form == "text":
            return self._size_as_text * self.start.count(b"\n") / len(self.start)
        with self.opened() as file:
            return parquet.ParquetFile(file).metadata.num_rows

    @contextmanager
    def opened(self, unpack: bool = True) -> Iterator[IO[bytes]]:
        try:
            with ExitStack() as stack:
                source: Any = self.source
                file: Any = stack.enter_context(_open(source.archive if isinstance(source, Member) else source))
                if isinstance(source, Member):
                    file = stack.enter_context(stack.enter_context(zipfile.ZipFile(file)).open(source.name))
                if unpack and self.magic.startswith(GZIP):
                    file = stack.enter_context(gzip.GzipFile(fileobj=file))
                yield file
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            if reason := getattr(error, "strerror", None):
                raise InputError(f"Cannot open '{self.source}': {reason}. Check the path.") from None
            raise InputError(
                f"'{self.name}' may be damaged, cut short or protected by a password. Export it again."
            ) from None


Export = dict[str, RawTable]


def _open(source: Path | bytes) -> IO[bytes]:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")


def raw_table(source: Any, reading: Reading, name: str = "") -> RawTable:
    """One table, from anything that `read_table` takes."""
    if isinstance(source, str | os.PathLike):
        source = Path(source).expanduser()
        name = name or source.name
    elif hasattr(source, "read"):
        contents = source.read()
        source = contents.encode() if isinstance(contents, str) else contents
    return RawTable(table_name(name), source, reading)


def table_name(file: str) -> str:
    """A file's name without its folder and suffixes."""
    name = PurePosixPath(file).name
    for suffixes in (PACKERS, SUFFIXES):
        name = PurePosixPath(name).stem if name.lower().endswith(suffixes) else name
    return name


def for_other_tables(reading: Reading) -> Reading:
    """Only a table's own cells settle where it begins and how it is separated."""
    return replace(Reading(**reading.reading()), sheet=None, header_row=None, separator=None)


def open_export(source: Any, reading: Reading) -> Export:
    """The tables in a folder, a zip, a workbook, a list of paths, a mapping from names to sources, or one file."""
    if isinstance(source, Mapping):
        files = [raw_table(one, reading, str(name)) for name, one in source.items()]
    elif isinstance(source, list | tuple):
        files = [raw_table(one, reading) for one in source]
    else:
        files = [raw_table(source, reading)]
    found = [table for file in files for table in _tables_in(file)]
    loose = {table.name for table in found if table in files}  # such a file replaces its namesake in a zip or folder
    found = [table for table in found if table in files or table.name not in loose]
    if not found:
        raise InputError(f"No table was found there. Tables are files that end in {', '.join(SUFFIXES)}.")
    if len(found) > MOST_FILES:
        raise InputError(f"There are more than {MOST_FILES} tables, the limit. Give only those of one export.")
    export: Export = {}
    for number, table in enumerate(found, 1):
        if (name := table.name or f"table {number}") in export:
            raise InputError(f"Two tables are named '{name}'. Keep one of them, or rename the other.")
        own = table.reading if len(found) == 1 else replace(for_other_tables(reading), sheet=table.reading.sheet)
        export[name] = table if (name, own) == (table.name, table.reading) else RawTable(name, table.source, own)
    return export


def _tables_in(file: RawTable) -> list[RawTable]:
    if isinstance(file.source, Path) and file.source.is_dir():
        paths = sorted([*file.source.glob("*"), *file.source.glob("*/*")])
        inside = [raw_table(path, file.reading) for path in paths if _is_table(path.relative_to(file.source))]
    elif members := _members(file):
        inside = [RawTable(table_name(member.name), member, file.reading) for member in members]
    else:
        inside = [file]
    return [sheet for table in inside for sheet in _sheets(table)]


def _is_table(path: Any) -> bool:
    if any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts):
        return False
    return (path.stem if path.suffix.lower() in PACKERS else path.name).lower().endswith(SUFFIXES)


def _members(file: RawTable) -> list[Member]:
    """The tables in a zip. A workbook is a zip too, but of XML."""
    if file.magic != ZIP:
        return []
    with file.opened() as opened:
        entries = zipfile.ZipFile(opened).infolist() if zipfile.is_zipfile(opened) else []
    if any(entry.filename in ("[Content_Types].xml", "mimetype") for entry in entries):
        return []
    return [
        Member(file.source, one.filename, one.file_size) for one in entries if _is_table(PurePosixPath(one.filename))
    ]


def _sheets(file: RawTable) -> list[RawTable]:
    """The sheets of a workbook that can be seen, unless the user has said where its table is."""
    if file.magic not in (ZIP, OLD_WORKBOOK) or file.reading.sheet or file.reading.header_row:
        return [file]
    if len(sheets := [sheet for sheet in file.whole.sheets if sheet not in file.whole.hidden]) < 2:
        return [file]
    return [RawTable(sheet, file.source, replace(file.reading, sheet=sheet)) for sheet in sheets]
