"""Files that are worked out from a published generation, such as its evaluation and its maps."""

from pathlib import Path

from suchlike_engine.storage import disk

DERIVED = "derived"
EVALUATION = "evaluation.json"


def derived_path(folder: Path, generation: str, name: str) -> Path:
    """Return where an index folder keeps this file for this generation."""
    return folder / DERIVED / generation / name


def write_derived(folder: Path, generation: str, name: str, content: bytes) -> None:
    """Write a generation's derived file in one step."""
    path = derived_path(folder, generation, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    disk.write_whole(path, content)
