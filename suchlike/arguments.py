"""Python values as people pass them, into the plain data that the schemas take."""

import math
import os
import tomllib
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from suchlike_schemas.errors import InvalidInput
from suchlike_schemas.parsing import parse
from suchlike_schemas.settings import Settings

_LISTS = frozenset({"likes", "dislikes", "among", "exclude", "fields"})
_PLAIN = (str, int, bool, type(None))


def plain(value: Any) -> Any:
    """NumPy and pandas values become Python's own, and a whole float an int, so that 7.0 is the id "7"."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**53 else float(value)
    if type(value).__name__ in ("NaTType", "NAType"):
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {name: plain(member) for name, member in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return [plain(member) for member in value] if is_collection(value) else value


def is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def as_list(value: object) -> list[Any]:
    """One id stands for a list of one, and never for its letters."""
    values = plain(value)
    return values if isinstance(values, list) else [values]


def query_options(options: Mapping[str, object]) -> dict[str, Any]:
    return {
        name: as_list(v) if name in _LISTS else plain(v)
        for name, v in options.items()
        if v is not None
    }


def records(values: Any) -> list[Any]:
    """From a DataFrame, one dict or several. NaN is a missing value."""
    rows = as_list(values.to_dict("records") if hasattr(values, "columns") else values)
    return [
        {name: _missing_as_none(v) for name, v in row.items()} if isinstance(row, dict) else row
        for row in rows
    ]


def _missing_as_none(value: object) -> object:
    return None if isinstance(value, float) and math.isnan(value) else value


def build_settings(
    keywords: Mapping[str, object], config: str | os.PathLike[str] | None = None
) -> Settings:
    """A keyword beats the TOML file. A list may be text with commas, and a table text like "cart=2,view=1"."""
    values = _read_toml(Path(config)) if config else {}
    values |= {name: plain(value) for name, value in keywords.items() if value is not None}
    for name, kind in get_type_hints(Settings).items():
        if isinstance(text := values.get(name), str):
            values[name] = _from_text(
                name, text, {get_origin(option) for option in (kind, *get_args(kind))}
            )
    return parse(Settings, values, InvalidInput)


def _from_text(name: str, text: str, kinds: set[Any]) -> object:
    pieces = [piece.strip() for piece in text.split(",") if piece.strip()]
    if dict not in kinds:
        return pieces if kinds & {list, tuple} else text
    if not all("=" in piece for piece in pieces):
        raise InvalidInput(f"{name} is {text!r}. Write it as NAME=NUMBER,NAME=NUMBER.")
    return {
        key.strip(): number.strip()
        for key, _, number in (piece.rpartition("=") for piece in pieces)
    }


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.expanduser().read_text("utf-8-sig"))
    except (OSError, ValueError) as problem:
        raise InvalidInput(
            f"Cannot read the settings in {path}: {getattr(problem, 'strerror', problem)}."
        ) from None
