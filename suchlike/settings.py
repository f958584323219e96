"""Load the settings of a build or of a server.

A flag or a keyword beats the environment, which beats the TOML file, which beats the default. Only
a server's settings have variables: those of a build belong to one catalog, not to a machine.
"""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args, get_origin, get_type_hints

from suchlike.arguments import plain
from suchlike_schemas.errors import InvalidInput
from suchlike_schemas.parsing import parse
from suchlike_schemas.settings import Settings

if TYPE_CHECKING:
    from suchlike_service.settings import ServiceSettings

ConfigFile = str | os.PathLike[str] | None


def build_settings(given: Mapping[str, object], config: ConfigFile = None) -> Settings:
    """Return a build's settings, from flags or keywords and a TOML file."""
    values = _load(Settings, given, config, use_environment=False)
    return parse(Settings, values, InvalidInput)


def service_settings(given: Mapping[str, object], config: ConfigFile = None) -> "ServiceSettings":
    """Return a server's settings, from flags, SUCHLIKE_* variables and a TOML file."""
    from suchlike_service.settings import ServiceSettings, parse_settings

    return parse_settings(_load(ServiceSettings, given, config, use_environment=True))


def from_environment(name: str) -> str | None:
    """Return a setting's SUCHLIKE_* variable, or None if it is unset or empty."""
    text = os.environ.get(f"SUCHLIKE_{name.upper()}", "")
    # Kubernetes sets SUCHLIKE_PORT=tcp://… in every pod beside a Service named suchlike.
    if name == "port" and text.startswith("tcp://"):
        return None
    return text or None


def split_commas(text: str) -> list[str]:
    """Split "a, b" into its members, and leave out empty ones."""
    members = [member.strip() for member in text.split(",")]
    return [member for member in members if member]


def _load(
    schema: type, given: Mapping[str, object], config: ConfigFile, use_environment: bool
) -> dict[str, Any]:
    """Merge the sources of a schema's settings, unvalidated. A value of None was not given."""
    types = get_type_hints(schema)
    values = _read_toml(Path(config)) if config else {}
    if use_environment:
        for name in types:
            text = from_environment(name)
            if text is not None:
                values[name] = text
    for name, value in given.items():
        if value is not None:
            values[name] = plain(value)
    for name, annotation in types.items():
        if isinstance(values.get(name), str):
            values[name] = _from_text(name, values[name], annotation)
    return values


def _from_text(name: str, text: str, annotation: object) -> object:
    """Read "a,b" as a list, or "cart=2,view=1" as a dict, if that is the setting's type."""
    containers = {get_origin(option) for option in (annotation, *get_args(annotation))}
    if list in containers or tuple in containers:
        return split_commas(text)
    if dict not in containers:
        return text
    numbers = {}
    for pair in split_commas(text):
        key, equals, number = pair.rpartition("=")
        if not equals:
            raise InvalidInput(f"{name} is {text!r}. Write it as NAME=NUMBER,NAME=NUMBER.")
        numbers[key.strip()] = number.strip()
    return numbers


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.expanduser().read_text("utf-8-sig"))
    except (OSError, ValueError) as problem:
        reason = getattr(problem, "strerror", problem)
        raise InvalidInput(f"Cannot read the settings in {path}: {reason}.") from None
