"""All that a generation stores besides its manifest and text model.

This is the contract between the indexer, which makes these components, and the engine, which loads
them. A change to any of them needs a new `FORMAT` once the old one has been released.
"""

from dataclasses import dataclass

from suchlike_engine.arrays import Array, Floats, JsonFile
from suchlike_engine.behaviour.model import BehaviourArrays
from suchlike_engine.catalog.built import CatalogArrays
from suchlike_engine.content.stored import ContentArrays
from suchlike_engine.search.segment import SearchArrays
from suchlike_engine.similar.stored import SimilarArrays
from suchlike_engine.together.model import TogetherArrays
from suchlike_engine.users.stored import UserArrays

# The stored name of `content.index.vectors` in every format. A build reads the last generation's
# vectors by it, since the rest of that generation may be of another format or model.
DENSE_VECTORS = "content.index.vectors"


@dataclass(frozen=True, eq=False, kw_only=True)
class SourceArrays:
    """What came from the user's files and writes. A migration makes all the rest again from it."""

    catalog: CatalogArrays
    users: UserArrays
    edits: (
        JsonFile  # the live edits that stand over the file's rows; only the next build reads them
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class GenerationArrays(SourceArrays):
    """The source, and what a build has worked out from it. Arrays are by built row."""

    content: ContentArrays
    search: SearchArrays
    text_keys: Array | None  # (items,), hashes of the texts that a rebuild need not encode
    typicality: Floats  # (items,), each item's cosine with the catalog's mean
    popularity: Floats  # (items,), the people who had each item, the recent ones counting most
    behaviour: BehaviourArrays | None = None  # learned from the log, if there is one
    together: TogetherArrays | None = None  # every published generation has it
    similar: SimilarArrays | None = None  # what refines the cosine, and each item's prepared list
