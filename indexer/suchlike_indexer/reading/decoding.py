"""Bytes into UTF-8."""

import codecs
import re

import chardet

from suchlike_indexer.reading.table import Options, count, places_in_words
from suchlike_schemas.errors import InvalidInput, shown

# What spreadsheets and databases write.
_ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1250", "cp1251", "cp1253",
    "cp1254", "cp1255", "cp1256", "cp874", "cp932", "euc-jp", "gb18030", "big5", "cp949", "mac-roman",
]  # fmt: skip
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def to_utf8(data: bytes, name: str, options: Options) -> bytes:
    encoding = options.encoding or _detected(data, name, options)
    try:
        text = data.decode(encoding, errors="replace")
    except (LookupError, ValueError):
        raise InvalidInput(f"{options.flags}encoding: {shown(encoding)} is not known. Try utf-8 or cp1252.") from None
    if lines := _lines_with("\ufffd", text):
        options.notes.append(
            f"{name}: {count(len(lines), 'line')} with \ufffd in place of characters that are lost or not {encoding}:  "
            f"{places_in_words('line', lines)}. If the file has another encoding, pass {options.flags}encoding."
        )
    if not options.encoding and not encoding.startswith(("utf", "ascii")):
        _own_up_to_guess(data, text, encoding, name, options)
    return text.encode(errors="ignore").removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")


def _detected(data: bytes, name: str, options: Options) -> str:
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InvalidInput(
            f"{name} is not text, a workbook or Parquet. Export it as CSV or JSON, or pass {options.flags}encoding."
        )
    return codecs.lookup(encoding).name


def _own_up_to_guess(data: bytes, text: str, encoding: str, name: str, options: Options) -> None:
    """One bad byte makes UTF-8 pass for an old code page, which would garble every other accent."""
    as_utf8 = data.decode(errors="replace")
    broken = as_utf8.count("\ufffd")
    sound = len(as_utf8) - len(as_utf8.encode("ascii", errors="ignore")) - broken
    if sound >= broken:
        raise InvalidInput(
            f"{name} is UTF-8 but for some bytes at {places_in_words('line', _lines_with(chr(0xFFFD), as_utf8))}. Mend "
            f"them, or pass {options.flags}encoding utf-8 to read them as \ufffd, or name the file's real encoding."
        )
    start = first.start() if (first := _NOT_ASCII.search(text)) else 0
    options.notes.append(
        f"{name} is not UTF-8, and was read as {encoding}. If {shown(text[max(0, start - 12) : start + 12])} "
        f"looks wrong, pass {options.flags}encoding."
    )


def _lines_with(mark: str, text: str) -> list[int]:
    return [number for number, line in enumerate(text.split("\n"), 1) if mark in line] if mark in text else []
