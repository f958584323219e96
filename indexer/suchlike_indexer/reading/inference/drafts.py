"""Which items an export marks as unpublished, draft, archived, private, trashed, disabled or hidden."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from suchlike_engine.values.cells import tag_key
from suchlike_indexer.reading.names import PRICE_WORDS, mentions, vocabulary, words
from suchlike_indexer.reading.table import count
from suchlike_indexer.reading.values import Values, tags_in
from suchlike_schemas.columns import Column, Value
from suchlike_schemas.errors import InvalidInput, shown

# Words that may stand beside a mark's own in its name. Any other makes it the mark of something else, as in
# "Tax status", "stock_status" or "Attribute 1 visible".
_FILLERS = vocabulary("""
    is product item post page entry article listing variant wp g in on im en catalog catalogue katalog catalogo store
    fields attributes node properties data meta sys
""")

# The names of columns that are true for what is served, and of those that are true for what is not.
_SHOWN_IF_TRUE = vocabulary("""
    published publish active enabled visible visibility veroffentlicht publie publicado pubblicato gepubliceerd aktiv
    actif activo
""")
_HIDDEN_IF_TRUE = vocabulary(
    "draft hidden archived deleted trashed disabled unpublished unlisted inactive"
)
# Alone, these also describe a college or a game, so they count only in these names.
_SHOWN_IF_TRUE_NAMES = {
    ("is", "public"),
    ("product", "online"),
    ("published", "on", "online", "store"),
}
_HIDDEN_IF_TRUE_NAMES = {("is", "private")}
# Any value in these hides the item.
_HIDDEN_IF_SET_NAMES = {("deleted", "at"), ("archived", "at"), ("trashed", "at"), ("password",)}

_STATUS_NAMES = vocabulary("status state statut estado stato")
_VISIBILITY_NAMES = vocabulary("visibility visibilite visibilidad sichtbarkeit")
_STATUS_QUALIFIERS = vocabulary("publish publication publishing published")

_SHOWN_STATES = frozenset({"active", "publish", "published", "enabled", "visible", "live"})
_HIDDEN_STATES = (
    "draft",
    "auto-draft",
    "unpublished",
    "archived",
    "trash",
    "trashed",
    "deleted",
    "disabled",
    "hidden",
)
# These also describe a company or a player, so they hide only in a column that holds nothing but publishing states.
_DOUBTFUL_STATES = ("private", "inactive", "unlisted")
# A house that is "pending" or a match that is "scheduled" is on show. A post that is either is not.
_EDITORIAL_STATES = ("pending", "future", "scheduled", "inherit")
_EDITORIAL_SIGNS = frozenset({"publish", "published", "draft"})
_ALL_STATES = _SHOWN_STATES.union(_HIDDEN_STATES, _DOUBTFUL_STATES, _EDITORIAL_STATES)
_INVISIBLE = ("hidden", "private", "unlisted", "draft", "not visible", "not visible individually")

# WooCommerce writes -1 for a draft, 0 for private and 2 for pending. Magento writes 2 for disabled.
_UNPUBLISHED_NUMBERS = (-1, 0, 2)


class Mark(NamedTuple):
    """A column that tells what is not to be served."""

    column: str
    hidden: (
        tuple[bool | int | str, ...] | None
    )  # the values that hide an item, or None if any value does

    def hides(self, value: Value) -> bool:
        if value is None or self.hidden is None:
            return value is not None
        if isinstance(value, str | list):
            return any(tag_key(tag) in self.hidden for tag in tags_in(value))
        return value in self.hidden

    def as_filter(self) -> str:
        """A filter that the items which this mark hides fail. An item with no value passes."""
        name = json.dumps(self.column, ensure_ascii=False)
        if self.hidden is None:
            return f"NOT {name} EXISTS"
        return f"NOT {name} IN {json.dumps(self.hidden)}"


def published_filter(columns: list[Column], values: Values) -> str | None:
    """A filter that every item passes but the drafts, or None if no column can mark any."""
    return " AND ".join(mark.as_filter() for mark in find_marks(columns, values)) or None


def find_marks(columns: Sequence[Column], values: Values) -> list[Mark]:
    """The columns that can hide an item, whether or not they hide one today."""
    is_shop = any(mentions(column.name, PRICE_WORDS | {"sku"}) for column in columns)
    marks = (_mark(column, values[column.name], is_shop) for column in columns)
    return [mark for mark in marks if mark]


def report_drafts(source: str, columns: list[Column], values: Values, notes: list[str]) -> None:
    """Note how many items are hidden and by which columns. Refuse a catalog that would serve nothing."""
    hidden: set[int] = set()
    causes = []
    for mark in find_marks(columns, values):
        rows = [row for row, value in enumerate(values[mark.column]) if mark.hides(value)]
        if rows:
            hidden.update(rows)
            causes.append(f"{len(rows):,} by {shown(mark.column)}")
    if not hidden:
        return
    items = len(values[columns[0].name])
    if len(hidden) == items:
        raise InvalidInput(
            f"{source} marks every item as not published ({', '.join(causes)}), so none would be served. "
            "Publish some, or pass --drafts to serve them all."
        )
    notes.append(
        f"{source}: {len(hidden):,} of {count(items, 'item')} hidden as not published ({', '.join(causes)}). "
        "--drafts serves them."
    )


def is_switch(name: str) -> bool:
    """Whether the name is that of a column which, if it holds true and false, says what is served."""
    return _shows_if_true(name) or _hides_if_true(name)


def _own_words(name: str) -> tuple[str, ...]:
    return tuple(word for word in words(name) if word not in _FILLERS)


def _is_named(name: str, wanted: frozenset[str]) -> bool:
    own = _own_words(name)
    return len(own) == 1 and own[0] in wanted


def _shows_if_true(name: str) -> bool:
    return _is_named(name, _SHOWN_IF_TRUE) or words(name) in _SHOWN_IF_TRUE_NAMES


def _hides_if_true(name: str) -> bool:
    return _is_named(name, _HIDDEN_IF_TRUE) or words(name) in _HIDDEN_IF_TRUE_NAMES


def _is_status(name: str) -> bool:
    own = [word for word in _own_words(name) if word not in _STATUS_QUALIFIERS]
    return len(own) == 1 and own[0] in _STATUS_NAMES


def _mark(column: Column, values: list[Value], is_shop: bool) -> Mark | None:
    name = column.name
    # Outside a shop, a status of 0 or 2 may mean anything.
    shows_if_true = _shows_if_true(name) or (is_shop and _is_named(name, frozenset({"status"})))
    hidden: tuple[bool | int | str, ...] = ()
    if _own_words(name) in _HIDDEN_IF_SET_NAMES:
        is_mark = column.role == "date" or mentions(name, frozenset({"post"}))
        return Mark(name, None) if is_mark else None
    if column.role == "flag":
        if shows_if_true:
            hidden = (False,)
        elif _hides_if_true(name):
            hidden = (True,)
    elif column.role == "number":
        if _is_named(name, _VISIBILITY_NAMES):
            # Magento numbers its four levels of visibility, from "Not Visible Individually".
            hidden = (1,) if is_shop and 4 in values and set(values) <= {None, 1, 2, 3, 4} else ()
        elif shows_if_true and set(values) <= {None, 1, *_UNPUBLISHED_NUMBERS}:
            hidden = _UNPUBLISHED_NUMBERS
    elif column.role in ("tags", "code"):
        if _is_named(name, _VISIBILITY_NAMES):
            hidden = _INVISIBLE
        elif _is_status(name) or _shows_if_true(name):
            hidden = _hidden_states(values)
    return Mark(name, hidden) if hidden else None


def _hidden_states(values: list[Value]) -> tuple[str, ...]:
    """The states that hide an item, or none if this is a status such as a film's "Released"."""
    states = {tag_key(tag) for tag in {tag for value in values for tag in tags_in(value)}}
    if states.isdisjoint(_SHOWN_STATES.union(_HIDDEN_STATES)):
        return ()
    if not states.isdisjoint(_EDITORIAL_SIGNS):
        return _HIDDEN_STATES + _DOUBTFUL_STATES + _EDITORIAL_STATES
    if states <= _ALL_STATES:
        return _HIDDEN_STATES + _DOUBTFUL_STATES
    return _HIDDEN_STATES
