"""What an index folder holds and how its generations are named, on a disk and in a bucket alike."""

import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from suchlike_engine.storage.generations.generation import Versioned, check_format
from suchlike_schemas.errors import BuildRefused, FolderBusy, NotAnIndex

FORMAT = 1

MARKER = "suchlike-index.json"
MARKER_CONTENT = msgspec.json.encode(Versioned(FORMAT))
POINTER = "current"
GENERATIONS = "generations"
STAGING = "staging"
STORE = "live.sqlite"
KEYS = "keys.json"
LOCK = "build.lock"
CLUTTER = {MARKER, LOCK, "lost+found", ".DS_Store"}  # a folder with only these is empty

NAME = re.compile(r"[0-9]{4,}-[0-9a-f]{8}")


def is_address(path: Path | str) -> bool:
    """One slash is enough, as that is all that Path("s3://…") keeps."""
    return bool(re.match(r"[a-zA-Z][a-zA-Z0-9]+://|s3:/", str(path)))


def number(name: str) -> int:
    return int(name.partition("-")[0])


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(filter(NAME.fullmatch, names), key=lambda name: (number(name), name))


def before(name: str, names: list[str]) -> list[str]:
    return [other for other in names if number(other) < number(name)]


def next_name(names: list[str]) -> str:
    """The number orders generations. The rest keeps a name from coming back when a folder is deleted or restored."""
    return new_name(max(map(number, names), default=0) + 1)


def new_name(number: int) -> str:
    return f"{number:04}-{secrets.token_hex(4)}"


def check_marker_format(location: str, content: bytes) -> None:
    with suppress(msgspec.DecodeError, UnicodeError):  # each generation states its own format too
        check_format(
            f"The index {location}", msgspec.json.decode(content, type=Versioned).format, FORMAT
        )


def not_an_index(location: str, reason: str) -> NotAnIndex:
    return NotAnIndex(
        f"{location} is not an index ({reason}). Make one with `suchlike build CATALOG --out {location}`."
    )


def occupied(location: str) -> BuildRefused:
    return BuildRefused(f"{location} is not an index and is not empty. Name a new or empty folder.")


def busy(location: str) -> FolderBusy:
    return FolderBusy(f"Another build is writing to {location}. Wait for it to end.")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        raise BuildRefused(
            f"Cannot write to {path}: {problem.strerror or problem}. Check its free space and permissions."
        ) from None
