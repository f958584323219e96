"""Read RSS and Atom feeds, of articles or of products for Google Merchant Center."""

import re
from collections import defaultdict
from collections.abc import Sequence

from suchlike_indexer.reading.formats.records import Record
from suchlike_indexer.reading.formats.xml_records import (
    Element,
    children,
    content,
    local_name,
    namespace,
    records_of,
)

_MERCHANT_NAMESPACE = re.compile(r"https?://base\.google\.com/")
_MEDIA = "{http://search.yahoo.com/mrss/}"
_CONTENT = "{http://purl.org/rss/1.0/modules/content/}encoded"
# The elements of RSS, Atom and Dublin Core. They are mapped to the same columns, or left out.
_STANDARD_ELEMENTS = frozenset({
    "id", "guid", "title", "link", "description", "summary", "content", "encoded", "author", "creator", "contributor",
    "category", "subject", "pubDate", "published", "updated", "date", "enclosure", "comments", "source", "rights",
})  # fmt: skip
# RSS writes an author as "ann@example.com (Ann Lee)".
_ADDRESS = re.compile(r"\A\S+@\S+\s*(?:\((.*)\))?\Z")


def feed_entries(root: Element) -> list[Element]:
    """Return the items of an RSS feed or the entries of an Atom feed.

    Any other document has none.
    """
    paths = {"rss": "{*}channel/{*}item", "RDF": "{*}item", "feed": "{*}entry"}
    path = paths.get(local_name(root))
    return list(root.iterfind(path)) if path else []


def feed_records(entries: Sequence[Element]) -> list[Record]:
    """Make a record of each entry, and leave out the columns that none fills."""
    if any(_MERCHANT_NAMESPACE.match(namespace(child)) for child in children(entries[0])):
        return _products(entries)
    articles = list(map(_article, entries))
    # What is left of each entry is the fields that its publisher added.
    for entry in entries:
        for child in children(entry):
            if local_name(child) in _STANDARD_ELEMENTS or namespace(child) != namespace(entry):
                entry.remove(child)
        entry.attrib.clear()
    return without_empty_columns(
        [article | own for article, own in zip(articles, records_of(entries), strict=True)]
    )


def without_empty_columns(records: list[Record]) -> list[Record]:
    """Leave out the fields that no record fills."""
    filled = {column for record in records for column, value in record.items() if value}
    return [
        {column: value for column, value in record.items() if column in filled}
        for record in records
    ]


def _products(entries: Sequence[Element]) -> list[Record]:
    """Make records whose columns are named as in the CSV form of a Merchant feed.

    An attribute that any product repeats is a list.
    """
    products = list(map(_product_attributes, entries))
    repeated = {
        column for product in products for column, values in product.items() if len(values) > 1
    }
    return [
        {column: values if column in repeated else values[0] for column, values in product.items()}
        for product in products
    ]


def _product_attributes(entry: Element) -> dict[str, list[str]]:
    """Return the values of each of a product's attributes, with its id first.

    Merchant's own elements take precedence over the feed's.
    """
    of_feed = defaultdict(list)
    of_merchant = defaultdict(list)
    for child in children(entry):
        column = local_name(child)
        parts = children(child)
        if not _MERCHANT_NAMESPACE.match(namespace(child)):
            value = _link(entry) if column == "link" else content(child)
            of_feed["description" if column == "summary" else column].append(value)
        elif parts and all(namespace(part) == namespace(child) for part in parts):
            # The CSV form writes shipping as "US:Standard:4.95 USD".
            of_merchant[column].append(":".join(map(content, parts)))
        else:
            of_merchant[column].append(content(child))
    attributes = of_feed | of_merchant
    first = {"id": attributes["id"]} if "id" in attributes else {}
    return {column: list(dict.fromkeys(values)) for column, values in (first | attributes).items()}


def _article(entry: Element) -> Record:
    """Map the standard elements of RSS and Atom to the same columns."""
    categories = [*entry.iterfind("{*}category"), *entry.iterfind("{*}subject")]
    return {
        "id": _first(entry, "guid", "id") or _link(entry),
        "title": _first(entry, "title"),
        "description": _first(entry, "description", "summary")
        or content(entry.find(f".//{_MEDIA}description")),
        "body": content(entry.find(_CONTENT)) or _first(entry, "content"),
        "categories": [tag.get("label") or tag.get("term") or content(tag) for tag in categories],
        "author": _author(entry),
        "date": _first(entry, "pubDate", "published", "date", "updated"),
        "link": _link(entry),
        "image": _image(entry),
    }


def _first(entry: Element, *names: str) -> str:
    """Return the text of the first of these elements that has any, in whatever namespace."""
    texts = (content(element) for name in names for element in entry.iterfind("{*}" + name))
    return next(filter(None, texts), "")


def _author(entry: Element) -> str:
    """Return the author's name, without an email address."""
    name = _first(entry, "creator", "author/{*}name") or entry.findtext("{*}author", "").strip()
    return _ADDRESS.sub(r"\1", name)


def _link(entry: Element) -> str:
    """Return the address of the entry's own page."""
    pages = (
        link for link in entry.iterfind("{*}link") if link.get("rel", "alternate") == "alternate"
    )
    return next((link.get("href") or content(link) for link in pages), "")


def _image(entry: Element) -> str:
    """Return the address of the entry's first picture."""
    for element in entry.iter(f"{_MEDIA}thumbnail", f"{_MEDIA}content", "enclosure"):
        kind = element.get("medium") or element.get("type") or ""
        if local_name(element) == "thumbnail" or kind.startswith("image"):
            return str(element.get("url", ""))
    return ""
