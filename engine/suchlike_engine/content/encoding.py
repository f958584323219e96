"""Counts into unit item vectors and BM25 weights. The build and live upserts both come through here."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from suchlike_engine.arrays import Array, Floats, Rows, prefixed
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.config import Block, EncoderConfig
from suchlike_engine.content.counting import Counter, summed
from suchlike_engine.content.sketch import sketch
from suchlike_engine.content.vocabulary import frequencies
from suchlike_engine.search.bm25 import half_counts
from suchlike_engine.search.public_bm25 import TermCounts

_LONE = 0.5


@dataclass(frozen=True)
class Encoded:
    """Item i is the unit vector [scale[i] × dense[i], sparse[i]]; before normalising, its length was norms[i]."""

    dense: Floats
    scale: Floats
    norms: Floats
    sparse: Any
    keywords: Any
    terms: list[Any]  # for each searched field, the raw counts of its terms

    def take(self, rows: Rows) -> "Encoded":
        return Encoded(
            dense=self.dense[rows],
            scale=self.scale[rows],
            norms=self.norms[rows],
            sparse=self.sparse[rows],
            keywords=self.keywords[rows],
            terms=[counts[rows] for counts in self.terms],
        )

    def joined(self, other: "Encoded") -> "Encoded":
        return Encoded(
            dense=np.concatenate([self.dense, other.dense]),
            scale=np.concatenate([self.scale, other.scale]),
            norms=np.concatenate([self.norms, other.norms]),
            sparse=vstack([self.sparse, other.sparse]),
            keywords=vstack([self.keywords, other.keywords]),
            terms=[vstack(pair) for pair in zip(self.terms, other.terms, strict=True)],
        )

    def arrays(self) -> dict[str, Array]:
        """All but the dense vectors, which a VectorIndex holds."""
        return {
            "scale": self.scale,
            "norms": self.norms,
            **Csr.of(self.sparse).arrays("sparse"),
            **Csr.of(_postings(self.sparse)).arrays("postings"),
            **Csr.of(_postings(self.keywords)).arrays("keywords"),
            **prefixed("terms", _term_counts(self.terms, len(self.scale))._asdict()),
            "terms.lengths": np.array(
                [counts.sum(axis=1) for counts in self.terms], np.float32
            ),  # (fields, items)
        }


def _term_counts(by_field: list[Any], items: int) -> TermCounts:
    """Merge the fields' counts into one list of postings for each term."""
    fields = len(by_field)
    if not fields:
        return TermCounts(
            np.zeros(1, np.int64),
            np.zeros(0, np.int32),
            np.zeros(0, np.uint16),
            np.zeros(0, np.float32),
        )
    # With a row for each field of each item, and an item's rows together, the postings come out in order of item.
    by_item = np.arange(fields * items).reshape(fields, items).T.ravel()
    postings = _postings(vstack(by_field, format="csr")[by_item])
    return TermCounts(
        starts=postings.indptr.astype(np.int64),
        rows=(postings.indices // fields).astype(np.int32, copy=False),
        fields=(postings.indices % fields).astype(np.uint16),
        counts=postings.data.astype(np.float32, copy=False),
    )


def _postings(matrix: Any) -> Any:
    width = int(matrix.indices.max(initial=-1)) + 1
    return csr_array(
        (matrix.data, matrix.indices, matrix.indptr), shape=(matrix.shape[0], width)
    ).tocsc()


def count_blocks(config: EncoderConfig, counter: Counter) -> list[Any]:
    return [
        counter.empty() if block.kind == "meaning" else counter.block(block)
        for block in config.blocks
    ]


def searched_counts(config: EncoderConfig, counter: Counter) -> Any:
    return summed(
        [counter.empty(), *(counter.terms(name) * boost for name, boost in config.searched.items())]
    )


def encode(
    config: EncoderConfig, counter: Counter, counts: list[Any], known: Array, meaning: Floats | None
) -> Encoded:
    """`known` is how many built items have each column; `meaning` holds unit or zero rows."""
    blocks = [
        _weighted(config, block, matrix, known)
        for block, matrix in zip(config.blocks, counts, strict=True)
    ]
    sparse = summed([counter.empty(), *blocks])
    share = (
        np.zeros(counter.items)
        if meaning is None
        else config.blocks[0].weight * meaning.any(axis=1)
    )
    lengths = np.sqrt(share + _squares(sparse))
    sparse = _divided(sparse, lengths)
    sparse.eliminate_zeros()
    return Encoded(
        dense=sketch(Csr.of(sparse), config) if meaning is None else meaning,
        scale=(np.sqrt(share) / np.where(lengths > 0, lengths, 1)).astype(np.float32),
        # Only the textbook encoders let a longer vector count for more in a profile.
        norms=(lengths > 0 if config.encoder == "auto" else lengths).astype(np.float32),
        sparse=sparse,
        keywords=_bm25(searched_counts(config, counter), config.mean_length),
        terms=[counter.terms(name) for name in config.searched],
    )


def _weighted(config: EncoderConfig, block: Block, counts: Any, known: Array) -> Any:
    if config.encoder in ("onehot", "counts") or not counts.nnz:
        return counts
    holders = frequencies(known, counts.indices)
    if config.encoder == "tfidf":
        return _divided(
            _with(counts, counts.data * np.log10(config.items / holders)), counts.sum(axis=1)
        )
    if block.kind != "closeness":
        # What only one item has matches nothing, so it should not crowd out what does.
        rarity = np.log((config.items + 1) / holders) * np.where(holders > 1, 1, _LONE)
        counts = _with(
            counts, (1 + np.log(counts.data) if block.kind == "words" else counts.data) * rarity
        )
    return _divided(counts, np.sqrt(_squares(counts))) * np.float32(block.weight**0.5)


def _bm25(counts: Any, mean_length: float) -> Any:
    """Without the rarity of each word, which the query supplies."""
    half = half_counts(counts.sum(axis=1), mean_length)
    return _with(counts, counts.data / (counts.data + np.repeat(half, np.diff(counts.indptr))))


def _with(matrix: Any, values: Array) -> Any:
    return csr_array(
        (values.astype(np.float32), matrix.indices.copy(), matrix.indptr.copy()), shape=matrix.shape
    )


def _squares(matrix: Any) -> Array:
    squares: Array = _with(matrix, matrix.data**2).sum(axis=1)
    return squares


def _divided(matrix: Any, by_row: Array) -> Any:
    return _with(
        matrix, matrix.data / np.repeat(np.where(by_row > 0, by_row, 1), np.diff(matrix.indptr))
    )


def blocks_of_columns(earlier: Array, counts: list[Any], width: int) -> Array:
    """Each sparse column's block. A word that only search uses is in none, and gets 0."""
    block_of = np.zeros(width + 1, np.int16)  # the last is for -1, which pads lists of columns
    block_of[: len(earlier)] = earlier
    for block, matrix in enumerate(counts):
        block_of[matrix.indices] = block
    return block_of
