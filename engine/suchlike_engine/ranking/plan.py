"""Decide how a query is ranked."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from suchlike_engine.content.sketch import normalise
from suchlike_engine.content.space import Direction
from suchlike_engine.history import DISLIKE, LIKE, Taste
from suchlike_engine.parts import NO_ROWS, Floats, Rows
from suchlike_engine.ranking.by_content import ContentRanker
from suchlike_engine.ranking.by_cosine import PlainWordsRanker, VectorRanker
from suchlike_engine.ranking.by_popularity import PopularRanker
from suchlike_engine.ranking.by_text import TextRanker
from suchlike_engine.ranking.combined import Continued, Leaning
from suchlike_engine.ranking.ranker import Ranker
from suchlike_engine.ranking.reasons import Reasons
from suchlike_engine.view import View
from suchlike_engine.visibility import Visibility
from suchlike_schemas.errors import Forbidden, InvalidRequest
from suchlike_schemas.queries import Query, Recommend, Search, Similar

_LEAN = 0.5


class Plan(NamedTuple):
    ranker: Ranker
    similarities: Callable[[Rows], Floats]
    estimates: Callable[[Rows], Floats]  # a guess at the ranker's order that is quick enough for the whole catalog
    seen: Rows = NO_ROWS
    fallback: str | None = None


def plan(view: View, query: Query, visibility: Visibility, unknown: list[str]) -> Plan:
    """Ids that the caller cannot find are added to `unknown`."""
    reasons = Reasons(visibility)
    if isinstance(query, Recommend):
        return recommend(view, taste_of(view, query, visibility, unknown), query.alpha, reasons)
    if isinstance(query, Similar):
        chosen = similar(view, visibility.require(query.item), query.alpha, reasons)
    else:
        assert isinstance(query, Search)
        chosen = _search(view, query, visibility)
    if query.user is None:
        return chosen
    return chosen._replace(ranker=_leaning(view, chosen.ranker, taste_of(view, query, visibility, unknown), reasons))


def taste_of(view: View, query: Query, visibility: Visibility, unknown: list[str]) -> Taste:
    if query.user is not None and visibility.is_public:
        raise Forbidden("A public key cannot name a user. Send the items as `likes`, or use a secret key.")
    taste = Taste() if query.user is None else view.taste(str(query.user))
    if isinstance(query, Recommend):
        for ids, weight in ((query.likes, LIKE), (query.dislikes, DISLIKE)):
            if ids:
                taste = taste.then(Taste.of(visibility.find_all(ids, unknown), weight))
    return taste if taste.weights.all() else taste.take(taste.weights != 0)


def similar(view: View, row: int, alpha: float | None, reasons: Reasons) -> Plan:
    taste = Taste.of([row], 1.0)
    content = ContentRanker(view.catalog.content, taste, reasons)
    ranker = _blended(view, taste, content, alpha, reasons, alone=True)
    return Plan(ranker, content.similarities, content.similarities, taste.rows)


def recommend(view: View, taste: Taste, alpha: float | None, reasons: Reasons) -> Plan:
    merged = taste.merged()
    content = ContentRanker(view.catalog.content, merged, reasons)
    seen = seen_in(view, merged)
    likes_any = bool(len(merged.rows)) and merged.weights.max() > 0
    if likes_any:
        ranker = _blended(view, taste, content, alpha, reasons, alone=False)
        if content.direction.length:
            return Plan(ranker, content.similarities, content.similarities, seen)
    popularity = reasons.visibility.popularity(view.popularity)
    popular = PopularRanker(popularity, view.parts["typical"], content if content.direction.length else None)
    if likes_any and ranker is not content:
        return Plan(Continued(ranker, popular), content.similarities, popular.scores, seen)
    if content.direction.length and not view.manifest.events:
        return Plan(content, content.similarities, content.similarities, seen)
    return Plan(popular, content.similarities, popular.scores, seen, popular.name)


def seen_in(view: View, merged: Taste) -> Rows:
    """What is not to be recommended."""
    return merged.rows[merged.weights < 0] if view.manifest.settings.repeat else merged.rows


def _blended(
    view: View, taste: Taste, content: ContentRanker, alpha: float | None, reasons: Reasons, alone: bool
) -> Ranker:
    if alpha and not view.behaviour:
        raise InvalidRequest(
            f"alpha is {alpha}, but this index knows no behaviour. Build it with --events, or leave alpha out."
        )
    learned = (
        view.behaviour.ranker(view, taste, content, reasons, alpha, alone) if view.behaviour and alpha != 0 else None
    )
    return Continued(learned, content) if learned else content


def _leaning(view: View, ranker: Ranker, taste: Taste, reasons: Reasons) -> Ranker:
    if not len(taste.rows):
        return ranker
    content = ContentRanker(view.catalog.content, taste.merged(), reasons)
    affinity = partial(view.behaviour.affinity, view, taste, content) if view.behaviour else content.similarities
    return Leaning(ranker, affinity, _LEAN)


def _search(view: View, query: Search, visibility: Visibility) -> Plan:
    if (query.vector is None) == (not query.q or query.q.isspace()):
        raise InvalidRequest("A search takes either some text, as `q`, or a `vector`.")
    ranker = _by_text(view, query.q or "", visibility) if query.vector is None else _by_vector(query.vector, visibility)
    return Plan(ranker, ranker.similarities, ranker.scores if isinstance(ranker, TextRanker) else ranker.similarities)


def _by_text(view: View, text: str, visibility: Visibility) -> TextRanker | VectorRanker:
    content, recipe = view.catalog.content, view.catalog.content.recipe
    # A block that mixes in a hidden field would let a public key search that field.
    readable = visibility.sees_block(recipe.blocks[0])
    # The weights in a TF-IDF vector count the hidden items' words too.
    is_plain = recipe.encoder == "counts" or (recipe.encoder == "tfidf" and not visibility.is_public)
    if is_plain and readable:
        return PlainWordsRanker(content, text)
    meaning = Direction.of_dense(view.model.encode_query(text)) if view.model and readable else None
    if recipe.encoder == "sbert" and meaning:
        return VectorRanker(content, meaning, "meaning")
    return TextRanker(visibility, text, meaning)


def _by_vector(vector: list[float], visibility: Visibility) -> VectorRanker:
    content, recipe = visibility.catalog.content, visibility.catalog.content.recipe
    # Without a meaning block, the vectors' places and weights come from the vocabulary of every item.
    if visibility.is_public and not (recipe.has_meaning and visibility.sees_block(recipe.blocks[0])):
        raise Forbidden("This index's vectors are made from more than is public. Search by text, or use a secret key.")
    return VectorRanker(content, Direction.of_dense(unit_vector(vector, content.index.vectors.shape[1])), "vector")


def unit_vector(numbers: Sequence[float], width: int) -> Floats:
    if len(numbers) != width:
        raise InvalidRequest(f"The vector has {len(numbers)} numbers. This index's vectors have {width}.")
    vector: Floats = normalise(np.array([numbers], np.float32))[0]
    if not vector.any():
        raise InvalidRequest("The vector is all zeros, so it has no direction. Send the embedding itself.")
    return vector
