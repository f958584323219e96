"""First builds and rebuilds, by the command line."""

import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from scripts.benchmark.inputs import BenchmarkInputs
from scripts.benchmark.timing import SUCHLIKE, run

_SYNOPSES = 36_000


def measure(inputs: BenchmarkInputs, size: int) -> dict[str, Any]:
    """Time a first build with the log."""
    arguments = inputs.build_arguments(size, log=True)
    shutil.rmtree(inputs.folder(size, log=True), ignore_errors=True)
    status = {"first build": run([*SUCHLIKE, "build", *arguments])}
    return status | {"events": inputs.index(size, log=True).status().events}


def measure_rebuild(inputs: BenchmarkInputs) -> dict[str, Any]:
    """Time a rebuild with no log, after one synopsis in a hundred has changed."""
    catalog = inputs.work / "synopses.csv"
    folder = str(inputs.work / "synopses.idx")
    frame = pd.DataFrame({"synopsis": inputs.synopses[:_SYNOPSES]})
    frame.to_csv(catalog, index_label="id")
    shutil.rmtree(Path(folder), ignore_errors=True)
    first = run([*SUCHLIKE, "build", str(catalog), "--out", folder])
    frame.loc[::100, "synopsis"] = "Newly restored. " + frame["synopsis"]
    frame.to_csv(catalog, index_label="id")
    again = run([*SUCHLIKE, "rebuild", folder])
    return {
        "items": len(frame),
        "first": first,
        "again": again,
        "ratio": round(first["seconds"] / again["seconds"], 1),
    }
