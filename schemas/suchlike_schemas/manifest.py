"""What a generation says about itself."""

from typing import Literal

from msgspec import Struct

from suchlike_schemas.columns import Column
from suchlike_schemas.settings import Settings

# The version of the stored format that this release writes.
FORMAT = 2


class Offsets(Struct, frozen=True):
    """Positions in the live store's streams. Each only ever rises."""

    events: int = 0
    items: int = 0
    forgotten: int = 0
    merges: int = 0
    settings: int = 0  # scenarios and synonyms, which no generation holds
    lists: int = 0  # the counts of served lists, which no generation holds either
    store: str = ""  # the identity of the store: positions mean nothing in any other


class RatingScale(Struct, frozen=True):
    """What the numbers in a log's rating column, and so the ratings of live events, mean.

    Under "opinions", a low rating pushes away. Under "likes", the scale is in doubt, so a low
    rating only counts for less. Under "counts", they are plays or the like, and have no top. A
    rating outside the scale is no rating.
    """

    low: float = 1.0
    high: float = 5.0
    meaning: Literal["opinions", "likes", "counts"] = "opinions"


class Sources(Struct, omit_defaults=True):
    """The absolute paths of a build's inputs, for a rebuild.

    An input that was no file, such as a DataFrame, is named in `in_memory`.
    """

    catalog: str | None = None
    events: list[str] = []
    vectors: str | None = None
    in_memory: list[str] = []
    digest: str = ""  # of the content of the files, to tell whether they have changed


class Manifest(Struct, kw_only=True):
    """How a generation was built, what it holds, and the checksum of each of its files."""

    format: int = FORMAT
    generation: str = ""  # set on publishing
    built: str = ""  # set on publishing; ISO 8601
    checksums: dict[str, str] = {}  # set on publishing; by path inside the generation
    settings: Settings
    sources: Sources
    columns: list[Column]
    items: int
    users: int = 0
    events: int = 0
    file_items: int = 0  # in the catalog file, before live changes
    file_events: int = 0  # in the log files
    model: str | None = None
    language: str = "english"
    rating_scale: RatingScale = RatingScale()
    # A filter that every item passes but those that the export marks as drafts.
    published: str | None = None
    ranking: str = "content"  # what the build chose to rank by, in words
    offsets: Offsets = Offsets()  # live writes up to here are part of the generation
