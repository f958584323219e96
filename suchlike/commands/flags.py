"""Flags that several commands share."""

import argparse
import os
from collections.abc import Collection
from typing import Any

import msgspec

from suchlike.arguments import build_settings
from suchlike_schemas.settings import Settings

_GROUPS = {
    "encoding": "reading the catalog",
    "id": "column roles, where the guess is wrong",
    "log_user": "the log",
    "encoder": "ranking",
    "cluster": "operation",
}
_METAVARS = {
    **dict.fromkeys(("encoding", "sheet", "model"), "NAME"),
    "separator": "CHAR",
    "rating_scale": "LOW,HIGH",
    "filter": "EXPR",
    "cluster": "ADDRESS",
    "expire_events": "DAYS",
    "keep": "N",
}


def add_settings_flags(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    """A flag for each build setting, with the help that its schema gives."""
    parser.add_argument("--config", metavar="FILE.toml", help="settings in a file; a flag beats it")
    group: Any = parser
    for field in msgspec.inspect.type_info(Settings).fields:  # type: ignore[attr-defined]
        if field.name in _GROUPS:
            group = parser.add_argument_group(_GROUPS[field.name])
        if field.name not in without:
            summary = field.type.extra_json_schema["description"]
            group.add_argument(
                f"--{field.name.replace('_', '-')}",
                help=summary,
                **_form(field.name, field.type.type),
            )


def _form(name: str, info: Any) -> dict[str, Any]:
    kinds = msgspec.inspect
    info = info.types[0] if isinstance(info, kinds.UnionType) else info
    if isinstance(info, kinds.BoolType):
        return {"action": argparse.BooleanOptionalAction}
    if isinstance(info, kinds.LiteralType):
        return {"choices": info.values}
    if isinstance(info, kinds.ListType | kinds.DictType):
        return {
            "action": _Gather,
            "metavar": "COL,COL" if isinstance(info, kinds.ListType) else "NAME=N,NAME=N",
        }
    return {"metavar": _METAVARS.get(name.removeprefix("log_"), "COL")}


class _Gather(argparse.Action):
    """A repeated flag adds to the list."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option: str | None = None
    ) -> None:
        setattr(
            namespace, self.dest, ",".join(filter(None, (getattr(namespace, self.dest), values)))
        )


def settings_from(arguments: argparse.Namespace) -> Settings:
    flags = {name: getattr(arguments, name, None) for name in Settings.__struct_fields__}
    return build_settings(flags, arguments.config)


def add_store_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--store",
        metavar="URL",
        default=os.environ.get("SUCHLIKE_STORE") or None,
        help="the live store, if it is in PostgreSQL (or set SUCHLIKE_STORE)",
    )


def add_index_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("index", metavar="DIR", help="the index folder")
    add_store_flag(parser)
