"""Many strings in a few arrays, so that workers share them through a memory map."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from suchlike_engine.arrays import Array, Arrays

HASH_BYTES = 6  # short enough for a cursor, and exact in a float64


def hash_text(text: str) -> int:
    return xxh3_64_intdigest(text.encode()) >> (64 - 8 * HASH_BYTES)


def pack_bytes(chunks: Iterable[bytes]) -> dict[str, Array]:
    blob, starts = bytearray(), [0]
    for chunk in chunks:
        blob += chunk
        starts.append(len(blob))
    return {"bytes": np.frombuffer(blob, np.uint8), "starts": np.array(starts, np.int64)}


def pack_strings(texts: Iterable[str]) -> dict[str, Array]:
    return pack_bytes(map(str.encode, texts))


def pack_table(texts: Sequence[str]) -> dict[str, Array]:
    hashes = np.fromiter(map(hash_text, texts), np.int64, len(texts))
    order = np.argsort(hashes, kind="stable")
    return pack_strings(texts) | {"hashes": hashes[order], "order": order.astype(np.int32)}


class Strings:
    def __init__(self, arrays: Arrays) -> None:
        self._bytes = arrays["bytes"].data
        self._starts = arrays["starts"].data

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, position: int) -> str:
        return str(self._bytes[self._starts[position] : self._starts[position + 1]], "utf-8")

    def raw(self, position: int) -> memoryview:
        return self._bytes[self._starts[position] : self._starts[position + 1]]


class StringTable(Strings):
    """Distinct strings, which can also be looked up."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays)
        self._hashes = arrays["hashes"].data
        self._order = arrays["order"].data

    def find(self, text: str) -> int:
        """Its position, or -1."""
        for position in self.with_hash(hash_text(text)):
            if self[position] == text:
                return position
        return -1

    def with_hash(self, hashed: int) -> list[int]:
        at, found = bisect_left(self._hashes, hashed), []
        while at < len(self._hashes) and self._hashes[at] == hashed:
            found.append(self._order[at])
            at += 1
        return found
