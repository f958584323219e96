"""Find the items that an export marks as draft, archived, private, trashed, disabled or hidden."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from suchlike_engine.values.cells import tag_key
from suchlike_indexer.reading.inference.parsing import Values, tags_in
from suchlike_indexer.reading.names import PRICE_WORDS, mentions, vocabulary, words
from suchlike_indexer.reading.table import count
from suchlike_schemas.columns import Column, Value
from suchlike_schemas.errors import InvalidInput, shown

# Words that may stand beside a mark's own in its name. Any other makes it the mark of something
# else, as in "Tax status", "stock_status" or "Attribute 1 visible".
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
# These also describe a company or a player, so they hide only in a column that holds nothing but
# publishing states.
_DOUBTFUL_STATES = ("private", "inactive", "unlisted")
# A house that is "pending" or a match that is "scheduled" is on show. A post that is either is not.
_EDITORIAL_STATES = ("pending", "future", "scheduled", "inherit")
_EDITORIAL_SIGNS = frozenset({"publish", "published", "draft"})
_ALL_STATES = _SHOWN_STATES.union(_HIDDEN_STATES, _DOUBTFUL_STATES, _EDITORIAL_STATES)
_INVISIBLE = ("hidden", "private", "unlisted", "draft", "not visible", "not visible individually")

# WooCommerce writes -1 for a draft, 0 for private and 2 for pending. Magento writes 2 for disabled.
_UNPUBLISHED_NUMBERS = (-1, 0, 2)
# Magento numbers its levels of visibility from "Not Visible Individually" to "Catalog, Search".
_MAGENTO_INVISIBLE = 1
_MAGENTO_VISIBLE = 4
_MAGENTO_LEVELS = frozenset({None, 1, 2, 3, 4})


class DraftMarker(NamedTuple):
    """A column that tells what is not to be served."""

    column: str
    # The values that hide an item, or None if any value does.
    hidden: tuple[bool | int | str, ...] | None

    def hides(self, value: Value) -> bool:
        """Return whether an item with this value in the column is hidden."""
        if value is None or self.hidden is None:
            return value is not None
        if isinstance(value, str | list):
            return any(tag_key(tag) in self.hidden for tag in tags_in(value))
        return value in self.hidden

    def as_filter(self) -> str:
        """Return a filter that the hidden items fail. An item with no value passes."""
        name = json.dumps(self.column, ensure_ascii=False)
        if self.hidden is None:
            return f"NOT {name} EXISTS"
        return f"NOT {name} IN {json.dumps(self.hidden)}"


def published_filter(columns: list[Column], values: Values) -> str | None:
    """Return a filter that every item passes but the drafts, or None if no column can mark any."""
    return (
        " AND ".join(marker.as_filter() for marker in find_draft_markers(columns, values)) or None
    )


def find_draft_markers(columns: Sequence[Column], values: Values) -> list[DraftMarker]:
    """Return the columns that can hide an item, whether or not they hide one today."""
    is_shop = any(mentions(column.name, PRICE_WORDS | {"sku"}) for column in columns)
    markers = (_marker(column, values[column.name], is_shop) for column in columns)
    return [marker for marker in markers if marker]


def report_drafts(source: str, columns: list[Column], values: Values, notes: list[str]) -> None:
    """Note how many items are hidden and by which columns.

    Refuse a catalog that would serve nothing.
    """
    hidden: set[int] = set()
    causes = []
    for marker in find_draft_markers(columns, values):
        rows = [row for row, value in enumerate(values[marker.column]) if marker.hides(value)]
        if rows:
            hidden.update(rows)
            causes.append(f"{len(rows):,} by {shown(marker.column)}")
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
    """Return whether a column of true and false with this name would say what is served."""
    return _shows_if_true(name) or _hides_if_true(name)


def _own_words(name: str) -> tuple[str, ...]:
    """Return the words of a name, without the fillers."""
    return tuple(word for word in words(name) if word not in _FILLERS)


def _is_named(name: str, wanted: frozenset[str]) -> bool:
    """Return whether the name, fillers aside, is just one of these words."""
    own = _own_words(name)
    return len(own) == 1 and own[0] in wanted


def _shows_if_true(name: str) -> bool:
    return _is_named(name, _SHOWN_IF_TRUE) or words(name) in _SHOWN_IF_TRUE_NAMES


def _hides_if_true(name: str) -> bool:
    return _is_named(name, _HIDDEN_IF_TRUE) or words(name) in _HIDDEN_IF_TRUE_NAMES


def _is_status(name: str) -> bool:
    own = [word for word in _own_words(name) if word not in _STATUS_QUALIFIERS]
    return len(own) == 1 and own[0] in _STATUS_NAMES


def _marker(column: Column, values: list[Value], is_shop: bool) -> DraftMarker | None:
    """Return how the column hides items, or None if it does not."""
    name = column.name
    # Outside a shop, a status of 0 or 2 may mean anything.
    shows_if_true = _shows_if_true(name) or (is_shop and _is_named(name, frozenset({"status"})))
    hidden: tuple[bool | int | str, ...] = ()
    if _own_words(name) in _HIDDEN_IF_SET_NAMES:
        is_mark = column.role == "date" or mentions(name, frozenset({"post"}))
        return DraftMarker(name, None) if is_mark else None
    if column.role == "flag":
        if shows_if_true:
            hidden = (False,)
        elif _hides_if_true(name):
            hidden = (True,)
    elif column.role == "number":
        if _is_named(name, _VISIBILITY_NAMES):
            if is_shop and _MAGENTO_VISIBLE in values and set(values) <= _MAGENTO_LEVELS:
                hidden = (_MAGENTO_INVISIBLE,)
        elif shows_if_true and set(values) <= {None, 1, *_UNPUBLISHED_NUMBERS}:
            hidden = _UNPUBLISHED_NUMBERS
    elif column.role in ("tags", "code"):
        if _is_named(name, _VISIBILITY_NAMES):
            hidden = _INVISIBLE
        elif _is_status(name) or _shows_if_true(name):
            hidden = _hidden_states(values)
    return DraftMarker(name, hidden) if hidden else None


def _hidden_states(values: list[Value]) -> tuple[str, ...]:
    """Return the states that hide an item, or none if this is a status such as a film's "Released"."""
    tags = {tag for value in values for tag in tags_in(value)}
    states = set(map(tag_key, tags))
    if states.isdisjoint(_SHOWN_STATES.union(_HIDDEN_STATES)):
        return ()
    if not states.isdisjoint(_EDITORIAL_SIGNS):
        return _HIDDEN_STATES + _DOUBTFUL_STATES + _EDITORIAL_STATES
    if states <= _ALL_STATES:
        return _HIDDEN_STATES + _DOUBTFUL_STATES
    return _HIDDEN_STATES
