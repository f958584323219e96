"""Messages and progress bars, on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def bar(label: str, total: int) -> Any:
    """Appears only once a step has taken a while, and in a log file only now and then."""
    return tqdm(desc=label, total=total, unit="", delay=2, mininterval=0.2 if sys.stderr.isatty() else 15)
