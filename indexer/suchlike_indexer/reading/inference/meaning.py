"""Which columns and values say what an item is, and so may make two items alike."""

import re
from collections import Counter
from collections.abc import Callable
from statistics import median_low

from suchlike_engine.values.cells import MISSING
from suchlike_indexer.reading.names import (
    PRICE_WORDS,
    YEAR_WORDS,
    hint,
    mentions,
    vocabulary,
    words,
)
from suchlike_indexer.reading.values import tags_in
from suchlike_schemas.columns import Column, Value

# Words in the names of columns about the shop, the file or the item's success, rather than about the item.
_OPERATIONAL = vocabulary("""
    seo meta alt shopping adwords option variant inventory stock availability warehouse fulfillment shipping
    tax status currency unit policy template visibility updated modified added created imported scraped crawled edited
    sync last uniq internal download upsells attribute warranty reviews related also similar
    skus upsell crosssell sells grouped bundle button options layout websites msrp
""")
# What WooCommerce, Magento and Squarespace put under "Type". It says how a thing is sold, and not what it is.
_SELLING_TYPES = vocabulary(
    "simple variable variation configurable grouped bundle external virtual downloadable"
)
_SELLING_TYPES |= vocabulary("physical service")
_NOT_A_TRAIT = vocabulary("""
    count counts total num nb vote votes rating ratings score rank views likes reviews sales sold popularity revenue
    gross budget qty quantity position index order row width height image thumbnail compare cost discount old
""")
_SIZES = vocabulary("duration runtime length weight dimensions grams votes count duree")
_FIRST_APPEARED = vocabulary(
    "release released published publication pub premiere premiered aired air launch sortie"
)
_JUST_A_DATE = vocabulary("date datum fecha data 日付 column")

_PLACEHOLDERS = MISSING | vocabulary("""
    other others misc miscellaneous various uncategorized uncategorised unbranded generic default unspecified untitled
    unrated unlisted anonymous missing empty blank todo placeholder inconnu inconnue unbekannt desconocido 不明 अज्ञात
""")
_APOLOGY = re.compile(
    r"(?:no|not|without|pas de|aucune?|keine?|sin) (?:\w+ )?"
    r"(?:description|synopsis|overview|summary|plot|genres?|tags?|category|brand|title|data|info\w*|details|available|"
    r"applicable|specified|listed|known|set|given|rated|found|beschreibung|descripción)(?: \w+){0,4}"
    r"|(?:\w+ ){0,2}(?:coming soon|not available|unavailable|to be announced|non disponible|indisponible)"
    r"|(?:plot|synopsis|author|artist|director) (?:is )?unknown|(?:unknown|various) (?:author|artist|brand)s?"
    r"|default title|add a plot.*|lorem ipsum.*"
)
_PLACEHOLDERS_KEPT = 100
_COMPARED = 2_000


def placeholders_of(column: Column, values: list[Value]) -> tuple[str, ...]:
    if column.role not in ("title", "text", "tags"):
        return ()
    uses = (
        Counter(tag for value in values for tag in tags_in(value))
        if column.many
        else Counter(values)
    )
    texts = {text: rows for text, rows in uses.items() if isinstance(text, str)}
    # "Unknown" and "Missing" are also films, so a few such titles in a large catalog are no placeholders.
    least = min(20, max(3, len(values) // 100)) if column.role == "title" else 1
    found = [
        text
        for text, rows in texts.items()
        if rows >= least and len(text) < 500 and _says_nothing(text)
    ]
    if column.role == "text" and texts:
        found += _boilerplate(texts, len(values))
    commonest = sorted(set(found), key=lambda text: (-texts[text], text))[:_PLACEHOLDERS_KEPT]
    return tuple(sorted({text.casefold() for text in commonest}))


def _says_nothing(text: str) -> bool:
    folded = text.casefold()
    bare = folded.strip("()[]<>.!*-_ ")
    return folded in _PLACEHOLDERS or bare in _PLACEHOLDERS or bool(_APOLOGY.fullmatch(bare))


def _boilerplate(uses: dict[str, int], items: int) -> list[str]:
    """Prose on far more items than is usual. A few colours of one product may well share a description."""
    threshold = max(min(20, max(5, items // 10)), 5 * median_low(uses.values()))
    return [text for text, rows in uses.items() if rows >= threshold]


def choose_encoded(columns: list[Column], values: dict[str, list[Value]]) -> set[str]:
    varied = [column for column in columns if _varies(column, values[column.name])]
    chosen: list[Column] = []
    describing = [
        column
        for column in varied
        if _describes(column)
        and not _holds_amounts(column, values[column.name])
        and not _holds_selling_types(column, values[column.name])
    ]
    for column in sorted(describing, key=lambda column: column.role != "title"):
        if not any(_repeats(values[column.name], values[other.name]) for other in chosen):
            chosen.append(column)
    measures = [
        _first(varied, _is_year) or _first(varied, _is_release) or _unnamed_year(varied, values),
        min(
            filter(_is_price, varied),
            key=lambda column: values[column.name].count(None),
            default=None,
        ),
    ]
    if all(column.role == "title" for column in chosen):  # the numbers are all there is to go on
        measures += [column for column in varied if _is_trait(column)]
    names = {column.name for column in [*chosen, *measures] if column}
    return names or {
        column.name
        for column in columns
        if column.role in ("title", "text", "tags") and any(values[column.name])
    }


def _varies(column: Column, values: list[Value]) -> bool:
    blank = set(column.placeholders)
    telling = (
        value
        for value in values
        if value is not None and not (isinstance(value, str) and value.casefold() in blank)
    )
    first = next(telling, None)
    if any(value != first for value in telling):
        return True
    # One value on some of the items still sets them apart, if it is the kind of thing that they are.
    named = hint(column.name) in ("title", "text", "list", "person")
    return first is not None and named and (len(values) == 1 or None in values)


def _describes(column: Column) -> bool:
    if column.role == "title":
        return True
    # A Merchant feed's custom labels sort items into advertising campaigns.
    operational = mentions(column.name, _OPERATIONAL) or words(column.name)[-2:] == (
        "custom",
        "label",
    )
    measure = hint(column.name) in ("id", "user", "link", "image", "date") or mentions(
        column.name, _SIZES
    )
    return column.role in ("text", "tags") and not operational and not measure


def _holds_amounts(column: Column, values: list[Value]) -> bool:
    """Whether its tags are like "3 days" or "0 - 500", which two items share by chance."""
    if column.role != "tags" or hint(column.name) in ("list", "tags", "person"):
        return False
    tags = [tag for value in values[:_COMPARED] for tag in tags_in(value)]
    return sum(tag[0].isdecimal() for tag in tags) > len(tags) * 0.9


def _holds_selling_types(column: Column, values: list[Value]) -> bool:
    if column.role != "tags" or "type" not in words(column.name):
        return False
    return all(
        tag.casefold() in _SELLING_TYPES for value in values[:_COMPARED] for tag in tags_in(value)
    )


def _repeats(values: list[Value], other: list[Value]) -> bool:
    """Whether a column mostly says again what another does, as an original title does."""
    step = len(values) // _COMPARED + 1
    pairs = [
        (str(one).casefold(), str(two).casefold())
        for one, two in zip(values[::step], other[::step], strict=True)
        if one
    ]
    return (
        sum(
            one == two or (len(one) > 60 and one[:60] == two[:60] and len(one) < len(two))
            for one, two in pairs
        )
        > len(pairs) * 0.6
    )


def _first(columns: list[Column], test: Callable[[Column], bool]) -> Column | None:
    return next(filter(test, columns), None)


def _is_year(column: Column) -> bool:
    named = mentions(column.name, YEAR_WORDS | _FIRST_APPEARED)
    return (
        column.role == "number" and named and not mentions(column.name, _OPERATIONAL | _NOT_A_TRAIT)
    )


def _unnamed_year(columns: list[Column], values: dict[str, list[Value]]) -> Column | None:
    def holds_years(column: Column) -> bool:
        head = [value for value in values[column.name][:_COMPARED] if value is not None]
        return (
            sum(isinstance(value, int) and 1400 < value < 2100 for value in head) > len(head) * 0.98
        )

    return _first(columns, lambda column: words(column.name) == ("column",) and holds_years(column))


def _is_release(column: Column) -> bool:
    named = mentions(column.name, YEAR_WORDS | _FIRST_APPEARED) or _JUST_A_DATE.issuperset(
        words(column.name)
    )
    return column.role == "date" and named and not mentions(column.name, _OPERATIONAL)


def _is_price(column: Column) -> bool:
    return (
        column.role == "number"
        and mentions(column.name, PRICE_WORDS)
        and not mentions(column.name, _NOT_A_TRAIT)
    )


def _is_trait(column: Column) -> bool:
    unnamed = words(column.name) in ((), ("column",), ("unnamed",))
    return (
        column.role in ("number", "flag")
        and not unnamed
        and not mentions(column.name, _OPERATIONAL | _NOT_A_TRAIT)
    )
