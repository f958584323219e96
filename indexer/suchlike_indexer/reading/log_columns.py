"""Which of a log's columns holds what."""

from typing import Literal, get_args

import pyarrow.compute as pc

from suchlike_indexer.reading.ids import id_cells
from suchlike_indexer.reading.names import ITEM_WORDS, hint, key, mentions, vocabulary, words
from suchlike_indexer.reading.profiles import Profile
from suchlike_indexer.reading.table import Cells, Table, as_texts
from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.settings import Settings

Part = Literal["user", "item", "time", "type", "rating", "id", "session", "order", "quantity", "value", "day"]
Parts = dict[Part, str]

_HEAD = 2_000
_FEW = 21
_NOT_ONES_OWN = vocabulary("avg average mean imdb content age")


def _spellings(stems: str, endings: str) -> list[str]:
    return [stem + ending for stem in stems.split() for ending in ["id", "", *endings.split()]]


def _listed(names: str) -> list[str]:
    return names.split()


# The usual names, as `names.key` spells them. An earlier one is preferred.
_PEOPLE = """
    user customer member reviewer account client shopper buyer person profile viewer reader listener player student
    cust contact distinct visitor utilisateur kunde kunden usuario cliente
"""
_NAMES: dict[Part, list[str]] = {
    "user": _spellings(_PEOPLE, "key uuid no number name email") + _listed("uid email idclient iduser"),
    "session": _spellings("anonymous userpseudo visitor cookie device session usersession visit", "key"),
    "time": _listed("""
        timestamp eventtimestamp eventtime datetime time ts unixreviewtime unixtime epoch occurredat createdat
        eventdate date invoicedate orderdate
    """),
    "type": _listed("""
        eventtype event eventname action actiontype interaction interactiontype behavior behaviour behaviortype
        behaviourtype activity feedback feedbacktype verb type
    """),
    "rating": _listed("rating userrating stars starrating score overall reviewscore rate note bewertung"),
    "id": _listed("eventid interactionid insertid messageid eventuuid"),
    "order": _listed("orderid invoiceno transactionid"),
    "quantity": _listed("quantity qty weight plays playcount"),
    "value": _listed("value revenue"),
    "day": _listed("date eventdate day"),
}
_ITEM_NAMES = [
    *_spellings("item product", "sku code key no number"),
    *_listed("sku asin parentasin isbn stockcode handle lineitemsku variantsku iid tconst"),
    *_spellings(" ".join(sorted(ITEM_WORDS)) + " object entity content variant imdb tmdb", "code title name"),
    *_listed("ean upc barcode slug title url"),
]


def find_parts(table: Table, catalog: Table, settings: Settings, notes: list[str]) -> Parts:
    flagged: dict[Part, str | None] = {part: getattr(settings, f"log_{part}", None) for part in get_args(Part)}
    unwanted = {part for part, name in flagged.items() if name == "none" and name not in table.columns}
    given: Parts = {
        part: table.find(name, f"--log-{part}") for part, name in flagged.items() if name and part not in unwanted
    }
    parts = dict(given) if table.named else _by_position(table, catalog, given, notes)
    for part, names in _NAMES.items():
        if part not in parts and (found := _named(table, names, parts) or _resembling(table, part, parts)):
            parts[part] = found[0]
    if "user" not in parts and "session" in parts:
        parts["user"] = parts.pop("session")
    if "item" not in parts and (item := _item_column(table, catalog, parts)):
        parts["item"] = item
    parts = {part: name for part, name in parts.items() if part not in unwanted}
    _require_user_and_item(table, parts)
    _drop_wrong_guesses(table, parts, given)
    if spare := _free(table, parts):
        notes.append(f"{table.name}: did not use {', '.join(map(shown, spare[:12]))}{' and more' * (len(spare) > 12)}.")
    return {part: parts[part] for part in get_args(Part) if part in parts}


def _require_user_and_item(table: Table, parts: Parts) -> None:
    for part in ("user", "item"):
        if part not in parts:
            listed = ", ".join(map(shown, list(table.columns)[:30]))
            raise InvalidInput(f"Cannot tell {table.name}'s column of {part}s. Pass --log-{part}, one of: {listed}.")
    if parts["user"] == parts["item"]:
        raise InvalidInput(f"{shown(parts['user'])} cannot be both user and item. Pass --log-user and --log-item.")


def _free(table: Table, taken: Parts) -> list[str]:
    return [name for name in table.columns if name not in taken.values()]


def _profile(table: Table, name: str) -> Profile:
    texts = table.columns[name]
    return Profile(name, Cells.of(texts.filter(pc.not_equal(texts, ""))[:_HEAD]))


def _named(table: Table, usual: list[str], taken: Parts) -> list[str]:
    free = _free(table, taken)
    keys = {key(name.replace(".", "")): name for name in free}
    # The end of a longer name may be the usual one: "properties.sku", "shop_customer_id".
    ends = {"".join(words(name)[start:]): name for name in reversed(free) for start in (-1, -2)}
    ends = {end: name for end, name in ends.items() if "." in name or (end.endswith("id") and end != "uid")}
    return [names[spelling] for names in (keys, ends) for spelling in usual if spelling in names]


def _resembling(table: Table, part: Part, taken: Parts) -> list[str]:
    free = _free(table, taken)
    if part == "time":
        return [name for name in free if hint(name) in ("date", None) and _is_time(_profile(table, name))]
    ratings = [name for name in free if part == "rating" and key(name).endswith("rating")]
    return [name for name in ratings if not mentions(name, _NOT_ONES_OWN)]


def _is_time(profile: Profile) -> bool:
    epochs = profile.numeric > 0.9 and min(profile.numbers) > 1e8
    timely = profile.hint == "date" or words(profile.name)[-1:] in (("at",), ("on",), ("column",))
    return profile.dated > 0.9 or (epochs and timely)


def _in_catalog(table: Table, name: str, catalog: Table) -> float:
    """The largest share of a column's first values that one column of the catalog holds."""
    values = as_texts(id_cells(_profile(table, name).cells).texts)
    found = (pc.count_distinct(texts.filter(pc.is_in(texts, values))).as_py() for texts in catalog.columns.values())
    return float(max(found, default=0) / max(len(values), 1))


def _best_match(table: Table, names: list[str], catalog: Table) -> str:
    """The first, unless another matches the catalog far better. Small numbers often match by chance."""
    shares = [_in_catalog(table, name, catalog) for name in names] if len(names) > 1 else [1]
    return next(name for name, share in zip(names, shares, strict=True) if share * 2 >= max(shares))


def _item_column(table: Table, catalog: Table, taken: Parts) -> str | None:
    if named := list(dict.fromkeys(_named(table, _ITEM_NAMES, taken))):
        return _best_match(table, named, catalog)
    unmeasured = [name for name in _free(table, taken) if hint(name) in ("id", "title", None)]
    matching = [name for name in unmeasured if _in_catalog(table, name, catalog) > 0.5]
    return matching[0] if len(matching) == 1 else None


def _by_position(table: Table, catalog: Table, given: Parts, notes: list[str]) -> Parts:
    """User and item come first by custom. The rest are told by their values."""
    parts = dict(given)
    if "time" not in parts and (times := [name for name in _free(table, parts) if _profile(table, name).dated > 0.9]):
        parts["time"] = times[0]
    if "item" not in parts and (pair := _free(table, parts)[: 1 if "user" in parts else 2]):
        parts["item"] = _best_match(table, pair[::-1], catalog)
    if "user" not in parts and (rest := _free(table, parts)):
        parts["user"] = rest[0]
    for profile in (_profile(table, name) for name in _free(table, parts)):
        if _is_time(profile):
            parts.setdefault("time", profile.name)
        elif profile.distinct <= _FEW:
            parts.setdefault("rating" if profile.numeric > 0.9 else "type", profile.name)
    notes.append(f"{table.name}: took {', '.join(f'{name} for the {part}' for part, name in parts.items())}.")
    return parts


def _drop_wrong_guesses(table: Table, parts: Parts, given: Parts) -> None:
    if "rating" in parts and "rating" not in given and (ratings := _profile(table, parts["rating"])).numeric < 0.5:
        verdicts = parts.pop("rating")  # such as "like" and "dislike"
        if 0 < ratings.distinct <= _FEW:
            parts.setdefault("type", verdicts)
    if "day" in parts and not ("time" in parts and _profile(table, parts["time"]).share(_is_clock) > 0.9):
        del parts["day"]


def _is_clock(text: str) -> bool:
    return ":" in text[:3]
