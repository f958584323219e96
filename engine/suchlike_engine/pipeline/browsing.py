"""What a user interface asks besides results: titles by prefix, and a taste in words."""

from collections import Counter

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.compute.top_k import top_k
from suchlike_engine.content.config import cell_tags
from suchlike_engine.explain.phrases import listed
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.plan import query_history
from suchlike_engine.search.titles import title_key
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.users.histories import History
from suchlike_schemas.columns import Column
from suchlike_schemas.queries import Recommend
from suchlike_schemas.results import Profile, Suggestion

_PROFILE_ITEMS = 200
_PROFILE_TAGS = 8


def suggest(snapshot: Snapshot, text: str, k: int, visibility: Visibility) -> list[Suggestion]:
    """Whole matches first, then the most popular."""
    catalog = snapshot.catalog
    if not title_key(text) or not visibility.sees_titles:
        return []
    rows = Scope(visibility.results(None)).keep(catalog.titled(text, prefix=True))
    scores = np.log1p(snapshot.popularity[rows]) + 100 * np.isin(rows, catalog.titled(text))
    return _named(visibility, top_k(rows, scores, k).rows)


def profile(snapshot: Snapshot, query: Recommend, visibility: Visibility) -> Profile:
    catalog, unknown = snapshot.catalog, list[str]()
    history = query_history(snapshot, query, visibility, unknown).merged()
    history = history.take(visibility.may_name(history.rows)).take(slice(-_PROFILE_ITEMS, None))
    liked = history.take(history.weights > 0)
    columns = [column for column in visibility.columns.values() if column.role == "tags" and column.encoded]
    tags = _tag_shares(catalog, liked, columns)
    likes = _named(visibility, liked.rows)
    dislikes = _named(visibility, history.rows[history.weights < 0])
    return Profile(_in_words(catalog, tags, likes), tags, likes, dislikes, unknown)


def _named(visibility: Visibility, rows: Rows) -> list[Suggestion]:
    return [Suggestion(visibility.catalog.id(row), visibility.name(row)) for row in rows.tolist()]


def _tag_shares(catalog: Catalog, liked: History, columns: list[Column]) -> dict[str, dict[str, float]]:
    """For each column, the share of liked items that have each of its leading tags."""
    names = [column.name for column in columns]
    items = [catalog.cells(row, names) for row in liked.rows.tolist()]
    counts = {c.name: Counter(tag for item in items for tag in cell_tags(c, item[c.name])) for c in columns}
    return {
        name: {tag: round(count / len(items), 3) for tag, count in counter.most_common(_PROFILE_TAGS)}
        for name, counter in counts.items()
        if counter
    }


def _in_words(catalog: Catalog, tags: dict[str, dict[str, float]], likes: list[Suggestion]) -> str:
    if not likes:
        return "nothing liked yet"
    # The weightiest category, such as genre, describes a taste better than a list of people does.
    blocks = [block for block in catalog.content.config.blocks if block.kind == "tags" and block.columns[0] in tags]
    if not blocks:
        return f"items like {listed([like.title for like in likes[-3:]])}"
    shares = tags[max(blocks, key=lambda block: (block.category, block.weight)).columns[0]]
    mostly = [tag for tag, share in shares.items() if share > 0.5][:3]
    some = [tag for tag in shares if tag not in mostly][: 2 if mostly else 3]
    return ", ".join(f"{word} {listed(named)}" for word, named in (("mostly", mostly), ("some", some)) if named)
