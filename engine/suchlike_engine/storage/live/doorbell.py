"""Tell the processes of one machine that a file has been written, at no cost to those that ask."""

import mmap
import os
from contextlib import suppress
from pathlib import Path

_TOKEN_BYTES = 8
_WRITING = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
_MODE = 0o666  # less the umask, as for any other file


class Doorbell:
    """A few bytes in a mapped file, which each write replaces with random ones."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._mapped: mmap.mmap | None = None

    def ring(self) -> None:
        """Change the token. Where that is not allowed, listeners find out when they next look."""
        with suppress(OSError):
            descriptor = os.open(self._path, _WRITING, _MODE)
            try:
                os.write(descriptor, os.urandom(_TOKEN_BYTES))
            finally:
                os.close(descriptor)

    def listen(self) -> None:
        """Map the file that is now at the path. Before the first write, make it if that is allowed."""
        if not self._path.exists():
            self.ring()
        try:
            with self._path.open("rb") as file:
                self._mapped = mmap.mmap(file.fileno(), _TOKEN_BYTES, access=mmap.ACCESS_READ)
        except (OSError, ValueError):
            self._mapped = None

    def token(self) -> bytes | None:
        """Return bytes that differ after each ring, or None if no ring can be heard."""
        mapped = self._mapped
        return None if mapped is None else mapped[:]

    def close(self) -> None:
        """Let go of the file. It is unmapped once no thread is reading it."""
        self._mapped = None
