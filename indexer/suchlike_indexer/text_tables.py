"""Lay out tables for a terminal. Every table that is printed comes from here."""

import unicodedata
from collections.abc import Collection, Sequence

_GAP = "  "
# Unicode's categories for control characters and for surrogates.
_UNPRINTABLE = ("Cc", "Cs")
# Unicode's category for accents and other marks that sit on the character before.
_COMBINING = "Mn"
# Unicode's East Asian widths for the characters that take two columns.
_WIDE = ("W", "F")


def format_table(rows: Sequence[Sequence[object]], right_aligned: Collection[int] = ()) -> str:
    """Return rows as lines whose columns line up. A header is just the first row.

    `right_aligned` has the positions of the columns that hold numbers.
    """
    table = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_display_width, column)) for column in zip(*table, strict=True)]
    lines = []
    for row in table:
        cells = []
        for position, cell in enumerate(row):
            padding = " " * (widths[position] - _display_width(cell))
            if position in right_aligned:
                cells.append(padding + cell)
            else:
                cells.append(cell + padding)
        lines.append(_GAP.join(cells).rstrip())
    return "\n".join(lines)


def printable(value: object) -> str:
    """Return a value as one line, with no control character that could drive the terminal."""
    if value is None:
        return ""
    text = ", ".join(value) if isinstance(value, list) else str(value)
    characters = [" " if unicodedata.category(c) in _UNPRINTABLE else c for c in text]
    return " ".join("".join(characters).split())


def shortened(text: str, length: int) -> str:
    """Cut text to at most `length` characters, ending in an ellipsis if any are lost."""
    if len(text) <= length:
        return text
    return text[: length - 1] + "…"


def _display_width(text: str) -> int:
    """Count the columns that text takes in a terminal."""
    width = 0
    for character in text:
        if unicodedata.category(character) == _COMBINING:
            continue
        width += 2 if unicodedata.east_asian_width(character) in _WIDE else 1
    return width
