"""What a user interface asks besides results: titles by prefix, fields to filter on, and a taste in words."""

from collections import Counter

import numpy as np

from suchlike_engine.catalog import Catalog, Visible
from suchlike_engine.content.recipe import cell_tags
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.history import Taste
from suchlike_engine.parts import Rows, from_json_part
from suchlike_engine.ranking.plan import taste_of
from suchlike_engine.ranking.ranker import best, listed
from suchlike_engine.titles import title_key
from suchlike_engine.view import View
from suchlike_schemas.columns import Column
from suchlike_schemas.queries import Recommend
from suchlike_schemas.results import FieldSummary, Profile, Suggestion

_PROFILE_ITEMS = 200
_PROFILE_TAGS = 8


def suggest(view: View, text: str, k: int, visible: Visible) -> list[Suggestion]:
    """Whole matches first, then the most popular."""
    catalog = view.catalog
    if not title_key(text) or catalog.built.title_column not in catalog.visible_columns(visible):
        return []
    rows = Scope(catalog.allowed()).keep(catalog.titled(text, prefix=True))
    scores = np.log1p(view.popularity[rows]) + 100 * np.isin(rows, catalog.titled(text))
    return _named(catalog, best(rows, scores, k).rows, visible)


def fields(view: View, visible: Visible) -> list[FieldSummary]:
    """As of the build."""
    columns = view.catalog.visible_columns(visible)
    return [field for field in from_json_part(view.parts["fields.json"], list[FieldSummary]) if field.name in columns]


def profile(view: View, query: Recommend, visible: Visible) -> Profile:
    catalog, unknown = view.catalog, list[str]()
    taste = taste_of(view, query, visible, unknown).merged().take(slice(-_PROFILE_ITEMS, None))
    liked = taste.take(taste.weights > 0)
    columns = [c for c in catalog.visible_columns(visible).values() if c.role == "tags" and c.encoded]
    tags = _tag_shares(catalog, liked, columns)
    likes, dislikes = _named(catalog, liked.rows, visible), _named(catalog, taste.rows[taste.weights < 0], visible)
    return Profile(_in_words(catalog, tags, likes), tags, likes, dislikes, unknown)


def _named(catalog: Catalog, rows: Rows, visible: Visible) -> list[Suggestion]:
    return [Suggestion(catalog.id(row), catalog.name(row, visible)) for row in rows.tolist()]


def _tag_shares(catalog: Catalog, liked: Taste, columns: list[Column]) -> dict[str, dict[str, float]]:
    """For each column, the share of liked items that have each of its leading tags."""
    items = [catalog.item(row) for row in liked.rows.tolist()]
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
    blocks = [block for block in catalog.content.recipe.blocks if block.kind == "tags" and block.name in tags]
    if not blocks:
        return f"items like {listed([like.title for like in likes[-3:]])}"
    shares = tags[max(blocks, key=lambda block: (block.category, block.weight)).name]
    mostly = [tag for tag, share in shares.items() if share > 0.5][:3]
    some = [tag for tag in shares if tag not in mostly][: 2 if mostly else 3]
    return ", ".join(f"{word} {listed(named)}" for word, named in (("mostly", mostly), ("some", some)) if named)
