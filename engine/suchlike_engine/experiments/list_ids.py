"""Make and check the id of a served list: `ROUND-VARIANT-NONCE-SIGNATURE`.

It says all that crediting needs, so nothing is stored for a list. The signature covers the user,
whom the id does not show, so it is of no use to anyone else.
"""

import os
import re
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from suchlike_engine.storage.saved import Round

_NONCE_BYTES = 4  # it only has to tell one person's lists apart
_SIGNATURE_BYTES = 8
_NO_USER = "x"  # in the place of the variant
_LIST_ID = re.compile(rf"(([0-9a-f]+)-({_NO_USER}|[0-9]{{1,3}})-[0-9a-f]+)-([0-9a-f]+)")


class ListId(NamedTuple):
    """The parts of an id, which may be forged."""

    signed: str  # all but the signature
    round_id: str
    place: str  # of the variant among the round's sorted names
    signature: str

    @classmethod
    def parse(cls, text: str) -> "ListId | None":
        """Split an id, or return None if it is not one of ours."""
        match = _LIST_ID.fullmatch(text)
        return cls(*match.groups()) if match else None

    @property
    def has_user(self) -> bool:
        """Whether the list was served to a user. If not, anyone may click on it."""
        return self.place != _NO_USER

    def is_genuine(self, secret: bytes, ids: Iterable[str]) -> bool:
        """Return whether the list was served to the person with these ids, or to no user."""
        users = ids if self.has_user else [""]
        return any(_signature(secret, self.signed, user) == self.signature for user in users)

    def variant(self, round_: Round) -> str:
        """Return the variant of a genuine list that was served to a user."""
        return sorted(round_.variants)[int(self.place)]


def new_list_id(secret: bytes, round_: Round, variant: str, user: str | None) -> str:
    """Return an id that no other list has."""
    place = _NO_USER if user is None else sorted(round_.variants).index(variant)
    signed = f"{round_.id}-{place}-{os.urandom(_NONCE_BYTES).hex()}"
    return f"{signed}-{_signature(secret, signed, user or '')}"


def _signature(secret: bytes, signed: str, user: str) -> str:
    message = f"{signed} {user}".encode()
    return blake2b(message, digest_size=_SIGNATURE_BYTES, key=secret, person=b"list").hexdigest()
