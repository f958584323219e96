"""Answer one query from one view, as JSON."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.visibility import PublicFields, Visibility
from suchlike_engine.compute.one_thread import one_thread
from suchlike_engine.compute.top_k import rounded
from suchlike_engine.filtering.fields import find_column
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.cursor import next_cursor, read_cursor
from suchlike_engine.pipeline.plan import plan
from suchlike_engine.pipeline.rerank import Selection
from suchlike_engine.snapshot import Snapshot
from suchlike_schemas.errors import OverLimit
from suchlike_schemas.queries import Query, Similar
from suchlike_schemas.results import Hit, Results

PREPARED_DEPTH = 20

Entry = tuple[int, float, float, Any]  # a row, its score, its similarity, and its Why or that as JSON

_encode = msgspec.json.Encoder().encode
_read_prepared = msgspec.json.Decoder(list[tuple[int, float, float, msgspec.Raw]]).decode


class Page(msgspec.Struct):
    entries: Sequence[Entry]
    has_more: bool
    unknown: list[str] = []
    fallback: str | None = None


def answer(
    snapshot: Snapshot, query: Query, public_fields: PublicFields = None, most_bytes: int | None = None
) -> bytes:
    """Answer the query. With `most_bytes`, it is refused if its results' fields take more than that."""
    catalog = snapshot.catalog
    visibility = Visibility(catalog, public_fields)
    fields = _visible_fields(visibility, query.fields)
    served = read_cursor(query.cursor)
    page = _prepared(snapshot, query, visibility) or rank(snapshot, query, visibility, served)
    rows = [entry[0] for entry in page.entries]
    ids = [catalog.id(row) for row in rows]
    items = _shown_items(catalog, rows, fields, most_bytes)
    hits = [
        Hit(item_id, score, similarity, item, why)
        for item_id, item, (_, score, similarity, why) in zip(ids, items, page.entries, strict=True)
    ]
    cursor = next_cursor(served, ids) if page.has_more else None
    return _encode(Results(hits, page.unknown, page.fallback, cursor, snapshot.manifest.generation))


@one_thread()
def rank(snapshot: Snapshot, query: Query, visibility: Visibility, served: Sequence[int] = ()) -> Page:
    unknown: list[str] = []
    chosen = plan(snapshot, query, visibility, unknown)
    earlier = visibility.find_served(served)
    scope = _scope(visibility, query, unknown).without(np.concatenate([chosen.seen, earlier]))
    ranked = Selection(chosen, query, visibility).page(scope, earlier, query.k + 1)
    rows, entries = ranked.rows[: query.k], list[Entry]()
    if len(rows):
        columns = rows.tolist(), ranked.scores.tolist(), rounded(chosen.similarities(rows)).tolist()
        entries += zip(*columns, chosen.ranker.explain(rows), strict=False)
    return Page(entries, len(ranked.rows) > query.k, list(dict.fromkeys(unknown)), chosen.fallback)


def _scope(visibility: Visibility, query: Query, unknown: list[str]) -> Scope:
    scope = Scope(visibility.results(query.filter))
    if query.among is not None:
        among = np.zeros(visibility.catalog.size, bool)
        among[visibility.find_all(query.among, unknown)] = True
        scope = scope.narrowed(among)
    if query.exclude:
        scope = scope.without(np.array(visibility.find_all(query.exclude, unknown), np.int64))
    return scope


def prepare(snapshot: Snapshot, row: int) -> bytes:
    """What `_prepared` reads. One more than the depth, which tells whether there is a next page."""
    query = Similar(item=snapshot.catalog.id(row), k=PREPARED_DEPTH + 1)
    return _encode(rank(snapshot, query, Visibility(snapshot.catalog)).entries)


def can_prepare(snapshot: Snapshot) -> bool:
    return not snapshot.catalog.built.moves_with_time


def _prepared(snapshot: Snapshot, query: Query, visibility: Visibility) -> Page | None:
    """The build's own answer to a plain `similar`, where nothing since can have changed it."""
    if (
        not isinstance(query, Similar)
        or snapshot.prepared is None
        or visibility.is_public
        or snapshot.catalog.is_changed
    ):
        return None
    options = query.user, query.filter, query.among, query.min_score, query.distinct, query.alpha, query.cursor
    if query.k > PREPARED_DEPTH or query.exclude or query.diversity or options.count(None) < len(options):
        return None
    row = visibility.require(query.item)
    if snapshot.has_live_events and snapshot.behaviour and snapshot.behaviour.follows_live_events(snapshot, row):
        return None
    entries = _read_prepared(snapshot.prepared.raw(row))
    return Page(entries[: query.k], len(entries) > query.k)


def returned_fields(catalog: Catalog, names: list[str] | None, public_fields: PublicFields) -> list[str] | None:
    """Return the exact names of the fields that were asked for. None is all of them."""
    return _visible_fields(Visibility(catalog, public_fields), names)


def _visible_fields(visibility: Visibility, names: list[str] | None) -> list[str] | None:
    if names is None:
        return list(visibility.columns) if visibility.is_public else None
    return list(dict.fromkeys(find_column(name, visibility.columns).name for name in dict.fromkeys(names)))


def _shown_items(catalog: Catalog, rows: list[int], fields: list[str] | None, most_bytes: int | None) -> list[Any]:
    """Return the items to encode, as far as possible in the JSON that the build stored."""
    if fields is None:
        built = catalog.built
        return [msgspec.Raw(built.json.raw(row)) if row < built.size else catalog.item(row) for row in rows]
    items = []
    size = 0
    for row in rows:
        cells = catalog.cells_json(row, fields)
        items.append(cells)
        size += sum(map(len, cells.values()))
        if most_bytes is not None and size > most_bytes:
            raise OverLimit(
                f"The results' fields take more than {most_bytes:,} bytes, which is the limit for this query with a "
                "public key. Lower `k`, or name fewer `fields`."
            )
    return items
