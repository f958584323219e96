"""API keys. The index folder holds only their hashes, in keys.json."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from suchlike_engine.storage import disk
from suchlike_engine.storage.generations.layout import KEYS
from suchlike_schemas.errors import InvalidInput, shown, suggest
from suchlike_service.problems import DamagedKeys
from suchlike_service.settings import ServiceSettings

# A browser key is a public key that may also get tokens, and send events with them.
Kind = Literal["secret", "public", "browser"]

_TOKEN_BYTES = 24
# How long an edit of the keys waits for another to finish.
_LOCK_SECONDS = 30


class Key(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A key as it is stored. A public one with no `fields` has the server's `public_fields`."""

    name: str
    kind: Kind
    sha256: str
    created: str = ""
    fields: tuple[str, ...] = ()


def digest(token: str) -> str:
    """Hash a key. Keys are long and random, so a fast hash with no salt is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def add(
    folder: Path, kind: Kind = "secret", name: str | None = None, fields: tuple[str, ...] = ()
) -> tuple[Key, str]:
    """Make a key. Return its stored record and the key itself, which cannot be had again."""
    token = f"suchlike_{kind}_{secrets.token_hex(_TOKEN_BYTES)}"
    created = datetime.now(UTC).isoformat(timespec="seconds")
    key = Key(name or f"{kind}-{digest(token)[:8]}", kind, digest(token), created, fields)
    if not key.name.isprintable():
        raise InvalidInput(f"{shown(key.name)} cannot name a key. Use printable characters.")
    with _editing(folder) as keys:
        if any(other.name == key.name for other in keys):
            raise InvalidInput(
                f"There is already a key named {shown(key.name)}. Revoke it, or choose another name."
            )
        keys.append(key)
    return key, token


def revoke(folder: Path, name: str) -> None:
    """Remove the key with this name."""
    with _editing(folder) as keys:
        names = [key.name for key in keys]
        if name not in names:
            raise InvalidInput(f"No key is named {shown(name)}. {suggest(name, names)}")
        del keys[names.index(name)]


def list_keys(folder: Path) -> list[Key]:
    """Return the keys that are stored in a folder."""
    try:
        return msgspec.json.decode((folder / KEYS).read_bytes(), type=list[Key])
    except FileNotFoundError:
        return []
    except (OSError, ValueError, msgspec.DecodeError, RecursionError):
        raise DamagedKeys(
            f"{KEYS} in the index folder cannot be read, so none of its keys work. "
            "Restore it, or delete it and make new keys with `suchlike keys add DIR`."
        ) from None


@contextmanager
def _editing(folder: Path) -> Iterator[list[Key]]:
    """Yield the list of keys under a lock, and store it again afterwards."""
    try:
        with disk.locked(folder / "keys.lock", patience=_LOCK_SECONDS):
            keys = list_keys(folder)
            yield keys
            disk.write_whole(folder / KEYS, msgspec.json.format(msgspec.json.encode(keys)))
    except OSError as problem:
        raise InvalidInput(
            f"Cannot write the keys in {folder}: {problem.strerror or problem}."
        ) from None


class Keyring:
    """The keys that a server accepts: those in its settings, and those in the file right now."""

    def __init__(self, folder: Path, settings: ServiceSettings) -> None:
        given: dict[Kind, list[str]] = {
            "secret": settings.secret_keys,
            "public": settings.public_keys,
            "browser": settings.browser_keys,
        }
        self._given: dict[str, Key] = {}
        for kind, tokens in given.items():
            for hashed in map(digest, tokens):
                self._given[hashed] = Key("settings", kind, hashed)
        self._folder = folder
        self._file = str(folder / KEYS)
        # The file's version and its keys are one value, so that no thread sees half an update.
        self._cached: tuple[object, dict[str, Key]] = (None, {})

    def in_use(self) -> bool:
        """Tell whether requests need a key.

        They still do after the last key is revoked, since revoking must never open a server.
        """
        return bool(self._given) or self._version() is not None

    def has_browser_key(self) -> bool:
        """Tell whether any key that works is a browser key."""
        keys = list(self._given.values())
        with suppress(DamagedKeys):
            keys += self._stored().values()
        return any(key.kind == "browser" for key in keys)

    def find(self, token: str) -> Key | None:
        """Return the record of a key that a caller has sent, or None if it is not valid."""
        hashed = digest(token)
        return self._given.get(hashed) or self._stored().get(hashed)

    def _stored(self) -> dict[str, Key]:
        """Return the file's keys by their hashes, and read it again if it has changed."""
        version = self._version()
        cached_version, keys = self._cached
        if version != cached_version:
            keys = {key.sha256: key for key in list_keys(self._folder)}
            self._cached = (version, keys)
        return keys

    def _version(self) -> object:
        """Return a value that changes whenever the file does, or None if there is no file."""
        try:
            # This runs on every request, and pathlib takes twice as long.
            stat = os.stat(self._file)  # noqa: PTH116
        except FileNotFoundError:
            return None
        except OSError:
            return "unreadable"
        return stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size
