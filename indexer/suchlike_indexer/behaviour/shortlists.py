"""Let the blend shortlist each item's links, so that a request scores fewer candidates.

The graph's strengths are a rough guide to what the blend will rank first. Its own score for each
link, from that item alone, is a much better one, and half as many candidates then do as well. That
is checked on a sample of requests, and where it does not hold there are no shortlists.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.behaviour.item_graph import Links, quantise
from suchlike_engine.behaviour.model import (
    BehaviourArrays,
    BehaviourModel,
    FittedArrays,
    Shortlists,
    ShortlistTuning,
)
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.compute.one_thread import on_one_thread
from suchlike_engine.compute.top_k import distinct
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.blend import BlendRanker
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.users.histories import History
from suchlike_engine.values.event_types import LIKE

# A shortlist has this many links. Where items have hardly more, there is nothing to gain.
_WIDTH = 64
_MIN_MEAN_LINKS = 1.5 * _WIDTH
# A link's strength is the odds of its score to this power, which is in proportion to its chance.
_ODDS_POWER = 2
# The link at this quantile gets the highest code, so that a few outliers do not flatten the rest.
_TOP_QUANTILE = 0.9999
# These numbers of candidates are tried in turn.
_CANDIDATES = range(90, 165, 5)
# They may hold this much less of the true top ten than the graph's candidates do.
_MAX_RECALL_LOST = 0.003
_TOP = 10
# The true top ten is taken to be among this many of the graph's.
_DEEP = 600
_SAMPLED_USERS = 400
_MAX_STRANGERS_LIKES = 10


class _Case(NamedTuple):
    """One request, with its true top ten."""

    history: History
    scope: Scope
    best: Rows


@on_one_thread
def with_shortlists(snapshot: Snapshot, learned: BehaviourArrays) -> BehaviourArrays:
    """Return what was learned, with shortlists in each fit that gains by them."""
    is_small = snapshot.catalog.size <= learned.config.retrieval.score_all_up_to
    if learned.choice.method != "blend" or is_small:
        return learned
    builder = _ShortlistBuilder(snapshot, learned)
    public = learned.public
    if public is not None:
        public = replace(public, shortlists=builder.checked(public))
    return replace(learned, shortlists=builder.checked(learned), public=public)


class _ShortlistBuilder:
    """Makes and checks shortlists with the rankers that a request uses."""

    def __init__(self, snapshot: Snapshot, learned: BehaviourArrays) -> None:
        assert learned.blend is not None
        self._snapshot = snapshot
        self._catalog = snapshot.catalog
        self._config = learned.config
        self._blend = learned.blend

    def checked(self, fit: FittedArrays) -> Shortlists | None:
        """Return a fit's shortlists with the fewest candidates that lose nothing, if any do."""
        if len(fit.signals.graph.links.targets) < _MIN_MEAN_LINKS * self._catalog.size:
            return None
        plain = self._space(fit)
        histories = self._sampled_histories()
        # The graph was made from those very histories, so strangers' likes are tried as well.
        samples = [self._cases(plain, each) for each in (histories, self._strangers(histories))]
        if not all(samples):
            return None
        needed = [self._recall(plain, cases) - _MAX_RECALL_LOST for cases in samples]
        links = self._links(plain)
        for candidates in _CANDIDATES:
            shortlists = Shortlists(links, ShortlistTuning(candidates))
            space = self._space(replace(fit, shortlists=shortlists))
            recalls = (self._recall(space, cases) for cases in samples)
            if all(recall >= least for recall, least in zip(recalls, needed, strict=True)):
                return shortlists
        return None

    def _space(self, fit: FittedArrays) -> BehaviourSpace:
        return BehaviourSpace(BehaviourModel(fit, self._config), self._catalog)

    def _ranker(self, space: BehaviourSpace, history: History) -> BlendRanker:
        profile = ContentProfile(self._catalog.content, history.rows, history.weights)
        return BlendRanker(BehaviourQuery(space, history, profile), self._blend)

    def _links(self, space: BehaviourSpace) -> Links:
        """Return the linked or popular items that the blend scores highest after each item."""
        graph = space.model.graph
        items = self._catalog.size
        targets = np.zeros((items, _WIDTH), np.int32)
        scores = np.zeros((items, _WIDTH), np.float32)  # 0 pads a short list
        for item in range(items):
            linked = graph.targets[graph.starts[item] : graph.starts[item + 1]]
            rows = distinct(np.concatenate([linked, space.model.items.popular]))
            rows = rows[rows != item]
            found = self._ranker(space, History.of([item], LIKE)).score(rows).scores
            best = np.argsort(-found, kind="stable")[:_WIDTH]
            targets[item, : len(best)] = rows[best]
            scores[item, : len(best)] = found[best]
        is_link = scores > 0
        starts = np.append(0, is_link.sum(axis=1).cumsum())
        priors = space.model.items.priors[targets[is_link]]
        return Links(starts, targets[is_link], _strengths(scores[is_link], priors))

    def _sampled_histories(self) -> list[History]:
        """Return the likes of a sample of users, with each item once."""
        users = self._snapshot.histories.users
        sample = np.random.default_rng(0).permutation(len(users))[:_SAMPLED_USERS]
        merged = (self._snapshot.history(users[user]).merged() for user in sample.tolist())
        return [each.take(each.weights > 0) for each in merged if (each.weights > 0).any()]

    def _strangers(self, histories: list[History]) -> list[History]:
        """Return as many short histories, of likes that have nothing to do with each other."""
        random = np.random.default_rng(0)
        size = (len(histories), _MAX_STRANGERS_LIKES)
        drawn = random.integers(self._catalog.size, size=size).tolist()
        return [History.of(rows[at % len(rows) :], LIKE).merged() for at, rows in enumerate(drawn)]

    def _cases(self, space: BehaviourSpace, histories: list[History]) -> list[_Case]:
        """Return the request of each history that has any result."""
        everything = Scope(self._catalog.allowed())
        cases = []
        for history in histories:
            scope = everything.without(history.rows)
            ranker = self._ranker(space, history)
            rows = ranker.retrieve(scope, _DEEP)
            if len(rows):
                best = np.argsort(-ranker.score(rows).scores, kind="stable")[:_TOP]
                cases.append(_Case(history, scope, rows[best]))
        return cases

    def _recall(self, space: BehaviourSpace, cases: list[_Case]) -> float:
        """Return the share of the true top tens that is among the candidates."""
        shares = [
            np.isin(best, self._ranker(space, history).retrieve(scope, _TOP)).mean()
            for history, scope, best in cases
        ]
        return float(np.mean(shares))


def _strengths(scores: Array, priors: Array) -> Array:
    """Return the quantised strength of each link, given its score and its target's prior.

    A walk multiplies by the prior, and the score has counted popularity already.
    """
    odds = scores / np.maximum(1 - scores, np.finfo(np.float32).eps)
    values = odds**_ODDS_POWER / priors
    strengths: Array = np.maximum(quantise(values / np.quantile(values, _TOP_QUANTILE)), 1)
    return strengths
