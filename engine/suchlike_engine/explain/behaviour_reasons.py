"""What earned a score, into a sentence."""

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import MOST_PEOPLE, NAMES, REASONS
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.explain.attribution import ScoreDeltas
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.users.audience import CROWD
from suchlike_schemas.results import Why

_CROWD_SHARE = (CROWD - 0.5) / MOST_PEOPLE  # a link holds its count of people only roughly
_PEOPLE = [NAMES.index(name) for name in ("people after", "people")]
_FAINT = 1e-3  # a drop that earned nothing worth naming
_CLOSE_SECOND = 0.5  # of the largest drop; a signal that earned this much is named if it says more


def word(
    request: BehaviourQuery,
    reasons: Reasons,
    rows: Rows,
    drops: ScoreDeltas,
    people: Floats,
    pushed: Array | None,
) -> list[Why]:
    """`people` is from `people_behind`. `pushed` is what dislikes added to each score, which is 0 or less."""
    history = request.recent.items.rows
    hits, order = (
        np.arange(len(rows))[:, None],
        np.argsort(-drops.by_suspect, axis=1, kind="stable"),
    )
    ages = drops.suspects[hits, order]
    sources = np.where(drops.by_suspect[hits, order] > _FAINT, history[ages], -1).tolist()
    ids = reasons.visibility.ids_by_row(set().union(*sources))
    crowds, amounts = (
        people[:, ages[:, 0], hits[:, 0]].T.tolist(),
        (np.rint(drops.by_group * 1e4) / 1e4).tolist(),
    )
    whys, by_content = [], {}
    for hit, (row, behind, crowd, added) in enumerate(
        zip(rows.tolist(), sources, crowds, amounts, strict=True)
    ):
        if behind[0] < 0 or max(added[:-1]) <= _FAINT:
            text, behind = "Popular now" if added[-1] > _FAINT else _unrelated(request, reasons), []
        elif not (
            text := "Had before"
            if behind[0] == row
            else _sentence(request, reasons, behind[0], added, crowd)
        ):
            by_content[hit] = behind[0]
        because = [ids[source] for source in dict.fromkeys(behind) if source in ids]
        whys.append(
            Why(
                text,
                because,
                {name: amount for name, amount in zip(REASONS, added, strict=True) if amount},
            )
        )
    if by_content:
        _add_content(request, reasons, rows, whys, by_content)
    _add_notes(whys, amounts, pushed)
    return whys


def people_behind(pairs: Floats, hits: Rows) -> Floats:
    """For each history item and hit, how many people had the hit after it, and how many either way."""
    return pairs.take(_PEOPLE, 0).take(hits, 2)


def _sentence(
    request: BehaviourQuery, reasons: Reasons, source: int, added: list[float], crowd: list[float]
) -> str:
    """Nothing where content is to be named."""
    (behaviour, lent, content, _), (after, either) = added, crowd
    enough = _CLOSE_SECOND * max(behaviour, lent, content)
    if either > _CROWD_SHARE and behaviour >= enough:
        did = "went on to" if after > _CROWD_SHARE and 2 * after >= either else "also chose"
        return f"People who chose {reasons.name(source)} {did} this"
    if content >= enough:
        return ""
    name = reasons.name(source)
    return f"Resembles the items that go with {name}" if lent > behaviour else same_taste(name)


def same_taste(name: str) -> str:
    return f"Suits the same taste as {name}"


def _unrelated(request: BehaviourQuery, reasons: Reasons) -> str:
    liked = request.liked.rows
    return f"Has little in common with {reasons.name(int(liked[0])) if len(liked) == 1 else 'the liked items'}"


def _add_content(
    request: BehaviourQuery, reasons: Reasons, rows: Rows, whys: list[Why], sources: dict[int, int]
) -> None:
    """`sources` holds each hit's main history row. One call words most hits; any whose sentence would name an item
    that did not earn it is worded again from its own."""

    def worded(history: list[int], hits: list[int]) -> list[Why]:
        weights = np.ones(len(history), np.float32)
        return reasons.by_content(
            request.profile.query_vector, np.array(history), weights, rows[hits]
        )

    for hit, found in zip(
        sources, worded(list(dict.fromkeys(sources.values())), list(sources)), strict=True
    ):
        why = whys[hit]
        if found.because and found.because[0] in why.because:
            why.text, why.because = (
                found.text,
                list(dict.fromkeys([found.because[0], *why.because])),
            )
        else:
            why.text = worded([sources[hit]], [hit])[0].text


def _add_notes(whys: list[Why], amounts: list[list[float]], pushed: Array | None) -> None:
    for hit, (why, added) in enumerate(zip(whys, amounts, strict=True)):
        if why.because and added[-1] == max(added):
            why.text = f"Popular; {why.text[0].lower()}{why.text[1:]}"
        if pushed is not None and (amount := round(float(pushed[hit]), 4)):
            why.signals["dislikes"] = amount
