"""Learn from a log: fit without the ends of the histories, train and check the blend on those, then fit on all."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from suchlike_engine.behaviour.counting import Sequences
from suchlike_engine.behaviour.learned import Learned, Method, Methods
from suchlike_engine.behaviour.network import Network
from suchlike_engine.behaviour.space import Space
from suchlike_engine.parts import Array, prefixed, to_json_part, under
from suchlike_engine.view import View
from suchlike_indexer.behaviour.alike import find_alike
from suchlike_indexer.behaviour.checking import choose, measure
from suchlike_indexer.behaviour.examples import make_examples
from suchlike_indexer.behaviour.field_weights import learn_field_weights
from suchlike_indexer.behaviour.fitting import fit
from suchlike_indexer.behaviour.linking import list_width
from suchlike_indexer.behaviour.sequences import HeldOut, hold_out, liked_sequences, without_false_order
from suchlike_indexer.behaviour.training import train
from suchlike_indexer.progress import say
from suchlike_indexer.vector_indexes import build_vector_index

__all__ = ["learn", "learn_field_weights"]

_MOST_HELD = 32_000
_FEWEST_CHECKED, _USUALLY_CHECKED = 10, 600
_FEWEST_TRAINED = 200
_ERASED = 0.05  # of the items, which the blend then meets as new ones
_WORDS: dict[Method, str] = {
    "blend": "a learned blend of content and behaviour",
    "links": "co-occurrence and content, unblended",
    "popular": "popularity, leaning to content",
    "content": "content",
}

Fit = Callable[[Sequences], dict[str, Array]]


def learn(view: View) -> tuple[dict[str, Array], str]:
    """The behaviour parts, and what the index ranks by, in words."""
    settings, catalog = view.manifest.settings, view.catalog
    events = without_false_order(liked_sequences(view.histories, catalog.size, settings.repeat), catalog.id)
    alike = find_alike(under("content", view.parts), catalog.size, list_width(catalog.size), settings.cluster)
    fit_to = partial(fit, dense=catalog.content.index.vectors, alike=alike, method=settings.behaviour)
    # With one thread to a task, results do not depend on how many cores there are.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as helper:
        final = helper.submit(fit_to, events)
        if settings.encoder == "auto":
            blends, methods, ranking = _blends(view, events, fit_to)
        else:
            blends, methods, ranking = {}, Methods(), "content"
        parts = final.result() | blends | {"methods.json": to_json_part(methods)}
    return parts | prefixed("vectors", build_vector_index(parts["vectors.vectors"])), ranking


def _blends(view: View, events: Sequences, fit_to: Fit) -> tuple[dict[str, Array], Methods, str]:
    held = hold_out(events, _MOST_HELD)
    if len(held.targets) < _FEWEST_CHECKED:
        say("The log is too small to learn from, so items are ranked by content.")
        return {}, Methods(), "content, as the log is too small to learn from"
    is_trained = len(held.targets) * 2 // 3 >= _FEWEST_TRAINED
    erased = np.random.default_rng(0).random(view.catalog.size) < _ERASED * is_trained
    known = Learned(fit_to(events.take(held.kept(events) & ~erased[events.rows])))
    space = Space(known, view.catalog, view.manifest.settings.repeat)
    size = len(held.targets)
    cut = min(size // 3, max(_USUALLY_CHECKED, size // 12)) if is_trained else size
    parts, chosen = dict[str, Array](), dict[str, Method]()
    for task in ("recommend", "similar"):
        network, chosen[task] = _task(view, space, events, held, cut, task)
        parts |= prefixed(task, network._asdict()) if network else {}
    return parts, Methods(**chosen), _in_words(Methods(**chosen))


def _task(
    view: View, space: Space, events: Sequences, held: HeldOut, cut: int, task: str
) -> tuple[Network | None, Method]:
    alone, taught, checked = task == "similar", held.take(slice(cut, None)), held.take(slice(cut))
    network = train(make_examples(space, events, taught, alone), len(space.cubed)) if len(taught.targets) else None
    gains = measure(view, space, network, events, checked, alone)
    method = choose(gains, alone)
    figures = ", ".join(f"{name} {np.mean(found):.3f}" for name, found in gains.items())
    say(f"{task.capitalize()} ranks by {_WORDS[method]}. NDCG on {len(gains['content']):,} held-out events: {figures}.")
    return network, method


def _in_words(methods: Methods) -> str:
    words = _WORDS[methods.recommend]
    if methods.recommend != "blend":
        words += ", as nothing else did clearly better on held-out events"
    return words if methods.similar == methods.recommend else f"{words}; similar items by {_WORDS[methods.similar]}"
