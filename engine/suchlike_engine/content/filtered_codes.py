"""Compact copies of a fast-scan index, each with only the codes that a narrow filter allows.

FAISS applies a filter to what a scan finds, so the narrower the filter, the slower the scan. A scan
of a copy takes time in proportion to the rows that are allowed, and finds the same ones.
"""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any, NamedTuple

import faiss
import numpy as np
from xxhash import xxh3_128_intdigest

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.compute.jit import kernel

# A filter that allows more than this share of the rows hardly slows a scan, and gets no copy.
_MAX_SHARE = 1 / 3
# To copy a row takes as long as to scan this many under a filter. A copy is made once the scans
# that it would have spared add up to its cost, so a filter that never comes again loses little.
_SCANS_PER_COPY = 15
# How many filters are remembered. Their copies together hold no more rows than the index.
_FILTERS_KEPT = 128

# Fast scan keeps its 4-bit codes in blocks of 32 rows, with 16 bytes for each subvector.
_BLOCK_ROWS = 32
_BLOCK_BYTES = 16


class CodeCopy(NamedTuple):
    """A FAISS index of some rows of another."""

    index: Any
    rows: Rows  # (index.ntotal,), the row that each of its vectors has in the whole index


@dataclass
class _Filter:
    """What is known of one filter."""

    allowed: int  # how many rows
    scans: int = 0
    copy: CodeCopy | None = None


class FilteredCodes:
    """Keeps the copies for the filters that were last used. Threads may share it.

    A filter is known by its bitmap's content, so a write that leaves that alone keeps its copy.
    """

    def __init__(self, index: Any) -> None:
        self._index = index
        self._filters: OrderedDict[int, _Filter] = OrderedDict()  # the last used is last
        self._lock = threading.Lock()

    def copy_for(self, bits: Array) -> CodeCopy | None:
        """Return the copy for a packed mask, or None if it is better to scan the whole index."""
        key = xxh3_128_intdigest(bits.data)
        size = self._index.ntotal
        with self._lock:
            known = self._filters.pop(key, None) or _Filter(int(np.count_nonzero(_mask(bits))))
            self._filters[key] = known
            known.scans += 1
            if len(self._filters) > _FILTERS_KEPT:
                self._filters.popitem(last=False)
            is_narrow = 0 < known.allowed <= _MAX_SHARE * size
            has_paid = known.scans * size >= _SCANS_PER_COPY * known.allowed
            if known.copy is None and is_narrow and has_paid:
                known.copy = copy_rows(self._index, np.flatnonzero(_mask(bits)))
                self._make_room()
            return known.copy

    def _make_room(self) -> None:
        """Forget the filters that were used longest ago, until the copies fit."""
        held = sum(known.allowed for known in self._filters.values() if known.copy)
        while held > self._index.ntotal:
            _, oldest = self._filters.popitem(last=False)
            if oldest.copy:
                held -= oldest.allowed


def _mask(bits: Array) -> Array:
    return np.unpackbits(bits, bitorder="little").view(bool)


def copy_rows(index: Any, rows: Rows) -> CodeCopy:
    """Return an index of these rows of a fast-scan index, which may be behind one transform."""
    if isinstance(index, faiss.IndexPreTransform):
        inner = copy_rows(faiss.downcast_index(index.index), rows)
        return CodeCopy(faiss.IndexPreTransform(index.chain.at(0), inner.index), rows)
    copy = empty_like(index)
    blocks = (len(rows) + _BLOCK_ROWS - 1) // _BLOCK_ROWS
    copy.ntotal = len(rows)
    copy.ntotal2 = blocks * _BLOCK_ROWS
    copy.codes.resize(blocks * copy.M2 * _BLOCK_BYTES)
    _gather(_blocks(index), rows, _blocks(copy))
    return CodeCopy(copy, rows)


def compile_copying() -> None:
    """Compile the loop that copies codes, which only a narrow filter would reach."""
    block = np.zeros((1, 1, _BLOCK_BYTES), np.uint8)
    _gather(block, np.arange(1), block.copy())


def empty_like(index: Any) -> Any:
    """Return a fast-scan index with the quantiser of this one, and no rows."""
    # FAISS's type stubs lack the fields that hold the codes.
    empty: Any = faiss.IndexPQFastScan(index.d, index.M, index.nbits, index.metric_type)
    empty.pq = index.pq
    empty.is_trained = True
    return empty


def _blocks(index: Any) -> Array:
    """Return a view of a fast-scan index's codes: (blocks, subvectors, 16) uint8."""
    codes: Array = faiss.rev_swig_ptr(index.codes.get(), index.codes.size())
    return codes.reshape(-1, index.M2, _BLOCK_BYTES)


@kernel
def _place(row: int) -> tuple[int, int, int]:
    """Return the block, the byte and the shift of a row's codes, as FAISS stores and saves them.

    Rows 0 to 15 of a block are in the low halves of the bytes, in the order 0, 8, 1, 9 and so on,
    and rows 16 to 31 are in the high halves. FAISS's own functions for this take a row at a time.
    """
    lane = row % _BLOCK_BYTES
    half = row % _BLOCK_ROWS // _BLOCK_BYTES
    return row // _BLOCK_ROWS, 2 * (lane % 8) + lane // 8, 4 * half


@kernel
def _gather(source: Array, rows: Rows, target: Array) -> None:
    """Fill `target` with the codes of these rows of `source`."""
    target[:] = 0
    for at, row in enumerate(rows):
        block, byte, shift = _place(row)
        new_block, new_byte, new_shift = _place(at)
        codes = source[block, :, byte]
        new_codes = target[new_block, :, new_byte]
        for subvector in range(len(codes)):
            new_codes[subvector] |= ((codes[subvector] >> shift) & 15) << new_shift
