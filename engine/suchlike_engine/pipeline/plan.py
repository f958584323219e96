"""Decide how a query is ranked."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Floats, Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.content.sketch import normalise
from suchlike_engine.content.space import QueryVector
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.pipeline.combined import Continued, Leaning
from suchlike_engine.pipeline.rankers.base import Ranker
from suchlike_engine.pipeline.rankers.content import ContentRanker
from suchlike_engine.pipeline.rankers.cosine import PlainWordsRanker, VectorRanker
from suchlike_engine.pipeline.rankers.popular import PopularRanker
from suchlike_engine.pipeline.rankers.text import TextRanker
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.users.histories import DISLIKE, LIKE, History
from suchlike_schemas.errors import Forbidden, InvalidRequest
from suchlike_schemas.queries import Query, Recommend, Search, Similar

_LEAN = 0.5


class Plan(NamedTuple):
    ranker: Ranker
    similarities: Callable[[Rows], Floats]
    estimates: Callable[[Rows], Floats]  # a guess at the ranker's order that is quick enough for the whole catalog
    seen: Rows = NO_ROWS
    fallback: str | None = None


def plan(snapshot: Snapshot, query: Query, visibility: Visibility, unknown: list[str]) -> Plan:
    """Ids that the caller cannot find are added to `unknown`."""
    reasons = Reasons(visibility)
    if isinstance(query, Recommend):
        return recommend(snapshot, query_history(snapshot, query, visibility, unknown), query.alpha, reasons)
    if isinstance(query, Similar):
        chosen = similar(snapshot, visibility.require(query.item), query.alpha, reasons)
    else:
        assert isinstance(query, Search)
        chosen = _search(snapshot, query, visibility)
    if query.user is None:
        return chosen
    return chosen._replace(
        ranker=_leaning(snapshot, chosen.ranker, query_history(snapshot, query, visibility, unknown), reasons)
    )


def query_history(snapshot: Snapshot, query: Query, visibility: Visibility, unknown: list[str]) -> History:
    if query.user is not None and visibility.is_public:
        raise Forbidden("A public key cannot name a user. Send the items as `likes`, or use a secret key.")
    history = History() if query.user is None else snapshot.history(str(query.user))
    if isinstance(query, Recommend):
        for ids, weight in ((query.likes, LIKE), (query.dislikes, DISLIKE)):
            if ids:
                history = history.then(History.of(visibility.find_all(ids, unknown), weight))
    return history if history.weights.all() else history.take(history.weights != 0)


def similar(snapshot: Snapshot, row: int, alpha: float | None, reasons: Reasons) -> Plan:
    history = History.of([row], 1.0)
    content = ContentRanker(snapshot.catalog.content, history, reasons)
    ranker = _blended(snapshot, history, content, alpha, reasons, alone=True)
    return Plan(ranker, content.similarities, content.similarities, history.rows)


def recommend(snapshot: Snapshot, history: History, alpha: float | None, reasons: Reasons) -> Plan:
    merged = history.merged()
    content = ContentRanker(snapshot.catalog.content, merged, reasons)
    seen = seen_in(snapshot, merged)
    likes_any = bool(len(merged.rows)) and merged.weights.max() > 0
    if likes_any:
        ranker = _blended(snapshot, history, content, alpha, reasons, alone=False)
        if content.query_vector.length:
            return Plan(ranker, content.similarities, content.similarities, seen)
    popularity = reasons.visibility.popularity(snapshot.popularity)
    popular = PopularRanker(popularity, snapshot.arrays["typical"], content if content.query_vector.length else None)
    if likes_any and ranker is not content:
        return Plan(Continued(ranker, popular), content.similarities, popular.scores, seen)
    if content.query_vector.length and not snapshot.manifest.events:
        return Plan(content, content.similarities, content.similarities, seen)
    return Plan(popular, content.similarities, popular.scores, seen, popular.name)


def seen_in(snapshot: Snapshot, merged: History) -> Rows:
    """What is not to be recommended."""
    return merged.rows[merged.weights < 0] if snapshot.manifest.settings.repeat else merged.rows


def _blended(
    snapshot: Snapshot, history: History, content: ContentRanker, alpha: float | None, reasons: Reasons, alone: bool
) -> Ranker:
    if alpha and not snapshot.behaviour:
        raise InvalidRequest(
            f"alpha is {alpha}, but this index knows no behaviour. Build it with --events, or leave alpha out."
        )
    learned = (
        snapshot.behaviour.ranker(snapshot, history, content, reasons, alpha, alone)
        if snapshot.behaviour and alpha != 0
        else None
    )
    return Continued(learned, content) if learned else content


def _leaning(snapshot: Snapshot, ranker: Ranker, history: History, reasons: Reasons) -> Ranker:
    if not len(history.rows):
        return ranker
    content = ContentRanker(snapshot.catalog.content, history.merged(), reasons)
    affinity = (
        partial(snapshot.behaviour.affinity, snapshot, history, content) if snapshot.behaviour else content.similarities
    )
    return Leaning(ranker, affinity, _LEAN)


def _search(snapshot: Snapshot, query: Search, visibility: Visibility) -> Plan:
    if (query.vector is None) == (not query.q or query.q.isspace()):
        raise InvalidRequest("A search takes either some text, as `q`, or a `vector`.")
    ranker = (
        _by_text(snapshot, query.q or "", visibility) if query.vector is None else _by_vector(query.vector, visibility)
    )
    return Plan(ranker, ranker.similarities, ranker.scores if isinstance(ranker, TextRanker) else ranker.similarities)


def _by_text(snapshot: Snapshot, text: str, visibility: Visibility) -> TextRanker | VectorRanker:
    content, config = snapshot.catalog.content, snapshot.catalog.content.config
    # A block that mixes in a hidden field would let a public key search that field.
    readable = visibility.sees_block(config.blocks[0])
    # The weights in a TF-IDF vector count the hidden items' words too.
    is_plain = config.encoder == "counts" or (config.encoder == "tfidf" and not visibility.is_public)
    if is_plain and readable:
        return PlainWordsRanker(content, text)
    meaning = QueryVector.of_dense(snapshot.model.encode_query(text)) if snapshot.model and readable else None
    if config.encoder == "sbert" and meaning:
        return VectorRanker(content, meaning, "meaning")
    return TextRanker(visibility, text, meaning)


def _by_vector(vector: list[float], visibility: Visibility) -> VectorRanker:
    content, config = visibility.catalog.content, visibility.catalog.content.config
    # Without a meaning block, the vectors' places and weights come from the vocabulary of every item.
    if visibility.is_public and not (config.has_meaning and visibility.sees_block(config.blocks[0])):
        raise Forbidden("This index's vectors are made from more than is public. Search by text, or use a secret key.")
    return VectorRanker(content, QueryVector.of_dense(unit_vector(vector, content.index.vectors.shape[1])), "vector")


def unit_vector(numbers: Sequence[float], width: int) -> Floats:
    if len(numbers) != width:
        raise InvalidRequest(f"The vector has {len(numbers)} numbers. This index's vectors have {width}.")
    vector: Floats = normalise(np.array([numbers], np.float32))[0]
    if not vector.any():
        raise InvalidRequest("The vector is all zeros, so it has no direction. Send the embedding itself.")
    return vector
