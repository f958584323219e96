"""The signals. Each says, for every history item and every candidate, how the two relate.

To add one, write a function that fills the zeros out[channel, history item, candidate], and add a line to `signals`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.behaviour import channels
from suchlike_engine.behaviour.channels import BEHAVIOUR, CONTENT
from suchlike_engine.behaviour.item_graph import describe, scratch
from suchlike_engine.behaviour.items import ItemBatch, block_cosines, block_count
from suchlike_engine.behaviour.model import BehaviourModel
from suchlike_engine.compute.jit import kernel
from suchlike_engine.content.space import Content

_FIRST = np.zeros(1, np.int32)
_MIRRORS = [channels.NAMES.index(name) for name in channels.MIRRORS]


class Signal(NamedTuple):
    fill: Callable[[BehaviourModel, Content, ItemBatch, ItemBatch, Floats], None]
    groups: Sequence[str]  # for each of its channels, the name that a reason gives it
    cubed: bool = False  # for cosines, of which only the high ones say much


def signals(content: Content, repeat: bool) -> list[Signal]:
    """Links come first, where reasons look for them."""
    return [
        Signal(_links, channels.GROUPS),
        Signal(_regressions, [BEHAVIOUR] * 2),
        Signal(_vectors, [BEHAVIOUR], cubed=True),
        Signal(_fields, [CONTENT] * block_count(content), cubed=True),
        *[Signal(_again, [BEHAVIOUR])] * repeat,
    ]


def _links(
    learned: BehaviourModel, _: Content, history: ItemBatch, items: ItemBatch, out: Floats
) -> None:
    places = scratch(len(learned.counts))
    describe(learned.links, history.origins, items.origins, places, out)
    for at, links in history.own_links:
        found = np.zeros((len(out), 1, len(items.rows)), np.float32)
        describe(links, _FIRST, items.origins, places, found)
        out[:, at] = np.maximum(out[:, at], found[:, 0])
    for at, links in items.own_links:
        found = np.zeros((len(out), 1, len(history.rows)), np.float32)
        describe(links, _FIRST, history.origins, places, found)
        out[:, :, at] = np.maximum(out[:, :, at], found[_MIRRORS, 0])


def _regressions(
    learned: BehaviourModel, _: Content, history: ItemBatch, items: ItemBatch, out: Floats
) -> None:
    """Among the most popular items, what each predicts once the others are accounted for. It may be below 0."""
    _look_up(learned.head, learned.head_of, history.origins, items.origins, out)


@kernel
def _look_up(head: Array, head_of: Array, sources: Array, rows: Array, out: Floats) -> None:
    for age, source in enumerate(sources):
        left = head_of[source]
        if left >= 0:
            for at, row in enumerate(rows):
                right = head_of[row]
                if right >= 0:
                    for channel in range(len(out)):
                        root = np.float32(head[left, right, channel]) * np.float32(1 / 127)
                        out[channel, age, at] = root * abs(root)


def _vectors(
    _: BehaviourModel, __: Content, history: ItemBatch, items: ItemBatch, out: Floats
) -> None:
    np.matmul(history.vectors, items.vectors.T, out=out[0])


def _fields(
    _: BehaviourModel, content: Content, history: ItemBatch, items: ItemBatch, out: Floats
) -> None:
    block_cosines(content, history.fields, items.fields, out)


def _again(
    _: BehaviourModel, __: Content, history: ItemBatch, items: ItemBatch, out: Floats
) -> None:
    out[0] = history.rows[:, None] == items.rows
