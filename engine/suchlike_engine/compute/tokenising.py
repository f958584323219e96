"""Tokenise many texts at once, calling the tokeniser only once for each distinct chunk.

A chunk is what lies between white space, such as `(don't,`. Prose has about twenty of them for each
distinct one, and kernels do the rest of the work without Python's lock.
"""

from array import array
from collections.abc import Callable, Iterable

import numpy as np

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.strings import Strings

# The space and the control characters, in UTF-8, are the bytes up to this one.
_SPACE = 32
# Chunks are told apart by their 64-bit FNV-1a hashes.
_FNV_OFFSET = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)


def tokenise_all(texts: Strings, tokenise: Callable[[str], Iterable[int]]) -> tuple[Array, Rows]:
    """Return all the texts' tokens end to end, as int32, and where each text's start: (texts + 1,).

    `tokenise` numbers the tokens of a text, none of which may span white space. It is given the
    chunks in the order in which they first occur.
    """
    chunks, chunk_starts, firsts, ends = _number_chunks(texts.bytes, texts.starts)
    blob = texts.bytes.data
    tokens = array("i")
    token_starts = array("q", [0])
    for first, end in zip(firsts.data, ends.data, strict=True):
        tokens.extend(tokenise(str(blob[first:end], "utf-8")))
        token_starts.append(len(tokens))
    return _expand(chunks, chunk_starts, np.asarray(tokens), np.asarray(token_starts))


@kernel
def _number_chunks(blob: Array, starts: Rows) -> tuple[Array, Rows, Rows, Rows]:
    """Number the distinct chunks of the texts from 0.

    Return every chunk's number, where each text's chunks start, and the first byte and the end of
    each distinct chunk.
    """
    numbers = {}
    chunks = []
    firsts: list[int] = []
    ends = []
    chunk_starts = np.zeros(len(starts), np.int64)
    for text in range(len(starts) - 1):
        at = starts[text]
        while at < starts[text + 1]:
            first = at
            hashed = _FNV_OFFSET
            while at < starts[text + 1] and blob[at] > _SPACE:
                hashed = (hashed ^ np.uint64(blob[at])) * _FNV_PRIME
                at += 1
            if at > first:
                if hashed not in numbers:
                    numbers[hashed] = np.int32(len(firsts))
                    firsts.append(first)
                    ends.append(at)
                chunks.append(numbers[hashed])
            at += 1
        chunk_starts[text + 1] = len(chunks)
    return np.array(chunks), chunk_starts, np.array(firsts), np.array(ends)


@kernel
def _expand(
    chunks: Array, chunk_starts: Rows, tokens: Array, token_starts: Rows
) -> tuple[Array, Rows]:
    """Put each chunk's tokens in its place. Chunk c has those from token_starts[c] up to the next."""
    size = 0
    for chunk in chunks:
        size += token_starts[chunk + 1] - token_starts[chunk]
    out = np.empty(size, np.int32)
    starts = np.zeros(len(chunk_starts), np.int64)
    size = 0
    for text in range(len(starts) - 1):
        for chunk in chunks[chunk_starts[text] : chunk_starts[text + 1]]:
            for at in range(token_starts[chunk], token_starts[chunk + 1]):
                out[size] = tokens[at]
                size += 1
        starts[text + 1] = size
    return out, starts
