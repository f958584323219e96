"""What a user interface asks besides results: titles by prefix, and a taste in words."""

from collections import Counter

import numpy as np

from suchlike_engine.catalog import Catalog
from suchlike_engine.content.recipe import cell_tags
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.history import Taste
from suchlike_engine.parts import Rows
from suchlike_engine.ranking.plan import taste_of
from suchlike_engine.ranking.ranker import best, listed
from suchlike_engine.titles import title_key
from suchlike_engine.view import View
from suchlike_engine.visibility import Visibility
from suchlike_schemas.columns import Column
from suchlike_schemas.queries import Recommend
from suchlike_schemas.results import Profile, Suggestion

_PROFILE_ITEMS = 200
_PROFILE_TAGS = 8


def suggest(view: View, text: str, k: int, visibility: Visibility) -> list[Suggestion]:
    """Whole matches first, then the most popular."""
    catalog = view.catalog
    if not title_key(text) or not visibility.sees_titles:
        return []
    rows = Scope(visibility.results(None)).keep(catalog.titled(text, prefix=True))
    scores = np.log1p(view.popularity[rows]) + 100 * np.isin(rows, catalog.titled(text))
    return _named(visibility, best(rows, scores, k).rows)


def profile(view: View, query: Recommend, visibility: Visibility) -> Profile:
    catalog, unknown = view.catalog, list[str]()
    taste = taste_of(view, query, visibility, unknown).merged()
    taste = taste.take(visibility.may_name(taste.rows)).take(slice(-_PROFILE_ITEMS, None))
    liked = taste.take(taste.weights > 0)
    columns = [column for column in visibility.columns.values() if column.role == "tags" and column.encoded]
    tags = _tag_shares(catalog, liked, columns)
    likes = _named(visibility, liked.rows)
    dislikes = _named(visibility, taste.rows[taste.weights < 0])
    return Profile(_in_words(catalog, tags, likes), tags, likes, dislikes, unknown)


def _named(visibility: Visibility, rows: Rows) -> list[Suggestion]:
    return [Suggestion(visibility.catalog.id(row), visibility.name(row)) for row in rows.tolist()]


def _tag_shares(catalog: Catalog, liked: Taste, columns: list[Column]) -> dict[str, dict[str, float]]:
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
    blocks = [block for block in catalog.content.recipe.blocks if block.kind == "tags" and block.columns[0] in tags]
    if not blocks:
        return f"items like {listed([like.title for like in likes[-3:]])}"
    shares = tags[max(blocks, key=lambda block: (block.category, block.weight)).columns[0]]
    mostly = [tag for tag, share in shares.items() if share > 0.5][:3]
    some = [tag for tag in shares if tag not in mostly][: 2 if mostly else 3]
    return ", ".join(f"{word} {listed(named)}" for word, named in (("mostly", mostly), ("some", some)) if named)
