"""Arguments and options that several commands share, as decorators."""

from collections.abc import Callable
from typing import Any, TypeVar, get_args

import click
from msgspec import inspect

from suchlike.commands.base import SectionOption
from suchlike.settings import from_environment, split_commas
from suchlike_schemas.queries import HistoryMode
from suchlike_schemas.settings import Settings

F = TypeVar("F", bound=Callable[..., Any])

# The help's headings, each by the first of the build settings under it.
_SECTIONS = {
    "encoding": "Reading the catalog",
    "id": "Column roles, where the guess is wrong",
    "log_user": "The log",
    "encoder": "Ranking",
    "cluster": "Operation",
}
# What the help calls the value of a setting that is not a column's name.
_METAVARS = {
    "encoding": "NAME",
    "sheet": "NAME",
    "model": "NAME",
    "separator": "CHAR",
    "rating_scale": "LOW,HIGH",
    "filter": "EXPR",
    "cluster": "ADDRESS",
    "expire_events": "DAYS",
    "keep": "N",
}


def combined(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Return one decorator that does the work of several, stacked in this order."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def comma_list(text: str) -> list[str]:
    """Read an option's value as a list. Brackets may enclose it, as they do a pasted vector."""
    return split_commas(text.strip("[]"))


folder_argument = click.argument("folder", metavar="DIR")

store_option = click.option(
    "--store",
    metavar="URL",
    default=lambda: from_environment("store"),
    help="the live store, if it is in PostgreSQL (or set SUCHLIKE_STORE)",
)

events_option = click.option(
    "--events",
    metavar="LOG",
    multiple=True,
    help="who viewed, bought or rated what; repeat it for more files",
)

# Numbers stay text here. The query's schema converts them, so a mistake reads as it does over HTTP.
query_flags = combined(
    click.option("-k", metavar="N", help="how many results; 10 by default"),
    click.option(
        "--filter", metavar="EXPR", help="such as: year >= 2000 AND genres IN [Action, Comedy]"
    ),
    click.option(
        "--min-score", metavar="X", help="the least content cosine that a result may have"
    ),
    click.option(
        "--diversity", metavar="X", help="from 0, by score alone, to 1, as varied as can be"
    ),
    click.option(
        "--distinct", metavar="COL", help="at most one result for each value of this field"
    ),
    click.option(
        "--alpha",
        metavar="X",
        help="replace the learned blend: 0 is content only, 1 behaviour only",
    ),
    click.option("--fields", metavar="COL,COL", type=comma_list, help="the fields to show"),
    click.option(
        "--boost",
        metavar="EXPR BY",
        nargs=2,
        multiple=True,
        callback=lambda _, __, pairs: tuple({"filter": text, "by": by} for text, by in pairs),
        help="multiply the odds of the items that pass a filter; below 1 buries them",
    ),
    click.option(
        "--pin",
        metavar="ITEM AT",
        nargs=2,
        multiple=True,
        callback=lambda _, __, pairs: tuple({"id": item, "at": at} for item, at in pairs),
        help="put an item at a position, of which the first is 1",
    ),
    click.option("--reasons/--no-reasons", default=None, help="say why; on by default"),
    click.option("--scenario", metavar="NAME", help="start from these saved options"),
)

history_option = click.option(
    "--history",
    type=click.Choice(get_args(HistoryMode)),
    help="leave out what the user has had, let it in, or recommend only that",
)


def given_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """Return the options that were typed. Click has None or an empty tuple for the others."""
    return {name: value for name, value in flags.items() if value is not None and value != ()}


def settings_flags(function: F) -> F:
    """Add --config, and an option for each build setting with the help that its schema gives."""
    options = [
        click.option("--config", metavar="FILE.toml", help="settings in a file; a flag beats it")
    ]
    schema: Any = inspect.type_info(Settings)
    section = ""
    for field in schema.fields:
        section = _SECTIONS.get(field.name, section)
        options.append(_setting_option(field, section))
    return combined(*options)(function)


def _setting_option(field: Any, section: str) -> Callable[[Any], Any]:
    """Make the option for one field of `Settings`, in the form that suits its type."""
    dashed = field.name.replace("_", "-")
    declaration = f"--{dashed}"
    kind = field.type.type
    if isinstance(kind, inspect.UnionType):
        kind = kind.types[0]  # the other is None
    form: dict[str, Any]
    if isinstance(kind, inspect.BoolType):
        declaration += f"/--no-{dashed}"
        form = {"default": None}
    elif isinstance(kind, inspect.LiteralType):
        form = {"type": click.Choice(kind.values)}
    elif isinstance(kind, inspect.ListType):
        form = {"metavar": "COL,COL", "multiple": True, "callback": _join_repeats}
    elif isinstance(kind, inspect.DictType):
        form = {"metavar": "NAME=N,NAME=N", "multiple": True, "callback": _join_repeats}
    else:
        form = {"metavar": _METAVARS.get(field.name.removeprefix("log_"), "COL")}
    summary = field.type.extra_json_schema["description"]
    return click.option(declaration, cls=SectionOption, section=section, help=summary, **form)


def _join_repeats(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> str | None:
    """Read `--tags a --tags b` as `--tags a,b`."""
    return ",".join(values) if values else None
