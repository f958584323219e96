"""Find which address on the internet a request came from."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address
from wsgiref.types import WSGIEnvironment

# One home or phone may be given this many leading bits of IPv6, and can choose the rest at will.
_IPV6_PREFIX_BITS = 56
# No real request has come through more proxies than this.
_MOST_HOPS = 16


def client_address(
    environ: WSGIEnvironment, trusted_proxies: Sequence[IPv4Network | IPv6Network]
) -> str | None:
    """Return the client's address, or None if only addresses of proxies are known.

    Each proxy adds its own caller to the end of X-Forwarded-For, and the client can write what it
    likes before that. So the client is the last entry that is neither private nor trusted.
    """
    forwarded = environ.get("HTTP_X_FORWARDED_FOR", "")
    hops = forwarded.rsplit(",", _MOST_HOPS)[-_MOST_HOPS:] if forwarded else []
    for hop in reversed([*hops, environ.get("REMOTE_ADDR", "")]):
        try:
            address = ip_address(_without_port(hop.strip()))
        except ValueError:
            # Leaving it unlimited would reward a client for spoiling the header.
            return "unreadable"
        if isinstance(address, IPv6Address) and address.ipv4_mapped:
            address = address.ipv4_mapped
        if not address.is_global or any(address in network for network in trusted_proxies):
            continue
        if isinstance(address, IPv6Address):
            return str(IPv6Network((int(address), _IPV6_PREFIX_BITS), strict=False))
        return str(address)
    return None


def _without_port(hop: str) -> str:
    """Return the address in "1.2.3.4:80" or "[::1]:80", as some proxies write it."""
    if hop.startswith("["):
        return hop[1:].partition("]")[0]
    if hop.count(":") == 1:
        return hop.partition(":")[0]
    return hop
