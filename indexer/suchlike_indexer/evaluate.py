"""Build an index again on part of its log, and score each kind of page on the rest."""

from copy import copy

import numpy as np

from suchlike_engine.arrays import Array, Mask, Rows
from suchlike_engine.compute.one_thread import on_one_thread
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.recommend import seen_rows
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.stored import SourceArrays
from suchlike_engine.users.histories import Histories
from suchlike_indexer.assembly import Embeddings, read_words, with_content, with_models
from suchlike_indexer.catalog.packing import unpacked_catalog
from suchlike_indexer.content.blocks import choose_config
from suchlike_indexer.evaluation import metrics, verdicts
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
from suchlike_indexer.page_evaluation import measure_pages
from suchlike_indexer.progress import bar, logger
from suchlike_schemas.errors import InvalidRequest
from suchlike_schemas.evaluation import AlphaPoint, Estimate, Evaluation, Method, Split

# By default, this many users of each split are scored.
DEFAULT_USERS = 2_000
# The values of `alpha` that are tried.
_ALPHAS = (0.0, 0.3, 0.5, 0.7, 1.0)
# An item is rare if up to this many people had it in training, and new if nobody did.
_RARE_PEOPLE = 5
# What a shop would show in place of `recommend`, by the names of the compared methods.
_NEXT_BASELINES = {"popular": "popular items", "content": "content alone"}


def evaluate(snapshot: Snapshot, users: int = DEFAULT_USERS) -> Evaluation:
    """Evaluate a generation as built. Each page is scored on up to `users` cases, at random."""
    manifest = snapshot.manifest
    if users < 1:
        raise InvalidRequest(f"users is {users}. Give 1 or more.")
    if not manifest.events:
        raise InvalidRequest(
            "There is no log to evaluate on. Build with --events, or rebuild to take in live events."
        )
    log_splits, notes = _usable_splits(snapshot.histories, manifest.settings.repeat)
    scored = (_SplitScorer(snapshot, log_split, users).score() for log_split in log_splits)
    splits = [split for split in scored if split.pages]
    return Evaluation(
        generation=manifest.generation,
        items=manifest.items,
        users=manifest.users,
        events=manifest.events,
        splits=splits,
        notes=notes + verdicts.missing_pages(splits),
        verdict=verdicts.conclusion(splits),
    )


def _usable_splits(histories: Histories, repeat: bool) -> tuple[list[LogSplit], list[str]]:
    """Return the splits that hide something, and a note for each that does not."""
    splits = []
    notes = []
    last = hide_last(histories, repeat)
    if last.training.all():
        notes.append("No last item is hidden: nobody has three items, beyond a single order.")
    else:
        splits.append(last)
    future = hide_future(histories, repeat)
    if future is None:
        notes.append("There is no cut in time: the log has no times.")
    elif future.training.all():
        notes.append("There is no cut in time: the log's newest events all have one time or order.")
    else:
        splits.append(future)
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
    embeddings = Embeddings(config, meaning, None, read_words(manifest, catalog, config))
    retrained = with_content(manifest, source, embeddings)
    del embeddings  # training needs the memory
    return Snapshot(manifest, with_models(manifest, retrained))


class _SplitScorer:
    """Scores every method on a sample of one split's users."""

    def __init__(self, served: Snapshot, split: LogSplit, most_users: int) -> None:
        logger.info(f"{split.description}. Training on the rest.")
        self._split = split
        self._served = served
        self._most_users = most_users
        self._hits: dict[str, Array] = {}  # by method, whether each user's item was found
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

    @on_one_thread
    def score(self) -> Split:
        """Return the split's part of the evaluation."""
        compared = compared_methods(self._snapshot) if self._histories else []
        alphas = _ALPHAS if self._snapshot.behaviour and compared else ()
        methods = []
        alpha_points = []
        with bar("Scoring", len(compared) + len(alphas)) as progress:
            for method in compared:
                methods.append(self._score_method(method))
                progress.update()
            for alpha in alphas:
                alpha_points.append(self._score_alpha(alpha))
                progress.update()
        pages = []
        if compared:
            baselines = {title: self._hits[name] for name, title in _NEXT_BASELINES.items()}
            pages.append(verdicts.judge("next", "people", self._hits["suchlike"], baselines))
        pages += measure_pages(
            self._served.histories, self._split.training, self._snapshot, self._most_users
        )
        return Split(
            name=self._split.name,
            description=self._split.description,
            users=len(self._hidden),
            rare_users=int(self._is_rare.sum()),
            new_users=int(self._is_new.sum()),
            ranking=self._snapshot.manifest.ranking,
            methods=methods,
            alphas=alpha_points,
            pages=pages,
        )

    def _lists(self, recommend: Recommender, k: int) -> Rows:
        """Return each user's recommendations: (users, k), padded with -1."""
        requests = zip(self._histories, self._scopes, strict=True)
        return metrics.padded_lists([recommend(*request, k) for request in requests], k)

    def _score_method(self, method: ComparedMethod) -> Method:
        lists = self._lists(method.recommend, max(metrics.KS))
        content = self._snapshot.catalog.content
        at = [metrics.at_k(lists, self._hidden, k, self._novelty, content) for k in metrics.KS]
        is_hit = metrics.ranks_of(lists, self._hidden) <= metrics.K
        self._hits[method.name] = is_hit
        rare = _hit_rate_if_any(is_hit[self._is_rare])
        new = _hit_rate_if_any(is_hit[self._is_new])
        return Method(method.name, method.kind, at, rare, new)

    def _score_alpha(self, alpha: float) -> AlphaPoint:
        lists = self._lists(with_alpha(self._snapshot, alpha), metrics.K)
        return AlphaPoint(alpha, metrics.share(metrics.ranks_of(lists, self._hidden) <= metrics.K))


def _hit_rate_if_any(is_hit: Array) -> Estimate | None:
    return metrics.share(is_hit) if len(is_hit) else None
