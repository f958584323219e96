"""One page of results, for Python."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import msgspec

from suchlike_indexer.text_tables import format_table
from suchlike_schemas.results import Hit, Results, Suggestion, Suggestions

_HIT_COLUMNS = ("id", "score", "similarity", "why")


class Hits(Sequence[Hit]):
    """A page of hits, best first. Pass `next` as `cursor` for the page after; the last has None."""

    def __init__(self, results: Results) -> None:
        self._hits = results.results
        self.next = results.next
        self.unknown = results.unknown
        self.fallback = results.fallback
        self.generation = results.generation
        self.corrected = results.corrected
        self.total = results.total
        self.facets = results.facets
        self.variant = results.variant
        self.list_id = results.list_id

    def __len__(self) -> int:
        return len(self._hits)

    def __iter__(self) -> Iterator[Hit]:
        return iter(self._hits)

    @overload
    def __getitem__(self, position: int) -> Hit: ...
    @overload
    def __getitem__(self, position: slice) -> list[Hit]: ...
    def __getitem__(self, position: int | slice) -> Hit | list[Hit]:
        return self._hits[position]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hits | list) and self._hits == list(other)

    def __repr__(self) -> str:
        rows = [[f"{hit.score:.3f}", hit.id, hit.why.text] for hit in self]
        return format_table(rows, right_aligned={0}) or "No results"

    def to_frame(self) -> Any:
        """Return a pandas DataFrame with a row for each hit.

        A field that shares a name with one of the hit's own columns is called `item.NAME`.
        """
        import pandas as pd

        if not self._hits:
            return pd.DataFrame(columns=_HIT_COLUMNS)
        return pd.DataFrame([_frame_row(hit) for hit in self])


class Suggested(list[Suggestion]):
    """The items that someone may be typing. `values` has the brands, categories and other tags."""

    def __init__(self, found: Suggestions) -> None:
        super().__init__(found.suggestions)
        self.values: list[dict[str, Any]] = msgspec.to_builtins(found.values)


def _frame_row(hit: Hit) -> dict[str, object]:
    own_values = (hit.id, hit.score, hit.similarity, hit.why.text)
    row: dict[str, object] = dict(zip(_HIT_COLUMNS, own_values, strict=True))
    for name, value in hit.item.items():
        if name == "id" and value == hit.id:
            continue
        column = f"item.{name}" if name in _HIT_COLUMNS else name
        row[column] = value
    return row
