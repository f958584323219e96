"""Cursors for paging.

A cursor holds the hashes of the ids served so far, so the next page is right even after a write or
a new generation.
"""

import binascii
from base64 import urlsafe_b64decode, urlsafe_b64encode
from zlib import crc32

from suchlike_engine.compute.strings import HASH_BYTES, packed_hashes
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidRequest, shown

# A checksum tells a cursor that was cut short. With three bytes of it, base64 needs no padding.
_CHECK_BYTES = 3
_LONGEST = (limits.PAGING_DEPTH * HASH_BYTES + _CHECK_BYTES) * 4 // 3


def next_cursor(served: list[int], ids: list[str]) -> str | None:
    """Return the cursor after a page of these ids, or None past the paging depth."""
    if len(served) + len(ids) >= limits.PAGING_DEPTH:
        return None
    body = b"".join([hashed.to_bytes(HASH_BYTES) for hashed in served]) + packed_hashes(ids)
    return urlsafe_b64encode(_check(body) + body).decode()


def read_cursor(cursor: str | None) -> list[int]:
    """Return the hashes of the ids that a cursor names."""
    if not cursor:
        return []
    try:
        raw = urlsafe_b64decode(cursor[: _LONGEST + 1])
    except (binascii.Error, ValueError):
        raw = b""
    body = raw[_CHECK_BYTES:]
    if not body or raw[:_CHECK_BYTES] != _check(body):
        raise InvalidRequest(
            f"{shown(cursor)} is not a cursor. Send the `next` of the page before, whole."
        )
    return [int.from_bytes(body[at : at + HASH_BYTES]) for at in range(0, len(body), HASH_BYTES)]


def served_count(cursor: str | None) -> int:
    """Return about how many items a cursor names, without reading it."""
    return min(len(cursor or ""), _LONGEST) * 3 // 4 // HASH_BYTES


def _check(body: bytes) -> bytes:
    return crc32(body).to_bytes(4)[:_CHECK_BYTES]
