"""What a generation says about itself."""

from msgspec import Struct

from suchlike_schemas.columns import Column
from suchlike_schemas.settings import Settings

FORMAT = 1


class Marks(Struct, frozen=True):
    """Positions in the live store's three streams. Each only ever rises."""

    events: int = 0
    items: int = 0
    forgotten: int = 0
    store: str = ""  # the identity of the store: positions mean nothing in any other


class Sources(Struct, omit_defaults=True):
    """Absolute paths, for a rebuild. An input that was no file, such as a DataFrame, is named in `in_memory`."""

    catalog: str | None = None
    events: str | None = None
    vectors: str | None = None
    in_memory: list[str] = []


class Manifest(Struct, kw_only=True):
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
    file_events: int = 0  # of `events`, those that came from the log
    model: str | None = None
    language: str = "english"
    rating_scale: tuple[float, float] = (1.0, 5.0)
    ranking: str = "content"  # what the build chose to rank by, in words
    marks: Marks = Marks()  # live writes up to here are part of the generation
