"""Rank by the item graph alone. It needs no training, so it suits a small log."""

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import (
    GRAPH_CHANNELS,
    GRAPH_WEIGHTS,
    REASON_GROUPS,
)
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.explain.attribution import MAX_SOURCES, AblatedScores
from suchlike_engine.explain.behaviour_reasons import word_reasons
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Allowed, Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_schemas.results import Why

# Each channel's share of a score: (graph channels,).
_CHANNEL_SHARES = np.array(GRAPH_WEIGHTS, np.float32) / sum(GRAPH_WEIGHTS)
# 1 where a channel is in a group: (REASON_GROUPS, graph channels).
_GROUP_MEMBERS = np.equal.outer(
    REASON_GROUPS, [channel.group for channel in GRAPH_CHANNELS]
).astype(np.float32)
# The sum of links that scores 0.5.
_HALF_SCORE_TOTAL = np.float64(0.2)


class GraphRanker:
    """Scores from 0 to 1, by a weighted sum over every channel and history item."""

    def __init__(self, query: BehaviourQuery) -> None:
        self._query = query
        self._space = query.space
        self._history = query.recent

    def retrieve(self, scope: Scope, count: int) -> Rows:
        wanted = max(self._space.model.config.retrieval.linked, count)
        linked = self._space.linked(self._history, scope, wanted).rows
        return np.union1d(linked, self._space.other_candidates(self._history, scope))

    def score(self, rows: Rows) -> Scored:
        _, terms = self._pairs_and_terms(rows)
        scores = _to_scores(terms.sum(axis=(0, 1)))
        is_linked = scores > 0
        return Scored(rows[is_linked], scores[is_linked])

    def _pairs_and_terms(self, rows: Rows) -> tuple[Floats, Floats]:
        """Return the pair scores, and what each link adds: (graph channels, history items, rows)."""
        items = self._space.items(rows)
        pair_scores = self._space.pair_scores(self._history, items)
        after_dislikes = np.exp(-self._query.dislike_penalties(items))
        by_channel = np.sqrt(self._space.graph_scores(pair_scores)) * _CHANNEL_SHARES[:, None, None]
        return pair_scores, by_channel * self._history.candidate_weights[:, None] * after_dislikes

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        # The total is a sum, so an ablation is a subtraction.
        pair_scores, terms = self._pairs_and_terms(rows)
        by_age = terms.sum(axis=0).T  # (rows, history items)
        by_group = (_GROUP_MEMBERS @ terms.sum(axis=1)).T  # (rows, REASON_GROUPS)
        source_ages = np.argsort(-by_age, axis=1, kind="stable")[:, :MAX_SOURCES]
        by_source = np.take_along_axis(by_age, source_ages, 1)
        totals = by_age.sum(axis=1, keepdims=True)
        runs = np.hstack([totals, totals - by_source, totals - by_group])
        ablated = AblatedScores(source_ages, _to_scores(runs))
        return word_reasons(self._query, reasons, rows, ablated, pair_scores, np.arange(len(rows)))


class ChannelRanker:
    """Ranks by one channel of the graph, for an evaluation to measure the blend against."""

    def __init__(self, query: BehaviourQuery, channel: str) -> None:
        self._query = query
        self._space = query.space
        self._channel = channel
        self._links = query.space.model.links_of(channel)

    def retrieve(self, scope: Scope, count: int) -> Rows:
        return self._space.linked(self._query.recent, scope, count, self._links).rows

    def score(self, rows: Rows) -> Scored:
        catalog = self._space.catalog
        mask = np.zeros(catalog.size, bool)
        mask[rows] = True
        scope = Scope(Allowed(mask, catalog.built.size))
        linked = self._space.linked(self._query.recent, scope, len(rows), self._links)
        return Scored(linked.rows, linked.scores)

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        return [
            Why(f"Linked by {self._channel}", kind="linked", args={"channel": self._channel})
            for _ in rows
        ]


def _to_scores(totals: Floats) -> Array:
    scores: Array = totals / (totals + _HALF_SCORE_TOTAL)
    return scores
