"""Train a blend for `recommend` and one for `similar` on held-out events, and check each against simpler ways."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from suchlike_engine.arrays import Array, prefixed
from suchlike_engine.behaviour.cooccurrence import Sequences
from suchlike_engine.behaviour.model import BehaviourModel, Method, Methods
from suchlike_engine.behaviour.network import BlendNetwork
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.snapshot import Snapshot
from suchlike_indexer.behaviour.model_selection import check
from suchlike_indexer.behaviour.sampling import Examples, make_examples
from suchlike_indexer.behaviour.sequences import SEED, HeldOut, hold_out
from suchlike_indexer.behaviour.training import train
from suchlike_indexer.progress import logger

_MOST_HELD, _MOST_FOR_SIMILAR = 48_000, 18_000
_FEWEST_CHECKED, _USUALLY_CHECKED = 10, 600
_FEWEST_TRAINED = 200
_TASKS = ("recommend", "similar")
_ERASED = 0.05  # of the items, which the blend then meets as new ones
# A small log is fitted several times, each without other events and items, so that the blend memorises no one fit.
_MOST_FITS, _WORK = 4, 400_000
_WORDS: dict[Method, str] = {
    "blend": "a learned blend of content and behaviour",
    "links": "co-occurrence and content, unblended",
    "popular": "popularity, leaning to content",
    "content": "content",
}


class Fit(Protocol):
    def __call__(self, events: Sequences, *, for_serving: bool) -> dict[str, Array]: ...


def learn_blends(
    snapshot: Snapshot, events: Sequences, fit: Fit, helper: Executor
) -> tuple[dict[str, Array], Methods, str]:
    """The networks' parts, the methods that won, and those in words."""
    held = hold_out(events, _MOST_HELD)
    if len(held.targets) < _FEWEST_CHECKED:
        logger.info("The log is too small to learn from, so items are ranked by content.")
        return {}, Methods(), "content, as the log is too small to learn from"
    trial = _Trial.of(snapshot, events, held, fit)
    # Gathering examples holds the interpreter's lock and training does not, so the two overlap.
    pending = {
        task: helper.submit(trial.train, trial.examples(task)) for task in _TASKS if trial.lessons
    }
    arrays, chosen = dict[str, Array](), dict[str, Method]()
    for task in _TASKS:
        network = pending[task].result() if pending else None
        chosen[task] = trial.check(task, network)
        arrays |= prefixed(task, network._asdict()) if network else {}
    return arrays, Methods(**chosen), _in_words(Methods(**chosen))


@dataclass
class _Trial:
    snapshot: Snapshot
    events: Sequences
    lessons: list[
        tuple[BehaviourSpace, HeldOut]
    ]  # each space was fitted without the events beside it
    exam: tuple[BehaviourSpace, HeldOut]

    @classmethod
    def of(cls, snapshot: Snapshot, events: Sequences, held: HeldOut, fit: Fit) -> "_Trial":
        size, items, rng = len(held.targets), snapshot.catalog.size, np.random.default_rng(SEED + 1)

        def fitted(hidden: HeldOut, share: float) -> BehaviourSpace:
            kept = hidden.kept(events) & (rng.random(items) >= share)[events.rows]
            learned = BehaviourModel(fit(events.take(kept), for_serving=False))
            return BehaviourSpace(learned, snapshot.catalog, snapshot.manifest.settings.repeat)

        if size * 2 // 3 < _FEWEST_TRAINED:
            return cls(snapshot, events, [], (fitted(held, 0), held))
        cut = min(size // 3, max(_USUALLY_CHECKED, size // 20))
        fits = min(_MOST_FITS, max(1, _WORK // (len(events.rows) + 10 * items)))
        spans = np.array_split(np.arange(cut, size), fits)
        spaces = [
            fitted(held.take(span if at else slice(span[-1] + 1)), _ERASED)
            for at, span in enumerate(spans)
        ]
        return cls(
            snapshot,
            events,
            list(zip(spaces, map(held.take, spans), strict=True)),
            (spaces[0], held.take(slice(cut))),
        )

    def examples(self, task: str) -> Examples:
        most = _MOST_FOR_SIMILAR // len(self.lessons) if task == "similar" else None
        return make_examples(
            [(space, held.take(slice(most))) for space, held in self.lessons],
            self.events,
            task == "similar",
        )

    def train(self, examples: Examples) -> BlendNetwork:
        return train(examples, len(self.exam[0].cubed))

    def check(self, task: str, network: BlendNetwork | None) -> Method:
        space, held = self.exam
        method, gains = check(
            space, network, self.snapshot.arrays["typical"], self.events, held, task == "similar"
        )
        figures = ", ".join(f"{name} {np.mean(found):.3f}" for name, found in gains.items())
        logger.info(
            f"{task.capitalize()} ranks by {_WORDS[method]}. NDCG on {len(gains[method]):,} held-out events: {figures}."
        )
        return method


def _in_words(methods: Methods) -> str:
    words = _WORDS[methods.recommend]
    if methods.recommend != "blend":
        words += ", as nothing else did clearly better on held-out events"
    return (
        words
        if methods.similar == methods.recommend
        else f"{words}; similar items by {_WORDS[methods.similar]}"
    )
