"""Train again on part of an index's log, and score the rest."""

from copy import copy

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows, prefixed
from suchlike_engine.compute.one_thread import one_thread
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plan import seen_rows
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.users.histories import Histories, History
from suchlike_indexer.content.blocks import choose_config
from suchlike_indexer.evaluation import metrics
from suchlike_indexer.evaluation.methods import Recommender, Way, ways, with_alpha
from suchlike_indexer.evaluation.splits import Holdout, hide_future, hide_last, training_histories
from suchlike_indexer.migration.stored import stored_catalog
from suchlike_indexer.progress import bar, logger
from suchlike_indexer.training import content_arrays, learned_arrays
from suchlike_schemas.errors import InvalidRequest
from suchlike_schemas.evaluation import AlphaPoint, Estimate, Evaluation, Method, Split

USERS = 2_000
_ALPHAS = (0.0, 0.3, 0.5, 0.7, 1.0)
_RARE = 5
_K = 10


def evaluate(snapshot: Snapshot, users: int = USERS) -> Evaluation:
    """Of the generation as built. At most `users` users of each split are scored, drawn at random."""
    manifest, histories = snapshot.manifest, snapshot.histories
    if users < 1:
        raise InvalidRequest(f"users is {users}. Give 1 or more.")
    if not manifest.events:
        raise InvalidRequest(
            "There is no log to evaluate on. Build with --events, or rebuild to take in live events."
        )
    last, future = (
        hide_last(histories, manifest.settings.repeat),
        hide_future(histories, manifest.settings.repeat),
    )
    notes = [] if len(last.users) else ["No user has three items, so no last item is hidden."]
    if future is None or not len(future.users):
        notes.append(
            f"There is no cut in time: {'no user is on both sides of it' if future else 'the log has no times'}."
        )
    holdouts = [holdout for holdout in (last, future) if holdout and len(holdout.users)]
    if not holdouts:
        raise InvalidRequest(f"The log is too small to evaluate on. {' '.join(notes)}")
    splits = [_Trial(snapshot, holdout, users).split() for holdout in holdouts]
    return Evaluation(
        manifest.generation, manifest.items, manifest.users, manifest.events, splits, notes
    )


def _retrained(snapshot: Snapshot, training: Mask) -> Snapshot:
    """Field weights too, as the served ones have seen the hidden events."""
    old = snapshot.catalog.content.config
    catalog = stored_catalog(snapshot.manifest, snapshot.arrays)
    histories = training_histories(snapshot.histories, training)
    manifest = copy(snapshot.manifest)
    manifest.users, manifest.events = len(histories["starts"]) - 1, int(training.sum())
    config = choose_config(
        catalog, manifest.settings, manifest.language, old.uses_model, old.own_vectors
    )
    meaning = snapshot.catalog.content.index.vectors if old.has_meaning else None
    arrays = {
        name: part
        for name, part in snapshot.arrays.items()
        if not name.startswith(("behaviour.", "prepared.", "histories."))
    }
    arrays |= prefixed("histories", histories) | content_arrays(
        manifest, catalog, config, meaning, Histories.load(histories)
    )
    return Snapshot(manifest, arrays | learned_arrays(manifest, arrays))


class _Trial:
    def __init__(self, served: Snapshot, holdout: Holdout, most: int) -> None:
        logger.info(f"{holdout.description}. Training on the rest.")
        self._holdout, self._snapshot = holdout, _retrained(served, holdout.training)
        sample = np.sort(np.random.default_rng(0).permutation(len(holdout.users))[:most])
        self._hidden = holdout.hidden[sample]
        self._tastes: list[History] = [
            self._snapshot.history(served.histories.users[u])
            for u in holdout.users[sample].tolist()
        ]
        context = RequestContext(self._snapshot)
        everything = Scope(self._snapshot.catalog.allowed())
        self._scopes = [
            everything.without(seen_rows(context, history.merged())) for history in self._tastes
        ]
        histories = self._snapshot.histories
        pairs = np.unique(histories.owners() << 32 | histories.events.rows)
        self._audience = np.bincount(pairs & (2**32 - 1), minlength=self._snapshot.catalog.size)
        self._rare = (self._audience[self._hidden] > 0) & (self._audience[self._hidden] <= _RARE)
        self._new = self._audience[self._hidden] == 0

    @one_thread()
    def split(self) -> Split:
        compared, alphas = ways(self._snapshot), _ALPHAS if self._snapshot.behaviour else ()
        with bar("Scoring", len(compared) + len(alphas)) as self._progress:
            return Split(
                name=self._holdout.name,
                description=self._holdout.description,
                users=len(self._hidden),
                rare_users=int(self._rare.sum()),
                new_users=int(self._new.sum()),
                ranking=self._snapshot.manifest.ranking,
                methods=[self._method(way) for way in compared],
                alphas=[self._alpha_point(alpha) for alpha in alphas],
            )

    def _lists(self, recommend: Recommender, count: int) -> Rows:
        lists = np.full((len(self._tastes), count), -1)
        for out, history, scope in zip(lists, self._tastes, self._scopes, strict=True):
            rows = recommend(history, scope, count)
            out[: len(rows)] = rows
        self._progress.update()
        return lists

    def _method(self, way: Way) -> Method:
        lists = self._lists(way.recommend, max(metrics.KS))
        surprise = -np.log2((self._audience + 1) / (self._snapshot.manifest.users + 1))
        at = [
            metrics.at_k(lists, self._hidden, k, surprise, self._snapshot.catalog.content)
            for k in metrics.KS
        ]
        hits = metrics.ranks_of(lists, self._hidden) <= _K
        return Method(
            way.name, way.kind, at, _share_of(hits[self._rare]), _share_of(hits[self._new])
        )

    def _alpha_point(self, alpha: float) -> AlphaPoint:
        lists = self._lists(with_alpha(self._snapshot, alpha), _K)
        return AlphaPoint(alpha, metrics.share(metrics.ranks_of(lists, self._hidden) <= _K))


def _share_of(hits: Array) -> Estimate | None:
    return metrics.share(hits) if len(hits) else None
