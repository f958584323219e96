"""Build an index again on part of its log, and score its recommendations on the rest."""

from copy import copy

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.compute.one_thread import one_thread
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.recommend import seen_rows
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.stored import SourceArrays
from suchlike_engine.users.histories import Histories
from suchlike_indexer.assembly import Embeddings, with_behaviour, with_content
from suchlike_indexer.catalog.packing import unpacked_catalog
from suchlike_indexer.content.blocks import choose_config
from suchlike_indexer.evaluation import metrics
from suchlike_indexer.evaluation.methods import (
    ComparedMethod,
    Recommender,
    compared_methods,
    with_alpha,
)
from suchlike_indexer.evaluation.splits import (
    LogSplit,
    first_meetings,
    hide_future,
    hide_last,
    training_histories,
)
from suchlike_indexer.progress import bar, logger
from suchlike_schemas.errors import InvalidRequest
from suchlike_schemas.evaluation import AlphaPoint, Estimate, Evaluation, Method, Split

# By default, this many users of each split are scored.
DEFAULT_USERS = 2_000
# The values of `alpha` that are tried.
_ALPHAS = (0.0, 0.3, 0.5, 0.7, 1.0)
# An item is rare if up to this many people had it in training, and new if nobody did.
_RARE_PEOPLE = 5
# The hit rates of rare items, of new ones and of each alpha are taken over this many results.
_K = 10


def evaluate(snapshot: Snapshot, users: int = DEFAULT_USERS) -> Evaluation:
    """Evaluate a generation as built. At most `users` of each split are scored, drawn at random."""
    manifest = snapshot.manifest
    if users < 1:
        raise InvalidRequest(f"users is {users}. Give 1 or more.")
    if not manifest.events:
        raise InvalidRequest(
            "There is no log to evaluate on. Build with --events, or rebuild to take in live events."
        )
    log_splits, notes = _usable_splits(snapshot.histories, manifest.settings.repeat)
    if not log_splits:
        raise InvalidRequest(f"The log is too small to evaluate on. {' '.join(notes)}")
    splits = [_SplitScorer(snapshot, log_split, users).score() for log_split in log_splits]
    return Evaluation(
        manifest.generation, manifest.items, manifest.users, manifest.events, splits, notes
    )


def _usable_splits(histories: Histories, repeat: bool) -> tuple[list[LogSplit], list[str]]:
    """Return the splits that have users to score, and a note for each that has none."""
    splits = []
    notes = []
    last = hide_last(histories, repeat)
    if len(last.users):
        splits.append(last)
    else:
        notes.append("No user has three items, so no last item is hidden.")
    future = hide_future(histories, repeat)
    if future is None:
        notes.append("There is no cut in time: the log has no times.")
    elif len(future.users):
        splits.append(future)
    else:
        notes.append("There is no cut in time: no user is on both sides of it.")
    return splits, notes


def _retrained(snapshot: Snapshot, training: Mask) -> Snapshot:
    """Return the index as built on these events alone.

    The field weights are learned again too, since the served ones have seen the hidden events.
    """
    histories = training_histories(snapshot.histories, training)
    manifest = copy(snapshot.manifest)
    manifest.users = len(histories.users)
    manifest.events = int(training.sum())

    arrays = snapshot.arrays
    served = snapshot.catalog.content
    stored = arrays.catalog
    catalog = unpacked_catalog(manifest.columns, stored.ids, stored.items, stored.variants)
    config = choose_config(
        catalog,
        manifest.settings,
        manifest.language,
        served.config.uses_model,
        served.config.own_vectors,
    )
    meaning = served.index.vectors if served.config.has_meaning else None

    users = arrays.users._replace(histories=histories)
    source = SourceArrays(catalog=stored, users=users, edits=arrays.edits)
    retrained = with_content(manifest, source, catalog, Embeddings(config, meaning, None))
    return Snapshot(manifest, with_behaviour(manifest, retrained))


class _SplitScorer:
    """Scores every method on a sample of one split's users."""

    def __init__(self, served: Snapshot, split: LogSplit, most_users: int) -> None:
        logger.info(f"{split.description}. Training on the rest.")
        self._split = split
        self._snapshot = _retrained(served, split.training)

        sample = np.sort(np.random.default_rng(0).permutation(len(split.users))[:most_users])
        self._hidden = split.hidden[sample]
        user_ids = [served.histories.users[user] for user in split.users[sample].tolist()]
        self._histories = [self._snapshot.history(user_id) for user_id in user_ids]
        context = RequestContext(self._snapshot)
        everything = Scope(self._snapshot.catalog.allowed())
        self._scopes = [
            everything.without(seen_rows(context, history.merged())) for history in self._histories
        ]

        training = self._snapshot.histories
        rows = training.events.rows[first_meetings(training.owners(), training.events.rows)]
        people = np.bincount(rows, minlength=self._snapshot.catalog.size)  # who had each item
        self._novelty = -np.log2((people + 1) / (self._snapshot.manifest.users + 1))
        self._is_new = people[self._hidden] == 0
        self._is_rare = ~self._is_new & (people[self._hidden] <= _RARE_PEOPLE)

    @one_thread()
    def score(self) -> Split:
        """Return the split's part of the evaluation."""
        compared = compared_methods(self._snapshot)
        alphas = _ALPHAS if self._snapshot.behaviour else ()
        methods = []
        alpha_points = []
        with bar("Scoring", len(compared) + len(alphas)) as progress:
            for method in compared:
                methods.append(self._score_method(method))
                progress.update()
            for alpha in alphas:
                alpha_points.append(self._score_alpha(alpha))
                progress.update()
        return Split(
            name=self._split.name,
            description=self._split.description,
            users=len(self._hidden),
            rare_users=int(self._is_rare.sum()),
            new_users=int(self._is_new.sum()),
            ranking=self._snapshot.manifest.ranking,
            methods=methods,
            alphas=alpha_points,
        )

    def _lists(self, recommend: Recommender, k: int) -> Rows:
        """Return each user's recommendations: (users, k), padded with -1."""
        requests = zip(self._histories, self._scopes, strict=True)
        return metrics.padded_lists([recommend(*request, k) for request in requests], k)

    def _score_method(self, method: ComparedMethod) -> Method:
        lists = self._lists(method.recommend, max(metrics.KS))
        content = self._snapshot.catalog.content
        at = [metrics.at_k(lists, self._hidden, k, self._novelty, content) for k in metrics.KS]
        is_hit = metrics.ranks_of(lists, self._hidden) <= _K
        rare = _hit_rate_if_any(is_hit[self._is_rare])
        new = _hit_rate_if_any(is_hit[self._is_new])
        return Method(method.name, method.kind, at, rare, new)

    def _score_alpha(self, alpha: float) -> AlphaPoint:
        lists = self._lists(with_alpha(self._snapshot, alpha), _K)
        return AlphaPoint(alpha, metrics.share(metrics.ranks_of(lists, self._hidden) <= _K))


def _hit_rate_if_any(is_hit: Array) -> Estimate | None:
    return metrics.share(is_hit) if len(is_hit) else None
