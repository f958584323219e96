"""A lock in a bucket: a file that only one writer can create, and that expires unless renewed."""

import secrets
import threading
import time
from contextlib import suppress

import msgspec

from suchlike_engine.storage.generations.bucket import Bucket
from suchlike_schemas.errors import BuildRefused, FolderBusy, StoreUnavailable

LIFETIME = 60.0  # seconds for which a killed holder keeps others out
_RENEWALS_PER_LIFETIME = 6  # so that a few may fail before the lock expires


class Claim(msgspec.Struct):
    """The content of a lock's file."""

    expires: float  # epoch seconds, or 0 once it is released
    holder: str = ""


class BucketLock:
    """Keeps others from doing the same job in the bucket, while its `with` block runs.

    Claims are numbered by turn and the highest counts, so that to take over an expired one is to
    create a file too.
    """

    def __init__(self, bucket: Bucket, job: str) -> None:
        self._bucket = bucket
        self._job = job
        self._folder = f"locks/{job}"
        self._turn = 0
        self._holder = secrets.token_hex(8)
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._renew, daemon=True)

    def __enter__(self) -> "BucketLock":
        turns = self._turns()
        last = max(turns, default=0)
        self._turn = last + 1
        try:
            self._take(last)
        except StoreUnavailable:
            # The claim may have arrived, and would keep the next attempt out.
            with suppress(StoreUnavailable):
                if self._read(self._turn).holder == self._holder:
                    self._extend(0)
            raise
        with suppress(StoreUnavailable):  # the next holder tries again
            for turn in turns:
                self._bucket.remove(f"{self._folder}/{turn}")
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        self._renewer.join()
        self._extend(0)

    def check(self) -> None:
        """Raise BuildRefused if another holder has taken the lock over."""
        if max(self._turns(), default=0) != self._turn:
            raise BuildRefused(
                f"Another {self._job} took over {self._bucket.url} while this one stalled. Try again."
            )

    def _turns(self) -> list[int]:
        return [int(name) for name in self._bucket.names(self._folder) if name.isdecimal()]

    def _take(self, last: int) -> None:
        """Create the claim after the last one, unless that still holds or another is quicker."""
        is_held = self._read(last).expires > time.time()
        name = f"{self._folder}/{self._turn}"
        if is_held or not self._bucket.create(name, self._claim(LIFETIME)):
            raise FolderBusy(
                f"Another {self._job} is writing to {self._bucket.url}. Wait for it to end. "
                f"If it was killed, its lock expires within {LIFETIME:.0f} s."
            )
        self.check()

    def _read(self, turn: int) -> Claim:
        """Return a turn's claim. One that is missing or unreadable counts as expired."""
        content = self._bucket.read(f"{self._folder}/{turn}") or b""
        try:
            return msgspec.json.decode(content, type=Claim)
        except msgspec.DecodeError:
            return Claim(expires=0)

    def _claim(self, seconds: float) -> bytes:
        """Return a claim that lasts so many seconds. With 0, it has expired by any clock."""
        expires = time.time() + seconds if seconds else 0
        return msgspec.json.encode(Claim(expires, self._holder))

    def _renew(self) -> None:
        while not self._released.wait(LIFETIME / _RENEWALS_PER_LIFETIME):
            self._extend(LIFETIME)

    def _extend(self, seconds: float) -> None:
        with suppress(StoreUnavailable):  # `check` has the last word
            self._bucket.write(f"{self._folder}/{self._turn}", self._claim(seconds))
