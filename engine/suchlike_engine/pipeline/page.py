"""One page of results, and its JSON."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from suchlike_engine.catalog.items import Catalog
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.cursor import next_cursor, read_cursor
from suchlike_engine.pipeline.matches import Overview
from suchlike_schemas.errors import OverLimit
from suchlike_schemas.results import Hit, Results, Why

# A row, its score, its similarity and its reason.
Entry = tuple[int, float, float, Why]

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode


class Page(NamedTuple):
    entries: Sequence[Entry]
    has_more: bool
    fallback: str | None = None
    corrected: str | None = None
    overview: Overview | None = None  # of a search


class Answer:
    """A response whose items are still in the JSON that the catalog stores."""

    def __init__(self, results: Results) -> None:
        self._results = results

    def as_json(self) -> bytes:
        """Return the response's body. No item is decoded for it."""
        return _encode(self._results)

    def as_results(self) -> Results:
        """Return the response for Python. It can be called once."""
        for hit in self._results.results:
            stored: Any = hit.item
            if isinstance(stored, msgspec.Raw):
                hit.item = _decode(stored)
            else:
                hit.item = {name: _decode(cell) for name, cell in stored.items()}
        return self._results


def make_answer(
    context: RequestContext, page: Page, cursor: str | None, fields: list[str] | None
) -> Answer:
    """Return the response for the page that follows `cursor`.

    It is refused if its fields take more than the request's allowance.
    """
    catalog = context.catalog
    max_bytes = context.allowance.max_bytes if context.allowance else None
    rows = [entry[0] for entry in page.entries]
    ids = catalog.layout.ids(rows)
    items: list[Any] = (
        list(map(catalog.item_json, rows))
        if fields is None
        else _chosen_fields(catalog, rows, fields, max_bytes)
    )
    hits = [
        Hit(item_id, score, similarity, item, why)
        for item_id, item, (_, score, similarity, why) in zip(ids, items, page.entries, strict=True)
    ]
    following = next_cursor(read_cursor(cursor), ids) if page.has_more else None
    unknown = list(dict.fromkeys(context.unknown))
    generation = context.snapshot.manifest.generation
    results = Results(hits, unknown, page.fallback, following, generation, page.corrected)
    if page.overview:
        results.total, results.facets = page.overview
    if context.serving:
        results.variant = context.serving.variant
        results.list_id = context.serving.list_id
    return Answer(results)


def _chosen_fields(
    catalog: Catalog, rows: list[int], fields: list[str], max_bytes: int | None
) -> list[Any]:
    items = []
    size = 0
    for row in rows:
        cells = catalog.cells_json(row, fields)
        items.append(cells)
        size += sum(map(len, cells.values()))
        if max_bytes is not None and size > max_bytes:
            raise OverLimit(
                f"The results' fields take more than {max_bytes:,} bytes, which is the limit for this query with a "
                "public key. Lower `k`, or name fewer `fields`."
            )
    return items
