"""Build the content space of a catalog: its item vectors and their indexes."""

from collections.abc import Callable

import faiss
import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.compute.cores import usable_cores
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.content.counting import TokenCounter
from suchlike_engine.content.encoding import (
    blocks_of_columns,
    count_blocks,
    encode,
)
from suchlike_engine.content.sketch import sketch_width
from suchlike_engine.content.stored import ContentArrays
from suchlike_engine.content.vector_index import CodeArrays, VectorIndexArrays
from suchlike_engine.content.vocabulary import Vocabulary
from suchlike_engine.search.analyser import analyser_of
from suchlike_indexer.content.blocks import set_default_weights
from suchlike_indexer.content.telling_words import telling_columns
from suchlike_indexer.content.vector_indexes import (
    EXACT_UP_TO,
    fit_compressed_index,
    fit_vector_index,
)
from suchlike_indexer.reading import ParsedCatalog
from suchlike_indexer.workers.background import in_background

# Above this many items, a text search scans compressed codes although the main index is flat.
_SEARCH_CODES_ABOVE = 3_000


class CountedTokens:
    """The tokens of every item, block by block. They depend on no weight and no embedding."""

    def __init__(self, catalog: ParsedCatalog, config: EncoderConfig) -> None:
        self.vocabulary = Vocabulary()
        columns = {column.name: column for column in catalog.columns}
        analyser = analyser_of(config.language)
        self.counter = TokenCounter(catalog.values, columns, self.vocabulary, analyser)
        self.counts = count_blocks(config, self.counter)


class ContentBuilder:
    """Keeps what no weight changes, so that `arrays` can be called again with other weights."""

    def __init__(
        self, config: EncoderConfig, meaning: Floats | None, tokens: Callable[[], CountedTokens]
    ) -> None:
        """Fill in the statistics and default weights of `config`.

        `meaning` is the items' embeddings, (items, dimensions), if the config has that block.
        `tokens` may wait for another thread that is counting them.
        """
        self.config = config
        self._meaning = meaning
        # Embeddings do not depend on the weights, so they are indexed once. Sketches do. FAISS
        # leaves Python's lock free, so the counting and the encoding go on meanwhile.
        self._indexing = in_background(_index_meaning, config.uses_model, meaning)
        counted = tokens()
        vocabulary = counted.vocabulary
        self._counter = counted.counter
        self._counts = counted.counts

        config.width = len(vocabulary)
        config.sketch = sketch_width(config.items, config.width) if meaning is None else 0
        set_default_weights(config, self._counts)

        used_columns = np.concatenate([matrix.indices for matrix in self._counts])
        self._frequencies = np.bincount(used_columns, minlength=config.width).astype(np.int32)
        self._block_of = blocks_of_columns(np.zeros(0), self._counts, len(vocabulary))
        self._vocabulary = vocabulary.pack()

    def arrays(self) -> ContentArrays:
        """Encode the items with the config's present weights."""
        encoded = encode(self.config, self._counter, self._counts, self._frequencies, self._meaning)
        built = encoded.segment()
        meaning_index, search_codes = self._indexing.result()
        index = meaning_index or fit_vector_index(encoded.dense)
        is_telling = telling_columns(
            self.config, self._frequencies, self._block_of, built.postings, index.vectors
        )
        return ContentArrays(
            recipe=self.config,
            vocabulary=self._vocabulary,
            frequencies=self._frequencies,
            block_of=self._block_of,
            is_telling=is_telling,
            built=built,
            index=index,
            search_codes=search_codes,
        )


def _index_meaning(
    uses_model: bool, meaning: Floats | None
) -> tuple[VectorIndexArrays | None, CodeArrays | None]:
    """Return the index of the embeddings, and the codes for text search if it needs its own."""
    if meaning is None:
        return None, None
    # One core is left for the counting. The number is this thread's own, and ends with it.
    faiss.omp_set_num_threads(max(1, usable_cores() - 1))
    codes = None
    if uses_model and _SEARCH_CODES_ABOVE < len(meaning) <= EXACT_UP_TO:
        compressed = fit_compressed_index(meaning)
        codes = CodeArrays(compressed.index, compressed.tuning)
    return fit_vector_index(meaning), codes
