"""WordPress exports (WXR).

An export holds the whole site, with its comments, orders and passwords. Only the fields named here
are read.
"""

import re
from collections import Counter, defaultdict

from suchlike_indexer.reading.formats.feeds import without_empty_columns
from suchlike_indexer.reading.formats.records import Record
from suchlike_indexer.reading.formats.xml_records import (
    Element,
    children,
    content,
    local_name,
    namespace,
)
from suchlike_indexer.reading.table import FileOptions
from suchlike_schemas.errors import InvalidInput, shown, suggest

_ITEM_TYPES = frozenset({"post", "page", "product", "product_variation"})
# The columns of WordPress's and WooCommerce's own taxonomies. Any other taxonomy gives its name to
# its column.
_TAXONOMIES = {
    "category": "categories",
    "product_cat": "categories",
    "tag": "tags",
    "post_tag": "tags",
    "product_tag": "tags",
}
_INTERNAL_TAXONOMIES = frozenset(
    {"post_format", "product_type", "product_visibility", "post_translations"}
)
# WooCommerce's custom fields, and their columns.
_PRODUCT_FIELDS = {
    "_sku": "sku",
    "_global_unique_id": "gtin",
    "_price": "price",
    "_regular_price": "regular_price",
    "_stock": "stock",
    "_stock_status": "availability",
}
_HIDDEN_PRODUCT = frozenset({"exclude-from-catalog", "exclude-from-search"})
# A shortcode such as [caption id="1"] or [/caption]. A word in brackets, such as [sic], is text.
_SHORTCODE = re.compile(r"\[(?:/[\w-]+|[\w-]+ [\w-]+=[^\[\]]*|[a-z]+_\w+|gallery|embed|caption)\]")
_NO_DATE = "0000-00-00 00:00:00"


def is_wordpress(root: Element) -> bool:
    """Return whether the document is a WordPress export, which is RSS with post types."""
    return local_name(root) == "rss" and root.find("channel/item/{*}post_type") is not None


def wordpress_records(root: Element, name: str, options: FileOptions) -> list[Record]:
    """Make a record of each post, page and product, or of the type that `sheet` names."""
    items = [(item, _fields(item)) for item in root.iterfind("channel/item")]
    types = Counter(fields["post_type"] for _, fields in items)
    if options.sheet and options.sheet not in types:
        fix = suggest(options.sheet, types)
        raise InvalidInput(
            f"{options.flags}sheet: {name} has no post type {shown(options.sheet)}. {fix}"
        )
    wanted = {options.sheet} if options.sheet else _ITEM_TYPES
    others = ", ".join(
        f"{number:,} {kind}" for kind, number in types.most_common() if kind not in wanted
    )
    advice = f"{options.flags}sheet names another post type to read."
    if wanted.isdisjoint(types):
        raise InvalidInput(f"{name} has no posts, pages or products, only {others}. {advice}")
    if others and not options.sheet:
        options.notes.append(
            f"{name}: read posts, pages and products, and left out {others}. {advice}"
        )
    authors = {
        fields["author_login"]: fields["author_display_name"]
        for fields in map(_fields, root.iterfind("channel/{*}author"))
    }
    images = {
        fields["post_id"]: fields["attachment_url"]
        for _, fields in items
        if fields["attachment_url"]
    }
    return without_empty_columns(
        [
            _record(item, fields, authors, images)
            for item, fields in items
            if fields["post_type"] in wanted
        ]
    )


def _fields(element: Element) -> dict[str, str]:
    """Return the text of each child that has no children, by its name. A missing one is empty."""
    fields: dict[str, str] = defaultdict(str)
    for child in children(element):
        if not len(child):
            # The body and the excerpt are both called "encoded".
            name = "excerpt" if "excerpt" in namespace(child) else local_name(child)
            fields[name] = content(child)
    return fields


def _record(
    item: Element, fields: dict[str, str], authors: dict[str, str], images: dict[str, str]
) -> Record:
    """Make one item's record. `authors` holds names by login, and `images` links by post id."""
    custom = defaultdict(list)
    for meta in map(_fields, item.iterfind("{*}postmeta")):
        custom[meta["meta_key"]].append(meta["meta_value"])
    terms = defaultdict(list)
    for term in item.iterfind("category"):
        terms[term.get("domain", "category")].append(content(term))
    record: Record = {
        "id": fields["post_id"],
        "title": fields["title"],
        "type": fields["post_type"],
        "status": _status(fields, terms["product_visibility"]),
        "excerpt": _as_html(fields["excerpt"]),
        "body": _as_html(fields["encoded"]),
        "author": authors.get(fields["creator"]) or fields["creator"],
        "date": fields["post_date_gmt"].replace(_NO_DATE, "") or fields["post_date"],
        "slug": fields["post_name"],
        "link": fields["link"],
        "image": images.get("".join(custom["_thumbnail_id"]), ""),
    }
    if fields["post_type"] == "product_variation":
        # These are spelled as in WooCommerce's CSV export.
        record["type"] = "variation"
        record["parent"] = f"id:{fields['post_parent']}"
    # A product with variations lists each of their prices, the lowest first.
    record |= {column: custom[key][0] for key, column in _PRODUCT_FIELDS.items() if custom[key]}
    lists: dict[str, list[str]] = defaultdict(list)
    for taxonomy, names in terms.items():
        column = _TAXONOMIES.get(taxonomy) or taxonomy.removeprefix("pa_")
        if taxonomy not in _INTERNAL_TAXONOMIES:
            lists[f"{column}_terms" if column in record else column] += names
    return record | lists


def _status(fields: dict[str, str], visibility: list[str]) -> str:
    """Return an item's status.

    WordPress calls a post published even when a password, or the shop, keeps it from the public.
    """
    if fields["status"] == "publish" and fields["post_password"]:
        return "private"
    if fields["status"] == "publish" and _HIDDEN_PRODUCT.issubset(visibility):
        return "hidden"
    return fields["status"]


def _as_html(text: str) -> str:
    """Mark the text as HTML, which it is even without tags, and remove its shortcodes."""
    return f"<div>{_SHORTCODE.sub(' ', text)}</div>" if text else ""
