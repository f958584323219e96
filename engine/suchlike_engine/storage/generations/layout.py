"""What an index folder holds and how its generations are named, on a disk and in a bucket alike."""

import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from suchlike_engine.storage.formats import check_format
from suchlike_engine.storage.generations.generation import Versioned
from suchlike_schemas.errors import BuildRefused, FolderBusy, NotAnIndex

FORMAT = 1  # of the folder's layout; a generation and a live store each have their own

MARKER = "suchlike-index.json"  # the file that says that the folder is an index
MARKER_CONTENT = msgspec.json.encode(Versioned(FORMAT))
POINTER = "current"  # the file that holds the name of the generation to serve
GENERATIONS = "generations"
STAGING = "staging"  # where a generation is written before it is installed
STORE = "live.sqlite"
KEYS = "keys.json"
LOCK = "build.lock"
CLUTTER = {MARKER, LOCK, "lost+found", ".DS_Store"}  # a folder with only these is empty

# A generation's name: its number, then a random token.
NAME = re.compile(r"[0-9]{4,}-[0-9a-f]{8}")


def is_address(path: Path | str) -> bool:
    """Return whether this is a URL, and not a path on this machine.

    For S3 one slash is enough, as that is all that Path("s3://…") keeps.
    """
    return bool(re.match(r"[a-zA-Z][a-zA-Z0-9]+://|s3:/", str(path)))


def number(name: str) -> int:
    """Return the number at the start of a generation's name."""
    return int(name.partition("-")[0])


def in_order(names: Iterable[str]) -> list[str]:
    """Return those that are names of generations, oldest first."""
    return sorted(filter(NAME.fullmatch, names), key=lambda name: (number(name), name))


def before(name: str, names: list[str]) -> list[str]:
    """Return those of the generations that are older than this one."""
    return [other for other in names if number(other) < number(name)]


def next_name(names: list[str]) -> str:
    """Return a name for the generation that comes after these."""
    return new_name(max(map(number, names), default=0) + 1)


def new_name(number: int) -> str:
    """Return a name for a generation of this number.

    Its token keeps a name from coming back when a folder is deleted or restored.
    """
    return f"{number:04}-{secrets.token_hex(4)}"


def check_marker_format(location: str, content: bytes) -> None:
    """Refuse a folder that a later release has laid out."""
    # An unreadable marker passes, since each generation states its own format too.
    with suppress(msgspec.DecodeError, UnicodeError):
        found = msgspec.json.decode(content, type=Versioned).format
        check_format(f"The index {location}", found, FORMAT)


def not_an_index(location: str, reason: str) -> NotAnIndex:
    """Return the error for a place that holds no index to read."""
    return NotAnIndex(
        f"{location} is not an index ({reason}). Make one with `suchlike build CATALOG --out {location}`."
    )


def occupied(location: str) -> BuildRefused:
    """Return the error for a place that holds other files, which a build must not touch."""
    return BuildRefused(f"{location} is not an index and is not empty. Name a new or empty folder.")


def busy(location: str) -> FolderBusy:
    """Return the error for an index that another build holds."""
    return FolderBusy(f"Another build is writing to {location}. Wait for it to end.")
