"""Files that are worked out from a generation after it is published, such as its evaluation and its maps."""

from pathlib import Path

from suchlike_engine.storage import disk

DERIVED = "derived"
EVALUATION = "evaluation.json"


def derived_path(folder: Path, generation: str, name: str) -> Path:
    return folder / DERIVED / generation / name


def write_derived(folder: Path, generation: str, name: str, content: bytes) -> None:
    path = derived_path(folder, generation, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    disk.write_whole(path, content)
