"""Describe a history in words."""

from collections import Counter

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.content.config import cell_tags
from suchlike_engine.explain.phrases import listed
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.resolve import resolve_history
from suchlike_schemas.columns import Column
from suchlike_schemas.queries import Recommend
from suchlike_schemas.results import Profile, Suggestion

# A profile describes this many of the latest items, by this many tags of each column.
_PROFILE_ITEMS = 200
_PROFILE_TAGS = 8

TagShares = dict[str, dict[str, float]]  # by column and tag, the share of liked items that have it


def profile(context: RequestContext, query: Recommend) -> Profile:
    """Describe the query's history by its items and their commonest tags."""
    visibility = context.visibility
    history = resolve_history(context, query).merged()
    history = history.take(visibility.may_name(history.rows))
    total_likes = int(np.count_nonzero(history.weights > 0))
    total_dislikes = int(np.count_nonzero(history.weights < 0))
    history = history.take(slice(-_PROFILE_ITEMS, None))
    liked = history.rows[history.weights > 0]
    columns = [
        column for column in visibility.columns.values() if column.role == "tags" and column.encoded
    ]
    tags = _tag_shares(context.catalog, liked, columns)
    likes = _named(context, liked)
    dislikes = _named(context, history.rows[history.weights < 0])
    return Profile(
        _in_words(context.catalog, tags, likes),
        tags,
        likes,
        dislikes,
        context.unknown,
        total_likes,
        total_dislikes,
    )


def _named(context: RequestContext, rows: Rows) -> list[Suggestion]:
    return [
        Suggestion(context.catalog.id(row), context.visibility.name(row)) for row in rows.tolist()
    ]


def _tag_shares(catalog: Catalog, liked: Rows, columns: list[Column]) -> TagShares:
    names = [column.name for column in columns]
    items = [catalog.cells(row, names) for row in liked.tolist()]
    shares = {}
    for column in columns:
        counts = Counter(tag for item in items for tag in cell_tags(column, item[column.name]))
        if counts:
            commonest = counts.most_common(_PROFILE_TAGS)
            shares[column.name] = {tag: round(count / len(items), 3) for tag, count in commonest}
    return shares


def _in_words(catalog: Catalog, tags: TagShares, likes: list[Suggestion]) -> str:
    """Return a phrase such as "mostly Action, some Comedy and Drama"."""
    if not likes:
        return "nothing liked yet"
    blocks = [
        block
        for block in catalog.content.config.blocks
        if block.kind == "tags" and block.columns[0] in tags
    ]
    if not blocks:
        return f"items like {listed([like.title for like in likes[-3:]])}"
    # The weightiest category, such as genre, describes a history better than a list of people does.
    weightiest = max(blocks, key=lambda block: (block.category, block.weight))
    shares = tags[weightiest.columns[0]]
    mostly = [tag for tag, share in shares.items() if share > 0.5][:3]
    others = [tag for tag in shares if tag not in mostly]
    if not mostly:
        return f"some {listed(others[:3])}"
    if not others:
        return f"mostly {listed(mostly)}"
    return f"mostly {listed(mostly)}, some {listed(others[:2])}"
