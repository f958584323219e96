"""Rank by the learned blend of every signal."""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import GRAPH_COLUMN, MAX_PEOPLE, PEOPLE
from suchlike_engine.behaviour.features import SHORT, RecentHistory
from suchlike_engine.behaviour.glances import averaged, readings
from suchlike_engine.behaviour.items import COUNT, LIFT, LIVE, ItemBatch
from suchlike_engine.behaviour.model import Blend
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.behaviour.scoring import BlendArrays, blend_logits
from suchlike_engine.compute.bundles import Bundle
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.positions import places_of
from suchlike_engine.compute.top_k import distinct
from suchlike_engine.explain.attribution import AblatedScores, ablate
from suchlike_engine.explain.behaviour_reasons import note_dislikes, word_reasons
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.rankers.base import Scored
from suchlike_schemas.results import Why

# Pair scores take memory for every channel and history item, so rows are scored this many at once.
_SCORED_AT_ONCE = 500
# Each hit has several ablations, so fewer are explained at once.
_EXPLAINED_AT_ONCE = 50

# Shortlists serve up to this many results: a page of 12, and one more that tells if another follows.
_MAX_SHORTLISTED = 13
# They must have this many candidates in scope for each of those results.
_MIN_SHORTLISTED_EACH = 4

# Two readings of a history are levelled at their results of this rank.
_LEVELLED_RANK = 5
# With no results at all, its logit is taken to be this.
_USUAL_LEVEL = -4.0

# A score is the sigmoid of logit / _TEMPERATURE + _SHIFT. That spreads unlikely items out, so that
# they still differ: a chance of 1 in 55 scores 0.5.
_TEMPERATURE = 2
_SHIFT = 2
# These keep the exponential and the logarithm finite.
_MIN_LOGIT = -100
_MIN_CHANCE = 1e-30


class _BlendEvidence(NamedTuple):
    """What `score` worked out, and `explain` needs again."""

    items: ItemBatch
    pair_scores: Floats  # (channels, history items, items)


class _Reader(NamedTuple):
    """One reading of the history, ready to be scored."""

    history: RecentHistory
    blend: Bundle[BlendArrays]
    log_share: float

    def logits(self, pair_scores: Floats, item_features: Floats) -> Floats:
        """Return the log of each candidate's chance under this reading, times the reading's share."""
        _, pooling, _, context = self.history
        return blend_logits(
            self.blend, pair_scores, item_features, pooling, context, self.log_share
        )


class BlendRanker:
    """Scores from 0 to 1, rising with the chance that an item is the next one in the history."""

    def __init__(self, query: BehaviourQuery, blend: Blend) -> None:
        self._query = query
        self._space = query.space
        self._config = query.space.model.config
        found = readings(query.space, query.liked, query.recent)
        self._history = averaged(found)
        self._readers = [
            _Reader(history, query.space.blend(blend.network(items)), math.log(share))
            for history, share, items in found
        ]
        if found[0].items < len(query.liked.rows):
            # A few views alone can seem far surer than a long history, or far less sure. Once they
            # are levelled, the reading with the larger share fills at least half of a top 10.
            views, earlier = self._readers
            shift = self._level(earlier) - self._level(views)
            self._readers = [views._replace(log_share=views.log_share + shift), earlier]

    def _level(self, reader: _Reader) -> float:
        """Return the logit of a reading's result at _LEVELLED_RANK, whatever the request's filter."""
        space = self._space
        unseen = Scope(space.catalog.allowed(), np.sort(self._history.items.rows))
        rows = self._candidates(reader.history, unseen, _LEVELLED_RANK)
        if not len(rows):
            return _USUAL_LEVEL
        items = space.items(rows)
        pair_scores = space.pair_scores(reader.history, items)
        logits = reader.logits(pair_scores, items.features)
        logits -= reader.log_share + items.features[:, LIFT]
        return float(np.sort(logits)[-_LEVELLED_RANK:][0])

    def retrieve(self, scope: Scope, count: int) -> Rows:
        return self._candidates(self._history, scope, count)

    def _candidates(self, history: RecentHistory, scope: Scope, count: int) -> Rows:
        config = self._config.retrieval
        if scope.allowed.count <= config.score_all_up_to:
            return scope.rows()
        is_narrow = scope.allowed.count < len(scope.allowed.mask) / 2
        linked = None if is_narrow else self._shortlisted(history, scope, count)
        # A shortlist has the popular items that suit it.
        others = self._space.other_candidates(history, scope, popular=linked is None)
        if linked is None:
            linked = self._linked(history, scope, count, is_narrow)
        return distinct(np.concatenate([linked, others])) if len(others) else linked

    def _shortlisted(self, history: RecentHistory, scope: Scope, count: int) -> Rows | None:
        """Return candidates from the history's shortlists, or None where those will not do.

        They hold the first page of an ordinary request. They know nothing of dislikes.
        """
        shortlists = self._space.model.shortlists
        if shortlists is None or count > _MAX_SHORTLISTED or self._query.has_dislikes:
            return None
        rows = self._space.linked(
            history, scope, shortlists.tuning.candidates, shortlists.links
        ).rows
        return rows if len(rows) >= _MIN_SHORTLISTED_EACH * count else None

    def _linked(self, history: RecentHistory, scope: Scope, count: int, is_narrow: bool) -> Rows:
        """Return candidates from the whole graph."""
        config = self._config.retrieval
        wanted = max(config.linked, count)
        linked = self._space.linked(history, scope, wanted).rows
        if len(linked) < wanted and is_narrow:
            # The filter has turned down most links. To search a large catalog by content under it
            # is slow, so that is the last resort.
            further = self._space.linked_in_two_steps(history, scope, wanted)
            linked = distinct(np.concatenate([linked, further]))
            if len(linked) < max(config.min_linked, count):
                nearest = self._query.profile.nearest(scope, wanted)
                linked = distinct(np.concatenate([linked, nearest]))
        return linked

    def score(self, rows: Rows) -> Scored:
        if len(rows) > _SCORED_AT_ONCE:
            chunks = [
                self.score(rows[start : start + _SCORED_AT_ONCE]).scores
                for start in range(0, len(rows), _SCORED_AT_ONCE)
            ]
            return Scored(rows, np.concatenate(chunks))
        items = self._space.items(rows)
        pair_scores = self._space.pair_scores(self._history, items)
        logits = self._logits(pair_scores, items.features)
        if self._query.has_dislikes:
            logits -= self._query.dislike_penalties(items)
        return Scored(rows, to_scores(logits), _BlendEvidence(items, pair_scores))

    def _logits(self, pair_scores: Floats, item_features: Floats) -> Floats:
        """Return the log of each candidate's chance of coming next, before dislikes."""
        by_reading = [reader.logits(pair_scores, item_features) for reader in self._readers]
        logits: Floats = reduce(np.logaddexp, by_reading)
        if self._space.cold_start and item_features[:, LIVE].any():
            chances = item_features[:, LIVE] * self._observed_chances(pair_scores)
            logits = np.logaddexp(logits, np.log(chances + _MIN_CHANCE))
        return logits

    def _observed_chances(self, pair_scores: Floats) -> Floats:
        """Estimate each candidate's chance from the share of people who had it with the history.

        It is added for items that were folded in from live events. Training may have had no item
        whose behaviour contradicts its content, and the network would then underrate such a one.
        """
        config = self._config.scoring
        counted = self._space.graph_scores(pair_scores)[GRAPH_COLUMN[PEOPLE]] * MAX_PEOPLE
        people = np.maximum(counted - config.chance_people, 0)  # (history items, candidates)
        audiences = np.exp(self._history.items.features[:, COUNT, None])
        shares = people / (people + audiences + config.prior_people)
        chances: Floats = config.consecutive_share * self._history.pooling_weights[SHORT] @ shares
        return chances

    def explain(self, rows: Rows, reasons: Reasons, evidence: object = None) -> list[Why]:
        whys = []
        for start in range(0, len(rows), _EXPLAINED_AT_ONCE):
            whys += self._explain_few(rows[start : start + _EXPLAINED_AT_ONCE], reasons, evidence)
        return whys

    def _explain_few(self, rows: Rows, reasons: Reasons, evidence: object) -> list[Why]:
        space = self._space
        if isinstance(evidence, _BlendEvidence):
            items, pair_scores = evidence
            places = places_of(rows, items.rows)
        else:
            items = space.items(rows)
            pair_scores = space.pair_scores(self._history, items)
            places = np.arange(len(rows))
        ablated_pairs, ablated_features, source_ages = ablate(
            self._readers[-1].blend,
            self._history.pooling_weights,
            pair_scores,
            items.features,
            places,
        )
        logits = self._logits(ablated_pairs, ablated_features)
        # A run for each hit, which starts with the hit itself.
        runs = (len(rows), -1)
        scores = to_scores(logits).reshape(runs)
        undisliked = scores[:, 0]
        if self._query.has_dislikes:
            penalties = self._query.dislike_penalties(items)[places, None]
            scores = to_scores((logits.reshape(runs) - penalties).ravel()).reshape(runs)
        ablated = AblatedScores(source_ages, scores)
        whys = word_reasons(self._query, reasons, rows, ablated, pair_scores, places)
        if self._query.has_dislikes:
            note_dislikes(whys, scores[:, 0] - undisliked)
        return whys


@kernel
def to_scores(logits: Floats) -> Array:
    """Return scores from 0 to 1 for the logs of some chances: (items,)."""
    scores = np.empty(len(logits))
    for at, logit in enumerate(logits):
        scores[at] = 1 / (1 + np.exp(-_SHIFT - max(logit, _MIN_LOGIT) / _TEMPERATURE))
    return scores
