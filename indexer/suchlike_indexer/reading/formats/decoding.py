"""Convert a file's bytes to UTF-8."""

import codecs
import re

import chardet

from suchlike_indexer.reading.table import FileOptions, count, places_in_words
from suchlike_schemas.errors import InvalidInput, shown

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# What spreadsheets and databases write.
_CODE_PAGES = [
    "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "cp932", "euc-jp", "gb18030", "big5",
    "cp949", "mac-roman",
]  # fmt: skip
# chardet takes these for signs of a binary file, but they begin colour codes and separate the
# fields of Hive's exports.
_CONTROLS_AS_SPACES = bytes.maketrans(b"\x1b\x01", b"  ")
# Latin-1 is left out, because files that declare it are in cp1252.
_DECLARED_CODE_PAGE = re.compile(
    rb"""\s*<\?xml[^>]*encoding=["']((?!utf|iso-8859-1\b|us-ascii)[\w-]+)""", re.IGNORECASE
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_LOST = "\ufffd"
# A note shows this many characters on either side of the first one that is not ASCII.
_SAMPLE_MARGIN = 12


def to_utf8(data: bytes, name: str, options: FileOptions) -> bytes:
    """Convert text to UTF-8 with no byte-order mark, and note any doubt about its encoding."""
    try:
        encoding = options.encoding or _detected(data, name, options)
        text = data.decode(encoding, errors="replace")
    except (LookupError, ValueError):
        which = shown(options.encoding) if options.encoding else "that it declares"
        raise InvalidInput(
            f"{name}: the encoding {which} is not known. "
            f"Try {options.flags}encoding utf-8 or cp1252."
        ) from None
    lines = _lines_with_losses(text)
    if lines:
        options.notes.append(
            f"{name}: {count(len(lines), 'line')} with {_LOST} in place of characters that are lost or not {encoding}: "
            f"{places_in_words('line', lines)}. If the file has another encoding, pass {options.flags}encoding."
        )
    is_guessed = not options.encoding and encoding not in _UNICODE
    accent = _NOT_ASCII.search(text) if is_guessed else None
    if accent:
        sample = text[max(0, accent.start() - _SAMPLE_MARGIN) : accent.start() + _SAMPLE_MARGIN]
        options.notes.append(
            f"{name} is not UTF-8, and was read as {encoding}. If {shown(sample)} looks wrong, "
            f"pass {options.flags}encoding."
        )
    return text.encode(errors="ignore").removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")


def _detected(data: bytes, name: str, options: FileOptions) -> str:
    """Return the encoding that chardet finds, and refuse a file that is not text."""
    declared = _DECLARED_CODE_PAGE.match(data)
    code_pages = [declared[1].decode()] if declared else _CODE_PAGES
    encoding = chardet.detect(
        data.translate(_CONTROLS_AS_SPACES),
        max_bytes=len(data) + 1,
        include_encodings=_UNICODE + code_pages,
        no_match_encoding=code_pages[0],
    )["encoding"]
    if encoding is None:
        raise InvalidInput(
            f"{name} is not text, a workbook or Parquet. Export it as CSV or JSON, or pass {options.flags}encoding."
        )
    return codecs.lookup(encoding).name


def _lines_with_losses(text: str) -> list[int]:
    if _LOST not in text:
        return []
    return [number for number, line in enumerate(text.split("\n"), 1) if _LOST in line]
