"""The settings of a server. `suchlike.settings` loads them from flags, variables and a file."""

import re
from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct

from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.parsing import parse

_KEY_SETTINGS = ("secret_keys", "public_keys")
# The characters of a bearer token (RFC 6750), and enough of them not to be guessed.
_KEY = re.compile(r"[A-Za-z0-9._~+/=-]{20,}")
# An origin as a browser sends it, or the wildcard.
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[a-z0-9._\[\]:-]+")


class ServiceSettings(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """A server's settings. docs/deployment.md says what each one means."""

    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8000
    workers: Annotated[int, Meta(ge=1, le=1024)] | None = None
    store: str | None = None
    cors_origins: list[str] = []
    secret_keys: list[str] = []
    public_keys: list[str] = []
    public_fields: list[str] = []
    access_log: bool = False
    body_seconds: Annotated[float, Meta(gt=0, le=3600)] = 10.0
    shutdown_seconds: Annotated[int, Meta(ge=1, le=3600)] = 25


def parse_settings(values: Mapping[str, object]) -> ServiceSettings:
    """Validate a server's settings. No error shows a key."""
    # The keys come first, because the schema's own messages would quote them.
    for name in _KEY_SETTINGS:
        _check_keys(name, values.get(name, []))
    settings = parse(ServiceSettings, values, InvalidInput)
    _check_origins(settings.cors_origins)
    if set(settings.secret_keys) & set(settings.public_keys):
        raise InvalidInput(
            "One key is in both secret_keys and public_keys. Use a different key for each."
        )
    return settings


def _check_keys(name: str, keys: object) -> None:
    if isinstance(keys, list) and all(isinstance(key, str) and _KEY.fullmatch(key) for key in keys):
        return
    raise InvalidInput(
        f"Each of {name} must be 20 or more random letters and digits. `openssl rand -hex 32` makes one."
    )


def _check_origins(origins: list[str]) -> None:
    for origin in origins:
        if not _ORIGIN.fullmatch(origin):
            raise InvalidInput(
                f"{shown(origin)} in cors_origins is not an origin. "
                "Write it in lower case with no path or last slash, such as https://shop.example."
            )
