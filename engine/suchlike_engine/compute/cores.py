"""How many cores this process may really use."""

import math
import os
from contextlib import suppress
from pathlib import Path

QUOTA_FILE = Path("/sys/fs/cgroup/cpu.max")
# These hold FAISS and BLAS to one thread, if they are set before those are imported.
ONE_THREAD_VARIABLES = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def usable_cores() -> int:
    """Count the cores that the process may run on, up to its container's CPU quota.

    Threads beyond the quota would only be throttled.
    """
    cores = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):  # only on Linux
        cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # no such file, or a quota of "max"
        quota, period = map(int, QUOTA_FILE.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores
