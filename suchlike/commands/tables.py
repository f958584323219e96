"""Tables for a terminal."""

import unicodedata
from collections.abc import Collection, Sequence

_WIDEST = 44


def printable(value: object) -> str:
    """On one line, and with no control character that could drive the terminal."""
    text = "" if value is None else ", ".join(value) if isinstance(value, list) else str(value)
    return " ".join(
        "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text).split()
    )


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[object]], whole: Collection[int] = ()
) -> None:
    """Long cells are cut, but for the last column and those in `whole`."""
    uncut = {*whole, len(header) - 1}
    table = [
        [_cut(printable(cell), at in uncut) for at, cell in enumerate(row)]
        for row in (header, *rows)
    ]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    for row in table:
        print(
            "  ".join(
                cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
            ).rstrip()
        )


def _cut(text: str, whole: bool) -> str:
    return text if whole or len(text) <= _WIDEST else text[: _WIDEST - 1] + "…"


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.category(c) == "Mn" else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )
