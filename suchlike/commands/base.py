"""What every command adds to Click: help in sections, and arguments that start with a dash."""

import re
from itertools import islice
from typing import Any

import click

from suchlike_schemas.errors import suggest

_NEGATIVE_NUMBER = re.compile(r"-\d*\.?\d+")


class SectionOption(click.Option):
    """An option that the help lists under a heading."""

    def __init__(self, *args: Any, section: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section


class Subcommand(click.Command):
    """A command whose arguments may be ids like -5 or text like "-50% off"."""

    # They are refused in `parse_args`, with a hint.
    allow_extra_args = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options, arguments = self._split(ctx, args)
        # Click takes all that follows "--" for arguments, whatever it starts with.
        extra = super().parse_args(ctx, [*options, "--", *arguments])
        if extra:
            ctx.fail(f"{extra[0]!r} was not expected. Put quotes around text that has spaces.")
        return extra

    def _split(self, context: click.Context, words: list[str]) -> tuple[list[str], list[str]]:
        """Sort the words of a command line into options, with their values, and arguments."""
        known: dict[str, click.Option] = {}
        for parameter in self.get_params(context):
            if isinstance(parameter, click.Option):
                known |= dict.fromkeys(parameter.opts + parameter.secondary_opts, parameter)
        options: list[str] = []
        arguments: list[str] = []
        remaining = iter(words)
        for word in remaining:
            name = word.partition("=")[0]
            if word == "--":
                arguments += remaining
            elif word in known and not known[word].is_flag:
                count = known[word].nargs
                values = list(islice(remaining, count))
                # Click would take the --force of `--out --force` for a folder's name.
                if len(values) < count or not known.keys().isdisjoint(values):
                    wanted = "a value" if count == 1 else known[word].metavar
                    context.fail(f"{word} needs {wanted}.")
                options += [word, *values]
            elif name in known:
                options.append(word)
            elif _is_argument(word):
                arguments.append(word)
            elif word[:2] in known:  # a short option joined to its value, as in -k5
                options.append(word)
            else:
                context.fail(f"{name!r} was not expected. {suggest(name, known)}")
        return options, arguments

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if not isinstance(parameter, click.Option):
                continue
            record = parameter.get_help_record(ctx)
            heading = parameter.section if isinstance(parameter, SectionOption) else "Options"
            if record:
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


class CommandGroup(click.Group):
    """A group whose help lists its commands in the order in which they were added."""

    command_class = Subcommand

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _is_argument(word: str) -> bool:
    """Tell an argument from a mistyped option."""
    if word == "-" or not word.startswith("-"):
        return True
    return " " in word or _NEGATIVE_NUMBER.fullmatch(word) is not None
