"""suchlike demo"""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from suchlike.commands.serve import serve_folder

FILES = Path(__file__).parent.parent / "demo"
_EVALUATED_USERS = 200


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    summary = "build the bundled film catalog, serve it and print the address"
    parser = commands.add_parser("demo", help=summary, description=summary)
    parser.add_argument("--port", metavar="N", help="8000 by default; 0 takes any free port")
    parser.add_argument(
        "--out", metavar="DIR", help="keep the index in this folder; by default it goes on exit"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from suchlike.evaluating import evaluate_index
    from suchlike_engine.index import Engine
    from suchlike_indexer.build import Inputs, build
    from suchlike_indexer.progress import logger
    from suchlike_schemas.settings import Settings

    with tempfile.TemporaryDirectory(prefix="suchlike-") as scratch:
        folder = arguments.out or str(Path(scratch, "demo.idx"))
        build(Inputs(FILES / "films.csv", FILES / "views.csv"), Settings(), folder)
        with closing(Engine(folder)) as index:
            evaluate_index(
                index,
                _EVALUATED_USERS,
                ["The demo's log is simulated, so these figures say nothing of real use."],
            )
        logger.info(
            "The films are real. Their synopses are model-written, and the viewing log is simulated."
        )
        serve_folder(folder, {"port": arguments.port})
