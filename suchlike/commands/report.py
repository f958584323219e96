"""`suchlike report`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import folder_argument, store_option
from suchlike_schemas.errors import InvalidInput, InvalidRequest
from suchlike_schemas.evaluation import Evaluation

if TYPE_CHECKING:
    from suchlike_engine.index import Engine


@click.command(cls=Subcommand)
@folder_argument
@click.option("--out", metavar="FILE.html", type=Path, required=True, help="the file to write")
@store_option
def report(folder: str, out: Path, store: str | None) -> None:
    """Write quality charts, maps and samples to one HTML file.

    The file opens offline, and holds no user's history.
    """
    from suchlike.opening import open_index
    from suchlike_engine.storage.disk import write_whole
    from suchlike_explorer.report import gather
    from suchlike_explorer.report_page import render_page
    from suchlike_indexer.progress import logger

    if out.suffix.lower() not in (".html", ".htm") or not out.parent.is_dir():
        raise InvalidInput(
            f"Cannot write a report to {out}. Name an .html file in a folder that exists."
        )
    with closing(open_index(folder, store)) as index:
        evaluation = _evaluation(index)
        logger.info("Drawing the maps.")
        html = render_page(gather(index, evaluation))
    try:
        write_whole(out, html.encode())
    except OSError as problem:
        raise InvalidInput(f"Cannot write {out}: {problem.strerror}.") from None
    logger.info(f"Wrote {out}.")


def _evaluation(index: "Engine") -> Evaluation | str:
    """Return the stored evaluation, or a new one, or the reason why there can be none."""
    from suchlike.evaluating import evaluate_index, stored_evaluation

    try:
        return stored_evaluation(index, index.status().generation) or evaluate_index(index)
    except InvalidRequest as problem:
        return str(problem)
