"""Turn token counts into unit item vectors, for a build and for live items.

Under the `auto` encoder, each sparse block is weighted by tf-idf (Salton and Buckley,
"Term-weighting approaches in automatic text retrieval", 1988) and scaled so that its squared length
is the block's weight. The blocks are laid end to end and normalised together, so the cosine of two
items is a weighted mean of their blocks' cosines.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.config import Block, EncoderConfig
from suchlike_engine.content.counting import SparseMatrix, TokenCounter, summed
from suchlike_engine.content.sketch import sketch
from suchlike_engine.content.stored import SegmentArrays
from suchlike_engine.content.vocabulary import frequencies

# A token that only one item has matches nothing. Its idf is multiplied by this, so that it does
# not crowd out the tokens that can match.
_SINGLETON_FACTOR = 0.5


@dataclass(frozen=True)
class EncodedItems:
    """Item i is the unit vector [scale[i] × dense[i], sparse[i]]."""

    dense: Floats  # (items, dimensions): the embedding, or else a sketch of `sparse` for FAISS
    scale: Floats  # (items,), 0 for an item with no embedding
    norms: Floats  # (items,), what an item weighs in a sum of items
    sparse: SparseMatrix  # (items, vocabulary)

    def take(self, rows: Rows) -> "EncodedItems":
        """Return only these items."""
        return EncodedItems(
            dense=self.dense[rows],
            scale=self.scale[rows],
            norms=self.norms[rows],
            sparse=self.sparse[rows],
        )

    def segment(self) -> SegmentArrays:
        """Build the inverted index, and return everything but the dense vectors."""
        return SegmentArrays(
            scale=self.scale,
            norms=self.norms,
            sparse=Csr.of(self.sparse),
            postings=Csr.of(_postings(self.sparse)),
        )


def count_blocks(config: EncoderConfig, counter: TokenCounter) -> list[SparseMatrix]:
    """Count the tokens of each block."""
    return [counter.block(block) for block in config.blocks]


def encode(
    config: EncoderConfig,
    counter: TokenCounter,
    counts: list[SparseMatrix],
    built_frequencies: Array,
    meaning: Floats | None,
) -> EncodedItems:
    """Weight the blocks' counts and join them with the embeddings into unit vectors.

    `counts` is from `count_blocks`. `built_frequencies` is each sparse column's document frequency
    at build time. `meaning` is (items, dimensions), with rows of length 1 or 0.
    """
    blocks = [
        _weighted(config, block, matrix, built_frequencies)
        for block, matrix in zip(config.blocks, counts, strict=True)
    ]
    sparse = summed([counter.empty(), *blocks])
    meaning_weights = np.zeros(counter.items)
    if meaning is not None:
        meaning_weights[meaning.any(axis=1)] = config.blocks[0].weight
    lengths = np.sqrt(meaning_weights + _squared_lengths(sparse))
    sparse = _divide_rows(sparse, lengths)
    sparse.eliminate_zeros()
    scale = np.sqrt(meaning_weights) / np.where(lengths > 0, lengths, 1)
    # Only the textbook encoders let a longer vector count for more in a profile.
    norms = np.sign(lengths) if config.encoder == "auto" else lengths
    return EncodedItems(
        dense=sketch(Csr.of(sparse), config) if meaning is None else meaning,
        scale=scale.astype(np.float32),
        norms=norms.astype(np.float32),
        sparse=sparse,
    )


def blocks_of_columns(earlier: Array, counts: list[SparseMatrix], width: int) -> Array:
    """Return each sparse column's block, by extending an earlier such array: (width + 1,).

    The extra last element is 0, and is there for the -1 that pads lists of columns.
    """
    block_of = np.zeros(width + 1, np.int16)
    block_of[: len(earlier)] = earlier
    for block, matrix in enumerate(counts):
        block_of[matrix.indices] = block
    return block_of


def _weighted(
    config: EncoderConfig, block: Block, counts: SparseMatrix, built_frequencies: Array
) -> SparseMatrix:
    """Return one block's part of the item vectors, before they are normalised."""
    if config.encoder in ("onehot", "counts") or not counts.nnz:
        return counts
    document_frequencies = frequencies(built_frequencies, counts.indices)
    if config.encoder == "tfidf":
        idf = np.log10(config.items / document_frequencies)
        return _divide_rows(_with_values(counts, counts.data * idf), counts.sum(axis=1))
    if block.kind != "closeness":
        idf = np.log((config.items + 1) / document_frequencies)
        idf *= np.where(document_frequencies > 1, 1, _SINGLETON_FACTOR)
        tf = 1 + np.log(counts.data) if block.kind == "words" else counts.data
        counts = _with_values(counts, tf * idf)
    unit_rows = _divide_rows(counts, np.sqrt(_squared_lengths(counts)))
    return unit_rows * np.float32(block.weight**0.5)


def _postings(matrix: SparseMatrix) -> SparseMatrix:
    """Return the matrix in CSC form, cut off after the last column that it uses."""
    width = int(matrix.indices.max(initial=-1)) + 1
    parts = (matrix.data, matrix.indices, matrix.indptr)
    return csr_array(parts, shape=(matrix.shape[0], width)).tocsc()


def _with_values(matrix: SparseMatrix, values: Array) -> SparseMatrix:
    """Return a copy of the matrix with other values in the same entries."""
    parts = (values.astype(np.float32), matrix.indices.copy(), matrix.indptr.copy())
    return csr_array(parts, shape=matrix.shape)


def _for_each_entry(matrix: SparseMatrix, by_row: Array) -> Array:
    """Repeat each row's number for each of the row's entries: (entries,)."""
    return np.repeat(by_row, np.diff(matrix.indptr))


def _squared_lengths(matrix: SparseMatrix) -> Array:
    squares: Array = _with_values(matrix, matrix.data**2).sum(axis=1)
    return squares


def _divide_rows(matrix: SparseMatrix, divisors: Array) -> SparseMatrix:
    """Divide each row by its divisor, unless that is 0."""
    divisors = np.where(divisors > 0, divisors, 1)
    return _with_values(matrix, matrix.data / _for_each_entry(matrix, divisors))
