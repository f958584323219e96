"""Put what earned a behaviour ranker's score into a sentence that a shopper can be shown."""

import numpy as np
from msgspec import Struct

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
from suchlike_engine.explain.attribution import ScoreDeltas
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

# The channels that count people, in the order of `_Crowd`.
_CROWD_COLUMNS = np.array(
    [GRAPH_COLUMN[name] for name in (PEOPLE, PEOPLE_AFTER, PEOPLE_IN_ONE_ORDER)]
)

# The sentence of each kind of reason that names a history item.
_SENTENCES = {
    "bought_together": "Often bought together with {}",
    "went_on_to": "People who chose {} went on to this",
    "also_chosen": "People who chose {} also chose this",
    "like_what_goes_with": "Like the items that go with {}",
    "same_taste": "Suits the same taste as {}",
}
# The kinds that `together` also gives, for fewer people. Here a crowd always stands behind them.
_SAID_OF_FEW_ELSEWHERE = ("bought_together", "also_chosen")

_BEHAVIOUR = REASON_GROUPS.index(BEHAVIOUR)
_PROPAGATED = REASON_GROUPS.index(PROPAGATED)
_CONTENT = REASON_GROUPS.index(CONTENT)
_POPULARITY = REASON_GROUPS.index(POPULARITY)


class _Crowd(Struct):
    """The link values of the people who had both a history item and a hit."""

    people: float
    later: float  # those who had the hit afterwards
    in_one_order: float


def word_reasons(
    query: BehaviourQuery,
    reasons: Reasons,
    rows: Rows,
    deltas: ScoreDeltas,
    graph_scores: Floats,
    places: Rows,
) -> list[Why]:
    """Return the reason for each of the rows.

    `graph_scores` is (graph channels, history items, candidates), and `places` says where among
    those candidates the rows are.
    """
    ranked, crowd_values = _rank_sources(
        deltas.source_ages, deltas.by_source, query.recent.items.rows, graph_scores, places
    )
    sources_by_hit = ranked.tolist()
    ids = reasons.visibility.ids_by_row(set().union(*sources_by_hit))
    crowds = crowd_values.tolist()
    amounts_by_hit = deltas.by_group.round(_DECIMALS).tolist()

    whys = []
    for_content = []  # the hits that content is to word
    for hit, row in enumerate(rows.tolist()):
        sources = sources_by_hit[hit]
        amounts = amounts_by_hit[hit]
        signals = {
            name: amount for name, amount in zip(REASON_GROUPS, amounts, strict=True) if amount
        }
        related = max(amounts[_BEHAVIOUR], amounts[_PROPAGATED], amounts[_CONTENT])
        if sources[0] < 0 or related <= _NEGLIGIBLE:
            is_popular = amounts[_POPULARITY] > _NEGLIGIBLE
            whys.append(popular(signals) if is_popular else _something_different(signals))
            continue
        because = [ids[source] for source in dict.fromkeys(sources) if source in ids]
        why = Why("", because, signals)
        kind = _relation(amounts, _Crowd(*crowds[hit]))
        if sources[0] == row:
            why = had_before(reasons, row, orders=0, signals=signals)
        elif kind is None:
            for_content.append(hit)
        else:
            name_source(why, kind, reasons, sources[0])
        whys.append(why)
    if for_content:
        sentences = reasons.like_nearest(ranked[for_content], rows[for_content])
        for hit, (source, sentence) in zip(for_content, sentences, strict=True):
            _reword(whys[hit], sentence, ids.get(source))
    return whys


@kernel
def _rank_sources(
    source_ages: Rows, by_source: Array, history_rows: Rows, graph_scores: Floats, places: Rows
) -> tuple[Rows, Floats]:
    """Return the history rows that earned each hit, and the `_Crowd` that links it to the first.

    The rows are (hits, sources): those that earned most come first, and -1 fills the rest.
    """
    sources = np.full(source_ages.shape, -1)
    crowds = np.empty((len(places), len(_CROWD_COLUMNS)), np.float32)
    for hit, at in enumerate(places):
        left = by_source[hit].copy()
        main_age = source_ages[hit, left.argmax()]
        for column, channel in enumerate(_CROWD_COLUMNS):
            crowds[hit, column] = graph_scores[channel, main_age, at]
        for rank in range(len(left)):
            best = left.argmax()
            if left[best] > _NEGLIGIBLE:
                sources[hit, rank] = history_rows[source_ages[hit, best]]
            left[best] = -np.inf
    return sources, crowds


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


def name_source(why: Why, kind: str, reasons: Reasons, source: int) -> None:
    """Give a reason the sentence of one of the kinds that name a history row."""
    title = reasons.name(source)
    why.text = _SENTENCES[kind].format(title)
    why.kind = kind
    why.args = {"titles": [title] if reasons.visibility.items.mask[source] else []}
    if kind in _SAID_OF_FEW_ELSEWHERE:
        why.args["often"] = True


def _something_different(signals: dict[str, float]) -> Why:
    return Why("Something different", [], signals, "something_different", {})


def _relation(amounts: list[float], crowd: _Crowd) -> str | None:
    """Return the kind of reason for a hit that a history row earned, or None if content words it."""
    behaviour = amounts[_BEHAVIOUR]
    propagated = amounts[_PROPAGATED]
    content = amounts[_CONTENT]
    enough = _CLOSE_SECOND * max(behaviour, propagated, content)
    if crowd.people > _MIN_PEOPLE_VALUE and behaviour >= enough:
        if crowd.in_one_order > _MIN_PEOPLE_VALUE:
            return "bought_together"
        is_sequel = crowd.later > _MIN_PEOPLE_VALUE and crowd.later >= crowd.people / 2
        return "went_on_to" if is_sequel and not crowd.in_one_order else "also_chosen"
    if content >= enough:
        return None
    return "like_what_goes_with" if propagated > behaviour else "same_taste"


def _reword(why: Why, sentence: Sentence, named_id: str | None) -> None:
    """Give a reason a content sentence, and put the item that it names first in `because`."""
    why.text = sentence.text
    why.kind = sentence.kind
    why.args = sentence.args
    if named_id is not None:
        why.because.remove(named_id)
        why.because.insert(0, named_id)
