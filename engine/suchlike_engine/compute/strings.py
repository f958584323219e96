"""Many strings in a few arrays, so that workers share them through a memory map."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from xxhash import xxh3_64_digest, xxh3_64_intdigest

from suchlike_engine.arrays import Array

HASH_BYTES = 6  # short enough for a cursor, and exact in a float64
_HASH_BITS = 8 * HASH_BYTES
_DROPPED_BITS = 64 - _HASH_BITS


def hash_text(text: str) -> int:
    """Return a hash that is the same in every process and release."""
    return xxh3_64_intdigest(text.encode()) >> _DROPPED_BITS


def packed_hashes(texts: Iterable[str]) -> bytes:
    """Return each text's `hash_text` as HASH_BYTES bytes, the highest first, end to end."""
    return b"".join([xxh3_64_digest(text.encode())[:HASH_BYTES] for text in texts])


@dataclass(eq=False, repr=False)
class Strings:
    """A list of strings, or of byte strings, laid end to end."""

    bytes: Array  # uint8, in UTF-8
    starts: Array  # (strings + 1,)

    def __post_init__(self) -> None:
        # Reading one element is several times quicker through a memoryview than through NumPy.
        self._bytes = self.bytes.data
        self._starts = self.starts.data

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, position: int) -> str:
        return str(self._bytes[self._starts[position] : self._starts[position + 1]], "utf-8")

    def take(self, positions: Iterable[int]) -> list[str]:
        """Return several strings, in half the time that each takes alone."""
        blob = self._bytes
        starts = self._starts
        return [str(blob[starts[at] : starts[at + 1]], "utf-8") for at in positions]

    def raw(self, position: int) -> memoryview:
        """Return one string's bytes, without copying them."""
        return self._bytes[self._starts[position] : self._starts[position + 1]]

    def raw_run(self, first: int, end: int) -> list[memoryview]:
        """Return `raw` for each position from `first` up to `end`."""
        blob = self._bytes
        return [blob[start:stop] for start, stop in pairwise(self._starts[first : end + 1])]


@dataclass(eq=False, repr=False)
class StringTable(Strings):
    """Distinct strings, which can also be looked up."""

    hashes: Array  # (strings,), sorted
    order: Array  # (strings,), the position of the string that has each of those hashes

    def __post_init__(self) -> None:
        super().__post_init__()
        self._hashes = self.hashes.data
        self._order = self.order.data

    @cached_property
    def _buckets(self) -> tuple[int, memoryview]:
        """The shift that turns a hash into its bucket, and where each bucket starts in `order`.

        There are about as many buckets as strings, which spares `find` a binary search.
        """
        bits = len(self.hashes).bit_length()
        shift = _HASH_BITS - bits
        starts = np.searchsorted(self.hashes, np.arange(2**bits + 1) << shift)
        return shift, starts.astype(np.int32).data

    def find(self, text: str) -> int:
        """Return the position of a string, or -1."""
        encoded = text.encode()
        shift, bucket_starts = self._buckets
        bucket = xxh3_64_intdigest(encoded) >> _DROPPED_BITS >> shift
        starts = self._starts
        for position in self._order[bucket_starts[bucket] : bucket_starts[bucket + 1]]:
            if self._bytes[starts[position] : starts[position + 1]] == encoded:
                return position
        return -1

    def with_hash(self, hashed: int) -> list[int]:
        """Return the positions of the strings that have this hash."""
        hashes = self._hashes
        return list(self._order[bisect_left(hashes, hashed) : bisect_right(hashes, hashed)])


def pack_bytes(chunks: Iterable[bytes]) -> Strings:
    """Lay byte strings end to end."""
    blob = bytearray()
    starts = [0]
    for chunk in chunks:
        blob += chunk
        starts.append(len(blob))
    return Strings(np.frombuffer(blob, np.uint8), np.array(starts, np.int64))


def pack_strings(texts: Iterable[str]) -> Strings:
    """Lay strings end to end."""
    return pack_bytes(map(str.encode, texts))


def pack_table(texts: Sequence[str]) -> StringTable:
    """Lay distinct strings end to end, and index them by their hashes."""
    strings = pack_strings(texts)
    hashes = np.fromiter(map(hash_text, texts), np.int64, len(texts))
    order = np.argsort(hashes, kind="stable")
    return StringTable(strings.bytes, strings.starts, hashes[order], order.astype(np.int32))
