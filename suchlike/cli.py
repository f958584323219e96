"""The `suchlike` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from suchlike_schemas.errors import Error, suggest

_COMMANDS = (
    "demo",
    "inspect",
    "build",
    "serve",
    "query",
    "evaluate",
    "report",
    "export",
    "keys",
    "generations",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee `{self.prog} --help`.\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"suchlike {version('suchlike')}")
        parser.exit()


def make_parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The parser, and each command's own."""
    parser = _Parser(
        prog="suchlike",
        description="Similar items, recommendations and search from a catalog file, each result with its reason.",
        epilog="Start with `suchlike demo`, or with `suchlike build catalog.csv --out my.idx`.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command")
    for name in _COMMANDS:
        import_module(f"suchlike.commands.{name}").register(commands)
    return parser, dict(commands.choices)


def main(argv: Sequence[str] | None = None) -> int:
    parser, commands = make_parser()
    arguments, unknown = parser.parse_known_args(argv)
    if unknown:
        command = commands.get(arguments.command, parser)
        hint = (
            suggest(unknown[0], command._option_string_actions)
            if unknown[0].startswith("-")
            else _QUOTE
        )
        command.error(f"{unknown[0]!r} was not expected. {hint}")
    if arguments.command is None:
        parser.print_help()
        return 0
    return _run(arguments)


_QUOTE = "Put quotes around text that has spaces."


def _run(arguments: argparse.Namespace) -> int:
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except Error as problem:
        print(f"suchlike {arguments.command}: {problem}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
