"""One page of results, for Python."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

from suchlike_schemas.results import Hit, Results

_HIT_COLUMNS = ("id", "score", "similarity", "why")


class Hits(Sequence[Hit]):
    """Best first. Pass `next` as `cursor` for the page after; it is None on the last."""

    def __init__(self, results: Results) -> None:
        self._hits = results.results
        self.next = results.next
        self.unknown = results.unknown
        self.fallback = results.fallback
        self.generation = results.generation

    def __len__(self) -> int:
        return len(self._hits)

    def __iter__(self) -> Iterator[Hit]:
        return iter(self._hits)

    @overload
    def __getitem__(self, at: int) -> Hit: ...
    @overload
    def __getitem__(self, at: slice) -> list[Hit]: ...
    def __getitem__(self, at: int | slice) -> Hit | list[Hit]:
        return self._hits[at]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hits | list) and self._hits == list(other)

    def __repr__(self) -> str:
        return (
            "\n".join(f"{hit.score:7.3f}  {hit.id}  {hit.why.text}" for hit in self) or "No results"
        )

    def to_frame(self) -> Any:
        """A pandas DataFrame. A field that shares a name with one of the hit's own columns is called `item.NAME`."""
        import pandas as pd

        rows = [
            dict(zip(_HIT_COLUMNS, (hit.id, hit.score, hit.similarity, hit.why.text), strict=True))
            | {
                f"item.{name}" if name in _HIT_COLUMNS else name: value
                for name, value in hit.item.items()
                if (name, value) != ("id", hit.id)
            }
            for hit in self
        ]
        return pd.DataFrame(rows, columns=None if rows else _HIT_COLUMNS)
