"""The content space of a catalog, as parts."""

import numpy as np

from suchlike_engine.arrays import Array, Floats, prefixed, to_json_array
from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.content.counting import Counter
from suchlike_engine.content.encoding import (
    blocks_of_columns,
    count_blocks,
    encode,
    searched_counts,
)
from suchlike_engine.content.sketch import sketch_width
from suchlike_engine.content.vocabulary import Vocabulary
from suchlike_engine.search.analyser import Analyser
from suchlike_indexer.content.blocks import set_default_weights
from suchlike_indexer.content.vector_indexes import (
    EXACT_UP_TO,
    build_coded_index,
    build_vector_index,
)
from suchlike_indexer.reading import ParsedCatalog

_CODED_FROM = 3_000  # items, from which a text search scans codes although the main index is flat


class ContentBuilder:
    """Counts once; `parts` may be called again after the weights in `recipe` change."""

    def __init__(
        self, catalog: ParsedCatalog, config: EncoderConfig, meaning: Floats | None
    ) -> None:
        self.config, self._meaning = config, meaning
        vocabulary = Vocabulary()
        columns = {column.name: column for column in catalog.columns}
        self._counter = Counter(catalog.values, columns, vocabulary, Analyser(config.language))
        self._counts = count_blocks(config, self._counter)
        config.width = len(vocabulary)
        config.sketch = sketch_width(config.items, config.width) if meaning is None else 0
        config.mean_length = float(searched_counts(config, self._counter).sum(axis=1).mean()) or 1.0
        set_default_weights(config, self._counts)
        used = np.concatenate([matrix.indices for matrix in self._counts])
        self._fixed = {
            "frequencies": np.bincount(used, minlength=config.width).astype(np.int32),
            "block_of": blocks_of_columns(np.zeros(0), self._counts, len(vocabulary)),
            **prefixed("vocabulary", vocabulary.arrays()),
        }
        self._index = None if meaning is None else build_vector_index(meaning)
        if meaning is not None and config.uses_model and _CODED_FROM < config.items <= EXACT_UP_TO:
            coded = build_coded_index(meaning)
            self._fixed |= prefixed(
                "coded", {name: coded[name] for name in coded if name != "vectors"}
            )

    def arrays(self) -> dict[str, Array]:
        encoded = encode(
            self.config, self._counter, self._counts, self._fixed["frequencies"], self._meaning
        )
        index = prefixed("index", self._index or build_vector_index(encoded.dense))
        return self._fixed | encoded.arrays() | index | {"recipe.json": to_json_array(self.config)}
