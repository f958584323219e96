"""Run `projection` in a process of its own.

FAISS and scikit-learn each bring an OpenMP runtime, and on macOS two of them in one process abort it or hang it.
"""

import pickle
import subprocess
import sys

from scipy import sparse

from suchlike_engine.arrays import Array
from suchlike_schemas.maps import MapMethod, Space
from suchlike_service.problems import JobFailed


def lay_out_apart(spaces: list[Array | sparse.csr_array], method: MapMethod) -> list[Space]:
    """Lay out each (items, dimensions) matrix on a page."""
    command = [sys.executable, "-P", "-m", "suchlike_service.projection", method]
    done = subprocess.run(command, input=pickle.dumps(spaces), capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines()
        reason = said[-1] if said else f"its process ended with {done.returncode}"
        raise JobFailed(f"The map could not be drawn: {reason}")
    laid_out: list[Space] = pickle.loads(done.stdout)
    return laid_out
