"""Messages and progress bars.

They go to standard error, unless the host program's own logging takes them.
`logging.getLogger("suchlike").setLevel(logging.WARNING)` silences both.
"""

import logging
import sys
from typing import Any

from tqdm import tqdm

# A step that is done sooner than this shows no bar.
_BAR_DELAY_SECONDS = 2
# How often a bar is redrawn. In a file each redraw stays, so there it is rare.
_TERMINAL_REFRESH_SECONDS = 0.2
_FILE_REFRESH_SECONDS = 15

# The logger that a host program configures. Its level and handlers are left to the host.
_package_logger = logging.getLogger("suchlike")


class _HostOrStandardError(logging.Handler):
    """Sends each message to one place: the host's handlers if they want it, else standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        if _package_logger.hasHandlers() and _package_logger.isEnabledFor(record.levelno):
            _package_logger.handle(record)
        else:
            print(self.format(record), file=sys.stderr, flush=True)


logger = logging.getLogger("suchlike.build")
logger.setLevel(logging.INFO)
logger.addFilter(lambda record: not _is_silenced(record.levelno))
logger.addHandler(_HostOrStandardError())
# The handler passes messages up itself, so that none is shown twice.
logger.propagate = False


def _is_silenced(level: int) -> bool:
    """Tell whether the host has turned off messages of this level."""
    return level < _package_logger.level or not logger.isEnabledFor(level)


def bar(label: str, total: int) -> Any:
    """Return a tqdm progress bar, which appears only once its step has taken a while."""
    refresh_seconds = _TERMINAL_REFRESH_SECONDS if sys.stderr.isatty() else _FILE_REFRESH_SECONDS
    return tqdm(
        desc=label,
        total=total,
        unit="",
        delay=_BAR_DELAY_SECONDS,
        mininterval=refresh_seconds,
        disable=_is_silenced(logging.INFO),
    )
