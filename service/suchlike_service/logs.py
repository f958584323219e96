"""JSON lines on standard error. None holds a query string or a body, so none holds a key or a user."""

import logging
import os
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec


def _line(level: str, message: str, details: dict[str, object]) -> str:
    record = {
        "time": datetime.now(UTC),
        "level": level,
        "message": message,
        "pid": os.getpid(),
        **details,
    }
    return msgspec.json.encode(record).decode()


def log(level: str, message: str, **details: object) -> None:
    """Straight to the stream: `logging` would take longer than the rest of a request's handling."""
    with suppress(
        OSError, ValueError
    ):  # a full disk or a closed pipe is no reason to fail a request
        sys.stderr.write(_line(level, message, details) + "\n")


def trace(error: BaseException) -> dict[str, object]:
    """Where it went wrong, without the exception's message, which may quote the request."""
    frames = traceback.extract_tb(error.__traceback__)
    return {
        "exception": type(error).__name__,
        "stack": [f"{f.filename}:{f.lineno} {f.name}" for f in frames],
    }


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        message = record.getMessage().encode(errors="backslashreplace").decode()
        return _line(record.levelname.lower(), message, trace(error) if error else {})


# For what the engine and the server say through `logging`.
CONFIG: dict[str, Any] = {
    "formatters": {"json": {"()": JsonFormatter}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "loggers": {"suchlike": {"level": "INFO"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}
