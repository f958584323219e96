"""The settings of a server. Each is a SUCHLIKE_* variable, a key of the TOML file and, API keys aside, a flag."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, get_origin, get_type_hints

from msgspec import Meta, Struct

from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.parsing import parse

KEY_SETTINGS = ("secret_keys", "public_keys")
_KEY = re.compile(r"[A-Za-z0-9._~+/=-]{20,}")
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[a-z0-9._\[\]:-]+")


class ServiceSettings(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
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


LIST_SETTINGS = {
    name for name, kind in get_type_hints(ServiceSettings).items() if get_origin(kind) is list
}


def load_settings(flags: Mapping[str, object], config: Path | None = None) -> ServiceSettings:
    """A flag beats the environment, which beats the file. A flag of None was not given."""
    values = (
        _from_file(config)
        | _from_environment()
        | {name: v for name, v in flags.items() if v is not None}
    )
    for name in LIST_SETTINGS & values.keys():
        if isinstance(text := values[name], str):
            values[name] = [part.strip() for part in text.split(",") if part.strip()]
    _check_keys(values)
    settings = parse(ServiceSettings, values, InvalidInput)
    _check_origins(settings.cors_origins)
    if set(settings.secret_keys) & set(settings.public_keys):
        raise InvalidInput(
            "One key is in both secret_keys and public_keys. Use a different key for each."
        )
    return settings


def _from_file(config: Path | None) -> dict[str, object]:
    try:
        return tomllib.loads(config.read_text("utf-8-sig")) if config else {}
    except (OSError, ValueError) as problem:
        raise InvalidInput(f"Cannot read the settings in {config}: {problem}") from None


def _from_environment() -> dict[str, object]:
    found = {
        name: os.environ.get(f"SUCHLIKE_{name.upper()}")
        for name in ServiceSettings.__struct_fields__
    }
    # Kubernetes sets SUCHLIKE_PORT=tcp://… in every pod beside a Service named suchlike.
    return {
        name: text
        for name, text in found.items()
        if text and not (name == "port" and text.startswith("tcp://"))
    }


def _check_keys(values: Mapping[str, object]) -> None:
    """Ahead of the schema, whose messages would show the key."""
    for name in KEY_SETTINGS:
        keys = values.get(name, [])
        if not isinstance(keys, list) or not all(
            isinstance(key, str) and _KEY.fullmatch(key) for key in keys
        ):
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
