"""A path or a DataFrame into a table, whatever its format and packing."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from suchlike_indexer.reading.cleaning import cleaned
from suchlike_indexer.reading.decoding import to_utf8
from suchlike_indexer.reading.delimited import read_delimited
from suchlike_indexer.reading.frames import read_frame, read_parquet, read_workbook
from suchlike_indexer.reading.json_documents import read_json
from suchlike_indexer.reading.json_lines import read_json_lines
from suchlike_indexer.reading.names import key
from suchlike_indexer.reading.table import Options, Table, as_texts
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput, shown

File = Path | zipfile.Path

_PACKINGS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'\s*(?:\{\s*["\'}]|\[\s*[\[{"\]])')
_ALWAYS_UNPACKED = 100_000_000


def read_table(source: Any, label: str, options: Options) -> Table:
    """`label` names a source that is no file."""
    try:
        if isinstance(source, pd.DataFrame):
            table = read_frame(source, label, options)
        else:
            table = _parse(_read_bytes(source), source.name, options)
    except RecursionError:
        raise InvalidInput(f"{label} is nested more than {limits.NESTING} levels deep, which is the limit.") from None
    # They are only emptied here, so that the limits pass them by. A column to drop may not exist until later.
    dropped = set(map(key, options.drop))
    emptied = {name: as_texts([""] * len(table)) for name in table.columns if key(name) in dropped}
    return cleaned(replace(table, columns=table.columns | emptied), options.notes)


def _read_bytes(file: File) -> bytes:
    with _opening(file):
        with file.open("rb") as stream:
            data = (
                stream.read()
                if isinstance(file, Path)
                else _unpacked(stream, file.root.getinfo(file.at).compress_size, file)
            )
        for magic, unpack in _PACKINGS.items():
            if data.startswith(magic):
                with unpack(io.BytesIO(data)) as stream:
                    return _unpacked(stream, len(data), file)
        return data


def files_in(path: Path) -> dict[str, File] | None:
    """The files of a folder or a zip archive by name, or None if the path is neither."""
    with _opening(path):
        if path.is_dir():
            return {file.name: file for file in sorted(path.iterdir()) if file.is_file() and file.name[0] != "."}
        if path.suffix.lower() != ".zip":
            return None
        archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
        files = [zipfile.Path(archive, member) for member in archive.namelist() if not member.endswith("/")]
        return {file.name: file for file in files if not file.name.startswith(".")}


@contextmanager
def _opening(file: File) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InvalidInput(f"There is no file {shown(str(file))}. Check the path.") from None
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as problem:
        raise InvalidInput(f"Cannot read {shown(str(file))}: {problem}. Check that it is whole and readable.") from None


def _unpacked(stream: Any, packed_size: int, file: File) -> bytes:
    room = max(_ALWAYS_UNPACKED, packed_size * limits.COMPRESSION)
    unpacked = io.BytesIO()
    while block := stream.read(2**24):
        unpacked.write(block)
        if unpacked.tell() > room:
            raise InvalidInput(f"{file.name} unpacks to over {limits.COMPRESSION} times its size. Unpack it yourself.")
    return unpacked.getvalue()


def _parse(data: bytes, name: str, options: Options) -> Table:
    if data.startswith(b"PAR1"):
        return read_parquet(data, name, options)
    if data.startswith(_WORKBOOKS):
        return read_workbook(data, name, options)
    data, suffixes = to_utf8(data, name, options), name.lower().split(".")[1:]
    if not data or data.isspace():
        raise InvalidInput(f"{name} is empty.")
    if re.match(rb"\s*<(?:\?xml|!doctype|html)", data, re.IGNORECASE):
        raise InvalidInput(f"{name} is XML or HTML. Export it as CSV, JSON, Excel or Parquet.")
    if {"jsonl", "ndjson"} & set(suffixes) and not re.match(rb"\s*\[", data):
        return read_json_lines(data, name, options)
    if "json" in suffixes or _JSON.match(data):
        return read_json(data, name, options)
    return read_delimited(data, name, options)
