"""Who may call what: keys, the keyless local mode, and the fields that a public key sees."""

from functools import lru_cache
from ipaddress import ip_address
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import urlsplit
from wsgiref.types import WSGIEnvironment

from suchlike_schemas.errors import Forbidden, shown, suggest
from suchlike_service.keys import Key, Keyring, Kind
from suchlike_service.logs import logger
from suchlike_service.problems import CrossSite, InvalidKey, KeyRequired
from suchlike_service.settings import ServiceSettings

if TYPE_CHECKING:
    from suchlike_engine.index import Engine

# The least that a route asks for: no key, or a key of this kind.
Access = Literal["open", "public", "browser", "secret"]
# The fields of a public key, from which the engine decides all that it sees. None is full access.
PublicFields = frozenset[str] | None

# Any of these shows that a request came through a proxy, and so perhaps from another machine.
_PROXY_HEADERS = (
    "HTTP_FORWARDED",
    "HTTP_VIA",
    "HTTP_X_FORWARDED_FOR",
    "HTTP_X_FORWARDED_HOST",
    "HTTP_X_FORWARDED_PROTO",
    "HTTP_X_REAL_IP",
    "HTTP_CF_CONNECTING_IP",
    "HTTP_TRUE_CLIENT_IP",
)
_MAKE_ONE = (
    "Make one with `suchlike keys add DIR`, or set SUCHLIKE_SECRET_KEYS, "
    "and send it as `Authorization: Bearer KEY`."
)


class Caller(NamedTuple):
    """Who has been let in. A local caller of a server with no keys counts as a secret key."""

    kind: Kind | Literal["anyone"]
    public_fields: PublicFields
    key_hash: str = ""


ANYONE = Caller("anyone", frozenset())
_FULL_ACCESS = Caller("secret", None)


@lru_cache(maxsize=256)
def _is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


@lru_cache(maxsize=16)
def _names_loopback(host_header: str) -> bool:
    """Tell whether a Host header, which may have a port, names this machine."""
    try:
        return _is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False


class Guard:
    """Decides for each request whether the caller is let in, and what it may see."""

    def __init__(self, index: "Engine", settings: ServiceSettings) -> None:
        self._index = index
        self._settings = settings
        self._keyring = Keyring(index.folder.path, settings)
        self._on_loopback = _is_loopback(settings.host)

    def warn_of_mistakes(self) -> None:
        """Log the settings that are safe but wrong, and would go unnoticed until a refusal."""
        if not self._on_loopback and not self._keyring.in_use():
            logger.warning(
                f"On {self._settings.host} every request needs a key, and there is none. {_MAKE_ONE}"
            )
        columns = self._index.snapshot().catalog.columns
        for name in set(self._settings.public_fields) - set(columns):
            logger.warning(
                f"The catalog has no field {shown(name)} to make public. {suggest(name, columns)}"
            )

    def admit(self, environ: WSGIEnvironment, access: Access) -> Caller:
        """Return who is calling, or raise if they may not call a route that asks for `access`."""
        if access == "open":
            return ANYONE
        if "HTTP_AUTHORIZATION" not in environ:
            self._admit_keyless(environ)
            return _FULL_ACCESS
        key = self._key(environ["HTTP_AUTHORIZATION"])
        if key.kind == "secret":
            return _FULL_ACCESS
        if access == "secret":
            raise Forbidden(f"This needs a secret key, not a {key.kind} key.")
        if access == "browser" and key.kind != "browser":
            raise Forbidden(
                "This public key can only read. Use a secret key, "
                "or make a browser key with `suchlike keys add DIR --public --events`."
            )
        fields = key.fields or self._settings.public_fields or self._default_fields()
        return Caller(key.kind, frozenset(fields), key.sha256)

    def may_be_browser(self, caller: Caller) -> bool:
        """Tell whether a request has a browser key, or may be the preflight or refusal of one."""
        if caller is ANYONE:
            return self._keyring.has_browser_key()
        return caller.kind == "browser"

    def _key(self, header: str) -> Key:
        """Return the key that an Authorization header holds, or raise."""
        scheme, _, token = header.partition(" ")
        if scheme.lower() == "bearer":
            key = self._keyring.find(token.strip())
            if key is not None:
                return key
        raise InvalidKey(f"That key is unknown or revoked. {_MAKE_ONE}")

    def _default_fields(self) -> list[str]:
        """Return what a public key sees if nothing says otherwise: the title."""
        title = self._index.snapshot().catalog.built.title_column
        return [title] if title else []

    def _admit_keyless(self, environ: WSGIEnvironment) -> None:
        """Raise unless the server has no keys and the request comes straight from this machine."""
        if self._keyring.in_use():
            raise KeyRequired(f"This server needs a key. {_MAKE_ONE}")
        if not (self._on_loopback and _is_loopback(environ.get("REMOTE_ADDR", ""))):
            raise KeyRequired(
                f"This server can be reached from other machines, so it needs a key. {_MAKE_ONE}"
            )
        if not environ.keys().isdisjoint(_PROXY_HEADERS):
            raise KeyRequired(f"A request that comes through a proxy needs a key. {_MAKE_ONE}")
        self._refuse_other_sites(environ)

    def _refuse_other_sites(self, environ: WSGIEnvironment) -> None:
        """Raise if a browser sent the request for a page of another site.

        A page can point its own domain at 127.0.0.1, so Host counts as well as Origin.
        """
        host = environ.get("HTTP_HOST", "")
        origin = environ.get("HTTP_ORIGIN")
        if not _names_loopback(host):
            raise CrossSite(
                f"A request for the host {shown(host)} needs a key; 127.0.0.1 does not. {_MAKE_ONE}"
            )
        if origin is None:
            if environ.get("HTTP_SEC_FETCH_SITE") in ("cross-site", "same-site"):
                raise CrossSite(
                    "A page from another site cannot use this server. Open the address yourself."
                )
        elif origin not in {f"http://{host}", *self._settings.cors_origins} - {"*"}:
            raise CrossSite(
                f"A page from {shown(origin)} cannot use this server. List it in --cors-origins."
            )
