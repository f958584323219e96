"""suchlike report"""

import argparse
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from suchlike.commands.flags import add_index_arguments
from suchlike_schemas.errors import InvalidInput, InvalidRequest
from suchlike_schemas.evaluation import Evaluation

if TYPE_CHECKING:
    from suchlike_engine.index import Engine


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "report",
        help="write the quality charts, maps and sample neighbours to one HTML file",
        description="Write one HTML file that opens offline and holds no user's history.",
    )
    add_index_arguments(parser)
    parser.add_argument(
        "--out", metavar="FILE.html", type=Path, required=True, help="the file to write"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from suchlike.opening import open_index
    from suchlike_engine.storage.disk import write_whole
    from suchlike_indexer.progress import logger
    from suchlike_service.report import gather
    from suchlike_service.report_page import page

    out: Path = arguments.out
    if out.suffix.lower() not in (".html", ".htm") or not out.parent.is_dir():
        raise InvalidInput(
            f"Cannot write a report to {out}. Name an .html file in a folder that exists."
        )
    with closing(open_index(arguments.index, arguments.store)) as index:
        evaluation = _evaluation(index)
        logger.info("Drawing the maps.")
        html = page(gather(index, evaluation))
    try:
        write_whole(out, html.encode())
    except OSError as problem:
        raise InvalidInput(f"Cannot write {out}: {problem.strerror}.") from None
    logger.info(f"Wrote {out}.")


def _evaluation(index: "Engine") -> Evaluation | str:
    """The one that is kept, or a new one, or why there can be none."""
    from suchlike.evaluating import evaluate_index
    from suchlike_engine.storage.generations.derived import EVALUATION, derived_path

    kept = derived_path(index.folder.path, index.status().generation, EVALUATION)
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(kept.read_bytes(), type=Evaluation)
    try:
        return evaluate_index(index)
    except InvalidRequest as problem:
        return str(problem)
