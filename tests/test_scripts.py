"""The scripts are run seldom and by hand, so a change to the packages could break one unseen."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]

# These start a server on import, or need the `benchmark` extra.
NOT_IMPORTED = {"plain_service", "vectors"}


def test_every_script_imports():
    modules = [
        ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for path in sorted((ROOT / "scripts").rglob("*.py"))
        if path.stem not in NOT_IMPORTED
    ]
    code = f"import sys; sys.path.append('scripts'); import {', '.join(modules)}"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
