"""One catalog with what is known of its behaviour. Training and requests get candidates and features here alike."""

from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import REASONS, UNWEIGHED
from suchlike_engine.behaviour.cold_start import ColdStartItems
from suchlike_engine.behaviour.features import WINDOW, Recent, summarise, weigh
from suchlike_engine.behaviour.item_graph import ItemGraph, propose, scratch
from suchlike_engine.behaviour.items import ItemBatch, fields_of
from suchlike_engine.behaviour.model import BehaviourModel
from suchlike_engine.behaviour.signals import signals
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.top_k import Ranked
from suchlike_engine.filtering.scope import Scope

POOL = 160  # candidates that links propose
_FIRST, _ONE = np.zeros(1, np.int32), np.ones(1, np.float32)


class BehaviourSpace:
    def __init__(
        self,
        learned: BehaviourModel,
        catalog: Catalog,
        repeat: bool,
        newcomers: ColdStartItems | None = None,
    ) -> None:
        self.learned, self.catalog, self.repeat, self.newcomers = (
            learned,
            catalog,
            repeat,
            newcomers,
        )
        found = signals(catalog.content, repeat)
        groups = [group for signal in found for group in signal.groups]
        self.group_of = np.array([REASONS.index(group) for group in groups])
        self.cubed = np.array([signal.cubed for signal in found for _ in signal.groups][UNWEIGHED:])
        bounds = pairwise(accumulate((len(signal.groups) for signal in found), initial=0))
        self._fills = [
            (signal.fill, slice(*span)) for signal, span in zip(found, bounds, strict=True)
        ]

    def vectors(self, rows: Rows) -> Floats:
        vectors = self.learned.vectors.take(self.catalog.origin[rows], 0)
        if self.newcomers:
            self.newcomers.set_vectors(rows, vectors)
        return vectors

    def items(self, rows: Rows) -> ItemBatch:
        origins = self.catalog.origin[rows]
        vectors, traits = (
            self.learned.vectors.take(origins, 0),
            self.learned.traits.take(origins, 0),
        )
        items = ItemBatch(rows, origins, fields_of(self.catalog.content, rows), vectors, traits)
        return self.newcomers.placed_in(items) if self.newcomers else items

    def recent(self, rows: Array, weights: Floats, times: Array) -> Recent:
        """Of liked events, oldest first."""
        items = self.items(rows[: -WINDOW - 1 : -1].astype(np.int64))
        return Recent(
            items, *weigh(weights, times, items.traits, len(rows), self.learned.scales.gap)
        )

    def linked(
        self, recent: Recent, scope: Scope, count: int, links: ItemGraph | None = None
    ) -> Ranked:
        """The rows in scope that the history's links lead to most, in no order."""
        return self._linked(
            links or self.learned.links, recent.items.origins, recent.pulls, scope, count
        )

    def _linked(
        self, links: ItemGraph, sources: Array, pulls: Floats, scope: Scope, count: int
    ) -> Ranked:
        priors, catalog = self.learned.priors, self.catalog
        within = catalog.current, scope.allowed.mask, catalog.origin[scope.skip]
        return Ranked(*propose(links, sources, pulls, priors, *within, count, scratch(len(priors))))

    def others(self, recent: Recent, scope: Scope) -> Rows:
        """The candidates in scope that no built link need lead to: popular, had before, or new. Some may repeat."""
        rows = [self._popular]
        if self.repeat:
            rows.append(recent.items.rows)
        if self.newcomers:
            rows.append(self.newcomers.nearest(recent.pulls @ recent.items.vectors, scope))
            for age, links in recent.items.own_links:
                rows.append(self._linked(links, _FIRST, _ONE, scope, POOL // (1 + age)).rows)
        return scope.keep(np.concatenate(rows))

    @cached_property
    def _popular(self) -> Rows:
        rows = self.catalog.current[self.learned.popular].astype(np.int64)
        return rows[rows >= 0]

    def pairs(self, recent: Recent, items: ItemBatch) -> Floats:
        """Every signal, by channel, history item and candidate."""
        pairs = np.zeros((len(self.group_of), len(recent.pulls), len(items.rows)), np.float32)
        for fill, span in self._fills:
            fill(self.learned, self.catalog.content, recent.items, items, pairs[span])
        return pairs

    def features(self, recent: Recent, pairs: Floats, traits: Floats) -> Floats:
        return summarise(pairs[UNWEIGHED:], self.cubed, recent.views, traits, recent.context)
