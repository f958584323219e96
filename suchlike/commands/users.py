"""`suchlike users merge` and `suchlike users forget`."""

from contextlib import closing

import click

from suchlike.commands.base import CommandGroup
from suchlike.commands.flags import folder_argument, store_option
from suchlike_schemas.errors import InvalidRequest, shown


@click.group(cls=CommandGroup, no_args_is_help=False)
def users() -> None:
    """Merge two users, or forget one."""


@users.command()
@folder_argument
@click.argument("source")
@click.argument("target")
@store_option
def merge(folder: str, source: str, target: str, store: str | None) -> None:
    """Make the events of SOURCE those of TARGET, for good."""
    from suchlike.opening import open_index
    from suchlike_indexer.progress import logger

    with closing(open_index(folder, store)) as index:
        outcome = index.merge_users(source, target)
    if not outcome.merged:
        raise InvalidRequest(
            f"{shown(source)} already belongs to another user, and stays theirs. Nothing was changed."
        )
    logger.info(f"{shown(source)} and {shown(target)} are one person, {shown(outcome.user_id)}.")


@users.command()
@folder_argument
@click.argument("user")
@store_option
def forget(folder: str, user: str, store: str | None) -> None:
    """Erase a person's live events under all their ids, and stop using their logged ones."""
    from suchlike.opening import open_index
    from suchlike_indexer.progress import logger

    with closing(open_index(folder, store)) as index:
        index.forget(user)
    logger.info(f"Forgot {shown(user)}. Their rows in your log files are yours to remove.")
