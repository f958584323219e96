"""The server's log: JSON lines on standard error.

No line holds a query string or a body, so none holds a key or a user.
"""

import logging
import os
import traceback
from datetime import UTC, datetime
from typing import Any

import msgspec

logger = logging.getLogger("suchlike.service")


def log(level: int, message: str, **details: object) -> None:
    """Log a message, with `details` as further keys of its JSON line."""
    logger.log(level, message, extra={"details": details})


def trace(error: BaseException) -> dict[str, object]:
    """Return an exception's type and stack, but not its message, which may quote the request."""
    frames = traceback.extract_tb(error.__traceback__)
    return {
        "exception": type(error).__name__,
        "stack": [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames],
    }


class JsonFormatter(logging.Formatter):
    """Formats a record, whether the service's, the engine's or granian's, as one line of JSON."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            # A message may quote a file name, and those can hold bytes that are not UTF-8.
            "message": record.getMessage().encode(errors="backslashreplace").decode(),
            "pid": os.getpid(),
            **getattr(record, "details", {}),
        }
        if record.exc_info:
            _, error, _ = record.exc_info
            if error is not None:
                line |= trace(error)
        return msgspec.json.encode(line).decode()


# Granian applies this with `logging.config.dictConfig`, in the parent and in every worker.
CONFIG: dict[str, Any] = {
    "formatters": {"json": {"()": JsonFormatter}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "loggers": {"suchlike": {"level": "INFO"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}
