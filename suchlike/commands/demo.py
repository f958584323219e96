"""`suchlike demo`."""

import tempfile
from contextlib import closing
from pathlib import Path

import click

from suchlike.commands.base import Subcommand
from suchlike.commands.serve import serve_folder

# The folder of the bundled catalog and log.
FILES = Path(__file__).parent.parent / "demo"
# Fewer than `suchlike evaluate` scores, so that the server is up sooner.
_EVALUATED_USERS = 200
_EVALUATION_NOTE = "The demo's log is simulated, so these figures say nothing of real use."


@click.command(cls=Subcommand)
@click.option("--port", metavar="N", help="8000 by default; 0 takes any free port")
@click.option(
    "--out", metavar="DIR", help="keep the index in this folder; by default it goes on exit"
)
def demo(port: str | None, out: str | None) -> None:
    """Build the bundled film catalog and serve it."""
    from suchlike.evaluating import evaluate_index
    from suchlike_engine.index import Engine
    from suchlike_indexer.build import Inputs, build
    from suchlike_indexer.progress import logger
    from suchlike_schemas.settings import Settings

    with tempfile.TemporaryDirectory(prefix="suchlike-") as scratch:
        folder = out or str(Path(scratch, "demo.idx"))
        build(Inputs(FILES / "films.csv", FILES / "views.csv"), Settings(), folder)
        with closing(Engine(folder)) as index:
            evaluate_index(index, _EVALUATED_USERS, [_EVALUATION_NOTE])
        logger.info(
            "The films are real. Their synopses are model-written, and the viewing log is simulated."
        )
        serve_folder(folder, {"port": port})
