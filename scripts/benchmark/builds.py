"""First builds and rebuilds, by the command line."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from scripts.benchmark.inputs import BenchmarkInputs
from scripts.benchmark.report import Figure
from scripts.benchmark.timing import SUCHLIKE, run

SYNOPSES = 36_000
_REBUILD_LEAST = 15
_MOST_GB = {1_000_000: 8}


def measure(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the time and memory of a build with the log, which the other parts then use."""
    arguments = inputs.build_arguments(size)
    is_rebuild = (inputs.folder(size) / "current").exists()
    usage = run([*SUCHLIKE, "build", *arguments])
    with inputs.index(size) as index:
        note = f"{index.status().events:,} events"
    if is_rebuild:
        note += "; over an earlier build, so no text was encoded"
    yield Figure("build with the log", usage.seconds, "s", note=note)
    yield Figure("its peak memory", usage.peak_gb, "GB", at_most=_MOST_GB.get(size))


def measure_rebuild(inputs: BenchmarkInputs, size: int) -> Iterator[Figure]:
    """Yield the time of a rebuild with no log, after one synopsis in a hundred has changed."""
    frame = pd.DataFrame({"synopsis": inputs.synopses[: min(size, SYNOPSES)]})
    with tempfile.TemporaryDirectory(dir=inputs.work) as parent:
        catalog = Path(parent) / "synopses.csv"
        folder = str(Path(parent) / "synopses.idx")
        frame.to_csv(catalog, index_label="id")
        first = run([*SUCHLIKE, "build", str(catalog), "--out", folder])
        frame.loc[::100, "synopsis"] = "Newly restored. " + frame["synopsis"]
        frame.to_csv(catalog, index_label="id")
        again = run([*SUCHLIKE, "rebuild", folder])
    yield Figure(
        f"rebuild after 1% of {len(frame):,} synopses changed",
        again.seconds,
        "s",
        peer="first build",
        theirs=first.seconds,
        ratio=first.seconds / again.seconds,
        at_least=_REBUILD_LEAST if size == SYNOPSES else None,
    )
