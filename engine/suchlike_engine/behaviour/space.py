"""A model over a catalog. Training and requests get their candidates and features here alike."""

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Array, Floats, Rows
from suchlike_engine.behaviour.channels import REASON_GROUPS, Channel
from suchlike_engine.behaviour.cold_start import ColdStartItems
from suchlike_engine.behaviour.features import RecentHistory, pool_features, weigh_history
from suchlike_engine.behaviour.item_graph import ONLY_SOURCE, Links, most_linked, scratch
from suchlike_engine.behaviour.items import ItemBatch, gather_items
from suchlike_engine.behaviour.model import BehaviourModel
from suchlike_engine.behaviour.network import Network
from suchlike_engine.behaviour.scoring import BlendArrays
from suchlike_engine.behaviour.signals import Signal, SignalContext
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.bundles import Bundle, bundle
from suchlike_engine.compute.top_k import Ranked
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.users.histories import History

_UNIT_WEIGHT = np.ones(1, np.float32)


class BehaviourSpace:
    """The steps from a history to the blend's inputs, for the items of one moment."""

    def __init__(
        self,
        model: BehaviourModel,
        catalog: Catalog,
        cold_start: ColdStartItems | None = None,
    ) -> None:
        self.model = model
        self.catalog = catalog
        self.cold_start = cold_start
        self._context = SignalContext(catalog)

        # The channels of all signals, in the order of the first axis of `pair_scores`.
        self.channels: list[Channel] = []
        self.channels_of: dict[str, slice] = {}  # by the name of a signal
        self._signals: list[tuple[Signal, slice]] = []  # those that are switched on
        for name, signal in vars(model.signals).items():
            start = len(self.channels)
            self.channels += signal.channels(self._context)
            self.channels_of[name] = slice(start, len(self.channels))
            if len(self.channels) > start:
                self._signals.append((signal, self.channels_of[name]))

        # The same as arrays, for kernels.
        self.inputs = np.flatnonzero([channel.is_input for channel in self.channels])
        self.is_cubed = np.array([channel.is_cubed for channel in self.channels])
        self.is_rooted = np.array([channel.is_rooted for channel in self.channels])
        self.is_rooted &= model.config.pooling.roots_links
        # By the `id` of a network, which is kept so that no other can get that id.
        self._blends: dict[int, tuple[Network, Bundle[BlendArrays]]] = {}

        popular = catalog.current[model.items.popular].astype(np.int64)
        self._popular = popular[popular >= 0]

    def vectors(self, rows: Rows) -> Floats:
        """Return the behaviour vectors, (rows, rank), without folding any item in."""
        vectors = self.model.vectors.take(self.catalog.origin[rows], 0)
        if self.cold_start:
            self.cold_start.set_rough_vectors(rows, vectors)
        return vectors

    def items(self, rows: Rows) -> ItemBatch:
        """Return all that the signals need to know of these rows."""
        model = self.model
        gathered = gather_items(rows, self.catalog.origin, model.vectors, model.items.features)
        items = ItemBatch(rows, *gathered)
        if self.cold_start:
            return self.cold_start.fold_into(items)
        return items

    def recent_history(self, liked: History) -> RecentHistory:
        """Return the end of a history of one or more liked items, each of which it has once."""
        items = self.items(liked.rows[-self.model.config.pooling.window :][::-1].copy())
        return RecentHistory(items, *self.weigh(liked, items.features))

    def weigh(self, liked: History, item_features: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the weights and the context of a `RecentHistory` with these items' features."""
        model = self.model
        fading = model.config.pooling.session_fading
        return weigh_history(
            liked, item_features, model.age_weights, model.scales.usual_gap, fading
        )

    def linked(
        self, history: RecentHistory, scope: Scope, count: int, links: Links | None = None
    ) -> Ranked:
        """Return the rows in scope that the history leads to most, in no order.

        It follows these `links`, or else the graph's.
        """
        return self._linked(
            links or self.model.graph.links,
            history.items.origins,
            history.candidate_weights,
            scope,
            count,
        )

    def linked_in_two_steps(self, history: RecentHistory, scope: Scope, count: int) -> Rows:
        """Return the rows in scope that are linked to the history's best links, in scope or not."""
        anywhere = Scope(self.catalog.allowed())
        relays = self.linked(history, anywhere, self.model.config.retrieval.relays)
        order = np.argsort(-relays.scores, kind="stable")
        sources = self.catalog.origin[relays.rows[order]]
        links = self.model.graph.links
        return self._linked(links, sources, relays.scores[order], scope, count).rows

    def _linked(
        self, links: Links, sources: Array, weights: Floats, scope: Scope, count: int
    ) -> Ranked:
        priors = self.model.items.priors
        rows, scores = most_linked(
            links,
            sources,
            weights,
            priors,
            self.catalog.current,
            scope.allowed.mask,
            self.catalog.origin.take(scope.skip),
            count,
            scratch(len(priors)),
        )
        return Ranked(rows, scores)

    def other_candidates(self, history: RecentHistory, scope: Scope, popular: bool = True) -> Rows:
        """Return the candidates in scope that no built link need lead to. Some may repeat.

        They are the `popular` items, those that signals propose, cold-start items, and whatever the
        history's own cold-start items link to.
        """
        found = [self._popular] if popular else []
        for signal, _ in self._signals:
            proposed = signal.propose(self._context, history)
            if len(proposed):
                found.append(proposed)
        if self.cold_start:
            config = self.model.config.retrieval
            query_vector = history.candidate_weights @ history.items.vectors
            found.append(self.cold_start.nearest(query_vector, scope, config.cold_start))
            for age, graph in history.items.live_links:
                count = config.linked // (1 + age)
                linked = self._linked(graph.links, ONLY_SOURCE, _UNIT_WEIGHT, scope, count)
                found.append(linked.rows)
        return scope.keep(np.concatenate(found)) if found else NO_ROWS

    def pair_scores(self, history: RecentHistory, candidates: ItemBatch) -> Floats:
        """Return what every signal says of every pair: (channels, history items, candidates)."""
        shape = (len(self.channels), len(history.items.rows), len(candidates.rows))
        scores = np.zeros(shape, np.float32)
        for signal, span in self._signals:
            signal.score(self._context, history.items, candidates, scores[span])
        return scores

    def content_scores(self, pair_scores: Floats) -> Floats:
        """Return the part of `pair_scores` whose channels add up to the content cosine."""
        return pair_scores[self.channels_of["content"]]

    def graph_scores(self, pair_scores: Floats) -> Floats:
        """Return the item graph's part of `pair_scores`, whose channels go by GRAPH_COLUMN."""
        return pair_scores[self.channels_of["graph"]]

    def blend(self, network: Network) -> Bundle[BlendArrays]:
        """Return one of the blend's networks, ready to score this space's pairs."""
        if id(network) not in self._blends:
            group_of = np.array([REASON_GROUPS.index(channel.group) for channel in self.channels])
            medians = self.model.items.median_features
            arrays = BlendArrays(
                network, self.inputs, self.is_cubed, self.is_rooted, group_of, medians
            )
            self._blends[id(network)] = network, bundle(arrays)
        return self._blends[id(network)][1]

    def features(
        self, history: RecentHistory, pair_scores: Floats, item_features: Floats
    ) -> Floats:
        """Return the blend's inputs: (features, candidates)."""
        return pool_features(
            pair_scores,
            self.inputs,
            self.is_cubed,
            self.is_rooted,
            history.pooling_weights,
            item_features,
            history.context,
        )
