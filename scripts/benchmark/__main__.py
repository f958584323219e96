"""Time suchlike beside its peers, and print each figure with the ratio that it must reach.

Run it on a machine that is otherwise idle. The figures are also added to figures.jsonl in the work
folder. Indexes are kept there between runs, and only the part `builds` makes them again.
"""

import argparse
import multiprocessing
import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

from scripts.benchmark import builds, encoding, slowdowns
from scripts.benchmark.inputs import BenchmarkInputs
from scripts.benchmark.report import record
from suchlike_indexer.embedding.models import DEFAULT_MODEL

_ALL_SIZES = (1_000, 12_000, 100_000, 1_000_000)
# Some machines set these, which slows NumPy and the peers.
_SLOW_BLAS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class Part(NamedTuple):
    """A part of the benchmark."""

    function: str  # by name, so that a peer which is not installed fails only its own part
    sizes: tuple[int, ...]  # of the catalogs that it runs on by default


_PARTS = {
    "builds": Part("builds:measure", _ALL_SIZES),
    "throughput": Part("throughput:measure", _ALL_SIZES[1:]),
    "meilisearch": Part("text_search:measure", (12_000,)),
    "filter": Part("slowdowns:measure_filter", (slowdowns.FILTER_ITEMS,)),
    "facets": Part("slowdowns:measure_facets", (slowdowns.FACETS_ITEMS,)),
    "prices": Part("slowdowns:measure_prices", (slowdowns.PRICES_ITEMS,)),
    "forget": Part("slowdowns:measure_forget", (slowdowns.FORGET_ITEMS,)),
    "encoding": Part("encoding:measure", (encoding.TEXTS,)),
    "rebuild": Part("builds:measure_rebuild", (builds.SYNOPSES,)),
    "vectors": Part("vectors:measure", _ALL_SIZES[2:]),
    "python": Part("features:measure_python", _ALL_SIZES),
    "http": Part("features:measure_http", _ALL_SIZES),
    "commands": Part("features:measure_commands", _ALL_SIZES),
    "jobs": Part("features:measure_jobs", _ALL_SIZES[:2]),
}


def main() -> None:
    """Run the chosen parts, each in a process of its own, so that a failure loses only that one."""
    given = _parser().parse_args()
    for name in _SLOW_BLAS:
        os.environ.pop(name, None)
    given.work.mkdir(parents=True, exist_ok=True)
    inputs = BenchmarkInputs(
        given.catalog, given.events, given.texts, given.work, given.meilisearch, given.model
    )
    failed = []
    for name in given.only:
        for size in given.sizes or _PARTS[name].sizes:
            title = f"{name}, {size:,} items"
            print(f"\n{title}", flush=True)
            start = time.perf_counter()
            arguments = (f"scripts.benchmark.{_PARTS[name].function}", name, inputs, size)
            process = multiprocessing.get_context("spawn").Process(target=record, args=arguments)
            process.start()
            process.join()
            print(f"({time.perf_counter() - start:.0f} s)", flush=True)
            if process.exitcode:
                failed.append(title)
    if failed:
        sys.exit(f"These parts failed: {'; '.join(failed)}.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmark", description=__doc__)
    parser.add_argument("catalog", type=Path, help="a real catalog with titles")
    parser.add_argument("events", type=Path, help="its log")
    parser.add_argument(
        "texts", type=Path, nargs="+", help="catalogs with synopses; the last has those to encode"
    )
    parser.add_argument("--work", type=Path, required=True, help="a folder for inputs and indexes")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=list(_PARTS), help="parts")
    parser.add_argument("--sizes", type=int, nargs="+", help="in place of each part's own")
    parser.add_argument("--meilisearch", default="meilisearch", help="the path of that program")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="for the part `encoding`")
    return parser


if __name__ == "__main__":
    main()
