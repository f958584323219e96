"""Receive request bodies through callbacks, so that no thread waits for a client, within a budget of memory."""

import threading
import time
from collections.abc import Callable
from functools import partial

from granian.rsgi import HTTPProtocol

from suchlike_service.problems import BodyTooSlow

# What one upload counts for besides its body. It stands for the connection's buffers, and bounds the number of uploads.
_OVERHEAD_BYTES = 64 * 1024

_TOO_SLOW = "The body did not arrive in time. Send smaller batches."
_NO_ROOM = "More uploads are in progress than the server has room for, and this was the oldest. Send it again."


class Upload:
    """One request's body, which is also its `wsgi.input`. `on_end` is called once, when it has arrived or failed."""

    def __init__(self, protocol: HTTPProtocol, size: int, on_end: Callable[["Upload"], None]) -> None:
        self.reader = protocol.reader()
        self.size = size  # reading stops here, or at the end of the body
        self.on_end = on_end
        self.started = time.monotonic()
        self.body = bytearray()
        self.failure: str | None = None
        self.abort_read: Callable[[], None] = lambda: None

    def read(self, size: int) -> bytes:
        """Return the whole body, or raise BodyTooSlow if it was given up."""
        if self.failure:
            raise BodyTooSlow(self.failure)
        return bytes(self.body)


class Uploads:
    """Bodies that share a budget of memory, from their first byte until `release`.

    Past the budget, the oldest body that is still arriving is given up. A stalled client therefore loses its place to a
    prompt one, and never the other way round.
    """

    def __init__(self, budget_bytes: int, timeout_seconds: float) -> None:
        self._budget_bytes = budget_bytes
        self._timeout_seconds = timeout_seconds
        self._lock = threading.RLock()
        self._arriving: dict[Upload, None] = {}  # oldest first
        self._held_bytes = 0
        threading.Thread(target=self._expire_forever, name="upload timeouts", daemon=True).start()

    def receive(self, upload: Upload) -> None:
        """Start to read a body, and return at once."""
        with self._lock:
            self._arriving[upload] = None
            self._hold(_OVERHEAD_BYTES)
            if not upload.failure:
                self._read_chunk(upload)

    def release(self, upload: Upload) -> None:
        """Give back the memory of a body that has been dealt with."""
        if upload.failure:  # its memory was given back then
            return
        with self._lock:
            self._held_bytes -= _OVERHEAD_BYTES + len(upload.body)
            upload.body.clear()

    def _read_chunk(self, upload: Upload) -> None:
        on_broken = partial(self._give_up, upload, _TOO_SLOW)
        upload.abort_read = upload.reader.read(partial(self._add_chunk, upload), on_broken)

    def _add_chunk(self, upload: Upload, chunk: bytes, is_last: bool) -> None:
        with self._lock:
            if upload.failure:
                return
            upload.body += chunk
            self._hold(len(chunk))
            if upload.failure:
                return
            if not is_last and len(upload.body) < upload.size:
                self._read_chunk(upload)
                return
            del self._arriving[upload]
        upload.on_end(upload)

    def _hold(self, count: int) -> None:
        """Count some more bytes against the budget, and make room for them."""
        self._held_bytes += count
        while self._held_bytes > self._budget_bytes and self._arriving:
            self._give_up(next(iter(self._arriving)), _NO_ROOM)

    def _give_up(self, upload: Upload, reason: str) -> None:
        with self._lock:
            if upload not in self._arriving:
                return
            del self._arriving[upload]
            upload.abort_read()
            self.release(upload)
            upload.failure = reason
            upload.on_end(upload)

    def _expire_forever(self) -> None:
        """Give up each body at its deadline. All have the same timeout, so the oldest is always due first."""
        while True:
            time.sleep(self._expire())

    def _expire(self) -> float:
        """Give up the bodies that are overdue, and return the seconds until the next can be."""
        with self._lock:
            for upload in list(self._arriving):
                seconds_left = upload.started + self._timeout_seconds - time.monotonic()
                if seconds_left > 0:
                    return seconds_left
                self._give_up(upload, _TOO_SLOW)
        return self._timeout_seconds
