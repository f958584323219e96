"""Keep the masks of filters from one request to the next, and through writes to other columns."""

import time
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from suchlike_engine.filtering.evaluate import evaluate, moves_with_time
from suchlike_engine.filtering.fields import Field, find_column
from suchlike_engine.filtering.scope import Allowed
from suchlike_engine.filtering.syntax import Condition, tested_fields
from suchlike_schemas.columns import Column


class Fields(Protocol):
    """What a filter reads of a catalog."""

    size: int

    def field(self, name: str) -> Field:
        """Return a column's values."""

    def versions(self, names: Iterable[str]) -> list[int]:
        """Return numbers that change whenever a value in one of these columns does."""


class _Kept(NamedTuple):
    """A mask, with all that it was worked out from."""

    allowed: Allowed
    among: Allowed
    names: list[str]  # of the columns that it tests
    versions: list[int]
    second: int | None  # when, if it compares with `now`


class Masks:
    """The masks of the latest filters over one layout."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._kept: dict[Hashable, _Kept] = {}  # the latest last; threads that race repeat work

    def meeting(
        self, fields: Fields, among: Allowed, condition: Condition, columns: Mapping[str, Column]
    ) -> Allowed:
        """Return the rows among these that meet a condition, which may use only `columns`.

        It is the same object for as long as it holds the same rows, so what was made from it stands.
        """
        key = condition, tuple(columns)
        kept = self._kept.pop(key, None)
        if kept is None or not _stands(kept, fields, among):
            second = int(time.time()) if moves_with_time(condition) else None
            allowed = among.narrowed(evaluate(condition, columns, fields.field, fields.size))
            if kept and np.array_equal(kept.allowed.mask, allowed.mask):
                allowed = kept.allowed
            names = [find_column(name, columns).name for name in tested_fields(condition)]
            kept = _Kept(allowed, among, names, fields.versions(names), second)
        self._kept[key] = kept
        if len(self._kept) > self._limit:
            oldest = next(iter(self._kept.copy()))  # a copy, as other threads change it
            self._kept.pop(oldest, None)
        return kept.allowed


def _stands(kept: _Kept, fields: Fields, among: Allowed) -> bool:
    if kept.among is not among or kept.versions != fields.versions(kept.names):
        return False
    return kept.second is None or kept.second == int(time.time())
