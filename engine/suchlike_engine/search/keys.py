"""A sorted list of keys, each of which points at something, to look up whole or by prefix."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.prefetch import prefetch
from suchlike_engine.compute.strings import Strings, pack_strings

_KEY = itemgetter(0)
_TARGET = itemgetter(1)


@dataclass(eq=False, repr=False)
class KeyIndex(Strings):
    """Sorted keys. A key may come several times."""

    targets: Array  # (keys,) int32, what each key points at

    @classmethod
    def of(cls, entries: Iterable[tuple[str, int]]) -> "KeyIndex":
        """Index pairs of a key and its target. Equal keys keep their order."""
        ordered = sorted(entries, key=_KEY)
        keys = pack_strings(map(_KEY, ordered))
        targets = np.fromiter(map(_TARGET, ordered), np.int32, len(ordered))
        return cls(keys.bytes, keys.starts, targets)

    def find(self, key: str, prefix: bool = False) -> Array:
        """Return the targets of this key or, with `prefix`, of every key that starts with it."""
        start, end = _span(self.bytes, self.starts, key.encode(), prefix)
        return self.targets[start:end]

    def extending(self, key: str) -> Array:
        """Return the targets of the keys that start with this one and are longer."""
        return self.find(key, prefix=True)[len(self.find(key)) :]

    def halves(self, key: str) -> list[tuple[str, str]]:
        """Return the ways to cut a key into two that are both here."""
        encoded = key.encode()
        cuts = _cuts(self.bytes, self.starts, np.frombuffer(encoded, np.uint8)).tolist()
        return [(encoded[:cut].decode(), encoded[cut:].decode()) for cut in cuts]


@kernel
def _cuts(keys: Array, starts: Array, wanted: Array) -> Rows:
    cuts = np.empty(len(wanted), np.int64)
    size = 0
    for cut in range(1, len(wanted)):
        # The beginnings lie close together, so to look for them reads little memory.
        if _has(keys, starts, wanted[:cut]) and _has(keys, starts, wanted[cut:]):
            cuts[size] = cut
            size += 1
    return cuts[:size]


@kernel
def _has(keys: Array, starts: Array, wanted: Array) -> bool:
    size = len(starts) - 1
    first = _first_from(keys, starts, wanted, False, 0, 0, size)
    return first < size and _compare(keys, starts, first, wanted, False) == 0


@kernel
def _span(keys: Array, starts: Array, wanted: bytes | Array, prefix: bool) -> tuple[int, int]:
    """Return the first key that is not before `wanted`, and the first that is after it."""
    size = len(starts) - 1
    first = _first_from(keys, starts, wanted, prefix, 0, 0, size)
    # Few keys match as a rule, so the end is looked for close by, in steps that double.
    reach = 1
    while first + reach < size and _compare(keys, starts, first + reach, wanted, prefix) == 0:
        reach *= 2
    return first, _first_from(keys, starts, wanted, prefix, 1, first, min(first + reach, size))


@kernel
def _first_from(
    keys: Array, starts: Array, wanted: bytes | Array, prefix: bool, least: int, low: int, high: int
) -> int:
    """Return the first key from `low` up to `high` whose comparison is at least `least`."""
    while low < high:
        middle = (low + high) // 2
        # Both keys that may be compared next start to load while this one is.
        for next_middle in ((low + middle) // 2, (middle + 1 + high) // 2):
            prefetch(keys, starts[next_middle], starts[next_middle] + 1)
        if _compare(keys, starts, middle, wanted, prefix) < least:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _compare(keys: Array, starts: Array, key: int, wanted: bytes | Array, prefix: bool) -> int:
    """Return a number below 0, 0 or above 0 for a key that is before, at or after `wanted`.

    UTF-8 sorts as its code points do, so bytes can be compared.
    """
    start = starts[key]
    length = int(starts[key + 1] - start)
    for at in range(min(length, len(wanted))):
        if keys[start + at] != wanted[at]:
            return 1 if keys[start + at] > wanted[at] else -1
    return min(length - len(wanted), 0) if prefix else length - len(wanted)
