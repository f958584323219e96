"""Run `suchlike demo` as installed beside this Python, and use each library that it depends on."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pandas as pd

import suchlike


def served_address(demo: subprocess.Popen[str]) -> str:
    """Show what the demo prints, until it gives its address."""
    for line in demo.stderr or ():
        print(line, end="")
        if address := re.search(r"Serving .* at (http://\S+)", line):
            return address[1]
    raise SystemExit("The demo stopped before it served anything.")


def check_demo(folder: Path) -> None:
    """Start the demo, and ask it each kind of query."""
    command = [sys.executable, "-P", "-m", "suchlike", "demo", "--port", "0", "--out", str(folder)]
    fetch = build_opener(ProxyHandler({})).open
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as demo:
        try:
            address = served_address(demo)
            for path in (
                "similar?item=war&filter=year%3E2000",
                "recommend?user=u693",
                "search?q=a+rogue+spy",
            ):
                assert json.load(fetch(f"{address}/v1/{path}"))["results"], path
            assert json.load(fetch(f"{address}/v1/similar", b'{"item": "war"}'))["results"]
            assert b"suchlike_requests_total" in fetch(f"{address}/metrics").read()
        finally:
            demo.terminate()


def check_parquet_and_map(file: Path) -> None:
    """Build from a Parquet file and draw a map, which the demo does not do."""
    pd.read_csv(Path(suchlike.__file__).parent / "demo" / "films.csv").to_parquet(file)
    with suchlike.build(file, encoder="tfidf") as index:
        assert "war" in index.map("tsne").ids


if __name__ == "__main__":
    check_demo(Path(sys.argv[1], "demo.idx"))
    check_parquet_and_map(Path(sys.argv[1], "films.parquet"))
