"""Read a path or a DataFrame into a table, whatever its format and packing."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from suchlike_indexer.reading.formats.cleaning import cleaned
from suchlike_indexer.reading.formats.decoding import to_utf8
from suchlike_indexer.reading.formats.delimited import read_delimited
from suchlike_indexer.reading.formats.frames import read_frame
from suchlike_indexer.reading.formats.json_documents import read_json
from suchlike_indexer.reading.formats.json_lines import read_json_lines
from suchlike_indexer.reading.formats.packing import File, is_zip, opening, read_bytes, zip_members
from suchlike_indexer.reading.formats.parquet import read_parquet
from suchlike_indexer.reading.formats.posts import POST_SUFFIXES, find_posts, read_posts
from suchlike_indexer.reading.formats.workbooks import read_workbook
from suchlike_indexer.reading.formats.xml_documents import read_xml
from suchlike_indexer.reading.names import key
from suchlike_indexer.reading.table import FileOptions, TextTable, as_texts
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput

__all__ = ["File", "files_in", "read_table"]

# The bytes that each format starts with. A workbook is a zip, or Excel's older container.
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HTML = re.compile(rb"\s*<(?:!doctype\s+html|html)\b", re.IGNORECASE)
# A CSV file may begin with a name in angle brackets too, but then a separator follows it.
_XML = re.compile(rb"\s*<(?:[?!]|[\w:.-]+(?:\s+[\w:.-]+\s*=|\s*>\s*<))")
_JSON = re.compile(rb'\s*(?:\{\s*["\'}]|\[\s*[\[{"\]])')
_JSON_ARRAY = re.compile(rb"\s*\[")
# One object ends with the first line, and another begins. No single JSON document does that.
_JSON_LINES = re.compile(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")


def read_table(source: Any, label: str, options: FileOptions) -> TextTable:
    """Read a file, a folder of posts or a DataFrame. `label` names a source that is no file."""
    try:
        table = _read_source(source, label, options)
        # They are only emptied here, so that the limits pass them by. A column to drop may not
        # exist until later.
        dropped = set(map(key, options.drop))
        emptied = {
            name: as_texts([""] * len(table)) for name in table.columns if key(name) in dropped
        }
        return cleaned(replace(table, columns=table.columns | emptied), options.notes)
    except RecursionError:
        raise InvalidInput(
            f"{label} is nested more than {limits.NESTING} levels deep, which is the limit."
        ) from None
    except MemoryError:
        raise InvalidInput(
            f"{label} does not fit in memory. Export fewer rows or columns, or add memory."
        ) from None


def files_in(path: Path) -> dict[str, File] | None:
    """Return the files of a folder or a zip by name, or None if `read_table` takes it whole."""
    if find_posts(path):
        return None
    files: list[File]
    with opening(path):
        if path.is_dir():
            files = [file for file in sorted(path.iterdir()) if file.is_file()]
        elif is_zip(path):
            files = list(zip_members(path).values())
        else:
            return None
    found: dict[str, File] = {}
    for file in files:
        if not file.name.startswith("."):
            # Two folders of an archive may each have a file of one name.
            found[str(file) if file.name in found else file.name] = file
    return found


def _read_source(source: Any, label: str, options: FileOptions) -> TextTable:
    """Choose the reader for a DataFrame, a folder or a binary file, or else decode the text."""
    if isinstance(source, pd.DataFrame):
        return read_frame(source, label, options)
    posts = find_posts(source) if isinstance(source, Path) else None
    if posts:
        return read_posts(source, posts, options)
    data, allowance = read_bytes(source)
    if data.startswith(_PARQUET):
        return read_parquet(data, allowance, options)
    if data.startswith(_WORKBOOKS):
        return read_workbook(data, allowance, options)
    data = to_utf8(data, source.name, options)
    return _read_text(data, source.name, options)


def _read_text(data: bytes, name: str, options: FileOptions) -> TextTable:
    """Choose the reader for UTF-8 text, by its first bytes and its name."""
    suffixes = set(name.lower().split(".")[1:])
    if not data or data.isspace():
        raise InvalidInput(f"{name} is empty.")
    if _HTML.match(data) or name.lower().endswith(POST_SUFFIXES):
        raise InvalidInput(
            f"{name} is a web page or a post. Give an export of the items, or a folder of posts."
        )
    if _XML.match(data) or name.lower().endswith(".xml"):
        return read_xml(data, name, options)
    if _JSON_LINES.match(data) or (suffixes & {"jsonl", "ndjson"} and not _JSON_ARRAY.match(data)):
        return read_json_lines(data, name, options)
    if "json" in suffixes or _JSON.match(data):
        return read_json(data, name, options)
    return read_delimited(data, name, options)
