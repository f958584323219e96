"""What a generation stores of its items' content. The indexer saves it and `Content` loads it."""

from dataclasses import dataclass

from suchlike_engine.arrays import Array, Floats, Mask
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.content.vector_index import CodeArrays, VectorIndexArrays
from suchlike_engine.content.vocabulary import VocabularyArrays


@dataclass(frozen=True, eq=False)
class SegmentArrays:
    """The built items or the live ones, without their dense vectors.

    Item i is the unit vector [scale[i] × dense[i], sparse[i]].
    """

    scale: Floats  # (items,), 0 for an item with no embedding
    norms: Floats  # (items,), what an item weighs in a sum of items
    sparse: Csr  # (items, sparse columns)
    postings: Csr  # (sparse columns, items), the transpose of `sparse`


@dataclass(frozen=True, eq=False)
class ContentArrays:
    """The content of the built items."""

    recipe: EncoderConfig  # every format stores it under this name
    vocabulary: VocabularyArrays
    frequencies: Array  # (config.width,) int32, each sparse column's document frequency
    block_of: Array  # (vocabulary + 1,) int16, each sparse column's position in config.blocks
    is_telling: Mask  # (config.width,), whether sharing a sparse column is worth giving as a reason
    built: SegmentArrays
    index: VectorIndexArrays  # the dense vectors, and their FAISS index
    search_codes: CodeArrays | None  # a compressed index for text search, beside a large flat one
    # (items, dimensions) int16. In a large catalog, queries read this copy of the dense vectors.
    fixed_point: Array | None = None
