"""The texts of the searches that wait their turn in a server, so that a few can share a batch.

One batch reads the model's weights once, where each query by itself would read them again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from suchlike_engine.arrays import Floats


@dataclass(slots=True)
class WaitingQuery:
    """A text that a search is expected to encode."""

    text: str
    is_taken: bool = False  # no later batch is to include it
    vector: Floats | None = None  # (dimension,), once a batch has had it


class WaitingQueries:
    """Holds each text for as long as its search waits or runs. Threads may share it."""

    def __init__(self) -> None:
        self._by_text: dict[str, WaitingQuery] = {}  # the oldest first

    @contextmanager
    def holding(self, text: str) -> Iterator[None]:
        """Offer a text to any batch that runs before the block ends."""
        self._by_text.setdefault(text, WaitingQuery(text))
        try:
            yield
        finally:
            self._by_text.pop(text, None)

    def claim(self, text: str) -> Floats | None:
        """Return a text's vector if a batch has had it. If not, the caller is to encode it."""
        query = self._by_text.get(text)
        if query is None:
            return None
        query.is_taken = True
        return query.vector

    def take(self, count: int) -> list[WaitingQuery]:
        """Return up to `count` of the oldest queries that no one has claimed or taken."""
        every = list(self._by_text.values())  # a copy, since another thread may add one
        taken = list(islice((query for query in every if not query.is_taken), count))
        for query in taken:
            query.is_taken = True
        return taken
