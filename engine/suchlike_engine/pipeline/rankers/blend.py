"""Rank by the learned blend."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import MOST_PEOPLE, NAMES
from suchlike_engine.behaviour.features import Recent
from suchlike_engine.behaviour.items import ItemBatch
from suchlike_engine.behaviour.model import LIFT, LIVE
from suchlike_engine.behaviour.network import BlendNetwork
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.behaviour.space import POOL
from suchlike_engine.compute.top_k import distinct
from suchlike_engine.explain.attribution import ScoreDeltas, ablate
from suchlike_engine.explain.behaviour_reasons import people_behind, word
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_schemas.results import Why

_SCORED_WHOLE = 1_000  # so few allowed items need no candidates
_CHUNK = 500
_PEOPLE = NAMES.index("people")
_CHANCE_PEOPLE, _PRIOR_PEOPLE = 2, 10  # so few people prove nothing
_WITNESSED = (
    0.3  # of the people who had two items, the share taken to have had one right after the other
)


class _Evidence(NamedTuple):
    items: ItemBatch
    pairs: Floats  # (channels, history items, items)


class BlendRanker:
    def __init__(self, request: BehaviourQuery, network: BlendNetwork) -> None:
        self._request, self._space, self._network = request, request.space, network

    @cached_property
    def _recent(self) -> Recent:
        items, views, pulls, context = self._request.recent
        return Recent(items, views, pulls, self._network.familiar(context))

    def retrieve(self, scope: Scope, count: int) -> Rows:
        if scope.allowed.count <= _SCORED_WHOLE:
            return scope.rows()
        size = max(POOL, count)
        found = [
            self._space.linked(self._recent, scope, size).rows,
            self._space.others(self._recent, scope),
        ]
        if len(found[0]) < size and 2 * scope.allowed.count < len(scope.allowed.mask):
            found.append(self._request.profile.nearest(scope, size))
        return distinct(np.concatenate(found))

    def score(self, rows: Rows) -> Scored:
        if len(rows) > _CHUNK:
            chunks = [
                self.score(rows[start : start + _CHUNK]).scores
                for start in range(0, len(rows), _CHUNK)
            ]
            return Scored(rows, np.concatenate(chunks))
        items = self._space.items(rows)
        pairs = self._space.pairs(self._recent, items)
        scores = _score(self._logits(pairs, items.traits) - self._request.pushes(items))
        return Scored(rows, scores, _Evidence(items, pairs))

    def _logits(self, pairs: Floats, traits: Floats) -> Floats:
        features = self._space.features(self._recent, pairs, traits)
        logits = self._network.logits(features) + traits[:, LIFT]
        if self._space.newcomers and traits[:, LIVE].any():
            logits = np.logaddexp(logits, np.log(traits[:, LIVE] * self._witnessed(pairs) + 1e-30))
        return logits

    def _witnessed(self, pairs: Floats) -> Floats:
        """The chance that live events show directly. The network may never have met an item that defies its content."""
        people = np.maximum(pairs[_PEOPLE] * MOST_PEOPLE - _CHANCE_PEOPLE, 0)
        shares = people / (people + np.exp(self._recent.items.traits[:, :1]) + _PRIOR_PEOPLE)
        chances: Floats = _WITNESSED * self._recent.views[1] @ shares
        return chances

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        if len(rows) > _CHUNK // 10:
            return self.explain(rows[: _CHUNK // 10], reasons, evidence) + self.explain(
                rows[_CHUNK // 10 :], reasons, evidence
            )
        items, pairs, places = self._described(rows, evidence)
        trials = ablate(self._space, self._recent, self._network, pairs, items.traits, places)
        logits = self._logits(trials.pairs, trials.traits).reshape(len(rows), -1)
        pushes = self._request.pushes(items)[places, None]
        scores = _score(logits - pushes)
        drops = ScoreDeltas.of(trials, scores[:, :1] - scores[:, 1:])
        pushed = scores[:, 0] - _score(logits[:, 0]) if pushes.any() else None
        return word(self._request, reasons, rows, drops, people_behind(pairs, places), pushed)

    def _described(self, rows: Rows, evidence: object) -> tuple[ItemBatch, Floats, Rows]:
        """Items and their pairs, and where among them `rows` are."""
        if isinstance(evidence, _Evidence):
            return (
                evidence.items,
                evidence.pairs,
                (rows[:, None] == evidence.items.rows).argmax(axis=1),
            )
        items = self._space.items(rows)
        return items, self._space.pairs(self._recent, items), np.arange(len(rows))


def _score(logits: Floats) -> Array:
    """From 0 to 1, and spread so that unlikely items still differ: a chance of 1 in 55 is 0.5."""
    scores: Array = 1 / (1 + np.exp(-2 - np.maximum(logits, -100, dtype=np.float64) / 2))
    return scores
