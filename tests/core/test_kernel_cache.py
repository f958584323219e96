"""Numba's cache never serves old machine code, and suchlike runs without it."""

import os
import subprocess
import sys

import pytest

SOURCES = {
    "suchlike_constants.py": "OFFSET = 10\nSCALE = 100\n",
    "suchlike_inner.py": """
from suchlike_constants import OFFSET
from suchlike_engine.compute.jit import kernel

@kernel
def inner():
    return OFFSET + 1
""",
    "suchlike_outer.py": """
import suchlike_constants
from suchlike_engine.compute.jit import kernel
from suchlike_inner import inner

@kernel
def outer():
    return inner() + suchlike_constants.SCALE
""",
}


@pytest.fixture
def package(tmp_path):
    for name, source in SOURCES.items():
        (tmp_path / name).write_text(source)
    return tmp_path


def run_outer(package, **variables):
    """Return the kernel's result in a new process, and whether its machine code came from the cache."""
    script = "from suchlike_outer import outer; print(outer(), len(outer.stats.cache_hits))"
    environment = {
        name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"
    } | variables
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", script], cwd=package, env=environment
    )
    result, hits = map(int, printed.split())
    return result, hits > 0


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_a_kernel_is_compiled_again_when_and_only_when_what_it_holds_changes(package):
    assert run_outer(package) == (111, False)
    edit(package / "suchlike_constants.py", "OFFSET", "# A comment.\nOFFSET")
    assert run_outer(package) == (111, True)
    edit(package / "suchlike_inner.py", "+ 1", "+ 2")
    assert run_outer(package) == (112, False)
    edit(package / "suchlike_constants.py", "OFFSET = 10", "OFFSET = 20")
    assert run_outer(package) == (122, False)
    edit(package / "suchlike_constants.py", "SCALE = 100", "SCALE = 200")
    assert run_outer(package) == (222, False)


def test_kernels_run_where_nothing_can_be_written(package):
    """Permissions do not stop root, so files stand where the folders would have to be made."""
    blocked = package / "__pycache__"
    blocked.touch()
    assert run_outer(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (111, False)
