"""Measure what a column's values are like, from a sample of them."""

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

# At most this many distinct values are examined.
_SAMPLE_SIZE = 1_000
_EXAMINED = 4_000  # characters of a cell that is no list
# Thai, Lao, Japanese and Chinese, which put no spaces between words.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_CODE = re.compile(r"(?=\S*[\d_])\S+|[^\s-]+(?:-[^\s-]+){2,}")
_UNSPACED_LETTERS_PER_WORD = 3
_SENTENCE_ENDS = (".", "!", "?", "。", "।", "…")
_MIN_SENTENCE_WORDS = 3
_NUMBER_LIST = re.compile(r"[-\d\s.,e\[\]\"]+")
# A longer text cannot be a spelling of "missing", so its case need not be folded.
_LONGEST_MISSING = max(map(len, MISSING))
# A list of numbers is a vector only if its text is longer than this.
_SHORT_LIST_LENGTH = 200
# A token of this length is too long for a code.
_TOO_LONG_FOR_CODE = 300

# A column is of a kind if more than this share of its rows are. The rest may be slips.
NEARLY_ALL = 0.9
# The same for lists, where a cell with one member is often written bare, and for codes.
_LISTED_SHARE = 0.3
_CODED_SHARE = 0.8


class ColumnProfile:
    """Statistics of one column, each worked out when it is first needed.

    Shares and means are over the rows that hold a value, and are estimated from an even sample of
    the distinct values.
    """

    def __init__(self, name: str, cells: Cells) -> None:
        self.name = name
        self.hint: Hint | None = hint(name)
        self.cells = cells
        present = np.flatnonzero(
            [len(text) > _LONGEST_MISSING or text.casefold() not in MISSING for text in cells.texts]
        )
        picked = present[:: len(present) // _SAMPLE_SIZE + 1]
        self.distinct = len(present)  # values
        self.filled = int(cells.counts[present].sum())  # rows
        self.sample = [cells.texts[place] for place in picked]
        self._weights = cells.counts[picked]

    def of_rows(self, wanted: Mask) -> "ColumnProfile":
        """Return the profile of these rows alone."""
        used, codes = np.unique(self.cells.codes[wanted], return_inverse=True)
        return ColumnProfile(
            self.name, Cells([self.cells.texts[code] for code in used.tolist()], codes)
        )

    def share(self, test: Callable[[str], object]) -> float:
        """Return the share of rows whose text passes the test."""
        return self._mean([bool(test(text)) for text in self.sample])

    def share_with(self, mark: str) -> float:
        """Return the share of rows whose text has this separator in it."""
        # The plain texts have lost their line breaks.
        texts = self.sample if mark == "\n" else self.plain
        return self._mean([mark in text for text in texts])

    def _mean(self, values: list[bool] | list[int]) -> float:
        """Average a figure for each sampled text, weighted by the rows that have the text."""
        return float(np.average(values, weights=self._weights)) if values else 0.0

    @property
    def variety(self) -> float:
        """The distinct values per filled row, which is 1 when no value is repeated."""
        return self.distinct / max(self.filled, 1)

    @property
    def coverage(self) -> float:
        """The share of all rows that hold a value."""
        return self.filled / len(self.cells.codes)

    @cached_property
    def numbers(self) -> list[float]:
        """The sampled values that are numbers, with either decimal mark."""
        return [number for number in map(_number, self.sample) if number is not None]

    @cached_property
    def numeric(self) -> float:
        """The share of numbers."""
        return self.share(lambda text: _number(text) is not None)

    @property
    def is_numeric(self) -> bool:
        """Whether nearly all values are numbers."""
        return self.numeric > NEARLY_ALL

    @cached_property
    def dated(self) -> float:
        """The share of dates other than bare numbers."""
        return self.share(_is_date)

    @cached_property
    def listed(self) -> bool:
        """Whether cells are lists in JSON, Python or the like."""
        return self.share(_is_list) > _LISTED_SHARE

    @cached_property
    def numeric_lists(self) -> bool:
        """Whether cells are long lists of numbers, such as embeddings."""
        return self.share(_is_vector) > NEARLY_ALL

    @cached_property
    def binary(self) -> bool:
        """Whether every value is a spelling of true or false."""
        values = {text.casefold() for text in self.sample}
        return bool(values) and values <= FLAGS.keys()

    @cached_property
    def coded(self) -> bool:
        """Whether values are single tokens such as B00X4, a_b or a-long-slug."""
        return self.share(_is_code) > _CODED_SHARE

    @cached_property
    def plain(self) -> list[str]:
        """The start of each sampled text, on one line and without markup."""
        return [readable(text[:_EXAMINED]) for text in self.sample]

    @cached_property
    def words(self) -> float:
        """The mean number of words in a value."""
        return self._mean([word_count(text) for text in self.plain])

    @cached_property
    def sentences(self) -> float:
        """The share of values that end as a sentence does."""
        return self._mean([_is_sentence(text) for text in self.plain])


def word_count(text: str) -> int:
    """Count the words of a text, with an estimate for scripts that have no spaces."""
    spaced = len(text.split())
    if text.isascii():
        return spaced
    return spaced + len(_UNSPACED.findall(text)) // _UNSPACED_LETTERS_PER_WORD


def _is_list(text: str) -> bool:
    return isinstance(lists.decode(text), list | dict) or lists.is_bare_array(text)


def _is_vector(text: str) -> bool:
    return len(text) > _SHORT_LIST_LENGTH and bool(_NUMBER_LIST.fullmatch(text))


def _is_code(text: str) -> bool:
    return (
        len(text) < _TOO_LONG_FOR_CODE
        and bool(_CODE.fullmatch(text))
        and not _UNSPACED.search(text)
    )


def _is_sentence(text: str) -> bool:
    return text.endswith(_SENTENCE_ENDS) and word_count(text) >= _MIN_SENTENCE_WORDS


def _number(text: str) -> float | None:
    """Read a number with whichever decimal mark fits."""
    number = read_number(text, ".")
    return read_number(text, ",") if number is None else number


def _is_date(text: str) -> bool:
    """Return whether the text is a date, perhaps an ambiguous one, and no bare number."""
    try:
        to_seconds(text)
    except InvalidInput as problem:
        return isinstance(problem, AmbiguousDate)
    return _number(text) is None
