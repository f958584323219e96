"""Answer one query from one view, as JSON."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from suchlike_engine.catalog import Catalog, Visible, is_moving
from suchlike_engine.filtering.fields import find_column
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.one_thread import one_thread
from suchlike_engine.ranking.cursor import next_cursor, read_cursor
from suchlike_engine.ranking.plan import find_item, find_items, plan
from suchlike_engine.ranking.ranker import rounded
from suchlike_engine.ranking.selection import Selection
from suchlike_engine.view import View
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


def answer(view: View, query: Query, visible: Visible = None) -> bytes:
    catalog = view.catalog
    fields = returned_fields(catalog, query.fields, visible)
    served = read_cursor(query.cursor)
    page = _prepared(view, query, visible) or rank(view, query, visible, served)
    ids = [catalog.id(entry[0]) for entry in page.entries]
    hits = [
        Hit(item_id, score, similarity, shown_item(catalog, row, fields), why)
        for item_id, (row, score, similarity, why) in zip(ids, page.entries, strict=True)
    ]
    cursor = next_cursor(served, ids) if page.has_more else None
    return _encode(Results(hits, page.unknown, page.fallback, cursor, view.manifest.generation))


@one_thread()
def rank(view: View, query: Query, visible: Visible = None, served: Sequence[int] = ()) -> Page:
    catalog, unknown = view.catalog, list[str]()
    chosen = plan(view, query, visible, unknown)
    earlier = np.array([row for hashed in served for row in catalog.find_hashed(hashed)], np.int64)
    scope = _scope(catalog, query, visible, unknown).without(np.concatenate([chosen.seen, earlier]))
    distinct = query.distinct and find_column(query.distinct, catalog.visible_columns(visible))
    selection = Selection(chosen, catalog.content, query.min_score, catalog.field(distinct.name) if distinct else None)
    ranked = selection.page(scope, earlier, query.k + 1, query.diversity)
    rows, entries = ranked.rows[: query.k], list[Entry]()
    if len(rows):
        columns = rows.tolist(), ranked.scores.tolist(), rounded(chosen.similarities(rows)).tolist()
        entries += zip(*columns, chosen.ranker.explain(rows), strict=False)
    return Page(entries, len(ranked.rows) > query.k, list(dict.fromkeys(unknown)), chosen.fallback)


def _scope(catalog: Catalog, query: Query, visible: Visible, unknown: list[str]) -> Scope:
    scope = Scope(catalog.allowed(query.filter, visible))
    if query.among is not None:
        among = np.zeros(catalog.size, bool)
        among[find_items(catalog, query.among, unknown)] = True
        scope = scope.narrowed(among)
    return scope.without(np.array(find_items(catalog, query.exclude, unknown), np.int64)) if query.exclude else scope


def prepare(view: View, row: int) -> bytes:
    """What `_prepared` reads. One more than the depth, which tells whether there is a next page."""
    return _encode(rank(view, Similar(item=view.catalog.id(row), k=PREPARED_DEPTH + 1)).entries)


def can_prepare(view: View) -> bool:
    return not is_moving(view.manifest.settings.filter)


def _prepared(view: View, query: Query, visible: Visible) -> Page | None:
    """The build's own answer to a plain `similar`, where nothing since can have changed it."""
    if not isinstance(query, Similar) or view.prepared is None or visible is not None or view.catalog.is_changed:
        return None
    options = query.user, query.filter, query.among, query.min_score, query.distinct, query.alpha, query.cursor
    if query.k > PREPARED_DEPTH or query.exclude or query.diversity or options.count(None) < len(options):
        return None
    row = find_item(view.catalog, query.item)
    if view.has_live_events and view.behaviour and view.behaviour.follows_live_events(view, row):
        return None
    entries = _read_prepared(view.prepared.raw(row))
    return Page(entries[: query.k], len(entries) > query.k)


def returned_fields(catalog: Catalog, names: list[str] | None, visible: Visible) -> list[str] | None:
    """None is all of them."""
    if names is None and visible is None:
        return None
    columns = catalog.visible_columns(visible)
    return list(columns) if names is None else [find_column(name, columns).name for name in dict.fromkeys(names)]


def shown_item(catalog: Catalog, row: int, fields: list[str] | None) -> Any:
    """The item, or its JSON as the build stored it."""
    if fields is None:
        return msgspec.Raw(catalog.built.json.raw(row)) if row < catalog.built.size else catalog.item(row)
    item = catalog.item(row) if fields else {}
    return {name: item[name] for name in fields}
