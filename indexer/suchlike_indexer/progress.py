"""Messages and progress bars, on standard error."""

import logging
import sys
from typing import Any

from tqdm import tqdm

logger = logging.getLogger("suchlike.build")


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


logger.addHandler(_StandardError())
logger.setLevel(logging.INFO)
logger.propagate = False


def bar(label: str, total: int) -> Any:
    """Appears only once a step has taken a while, and in a log file only now and then."""
    return tqdm(
        desc=label, total=total, unit="", delay=2, mininterval=0.2 if sys.stderr.isatty() else 15
    )
