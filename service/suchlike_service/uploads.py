"""Receive request bodies on the event loop, within a budget of memory. No thread waits for them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from granian.rsgi import RSGIReadError

from suchlike_service.problems import BodyTooSlow

# What one upload counts for besides its body. It stands for the connection's buffers, and bounds
# the number of uploads.
_OVERHEAD_BYTES = 64 * 1024

_TOO_SLOW = "The body did not arrive in time. Send smaller batches."
_NO_ROOM = "More uploads are in progress than the server has room for, and this was the oldest. Send it again."


class Upload:
    """One request's body, which is also its `wsgi.input`."""

    def __init__(self) -> None:
        self.body = bytearray()
        self.held_bytes = 0
        self.failure: str | None = None

    def read(self, size: int) -> bytes:
        """Return the whole body, or raise BodyTooSlow if it was given up."""
        if self.failure:
            raise BodyTooSlow(self.failure)
        return bytes(self.body)


class Uploads:
    """Bodies that share a budget of memory, from their first byte until they are answered.

    Past the budget, the oldest body that is still arriving is given up. A stalled client therefore
    loses its place to a prompt one, and never the other way round.
    """

    def __init__(self, budget_bytes: int, timeout_seconds: float) -> None:
        self._budget_bytes = budget_bytes
        self._timeout_seconds = timeout_seconds
        self._arriving: dict[Upload, asyncio.Timeout] = {}  # oldest first
        self._held_bytes = 0

    @asynccontextmanager
    async def receiving(self, protocol: Any, size: int) -> AsyncIterator[Upload]:
        """Read a body to its end or to `size` bytes, and hold its memory while the block runs."""
        upload = Upload()
        try:
            await self._read(upload, protocol, size)
            yield upload
        finally:
            self._release(upload)

    async def _read(self, upload: Upload, protocol: Any, size: int) -> None:
        reader = protocol.reader()
        try:
            async with asyncio.timeout(self._timeout_seconds) as deadline:
                self._arriving[upload] = deadline
                self._hold(upload, _OVERHEAD_BYTES)
                is_last = False
                while not is_last and len(upload.body) < size and not upload.failure:
                    chunk, is_last = await reader.read()
                    upload.body += chunk
                    self._hold(upload, len(chunk))
        except (TimeoutError, RSGIReadError):
            upload.failure = upload.failure or _TOO_SLOW
        finally:
            self._arriving.pop(upload, None)

    def _hold(self, upload: Upload, count: int) -> None:
        """Count some more bytes against the budget, and make room for them."""
        upload.held_bytes += count
        self._held_bytes += count
        while self._held_bytes > self._budget_bytes and self._arriving:
            oldest = next(iter(self._arriving))
            deadline = self._arriving.pop(oldest)
            oldest.failure = _NO_ROOM
            self._release(oldest)
            if not deadline.expired():
                deadline.reschedule(0)

    def _release(self, upload: Upload) -> None:
        self._held_bytes -= upload.held_bytes
        upload.held_bytes = 0
        upload.body.clear()
