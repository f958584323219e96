"""The settings of a server. `suchlike.settings` loads them from flags, variables and a file."""

import re
from collections.abc import Mapping
from ipaddress import ip_network
from itertools import combinations
from typing import Annotated

from msgspec import Meta, Struct

from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.parsing import parse

_KEY_SETTINGS = ("secret_keys", "public_keys", "browser_keys")
# The characters of a bearer token (RFC 6750), and enough of them not to be guessed.
_KEY = re.compile(r"[A-Za-z0-9._~+/=-]{20,}")
# An origin as a browser sends it, or the wildcard.
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[a-z0-9._\[\]:-]+")
_DURATION = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?([smhd])", re.IGNORECASE)
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}
_LONGEST_INTERVAL_DAYS = 30


class ServiceSettings(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """A server's settings. docs/deployment.md says what each one means."""

    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8000
    workers: Annotated[int, Meta(ge=1, le=1024)] | None = None
    store: str | None = None
    cors_origins: list[str] = []
    secret_keys: list[str] = []
    public_keys: list[str] = []
    browser_keys: list[str] = []
    public_fields: list[str] = []
    browser_events_per_day: Annotated[int, Meta(ge=100, le=10_000_000)] = 100_000
    trusted_proxies: list[str] = []
    rebuild_every: str | None = None
    access_log: bool = False
    body_seconds: Annotated[float, Meta(gt=0, le=3600)] = 10.0
    shutdown_seconds: Annotated[int, Meta(ge=1, le=3600)] = 25

    @property
    def rebuild_seconds(self) -> float | None:
        """The time between rebuilds, or None if the server does not rebuild."""
        return None if self.rebuild_every is None else _interval_seconds(self.rebuild_every)


def parse_settings(values: Mapping[str, object]) -> ServiceSettings:
    """Validate a server's settings. No error shows a key."""
    # The keys come first, because the schema's own messages would quote them.
    for name in _KEY_SETTINGS:
        _check_keys(name, values.get(name, []))
    settings = parse(ServiceSettings, values, InvalidInput)
    _check_origins(settings.cors_origins)
    _check_networks(settings.trusted_proxies)
    if settings.rebuild_every is not None:
        _interval_seconds(settings.rebuild_every)
    for one, other in combinations(_KEY_SETTINGS, 2):
        if set(getattr(settings, one)) & set(getattr(settings, other)):
            raise InvalidInput(
                f"One key is in both {one} and {other}. Use a different key for each."
            )
    return settings


def _interval_seconds(text: str) -> float:
    found = _DURATION.fullmatch(text.strip())
    if found:
        seconds = float(found[1]) * _UNIT_SECONDS[found[2].lower()]
        if 1 <= seconds <= _LONGEST_INTERVAL_DAYS * _UNIT_SECONDS["d"]:
            return seconds
    raise InvalidInput(
        f"rebuild_every is {shown(text)}. "
        f"Write a time from 1s to {_LONGEST_INTERVAL_DAYS}d with one unit, such as 90m, 6h or 1d."
    )


def _check_networks(networks: list[str]) -> None:
    for network in networks:
        try:
            ip_network(network, strict=False)
        except ValueError:
            raise InvalidInput(
                f"{shown(network)} in trusted_proxies is not an address or a range, such as 203.0.113.0/24."
            ) from None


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
