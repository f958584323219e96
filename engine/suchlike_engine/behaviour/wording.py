"""What earned a score, into a sentence."""

from collections import defaultdict
from typing import Any

import numpy as np

from suchlike_engine.behaviour.ablation import Drops
from suchlike_engine.behaviour.channels import AGAIN, CONTENT, LENT, MOST_PEOPLE, NAMES, SEQUENCE
from suchlike_engine.behaviour.request import Request
from suchlike_engine.parts import Array, Floats, Rows
from suchlike_schemas.results import Why

POPULARITY, DISLIKES = "popularity", "dislikes"

_CROWD = 4.5 / MOST_PEOPLE  # five people: fewer could be told apart
_AFTER, _EITHER = NAMES.index("people after"), NAMES.index("people")
_FAINT = 1e-3  # a drop that earned nothing worth naming
_ONE = np.ones(1, np.float32)


def word(request: Request, rows: Rows, drops: Drops, pairs: Floats, pushed: Array | None) -> list[Why]:
    """`pairs` are the hits' own. `pushed` is what dislikes added to each score, which is 0 or less."""
    history, catalog = request.recent.items.rows.tolist(), request.space.catalog
    ids = {age: catalog.id(history[age]) for age in set(drops.suspects.ravel().tolist())}
    amounts = np.rint(drops.by_group * 1e4) / 1e4
    columns: Any = drops.suspects, drops.by_suspect, amounts
    whys, by_content = [], defaultdict(list)
    for hit, (suspects, falls, added) in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        ages = [age for fall, age in sorted(set(zip(falls, suspects, strict=True)), reverse=True) if fall > _FAINT]
        signals = {name: amount for name, amount in zip(drops.groups, added, strict=True) if amount}
        why = Why("", list(dict.fromkeys([ids[age] for age in ages])), signals)
        whys.append(why)
        group = max((name for name in signals if name != POPULARITY), key=signals.__getitem__, default=CONTENT)
        if not ages or signals.get(group, 0) <= 0:
            why.text, why.because = _unrelated(request, signals), []
        elif group == CONTENT:
            by_content[history[ages[0]]].append(hit)
        else:
            why.text = _sentence(group, request.reasons.name(history[ages[0]]), pairs[:, ages[0], hit])
    for source, hits in by_content.items():
        worded = request.reasons.by_content(request.content.direction, np.array([source]), _ONE, rows[hits])
        for hit, found in zip(hits, worded, strict=True):
            whys[hit].text = found.text
    for hit, why in enumerate(whys):
        if why.because and _is_popular(why.signals):
            why.text = f"Popular; {why.text[0].lower()}{why.text[1:]}"
        if pushed is not None and (amount := round(float(pushed[hit]), 4)):
            why.signals[DISLIKES] = amount
    return whys


def _is_popular(signals: dict[str, float]) -> bool:
    return POPULARITY in signals and _FAINT < signals[POPULARITY] == max(signals.values())


def _unrelated(request: Request, signals: dict[str, float]) -> str:
    if signals.get(POPULARITY, 0) > _FAINT:
        return "Popular now"
    liked = request.liked.rows
    return f"Has little in common with {request.reasons.name(int(liked[0])) if len(liked) == 1 else 'the liked items'}"


def _sentence(group: str, name: str, links: Floats) -> str:
    if group == AGAIN:
        return "Had before"
    if group == LENT:
        return f"Resembles the items that go with {name}"
    return by_people(name, links) if group == SEQUENCE else same_taste(name)


def by_people(name: str, links: Floats) -> str:
    """`links` holds each channel's value from the named item to the hit."""
    if links[_AFTER] > _CROWD and 2 * links[_AFTER] >= links[_EITHER]:
        return f"People who chose {name} went on to this"
    return f"People who chose {name} also chose this" if links[_EITHER] > _CROWD else same_taste(name)


def same_taste(name: str) -> str:
    return f"Suits the same taste as {name}"
