"""Run one step of a build beside another."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_background(function: Callable[..., T], *arguments: object) -> Future[T]:
    """Start a function on a thread of its own, and return its outcome to come.

    This saves time where it, or the caller's next step, is mostly native code that leaves Python's
    lock free. Unlike an executor's, the thread does not hold up an exit after an error or Ctrl-C.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(function(*arguments))
        except BaseException as problem:  # `result` raises it in the caller
            outcome.set_exception(problem)

    threading.Thread(target=run, daemon=True).start()
    return outcome
