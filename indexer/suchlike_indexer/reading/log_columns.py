"""Which of a log's columns holds what."""

from typing import Literal

import pyarrow.compute as pc

from suchlike_indexer.reading.names import ITEM_WORDS, hint, key
from suchlike_indexer.reading.profiles import Profile
from suchlike_indexer.reading.table import Cells, Table
from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.settings import Settings

Part = Literal["user", "item", "time", "type", "rating", "id", "session", "day"]
Parts = dict[Part, str]

_HEAD = 2_000


def _spellings(stems: str, endings: str) -> list[str]:
    return [stem + ending for stem in stems.split() for ending in ["id", "", *endings.split()]]


# The usual names, as `names.key` spells them. An earlier one is preferred.
_NAMES: dict[Part, list[str]] = {
    "user": _spellings(
        "user customer member reviewer account client shopper buyer person profile viewer reader listener player "
        "student cust contact distinct visitor utilisateur kunde kunden usuario cliente",
        "key uuid no number name email",
    ) + ["uid", "email", "idclient", "iduser"],
    "session": _spellings("anonymous userpseudo visitor cookie device session usersession visit", "key"),
    "item": _spellings("item product", "sku code key no number")
    + ["sku", "asin", "parentasin", "isbn", "stockcode", "handle", "lineitemsku", "variantsku", "iid", "tconst"]
    + _spellings(" ".join(sorted(ITEM_WORDS)) + " object entity variant imdb tmdb", "code title name")
    + ["ean", "upc", "barcode", "slug", "title", "url"],
    "time": ["timestamp", "eventtimestamp", "eventtime", "datetime", "time", "ts", "unixreviewtime", "unixtime", "epoch", "occurredat", "createdat", "eventdate", "date", "invoicedate", "orderdate", "tdat", "when"],
    "type": ["eventtype", "event", "eventname", "action", "actiontype", "interaction", "interactiontype", "behavior", "behaviour", "behaviortype", "behaviourtype", "activity", "feedback", "feedbacktype", "verb", "type"],
    "rating": ["rating", "userrating", "bookrating", "stars", "starrating", "score", "overall", "reviewscore", "rate", "note", "bewertung"],
    "id": ["eventid", "interactionid", "insertid", "messageid", "eventuuid"],
    "day": ["date", "eventdate", "day"],
}  # fmt: skip


def find_parts(table: Table, settings: Settings, notes: list[str]) -> Parts:
    settable: dict[Part, str | None] = {part: getattr(settings, f"log_{part}", None) for part in _NAMES}
    parts: Parts = {part: table.find(name, f"--log-{part}") for part, name in settable.items() if name}
    if not table.named:
        parts = _by_position(table) | parts
        order = ", ".join(f"{name} as the {part}" for part, name in parts.items())
        notes.append(f"{table.name}: took {order}.")
    for part in _NAMES:
        if part not in parts and (name := _by_name(table, part, parts)):
            parts[part] = name
    if "user" not in parts and "session" in parts:
        parts["user"] = parts.pop("session")
    for part in ("user", "item"):
        if part not in parts:
            listed = ", ".join(map(shown, list(table.columns)[:30]))
            raise InvalidInput(
                f"Cannot tell which column of {table.name} is the {part}. Pass --log-{part}, one of: {listed}."
            )
    if parts["user"] == parts["item"]:
        raise InvalidInput(f"{shown(parts['user'])} cannot be both user and item. Pass --log-user and --log-item.")
    return _checked(table, parts, settable, notes)


def _profile(table: Table, name: str) -> Profile:
    texts = table.columns[name]
    return Profile(name, Cells.of(texts.filter(pc.not_equal(texts, ""))[:_HEAD]))


def _by_name(table: Table, part: Part, taken: Parts) -> str | None:
    free = [name for name in table.columns if name not in taken.values()]
    # Of a nested field, either the whole path or its end may be the usual name: "user.id", "properties.sku".
    keys = {key(name.rpartition(".")[2]): name for name in reversed(free)} | {
        key(name.replace(".", "")): name for name in free
    }
    named = (keys[usual] for usual in _NAMES[part] if usual in keys)
    return next(named, None) or next((name for name in free if _resembles(table, name, part)), None)


def _resembles(table: Table, name: str, part: Part) -> bool:
    if part == "time":
        return _is_time(_profile(table, name)) and hint(name) not in ("id", "number", "user")
    if part == "rating":
        return key(name).endswith("rating") and not any(word in key(name) for word in ("avg", "average", "imdb"))
    return part in ("user", "item") and any(
        key(name).endswith(usual) for usual in _NAMES[part] if len(usual) > 5 and usual.endswith("id")
    )


def _is_time(profile: Profile) -> bool:
    epochs = profile.numeric > 0.9 and min(profile.numbers) > 1e8
    return profile.dated > 0.9 or (epochs and (profile.hint == "date" or profile.name.startswith("column_")))


def _by_position(table: Table) -> Parts:
    """User and item come first by custom. The rest are told by their values."""
    names = list(table.columns)
    parts: Parts = dict(zip(("user", "item"), names, strict=False))
    for name in names[2:]:
        profile = _profile(table, name)
        if _is_time(profile):
            parts.setdefault("time", name)
        elif profile.distinct <= 21:
            parts.setdefault("rating" if profile.numeric > 0.9 else "type", name)
    return parts


def _checked(table: Table, parts: Parts, given: dict[Part, str | None], notes: list[str]) -> Parts:
    """Without the guesses that the values belie."""
    if "rating" in parts and not given["rating"] and (ratings := _profile(table, parts["rating"])).numeric < 0.5:
        words = parts.pop("rating")  # such as "like" and "dislike"
        if 0 < ratings.distinct <= 21:
            parts.setdefault("type", words)
    if "day" in parts and (
        "time" not in parts or _profile(table, parts["time"]).share(lambda text: ":" in text[:3]) < 0.9
    ):
        del parts["day"]
    if spare := [name for name in table.columns if name not in parts.values()]:
        notes.append(f"{table.name}: did not use {', '.join(map(shown, spare[:12]))}{' and more' * (len(spare) > 12)}.")
    return parts
