"""What a column's values are like."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np

from suchlike_engine.values import lists
from suchlike_engine.values.cells import FLAGS, MISSING
from suchlike_engine.values.dates import AmbiguousDate, to_seconds
from suchlike_engine.values.markup import readable
from suchlike_engine.values.numerals import read_number
from suchlike_indexer.reading.names import Hint, hint
from suchlike_indexer.reading.table import Cells, Mask
from suchlike_schemas.errors import InvalidInput

_SAMPLE = 1_000
_EXAMINED = 4_000  # characters of a cell that is no list
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_CODE = re.compile(r"(?=\S*[\d_])\S+|[^\s-]+(?:-[^\s-]+){2,}")


class ColumnProfile:
    """Shares are of the rows that hold a value, estimated from an even sample of the distinct values."""

    def __init__(self, name: str, cells: Cells) -> None:
        self.name = name
        self.hint: Hint | None = hint(name)
        self.cells = cells
        present = np.flatnonzero(
            [len(text) > 19 or text.casefold() not in MISSING for text in cells.texts]
        )
        picked = present[:: len(present) // _SAMPLE + 1]
        self.distinct = len(present)
        self.filled = int(cells.counts[present].sum())
        self.sample = [cells.texts[place] for place in picked]
        self._weights = cells.counts[picked]

    def of_rows(self, wanted: Mask) -> "ColumnProfile":
        """The profile of these rows alone."""
        used, codes = np.unique(self.cells.codes[wanted], return_inverse=True)
        return ColumnProfile(
            self.name, Cells([self.cells.texts[code] for code in used.tolist()], codes)
        )

    def share(self, test: Callable[[str], object]) -> float:
        return self._mean([bool(test(text)) for text in self.sample])

    def share_with(self, mark: str) -> float:
        return self._mean([mark in text for text in (self.sample if mark == "\n" else self.plain)])

    def _mean(self, values: list[bool] | list[int]) -> float:
        return float(np.average(values, weights=self._weights)) if values else 0.0

    @property
    def variety(self) -> float:
        """1 when no value is repeated."""
        return self.distinct / max(self.filled, 1)

    @property
    def coverage(self) -> float:
        return self.filled / len(self.cells.codes)

    @cached_property
    def numbers(self) -> list[float]:
        return [number for number in map(_number, self.sample) if number is not None]

    @cached_property
    def numeric(self) -> float:
        return self.share(lambda text: _number(text) is not None)

    @cached_property
    def dated(self) -> float:
        """The share of dates other than bare numbers."""
        return self.share(_is_date)

    @cached_property
    def listed(self) -> bool:
        """Whether cells are lists in JSON, Python or the like."""
        return (
            self.share(
                lambda text: (
                    isinstance(lists.decode(text), list | dict) or lists.is_bare_array(text)
                )
            )
            > 0.3
        )

    @cached_property
    def numeric_lists(self) -> bool:
        """Whether cells are long lists of numbers, such as embeddings."""
        return (
            self.share(lambda text: len(text) > 200 and re.fullmatch(r"[-\d\s.,e\[\]\"]+", text))
            > 0.9
        )

    @cached_property
    def binary(self) -> bool:
        values = {text.casefold() for text in self.sample}
        return bool(values) and values <= FLAGS.keys()

    @cached_property
    def coded(self) -> bool:
        """Whether values are single tokens such as B00X4, a_b or a-long-slug."""
        return (
            self.share(
                lambda text: (
                    len(text) < 300 and _CODE.fullmatch(text) and not _UNSPACED.search(text)
                )
            )
            > 0.8
        )

    @cached_property
    def plain(self) -> list[str]:
        return [readable(text[:_EXAMINED]) for text in self.sample]

    @cached_property
    def words(self) -> float:
        return self._mean([word_count(text) for text in self.plain])

    @cached_property
    def sentences(self) -> float:
        return self._mean(
            [
                text.endswith((".", "!", "?", "。", "।", "…")) and word_count(text) > 2
                for text in self.plain
            ]
        )


def word_count(text: str) -> int:
    return len(text.split()) + (0 if text.isascii() else len(_UNSPACED.findall(text)) // 3)


def _number(text: str) -> float | None:
    number = read_number(text, ".")
    return read_number(text, ",") if number is None else number


def _is_date(text: str) -> bool:
    try:
        to_seconds(text)
    except InvalidInput as problem:
        return isinstance(problem, AmbiguousDate)
    return _number(text) is None
