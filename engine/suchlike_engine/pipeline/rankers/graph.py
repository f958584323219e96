"""Rank by the plain sum of links, or by one kind alone. It needs no training, so it suits a small log."""

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import GROUPS, NAMES, PULLS, REASONS
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.behaviour.space import POOL
from suchlike_engine.explain.attribution import ScoreDeltas
from suchlike_engine.explain.behaviour_reasons import people_behind, word
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Allowed, Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_schemas.results import Why

_MEMBERS = np.array([[group == name for group in GROUPS] for name in REASONS], np.float32)
_SUSPECTS = 3
_SHARES = np.array(PULLS, np.float32) / sum(PULLS)


class GraphRanker:
    def __init__(self, request: BehaviourQuery) -> None:
        self._request, self._space, self._recent = request, request.space, request.recent

    def retrieve(self, scope: Scope, count: int) -> Rows:
        linked = self._space.linked(self._recent, scope, max(POOL, count)).rows
        return np.union1d(linked, self._space.others(self._recent, scope))

    def score(self, rows: Rows) -> Scored:
        scores = _score(self._added(rows)[1].sum(axis=(0, 1)))
        return Scored(rows[scores > 0], scores[scores > 0])

    def _added(self, rows: Rows) -> tuple[Floats, Floats]:
        """The links to the rows, and what each adds, by channel, history item and row."""
        items = self._space.items(rows)
        pairs = self._space.pairs(self._recent, items)[: len(NAMES)]
        kept = np.exp(-self._request.pushes(items))
        return pairs, np.sqrt(pairs) * _SHARES[:, None, None] * self._recent.pulls[:, None] * kept

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        pairs, added = self._added(rows)
        by_age, by_group = added.sum(axis=0).T, (_MEMBERS @ added.sum(axis=1)).T
        suspects = np.argsort(-by_age, axis=1, kind="stable")[:, :_SUSPECTS]
        total = by_age.sum(axis=1, keepdims=True)
        falls = _score(total) - _score(total - np.take_along_axis(by_age, suspects, 1))
        drops = ScoreDeltas(suspects, falls, _score(total) - _score(total - by_group))
        return word(
            self._request, reasons, rows, drops, people_behind(pairs, np.arange(len(rows))), None
        )


class ChannelRanker:
    """One kind of link alone, to measure the blend against."""

    def __init__(self, request: BehaviourQuery, channel: str) -> None:
        links = request.space.learned.links
        self._request, self._channel = request, channel
        self._links = links._replace(strengths=links.values[:, NAMES.index(channel)])

    def retrieve(self, scope: Scope, count: int) -> Rows:
        return self._request.space.linked(self._request.recent, scope, count, self._links).rows

    def score(self, rows: Rows) -> Scored:
        catalog = self._request.space.catalog
        mask = np.zeros(catalog.size, bool)
        mask[rows] = True
        scope = Scope(Allowed(mask, catalog.built.size))
        linked = self._request.space.linked(self._request.recent, scope, len(rows), self._links)
        return Scored(linked.rows, linked.scores)

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        return [Why(f"Linked by {self._channel}") for _ in rows]


def _score(total: Floats) -> Array:
    scores: Array = total / (total + np.float64(0.2))
    return scores
