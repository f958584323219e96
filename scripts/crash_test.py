"""Kill a server and a build with SIGKILL, round after round, then damage every file of a generation.

    python scripts/crash_test.py [--rounds 100] [--seed 0]

In each round a server takes writes while a build is killed just before one of its changes to the index folder, and
then the server and its workers are killed too. Nothing acknowledged may be lost, and the index must still answer.
The build is the real one: Python's audit events show each change before it happens.
"""

import argparse
import logging
import multiprocessing
import os
import random
import re
import signal
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stderr
from itertools import chain, cycle, islice, zip_longest
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from tqdm import tqdm

import suchlike
from serving import eventually, serving
from storage.traffic import ONE_HOT, Traffic, write_catalog
from suchlike_engine.index import Engine
from suchlike_engine.storage.generations import layout
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_indexer.maintenance import rollback
from suchlike_schemas.errors import DamagedIndex, FormatTooNew
from suchlike_schemas.queries import Similar

CHANGES = {"open", "os.mkdir", "os.rename", "os.remove", "os.rmdir"}
builders = multiprocessing.get_context("forkserver")
builders.set_forkserver_preload(["suchlike_indexer.build"])


def build(index: Path) -> suchlike.Index:
    with index.with_name("build.log").open("w", buffering=1) as log, redirect_stderr(log):
        return suchlike.build(index.with_name("catalog.csv"), out=index, keep=2, **ONE_HOT)


def build_watched(index: Path, fatal: str | None) -> None:
    """Build in a child process.

    It dies before the step `fatal`, or lists its steps in steps.txt.
    """
    steps: list[str] = []

    def watch(event: str, details: tuple[Any, ...]) -> None:
        step = step_of(event, details, index)
        # The steps of interest begin when the build starts to write its generation.
        if step and (steps or step == f"os.mkdir {layout.STAGING}"):
            steps.append(step)
            if step == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

    # Its own lock is a semaphore, which a killed process leaves behind.
    tqdm.set_lock(threading.RLock())
    sys.addaudithook(watch)
    build(index).close()
    index.with_name("steps.txt").write_text("\n".join(dict.fromkeys(steps)))


def step_of(event: str, details: tuple[Any, ...], index: Path) -> str | None:
    """Name an audit event's change to the index folder, in words that every build shares."""
    if event not in CHANGES or (event == "open" and not details[2] & (os.O_WRONLY | os.O_RDWR)):
        return None
    path = str(details[0])
    if event in ("os.remove", "os.rmdir") and details[1] not in (None, -1):
        # Rmtree names files within their folder.
        path = f"{index}/…/{path}"
    if not path.startswith(f"{index}/"):
        return None
    return f"{event} {re.sub(r'[-0-9]*[0-9a-f]{8}', '*', path.removeprefix(f'{index}/'))}"


def run_build(index: Path, fatal: str | None = None) -> bool:
    """Run a build, and return whether it was killed.

    Which arrays a build writes depends on what it learns, so it may never come to the fatal step.
    """
    child = builders.Process(target=build_watched, args=(index, fatal))
    child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL), f"The build ended with {child.exitcode}."
    return bool(child.exitcode)


def kinds_first(steps: list[str], rng: random.Random) -> list[str]:
    """Order steps so that a short run meets every kind. Most only write or remove one array."""
    kinds = defaultdict(list)
    for step in rng.sample(steps, len(steps)):
        kinds[re.sub(r"(parts|…)/.*", "", step)].append(step)
    ordered = sorted(kinds.values(), key=lambda kind: not kind[0].startswith("os.rename"))
    return [step for step in chain(*zip_longest(*ordered)) if step]


@contextmanager
def killed_while_writing(index: Path, traffic: Traffic, rng: random.Random) -> Iterator[None]:
    with serving(index) as server, traffic.on(server, pause=0.002):
        before = traffic.writes[200]
        eventually(lambda: traffic.writes[200] > before)
        yield
        time.sleep(rng.uniform(0, 0.1))
        server.kill()


def check(index: Path, traffic: Traffic) -> None:
    open_folder(index).load()  # the current generation itself is intact, not merely an older one
    with closing(Engine(index)) as opened:
        assert opened.ask(Similar(item="i0")).results
        traffic.check(opened)
    assert set(traffic.reads) | set(traffic.writes) <= {200, 0}, (traffic.reads, traffic.writes)


def crash(index: Path, rounds: int, rng: random.Random) -> None:
    traffic = Traffic()
    for _ in range(2):
        # From now on each build has live events to take in, and a generation to prune.
        with build(index) as built:
            built.add_events([{"user_id": "u1", "item_id": "i1"}])
    run_build(index)
    steps = kinds_first(index.with_name("steps.txt").read_text().splitlines(), rng)
    upcoming = cycle(steps)
    met = set()
    for number in range(1, rounds + 1):
        with killed_while_writing(index, traffic, rng):
            step = next(step for step in islice(upcoming, len(steps)) if run_build(index, step))
        met.add(step)
        check(index, traffic)
        print(f"Round {number}: killed before {step}", flush=True)
    build(index).close()
    check(index, traffic)
    print(
        f"{rounds} rounds, {len(met)} of {len(steps)} steps: {traffic.writes[200]} writes, none lost."
    )


def spoiled(content: bytes, rng: random.Random) -> Iterator[bytes]:
    if content:
        at = rng.randrange(len(content))
        yield content[:at]
        yield content[:at] + bytes([content[at] ^ rng.randrange(1, 256)]) + content[at + 1 :]


def damage(index: Path, rng: random.Random) -> None:
    """Spoil each file of the newest generation in turn, and check that the one before it is served."""
    folder = open_folder(index)
    bad = folder.current()
    good = rollback(index).generation
    cases = 0
    files = sorted(file for file in (index / layout.GENERATIONS / bad).rglob("*") if file.is_file())
    with closing(Engine(index)) as running:
        for file in files:
            content = file.read_bytes()
            for broken in spoiled(content, rng):
                file.write_bytes(broken)
                for name in (bad, good):
                    folder.point_to(name)
                    assert running.ask(Similar(item="i0")).generation == good, (
                        f"A damaged {file.name} was served."
                    )
                    assert open_folder(index).load_servable().manifest.generation == good
                assert is_refused(folder, bad), f"A damaged {file.name} was loaded."
                cases += 1
            file.write_bytes(content)
        folder.point_to(bad)
        assert running.ask(Similar(item="i0")).generation == bad, (
            "Once mended, it should be served."
        )
    print(
        f"{len(files)} files, {cases} cuts and flipped bytes: all refused, and the older generation went on."
    )


def is_refused(folder: IndexFolder, name: str) -> bool:
    try:
        folder.load(name)
    except (DamagedIndex, FormatTooNew):
        return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.getLogger("suchlike").setLevel(logging.CRITICAL)  # each refusal would be logged
    rng = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as scratch:
        index = write_catalog(Path(scratch) / "catalog.csv", 40).with_name("index")
        crash(index, arguments.rounds, rng)
        damage(index, rng)


if __name__ == "__main__":
    main()
