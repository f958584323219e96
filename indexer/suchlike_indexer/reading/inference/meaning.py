"""Choose the columns and values that say what an item is, and so may make two items alike."""

import re
from collections import Counter
from collections.abc import Callable
from statistics import median_low

from suchlike_engine.values.cells import MISSING
from suchlike_indexer.reading.inference.parsing import tags_in
from suchlike_indexer.reading.inference.profiles import NEARLY_ALL
from suchlike_indexer.reading.names import (
    PRICE_WORDS,
    YEAR_WORDS,
    hint,
    mentions,
    vocabulary,
    words,
)
from suchlike_schemas.columns import Column, Value

# Words in the names of columns about the shop, the file or the item's success, rather than about
# the item.
_OPERATIONAL = vocabulary("""
    seo meta alt shopping adwords option variant inventory stock availability warehouse fulfillment shipping
    tax status currency unit policy template visibility updated modified added created imported scraped crawled edited
    sync last uniq internal download upsells attribute warranty reviews related also similar
    skus upsell crosssell sells grouped bundle button options layout websites msrp
""")
# What WooCommerce, Magento and Squarespace put under "Type". It says how a thing is sold, and not
# what it is.
_SELLING_TYPES = vocabulary(
    "simple variable variation configurable grouped bundle external virtual downloadable"
)
_SELLING_TYPES |= vocabulary("physical service")
# Words in the names of numbers that measure success or bookkeeping.
_NOT_A_FEATURE = vocabulary("""
    count counts total num nb vote votes rating ratings score rank views likes reviews sales sold popularity revenue
    gross budget qty quantity position index order row width height image thumbnail compare cost discount old
""")
# Words in the names of measures, which are no tags even when they are written as "90 min".
_SIZES = vocabulary("duration runtime length weight dimensions grams votes count duree")
# Words in the names of release dates.
_FIRST_APPEARED = vocabulary(
    "release released published publication pub premiere premiered aired air launch sortie"
)
_JUST_A_DATE = vocabulary("date datum fecha data 日付 column")

_PLACEHOLDERS = MISSING | vocabulary("""
    other others misc miscellaneous various uncategorized uncategorised unbranded generic default unspecified untitled
    unrated unlisted anonymous missing empty blank todo placeholder inconnu inconnue unbekannt desconocido 不明 अज्ञात
""")
# Phrases that stand where a value is missing, such as "No description available".
_PLACEHOLDER_PHRASE = re.compile(
    r"(?:no|not|without|pas de|aucune?|keine?|sin) (?:\w+ )?"
    r"(?:description|synopsis|overview|summary|plot|genres?|tags?|category|brand|title|data|info\w*|details|available|"
    r"applicable|specified|listed|known|set|given|rated|found|beschreibung|descripción)(?: \w+){0,4}"
    r"|(?:\w+ ){0,2}(?:coming soon|not available|unavailable|to be announced|non disponible|indisponible)"
    r"|(?:plot|synopsis|author|artist|director) (?:is )?unknown|(?:unknown|various) (?:author|artist|brand)s?"
    r"|default title|add a plot.*|lorem ipsum.*"
)
# A column keeps at most this many placeholders, the commonest.
_PLACEHOLDERS_KEPT = 100
# At most this many rows are examined to judge a column.
_ROWS_EXAMINED = 2_000
# A text of this length is never a placeholder phrase.
_TOO_LONG_FOR_PLACEHOLDER = 500
# A description is boilerplate only on this many times as many items as the median description.
_BOILERPLATE_RATIO = 5
# A column repeats another if they agree in more than this share of rows.
_REPEATED_SHARE = 0.6
# A text is an excerpt of a longer one if they begin with this many of the same characters.
_EXCERPT_LENGTH = 60
# A column with no name holds years if more than this share of it lies between these.
_YEAR_SHARE = 0.98
_EARLIEST_YEAR = 1400
_LATEST_YEAR = 2100


def placeholders_of(column: Column, values: list[Value]) -> tuple[str, ...]:
    """Return the column's values that say nothing, such as "unknown", case-folded and sorted."""
    if column.role not in ("title", "text", "tags"):
        return ()
    tags = (tag for value in values for tag in tags_in(value))
    uses = Counter(tags if column.many else values)
    texts = {text: rows for text, rows in uses.items() if isinstance(text, str)}
    least = 1
    if column.role == "title":
        # "Unknown" and "Missing" are also films, so such a title has to be on 1% of the items.
        least = _clamp(len(values) // 100, low=3, high=20)
    found = [
        text
        for text, rows in texts.items()
        if rows >= least and len(text) < _TOO_LONG_FOR_PLACEHOLDER and _says_nothing(text)
    ]
    if column.role == "text" and texts:
        found += _boilerplate(texts, len(values))
    commonest = sorted(set(found), key=lambda text: (-texts[text], text))[:_PLACEHOLDERS_KEPT]
    return tuple(sorted({text.casefold() for text in commonest}))


def _clamp(rows: int, low: int, high: int) -> int:
    return min(high, max(low, rows))


def _says_nothing(text: str) -> bool:
    folded = text.casefold()
    bare = folded.strip("()[]<>.!*-_ ")
    return (
        folded in _PLACEHOLDERS
        or bare in _PLACEHOLDERS
        or bool(_PLACEHOLDER_PHRASE.fullmatch(bare))
    )


def _boilerplate(uses: dict[str, int], items: int) -> list[str]:
    """Return the texts that are on far more items than is usual."""
    # A few colours of one product may well share a description, so it takes a tenth of the items.
    many = _clamp(items // 10, low=5, high=20)
    threshold = max(many, _BOILERPLATE_RATIO * median_low(uses.values()))
    return [text for text, rows in uses.items() if rows >= threshold]


def choose_encoded(columns: list[Column], values: dict[str, list[Value]]) -> set[str]:
    """Return the names of the columns to encode: those that describe, one year and one price."""
    varied = [column for column in columns if _varies(column, values[column.name])]
    describing = [
        column
        for column in varied
        if _describes(column)
        and not _holds_amounts(column, values[column.name])
        and not _holds_selling_types(column, values[column.name])
    ]
    # The title comes first, so that it is the one kept where another column repeats it.
    chosen: list[Column] = []
    for column in sorted(describing, key=lambda column: column.role != "title"):
        if not any(_repeats(values[column.name], values[other.name]) for other in chosen):
            chosen.append(column)

    year = _first(varied, _is_year) or _first(varied, _is_release) or _unnamed_year(varied, values)
    prices = filter(_is_price, varied)
    fullest_price = min(prices, key=lambda column: values[column.name].count(None), default=None)
    measures = [year, fullest_price]
    if all(column.role == "title" for column in chosen):  # the numbers are all there is to go on
        measures += [column for column in varied if _is_feature(column)]
    names = {column.name for column in [*chosen, *measures] if column}
    if names:
        return names
    return {
        column.name
        for column in columns
        if column.role in ("title", "text", "tags") and any(values[column.name])
    }


def _varies(column: Column, values: list[Value]) -> bool:
    """Return whether the column's values, placeholders aside, set any items apart."""
    blank = set(column.placeholders)
    telling = (
        value
        for value in values
        if value is not None and not (isinstance(value, str) and value.casefold() in blank)
    )
    first = next(telling, None)
    if any(value != first for value in telling):
        return True
    # One value on some of the items still sets them apart, if it is the kind of thing that they
    # are.
    named = hint(column.name) in ("title", "text", "list", "person")
    return first is not None and named and (len(values) == 1 or None in values)


def _describes(column: Column) -> bool:
    """Return whether the column's role and name are those of words about the item itself."""
    if column.role == "title":
        return True
    if column.role not in ("text", "tags") or mentions(column.name, _OPERATIONAL | _SIZES):
        return False
    # A Merchant feed's custom labels sort items into advertising campaigns.
    if words(column.name)[-2:] == ("custom", "label"):
        return False
    return hint(column.name) not in ("id", "user", "link", "image", "date")


def _holds_amounts(column: Column, values: list[Value]) -> bool:
    """Return whether its tags are like "3 days" or "0 - 500", which two items share by chance."""
    if column.role != "tags" or hint(column.name) in ("list", "tags", "person"):
        return False
    tags = [tag for value in values[:_ROWS_EXAMINED] for tag in tags_in(value)]
    return sum(tag[0].isdecimal() for tag in tags) > len(tags) * NEARLY_ALL


def _holds_selling_types(column: Column, values: list[Value]) -> bool:
    if column.role != "tags" or "type" not in words(column.name):
        return False
    return all(
        tag.casefold() in _SELLING_TYPES
        for value in values[:_ROWS_EXAMINED]
        for tag in tags_in(value)
    )


def _repeats(values: list[Value], other: list[Value]) -> bool:
    """Return whether a column mostly says again what another does, as an original title does."""
    step = len(values) // _ROWS_EXAMINED + 1
    compared = 0
    repeated = 0
    for value, other_value in zip(values[::step], other[::step], strict=True):
        if not value:
            continue
        compared += 1
        text = str(value).casefold()
        other_text = str(other_value).casefold()
        is_excerpt = _EXCERPT_LENGTH < len(text) < len(other_text) and other_text.startswith(
            text[:_EXCERPT_LENGTH]
        )
        if text == other_text or is_excerpt:
            repeated += 1
    return repeated > compared * _REPEATED_SHARE


def _first(columns: list[Column], test: Callable[[Column], bool]) -> Column | None:
    return next(filter(test, columns), None)


def _is_year(column: Column) -> bool:
    named = mentions(column.name, YEAR_WORDS | _FIRST_APPEARED)
    return (
        column.role == "number"
        and named
        and not mentions(column.name, _OPERATIONAL | _NOT_A_FEATURE)
    )


def _unnamed_year(columns: list[Column], values: dict[str, list[Value]]) -> Column | None:
    """Return the first column of a file with no header that holds years."""

    def holds_years(column: Column) -> bool:
        head = [value for value in values[column.name][:_ROWS_EXAMINED] if value is not None]
        years = sum(
            isinstance(value, int) and _EARLIEST_YEAR < value < _LATEST_YEAR for value in head
        )
        return years > len(head) * _YEAR_SHARE

    return _first(columns, lambda column: words(column.name) == ("column",) and holds_years(column))


def _is_release(column: Column) -> bool:
    is_just_a_date = _JUST_A_DATE.issuperset(words(column.name))
    named = is_just_a_date or mentions(column.name, YEAR_WORDS | _FIRST_APPEARED)
    return column.role == "date" and named and not mentions(column.name, _OPERATIONAL)


def _is_price(column: Column) -> bool:
    return (
        column.role == "number"
        and mentions(column.name, PRICE_WORDS)
        and not mentions(column.name, _NOT_A_FEATURE)
    )


def _is_feature(column: Column) -> bool:
    """Return whether the column is a named number or flag about the item itself."""
    unnamed = words(column.name) in ((), ("column",), ("unnamed",))
    return (
        column.role in ("number", "flag")
        and not unnamed
        and not mentions(column.name, _OPERATIONAL | _NOT_A_FEATURE)
    )
