"""Counts into unit item vectors and BM25 weights. The build and live upserts both come through here."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from suchlike_engine.content.counting import Counter, summed
from suchlike_engine.content.keywords import field_bit
from suchlike_engine.content.recipe import Block, Recipe
from suchlike_engine.content.sketch import sketch
from suchlike_engine.content.vocabulary import frequencies
from suchlike_engine.parts import Array, Floats, Rows
from suchlike_engine.sparse import Csr

_LONE = 0.5
_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.75  # BM25's b


@dataclass(frozen=True)
class Encoded:
    """Item i is the unit vector [scale[i] × dense[i], sparse[i]]; before normalising, its length was norms[i]."""

    dense: Floats
    scale: Floats
    norms: Floats
    sparse: Any
    keywords: Any
    keyword_fields: Any  # for each entry of `keywords`, a bit for each searched column that has the word

    def take(self, rows: Rows) -> "Encoded":
        return Encoded(*(getattr(self, field.name)[rows] for field in fields(self)))

    def joined(self, other: "Encoded") -> "Encoded":
        pairs = ((getattr(self, field.name), getattr(other, field.name)) for field in fields(self))
        return Encoded(*(np.concatenate(pair) if isinstance(pair[0], np.ndarray) else vstack(pair) for pair in pairs))

    def parts(self) -> dict[str, Array]:
        """All but the dense vectors, which a VectorIndex holds."""
        return {
            "scale": self.scale,
            "norms": self.norms,
            **Csr.of(self.sparse).parts("sparse"),
            **Csr.of(_postings(self.sparse)).parts("postings"),
            **Csr.of(_postings(self.keywords)).parts("keywords"),
            "keywords.fields": _postings(self.keyword_fields).data,
        }


def _postings(matrix: Any) -> Any:
    width = int(matrix.indices.max(initial=-1)) + 1
    return csr_array((matrix.data, matrix.indices, matrix.indptr), shape=(matrix.shape[0], width)).tocsc()


def count_blocks(recipe: Recipe, counter: Counter) -> list[Any]:
    return [counter.empty() if block.kind == "meaning" else counter.block(block) for block in recipe.blocks]


def searched_counts(recipe: Recipe, counter: Counter) -> Any:
    return summed([counter.empty(), *(counter.terms(name) * boost for name, boost in recipe.searched.items())])


def encode(recipe: Recipe, counter: Counter, counts: list[Any], known: Array, meaning: Floats | None) -> Encoded:
    """`known` is how many built items have each column; `meaning` holds unit or zero rows."""
    blocks = [_weighted(recipe, block, matrix, known) for block, matrix in zip(recipe.blocks, counts, strict=True)]
    sparse = summed([counter.empty(), *blocks])
    share = np.zeros(counter.items) if meaning is None else recipe.blocks[0].weight * meaning.any(axis=1)
    lengths = np.sqrt(share + _squares(sparse))
    sparse = _divided(sparse, lengths)
    sparse.eliminate_zeros()
    return Encoded(
        dense=sketch(Csr.of(sparse), recipe) if meaning is None else meaning,
        scale=(np.sqrt(share) / np.where(lengths > 0, lengths, 1)).astype(np.float32),
        # Only the textbook encoders let a longer vector count for more in a profile.
        norms=(lengths > 0 if recipe.encoder == "auto" else lengths).astype(np.float32),
        sparse=sparse,
        keywords=_bm25(searched_counts(recipe, counter), recipe.mean_length),
        keyword_fields=_field_bits(recipe, counter),
    )


def _weighted(recipe: Recipe, block: Block, counts: Any, known: Array) -> Any:
    if recipe.encoder in ("onehot", "counts") or not counts.nnz:
        return counts
    holders = frequencies(known, counts.indices)
    if recipe.encoder == "tfidf":
        return _divided(_with(counts, counts.data * np.log10(recipe.items / holders)), counts.sum(axis=1))
    if block.kind != "closeness":
        # What only one item has matches nothing, so it should not crowd out what does.
        rarity = np.log((recipe.items + 1) / holders) * np.where(holders > 1, 1, _LONE)
        counts = _with(counts, (1 + np.log(counts.data) if block.kind == "words" else counts.data) * rarity)
    return _divided(counts, np.sqrt(_squares(counts))) * np.float32(block.weight**0.5)


def _bm25(counts: Any, mean_length: float) -> Any:
    """Without the rarity of each word, which the query supplies."""
    half = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * counts.sum(axis=1) / mean_length)
    return _with(counts, counts.data / (counts.data + np.repeat(half, np.diff(counts.indptr))))


def _field_bits(recipe: Recipe, counter: Counter) -> Any:
    by_bit: dict[int, Any] = {0: counter.empty()}
    for position, name in enumerate(recipe.searched):
        by_bit[field_bit(position)] = by_bit.get(field_bit(position), by_bit[0]) + counter.terms(name)
    return summed([(counts > 0).astype(np.uint32) * np.uint32(bit) for bit, counts in by_bit.items()])


def _with(matrix: Any, values: Array) -> Any:
    return csr_array((values.astype(np.float32), matrix.indices.copy(), matrix.indptr.copy()), shape=matrix.shape)


def _squares(matrix: Any) -> Array:
    squares: Array = _with(matrix, matrix.data**2).sum(axis=1)
    return squares


def _divided(matrix: Any, by_row: Array) -> Any:
    return _with(matrix, matrix.data / np.repeat(np.where(by_row > 0, by_row, 1), np.diff(matrix.indptr)))


def blocks_of_columns(earlier: Array, counts: list[Any], width: int) -> Array:
    """Each sparse column's block. A word that only search uses is in none, and gets 0."""
    block_of = np.zeros(width + 1, np.int16)  # the last is for -1, which pads lists of columns
    block_of[: len(earlier)] = earlier
    for block, matrix in enumerate(counts):
        block_of[matrix.indices] = block
    return block_of
