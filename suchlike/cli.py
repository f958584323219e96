"""The `suchlike` command: its subcommands, and how errors become messages and exit statuses."""

import os
import sys
from collections.abc import Sequence

import click

from suchlike.commands import (
    build,
    demo,
    evaluate,
    export,
    generations,
    inspect,
    keys,
    query,
    report,
    results,
    scenarios,
    serve,
    suggest,
    synonyms,
    users,
)
from suchlike.commands.base import CommandGroup
from suchlike_schemas.errors import Error

_EXIT_MISTAKE = 2
# 128 + SIGINT, as shells report it.
_EXIT_INTERRUPTED = 130

# In the order of the help.
_COMMANDS = [
    demo.demo,
    inspect.inspect,
    build.build,
    build.rebuild,
    serve.serve,
    query.similar,
    query.together,
    query.recommend,
    query.search,
    suggest.suggest,
    evaluate.evaluate,
    report.report,
    export.export,
    scenarios.scenarios,
    results.results,
    synonyms.synonyms,
    users.users,
    keys.keys,
    generations.generations,
    generations.rollback,
    generations.backup,
    generations.migrate,
    generations.move_store,
]


@click.group(
    "suchlike",
    cls=CommandGroup,
    commands=_COMMANDS,
    invoke_without_command=True,
    epilog="Start with `suchlike demo`, or with `suchlike build catalog.csv --out my.idx`.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(
    package_name="suchlike", message="suchlike %(version)s", help="show the version and exit"
)
@click.pass_context
def cli(context: click.Context) -> None:
    """Similar items, recommendations and search from a catalog file, each with its reason."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default this process's own, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        # Click's own `main` would exit with 1 after Ctrl-C and on a closed pipe.
        with cli.make_context("suchlike", words) as context:
            cli.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.UsageError as mistake:
        command = mistake.ctx.command_path if mistake.ctx else "suchlike"
        click.echo(f"{command}: {mistake.format_message()}\nSee `{command} --help`.", err=True)
        return _EXIT_MISTAKE
    except Error as problem:
        print(f"suchlike {context.invoked_subcommand}: {problem}", file=sys.stderr)
        return _EXIT_MISTAKE
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again on exit, and fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
