"""Everything that a user can cause. Each message names the value at fault and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches

NOT_UNICODE = "Some text is not valid Unicode. Send UTF-8."


class Error(Exception):
    """The base of every error that suchlike raises on purpose. `code` is stable; `status` is its HTTP status."""

    code = "error"
    status = 400


class InvalidRequest(Error):
    code = "invalid_request"


class InvalidFilter(InvalidRequest):
    code = "invalid_filter"


class UnknownField(InvalidRequest):
    code = "unknown_field"


class OverLimit(InvalidRequest):
    code = "over_limit"


class UnknownItem(Error):
    code = "unknown_item"
    status = 404


class Forbidden(Error):
    code = "forbidden"
    status = 403


class InvalidInput(Error):
    """A catalog, a log, a vectors file or a setting cannot be used as it is."""

    code = "invalid_input"


class ModelUnavailable(Error):
    code = "model_unavailable"
    status = 503


class BuildRefused(Error):
    code = "build_refused"
    status = 409


class FolderBusy(BuildRefused):
    """Another process holds the index folder."""


class NotAnIndex(Error):
    code = "not_an_index"
    status = 503


class DamagedIndex(Error):
    code = "damaged_index"
    status = 503


class FormatTooNew(Error):
    code = "format_too_new"
    status = 503


class FormatTooOld(Error):
    """The index has to be migrated, and that cannot be done from here."""

    code = "format_too_old"
    status = 503


class StoreUnavailable(Error):
    code = "store_unavailable"
    status = 503


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = {option.casefold(): option for option in known}
    if close := get_close_matches(name.casefold()[:200], names, n=1):
        return f"Did you mean {names[close[0]]!r}?"
    listed = list(names.values())
    return (
        f"Choose from: {', '.join(listed[:30])}{', …' if len(listed) > 30 else ''}."
        if listed
        else "There are none."
    )


def shown(value: object) -> str:
    """A user's value, quoted and short enough for a message."""
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "…"


def at_record(problem: Error, place: str) -> Error:
    """The same error, saying which record of a batch is at fault."""
    return type(problem)(f"{place}: {problem} Nothing was written.")
