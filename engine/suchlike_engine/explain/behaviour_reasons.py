"""Put what earned a behaviour ranker's score into a sentence that a shopper can be shown."""

from typing import Any

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import (
    BEHAVIOUR,
    CONTENT,
    GRAPH_COLUMN,
    MAX_PEOPLE,
    PEOPLE,
    PEOPLE_AFTER,
    PEOPLE_IN_ONE_ORDER,
    POPULARITY,
    PROPAGATED,
    REASON_GROUPS,
)
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.compute.jit import kernel
from suchlike_engine.explain.attribution import AblatedScores
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.content_sentences import Sentence
from suchlike_engine.users.audience import MIN_PEOPLE
from suchlike_schemas.results import Why

# The link value above which a crowd stands behind it. A link holds its count only roughly.
_MIN_PEOPLE_VALUE = (MIN_PEOPLE - 0.5) / MAX_PEOPLE
# A score delta up to this is too small to name.
_NEGLIGIBLE = 1e-3
# A group that earned this share of the largest delta is named, if its sentence says more.
_CLOSE_SECOND = 0.5
# The decimals of an amount in `why.signals`.
_DECIMALS = 4
_UNITS = 10**_DECIMALS

_PEOPLE = GRAPH_COLUMN[PEOPLE]
_PEOPLE_AFTER = GRAPH_COLUMN[PEOPLE_AFTER]
_PEOPLE_IN_ONE_ORDER = GRAPH_COLUMN[PEOPLE_IN_ONE_ORDER]

# The sentence of each kind of reason that names a history item.
_SENTENCES = {
    "bought_together": "Often bought together with %s",
    "went_on_to": "People who chose %s went on to this",
    "also_chosen": "People who chose %s also chose this",
    "like_what_goes_with": "Like the items that go with %s",
    "same_taste": "Suits the same taste as %s",
}
# The kinds that `together` also gives, for fewer people. Here a crowd always stands behind them.
_SAID_OF_FEW_ELSEWHERE = ("bought_together", "also_chosen")

_GROUP_COUNT = len(REASON_GROUPS)
_BEHAVIOUR = REASON_GROUPS.index(BEHAVIOUR)
_PROPAGATED = REASON_GROUPS.index(PROPAGATED)
_CONTENT = REASON_GROUPS.index(CONTENT)
_POPULARITY = REASON_GROUPS.index(POPULARITY)

# A kernel cannot return text, so a hit's relation to the history is a number: an index into `_KINDS`,
# or one of the two after those, for a hit that content words and for one that no history item earned.
_KINDS = tuple(_SENTENCES)
_BOUGHT_TOGETHER = _KINDS.index("bought_together")
_WENT_ON_TO = _KINDS.index("went_on_to")
_ALSO_CHOSEN = _KINDS.index("also_chosen")
_LIKE_WHAT_GOES_WITH = _KINDS.index("like_what_goes_with")
_SAME_TASTE = _KINDS.index("same_taste")
_BY_CONTENT = len(_KINDS)
_UNRELATED = len(_KINDS) + 1


def word_reasons(
    query: BehaviourQuery,
    reasons: Reasons,
    rows: Rows,
    ablated: AblatedScores,
    pair_scores: Floats,
    places: Rows,
) -> list[Why]:
    """Return the reason for each of the rows. `places` says where `pair_scores` has them."""
    relations, sources, amounts = _classify(
        *ablated,
        query.recent.items.rows,
        query.space.graph_scores(pair_scores),
        query.space.content_scores(pair_scores),
        places,
    )
    ids = reasons.visibility.ids_by_row(set(sources.ravel().tolist()))
    hits = list(zip(rows.tolist(), relations.tolist(), sources.tolist(), strict=True))
    alike = [(own[0], row) for row, relation, own in hits if relation == _BY_CONTENT]
    of_alike = iter(reasons.comparing(alike))

    whys = []
    for (row, relation, own_sources), own_amounts in zip(hits, amounts.tolist(), strict=True):
        signals = _signals(*own_amounts)
        if relation == _UNRELATED:
            is_popular = own_amounts[_POPULARITY] > _NEGLIGIBLE
            whys.append(popular(signals) if is_popular else _something_different(signals))
            continue
        if relation == _BY_CONTENT:
            sentence = next(of_alike)
        else:
            sentence = naming_source(_KINDS[relation], reasons, own_sources[0])
        if own_sources[0] == row:
            whys.append(had_before(reasons, row, orders=0, signals=signals))
            continue
        because = [ids[source] for source in own_sources if source in ids]
        whys.append(Why(sentence.text, because, signals, sentence.kind, sentence.args))
    return whys


def _signals(
    behaviour: float, propagated: float, content: float, popularity: float
) -> dict[str, float]:
    """Return the amounts of REASON_GROUPS by name, without those that are 0."""
    signals = {}
    if behaviour:
        signals[BEHAVIOUR] = behaviour
    if propagated:
        signals[PROPAGATED] = propagated
    if content:
        signals[CONTENT] = content
    if popularity:
        signals[POPULARITY] = popularity
    return signals


@kernel
def _classify(
    source_ages: Rows,
    scores: Array,
    history_rows: Rows,
    graph_scores: Floats,
    content_scores: Floats,
    places: Rows,
) -> tuple[Rows, Rows, Array]:
    """Return each hit's relation to the history, the history rows that earned it, and its amounts.

    The relations are (hits,). The rows are (hits, sources), padded with -1. The one that the sentence
    is to name comes first, and then those that earned most. The amounts are what each group adds to
    the score: (hits, REASON_GROUPS).
    """
    relations = np.full(len(places), _UNRELATED)
    sources = np.full(source_ages.shape, -1)
    amounts = np.empty((len(places), _GROUP_COUNT))
    first_group = 1 + source_ages.shape[1]
    for hit, at in enumerate(places):
        deltas = scores[hit, 0] - scores[hit]
        for group in range(_GROUP_COUNT):
            amounts[hit, group] = np.rint(deltas[first_group + group] * _UNITS) / _UNITS
        ages = _earners(source_ages[hit], deltas[1:first_group])
        if not len(ages):
            continue
        relations[hit] = _relation(amounts[hit], graph_scores[:, ages[0], at])
        if relations[hit] == _BY_CONTENT:
            _put_nearest_first(ages, content_scores[:, :, at])
        for rank, age in enumerate(ages):
            sources[hit, rank] = history_rows[age]
    return relations, sources, amounts


@kernel
def _earners(ages: Rows, deltas: Array) -> Rows:
    """Return the ages whose score deltas are worth naming, the largest first. It uses `deltas` up."""
    found = np.empty(len(ages), np.int64)
    for rank in range(len(ages)):
        best = deltas.argmax()
        if deltas[best] <= _NEGLIGIBLE:
            return found[:rank]
        found[rank] = ages[best]
        deltas[best] = -np.inf
    return found


@kernel
def _put_nearest_first(ages: Rows, by_block: Floats) -> None:
    """Move the age with the highest positive cosine to the front. `by_block` is (blocks, history)."""
    nearest = 0
    highest = 0.0
    for rank, age in enumerate(ages):
        cosine = by_block[:, age].sum()
        if cosine > highest:
            nearest = rank
            highest = cosine
    for rank in range(nearest, 0, -1):
        ages[rank - 1], ages[rank] = ages[rank], ages[rank - 1]


@kernel
def _relation(amounts: Array, links: Floats) -> int:
    """Classify a hit by its amounts (REASON_GROUPS,) and its main source's links (graph channels,)."""
    behaviour = amounts[_BEHAVIOUR]
    propagated = amounts[_PROPAGATED]
    content = amounts[_CONTENT]
    largest = max(behaviour, propagated, content)
    if largest <= _NEGLIGIBLE:
        return _UNRELATED
    enough = _CLOSE_SECOND * largest
    if links[_PEOPLE] > _MIN_PEOPLE_VALUE and behaviour >= enough:
        if links[_PEOPLE_IN_ONE_ORDER] > _MIN_PEOPLE_VALUE:
            return _BOUGHT_TOGETHER
        later = links[_PEOPLE_AFTER]
        is_sequel = later > _MIN_PEOPLE_VALUE and later >= links[_PEOPLE] / 2
        return _WENT_ON_TO if is_sequel and not links[_PEOPLE_IN_ONE_ORDER] else _ALSO_CHOSEN
    if content >= enough:
        return _BY_CONTENT
    return _LIKE_WHAT_GOES_WITH if propagated > behaviour else _SAME_TASTE


def note_dislikes(whys: list[Why], changes: Array) -> None:
    """Add to each reason what dislikes changed its score by, which is 0 or less."""
    for why, change in zip(whys, changes.tolist(), strict=True):
        amount = round(change, _DECIMALS)
        if amount:
            why.signals["dislikes"] = amount


def popular(signals: dict[str, float]) -> Why:
    """Return the reason for an item that its popularity alone earned a place."""
    return Why("Popular now", [], signals, "popular", {})


def typical(signals: dict[str, float]) -> Why:
    """Return the reason for an item that is shown where nothing is popular yet."""
    return Why("A pick from the catalog", [], signals, "typical", {})


def had_before(reasons: Reasons, row: int, orders: int, signals: dict[str, float]) -> Why:
    """Return the reason for an item of the user's own history, which so many of their orders had."""
    because = reasons.because(row)
    if not orders:
        return Why("From your history", because, signals, "had_before", {})
    text = "You bought this before" if orders == 1 else f"You bought this {orders:,} times"
    return Why(text, because, signals, "buy_again", {"times": orders})


def naming_source(kind: str, reasons: Reasons, source: int) -> Sentence:
    """Return the sentence of one of the kinds that name a history row."""
    title = reasons.name(source)
    args: dict[str, Any] = {"titles": [title] if reasons.visibility.items.mask[source] else []}
    if kind in _SAID_OF_FEW_ELSEWHERE:
        args["often"] = True
    return Sentence(kind, _SENTENCES[kind] % title, args)


def _something_different(signals: dict[str, float]) -> Why:
    return Why("Something different", [], signals, "something_different", {})
