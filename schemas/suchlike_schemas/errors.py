"""Everything that a user can cause. Each message names the value at fault and the fix."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

NOT_UNICODE = "Some text is not valid Unicode. Send UTF-8."

# A message compares this many characters of a wrong name, and lists this many right ones.
_COMPARED_LENGTH = 200
_NAMES_LISTED = 30
# A name is a slip for another if this share of their letters agree, as for "yaer" and "year".
_SLIP_RATIO = 0.75
_WORD = re.compile(r"[^\W_]+")
# A value that is longer than the first is cut to the second.
_SHOWN_LENGTH = 80
_CUT_LENGTH = 77


class Error(Exception):
    """The base of every error that suchlike raises on purpose.

    `code` is stable, and `status` is its HTTP status.
    """

    code = "error"
    status = 400


class InvalidRequest(Error):
    """A query or a write is malformed."""

    code = "invalid_request"


class InvalidFilter(InvalidRequest):
    """A filter cannot be parsed or applied."""

    code = "invalid_filter"


class UnknownField(InvalidRequest):
    """A request names a field that the catalog lacks."""

    code = "unknown_field"


class OverLimit(InvalidRequest):
    """A request is past one of the stated limits."""

    code = "over_limit"


class UnknownItem(Error):
    """A request names an item that the catalog lacks."""

    code = "unknown_item"
    status = 404


class UnknownScenario(Error):
    """A request names a scenario that has not been saved."""

    code = "unknown_scenario"
    status = 404


class Forbidden(Error):
    """The caller's key does not allow the request."""

    code = "forbidden"
    status = 403


class InvalidInput(Error):
    """A catalog, a log, a vectors file or a setting cannot be used as it is."""

    code = "invalid_input"


class ModelUnavailable(Error):
    """The text model cannot be found or loaded."""

    code = "model_unavailable"
    status = 503


class BuildRefused(Error):
    """A build cannot safely go ahead, so the index stays as it was."""

    code = "build_refused"
    status = 409


class FolderBusy(BuildRefused):
    """Another process holds the index folder."""


class NotAnIndex(Error):
    """The folder holds no index."""

    code = "not_an_index"
    status = 503


class DamagedIndex(Error):
    """A file of the index is missing or is not as it was written."""

    code = "damaged_index"
    status = 503


class FormatTooNew(Error):
    """The index was written by a later release."""

    code = "format_too_new"
    status = 503


class FormatTooOld(Error):
    """The index has to be migrated, and that cannot be done from here."""

    code = "format_too_old"
    status = 503


class StoreUnavailable(Error):
    """The store of live writes cannot be used."""

    code = "store_unavailable"
    status = 503


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the name that was likely meant, or else lists them all."""
    names = {option.casefold(): option for option in known}
    if not names:
        return "There are none."
    typed = name.casefold()[:_COMPARED_LENGTH]
    close = (
        get_close_matches(typed, names, n=1, cutoff=_SLIP_RATIO)
        or [option for option in names if sorted(option) == sorted(typed)]
        or _sharing_words(typed, names)
    )
    if close:
        return f"Did you mean {names[close[0]]!r}?"
    listed = list(names.values())[:_NAMES_LISTED]
    if len(names) > _NAMES_LISTED:
        listed.append("…")
    return f"Choose from: {', '.join(listed)}."


def _sharing_words(typed: str, names: Iterable[str]) -> list[str]:
    """Return the one name that has all the words of `typed`, as "Variant Price" has "price"."""
    words = set(_WORD.findall(typed))
    longer = [name for name in names if words and words <= set(_WORD.findall(name))]
    return longer if len(longer) == 1 else []


def shown(value: object) -> str:
    """Quote a user's value, and cut it short enough for a message."""
    text = repr(value)
    return text if len(text) <= _SHOWN_LENGTH else text[:_CUT_LENGTH] + "…"


def at_record(problem: Error, place: str) -> Error:
    """Return the same error, saying which record of a batch is at fault."""
    return type(problem)(f"{place}: {problem} Nothing was written.")
