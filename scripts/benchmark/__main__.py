"""Time suchlike beside its peers, and print the figures as JSON lines.

Run it on a machine that is otherwise idle.
"""

import argparse
import json
import os
import sys
from importlib import import_module
from pathlib import Path

_SIZED = ("builds", "throughput", "features", "vectors")
_UNSIZED = ("encoding", "rebuild")
_VECTORS_FROM = 100_000
# Some machines set these, which slows NumPy and the peers.
_SLOW_BLAS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def main() -> None:
    if any(name in os.environ for name in _SLOW_BLAS):
        env = {name: value for name, value in os.environ.items() if name not in _SLOW_BLAS}
        os.execve(sys.executable, sys.orig_argv, env)
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmark", description=__doc__)
    parser.add_argument("catalog", type=Path, help="a real catalog with titles")
    parser.add_argument("events", type=Path, help="its log")
    parser.add_argument(
        "texts", type=Path, nargs="+", help="catalogs with synopses; the last has those to encode"
    )
    parser.add_argument(
        "--work",
        type=Path,
        required=True,
        help="a folder for inputs and indexes, kept between runs",
    )
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 12_000, 100_000, 1_000_000])
    parser.add_argument("--only", nargs="+", choices=_SIZED + _UNSIZED, default=_SIZED + _UNSIZED)
    _run(parser.parse_args())


def _run(given: argparse.Namespace) -> None:
    from scripts.benchmark import builds, encoding
    from scripts.benchmark.inputs import BenchmarkInputs

    given.work.mkdir(parents=True, exist_ok=True)
    inputs = BenchmarkInputs(given.catalog, given.events, given.texts, given.work)
    if "encoding" in given.only:
        texts = BenchmarkInputs(given.catalog, given.events, given.texts[-1:], given.work).synopses[
            :2_000
        ]
        print(json.dumps({"encoding": encoding.measure(texts)}), flush=True)
    if "rebuild" in given.only:
        print(json.dumps({"rebuild": builds.measure_rebuild(inputs)}), flush=True)
    for size in given.sizes:
        for name in _SIZED:
            if name in given.only and (name != "vectors" or size >= _VECTORS_FROM):
                figures = import_module(f"scripts.benchmark.{name}").measure(inputs, size)
                print(json.dumps({"items": size, name: figures}), flush=True)


if __name__ == "__main__":
    main()
