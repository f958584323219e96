"""How much a browser key may write. docs/access.md has the same figures."""

import shutil
from collections import Counter
from collections.abc import Sequence
from ipaddress import ip_network
from pathlib import Path

from suchlike_schemas.errors import StoreUnavailable
from suchlike_service.client_address import client_address
from suchlike_service.rate_limits import Charge, Limit, RateLimiter
from suchlike_service.route import Call
from suchlike_service.settings import ServiceSettings
from suchlike_service.tokens import Claims

_MINUTE = 60
_DAY = 86_400

# More than anyone views and clicks.
_PERSON_PER_MINUTE = 120
_PERSON_PER_DAY = 1_000
# An office or a mobile network has many people behind one address.
_ADDRESS_PER_MINUTE = 600
# One address has this share of a key's day, so that it cannot use all of it up.
_ADDRESS_SHARE = 0.05
# A key's minute is the larger of this number and this share of its day.
_KEY_PER_MINUTE = 6_000
_KEY_MINUTE_SHARE = 0.01
# Anyone can be any number of visitors, so the rest of a key's allowance is kept for customers.
_VISITORS_SHARE = 0.8

# Browsers leave the smaller of these free, for purchases and for builds.
_RESERVED_BYTES = 1024**3
_RESERVED_SHARE = 0.1


def _limits(who: str, per_minute: float, per_day: float) -> list[Limit]:
    """Return the two limits on one kind of sender."""
    periods = [(round(per_minute), _MINUTE, "minute"), (round(per_day), _DAY, "day")]
    return [
        Limit(count, seconds, f"{who} may send {count:,} events a {period}.")
        for count, seconds, period in periods
    ]


class BrowserLimits:
    """Charges what a page sends to its person, its address and its key."""

    def __init__(self, settings: ServiceSettings, shared: Path | None) -> None:
        """`shared` is a folder that all the workers have."""
        key_day = settings.browser_events_per_day
        key_minute = max(_KEY_PER_MINUTE, key_day * _KEY_MINUTE_SHARE)
        address_day = max(_PERSON_PER_DAY, key_day * _ADDRESS_SHARE)
        self._person = _limits("One person", _PERSON_PER_MINUTE, _PERSON_PER_DAY)
        self._address = _limits("One address", _ADDRESS_PER_MINUTE, address_day)
        self._visitors = _limits(
            "The visitors of one key", key_minute * _VISITORS_SHARE, key_day * _VISITORS_SHARE
        )
        self._key = _limits("One browser key", key_minute, key_day)
        self._limiter = RateLimiter(
            [*self._person, *self._address, *self._visitors, *self._key],
            shared / "rate-limits" if shared else None,
        )
        self._trusted_proxies = [
            ip_network(text, strict=False) for text in settings.trusted_proxies
        ]

    def admit(self, call: Call, senders: Sequence[Claims]) -> None:
        """Count one event for each of `senders`, or raise RateLimited and count none."""
        key = call.caller.key_hash
        visitors = [claims for claims in senders if claims.kind == "visitor"]
        spent = [(self._key, key, len(senders)), (self._visitors, key, len(visitors))]
        for user, count in Counter(claims.user for claims in senders).items():
            spent.append((self._person, user, count))
        # Where a proxy hides the addresses, one limit for all would throttle honest visitors.
        address = client_address(call.environ, self._trusted_proxies)
        if address is not None:
            spent.append((self._address, address, len(senders)))
        self._limiter.spend(
            [Charge(limit, caller, count) for limits, caller, count in spent for limit in limits]
        )


def check_disk_space(folder: Path) -> None:
    """Raise if the folder's disk is too full for events from browsers."""
    usage = shutil.disk_usage(folder)
    if usage.free < min(_RESERVED_BYTES, _RESERVED_SHARE * usage.total):
        raise StoreUnavailable(
            "The server's disk is nearly full, so it takes no events from browsers. Free some space."
        )
