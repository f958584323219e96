"""Put what earned a behaviour ranker's score into a sentence."""

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import (
    BEHAVIOUR,
    CONTENT,
    GRAPH_COLUMN,
    MAX_PEOPLE,
    PEOPLE,
    PEOPLE_AFTER,
    POPULARITY,
    PROPAGATED,
    REASON_GROUPS,
)
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.explain.attribution import ScoreDeltas
from suchlike_engine.explain.content_reasons import Reasons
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

_BEHAVIOUR = REASON_GROUPS.index(BEHAVIOUR)
_PROPAGATED = REASON_GROUPS.index(PROPAGATED)
_CONTENT = REASON_GROUPS.index(CONTENT)
_POPULARITY = REASON_GROUPS.index(POPULARITY)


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
    hits = np.arange(len(rows))[:, None]
    order = np.argsort(-deltas.by_source, axis=1, kind="stable")
    ages = deltas.source_ages[hits, order]
    has_earned = deltas.by_source[hits, order] > _NEGLIGIBLE
    # For each hit, the history rows that earned it, most first, and then -1.
    sources_by_hit = np.where(has_earned, query.recent.items.rows[ages], -1).tolist()
    ids = reasons.visibility.ids_by_row(set().union(*sources_by_hit))
    main_ages = ages[:, 0]
    people_after = graph_scores[GRAPH_COLUMN[PEOPLE_AFTER], main_ages, places].tolist()
    people = graph_scores[GRAPH_COLUMN[PEOPLE], main_ages, places].tolist()
    amounts_by_hit = deltas.by_group.round(_DECIMALS).tolist()

    whys = []
    for_content = {}  # the hits that content is to word, each with its main history row
    for hit, row in enumerate(rows.tolist()):
        sources = sources_by_hit[hit]
        amounts = amounts_by_hit[hit]
        related = max(amounts[_BEHAVIOUR], amounts[_PROPAGATED], amounts[_CONTENT])
        if sources[0] < 0 or related <= _NEGLIGIBLE:
            sources = []
            text = _unrelated(query, reasons, amounts)
        elif sources[0] == row:
            text = "Had before"
        else:
            text = _related(reasons, sources[0], amounts, people_after[hit], people[hit])
        if not text:
            for_content[hit] = sources[0]
        because = [ids[source] for source in dict.fromkeys(sources) if source in ids]
        signals = {
            name: amount for name, amount in zip(REASON_GROUPS, amounts, strict=True) if amount
        }
        whys.append(Why(text, because, signals))
    if for_content:
        _word_by_content(query, reasons, rows, whys, for_content)
    for why, amounts in zip(whys, amounts_by_hit, strict=True):
        if why.because and amounts[_POPULARITY] == max(amounts):
            why.text = f"Popular; {why.text[0].lower()}{why.text[1:]}"
    return whys


def note_dislikes(whys: list[Why], changes: Array) -> None:
    """Add to each reason what dislikes changed its score by, which is 0 or less."""
    for why, change in zip(whys, changes.tolist(), strict=True):
        amount = round(change, _DECIMALS)
        if amount:
            why.signals["dislikes"] = amount


def same_taste(name: str) -> str:
    """Return the sentence for behaviour that no crowd of people shows directly."""
    return f"Suits the same taste as {name}"


def _related(
    reasons: Reasons, source: int, amounts: list[float], people_after: float, people: float
) -> str:
    """Return the sentence for a hit that a history row earned, or "" if content is to word it."""
    behaviour = amounts[_BEHAVIOUR]
    propagated = amounts[_PROPAGATED]
    content = amounts[_CONTENT]
    enough = _CLOSE_SECOND * max(behaviour, propagated, content)
    if people > _MIN_PEOPLE_VALUE and behaviour >= enough:
        if people_after > _MIN_PEOPLE_VALUE and people_after >= people / 2:
            return f"People who chose {reasons.name(source)} went on to this"
        return f"People who chose {reasons.name(source)} also chose this"
    if content >= enough:
        return ""
    if propagated > behaviour:
        return f"Resembles the items that go with {reasons.name(source)}"
    return same_taste(reasons.name(source))


def _unrelated(query: BehaviourQuery, reasons: Reasons, amounts: list[float]) -> str:
    """Return the sentence for a hit that no history item earned."""
    if amounts[_POPULARITY] > _NEGLIGIBLE:
        return "Popular now"
    liked = query.liked.rows
    if len(liked) == 1:
        return f"Has little in common with {reasons.name(int(liked[0]))}"
    return "Has little in common with the liked items"


def _word_by_content(
    query: BehaviourQuery, reasons: Reasons, rows: Rows, whys: list[Why], sources: dict[int, int]
) -> None:
    """Give the hits in `sources` a content sentence. It holds each one's main history row.

    One call words them all. Any whose sentence would name an item that did not earn it is worded
    again, from its own source alone.
    """

    def by_content(history_rows: list[int], hits: list[int]) -> list[Why]:
        weights = np.ones(len(history_rows), np.float32)
        return reasons.by_content(
            query.profile.query_vector, np.array(history_rows), weights, rows[hits]
        )

    distinct_sources = list(dict.fromkeys(sources.values()))
    for hit, found in zip(sources, by_content(distinct_sources, list(sources)), strict=True):
        why = whys[hit]
        if found.because and found.because[0] in why.because:
            why.text = found.text
            why.because = list(dict.fromkeys([found.because[0], *why.because]))
        else:
            why.text = by_content([sources[hit]], [hit])[0].text
