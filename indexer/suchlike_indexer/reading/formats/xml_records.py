"""Turn XML elements into records, and find the records of a plain XML list."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from lxml import etree

from suchlike_indexer.reading.formats.records import Record
from suchlike_indexer.reading.table import FileOptions
from suchlike_schemas.errors import InvalidInput, shown, suggest

Element = Any  # lxml ships no types

# Children with these names format their parent's text, and are not fields of it.
_HTML_ELEMENTS = frozenset({"p", "div", "br", "ul", "ol", "span", "strong", "em", "h1", "h2", "h3"})
# An element with no more values of its own than this, such as a name and an id, may only group the
# records in it.
_MAX_GROUP_VALUES = 2


def local_name(element: Element) -> str:
    """Return an element's tag without its namespace."""
    return str(element.tag).rpartition("}")[2]


def namespace(element: Element) -> str:
    """Return the URI of an element's namespace, or ""."""
    return str(element.tag).rpartition("}")[0].removeprefix("{")


def children(element: Element) -> list[Element]:
    """Return the elements in an element, without the entities that were left unexpanded."""
    return list(element.iterchildren(etree.Element))


def content(element: Element | None) -> str:
    """Return an element's text, with any elements in it as HTML."""
    if element is None:
        return ""
    pieces = [element.text or ""]
    if children(element):
        pieces[0] = pieces[0].replace("&", "&amp;").replace("<", "&lt;")
    pieces += [etree.tostring(child, encoding="unicode") for child in element]
    return "".join(pieces).strip()


def plain_records(root: Element, name: str, options: FileOptions) -> list[Record]:
    """Find the list of records in a document of no known kind."""
    found = dict(_lists([root], local_name(root)))
    if not found:
        raise InvalidInput(
            f"{name} holds no items. Give a feed, or a list with an element for each item."
        )
    path = options.sheet or max(found, key=lambda path: sum(map(_own_values, found[path])))
    if path not in found:
        raise InvalidInput(
            f"{options.flags}sheet: {name} has no list under {shown(path)}. {suggest(path, found)}"
        )
    if len(found) > 1 and not options.sheet:
        options.notes.append(
            f"{name} has several lists. Read the largest, {shown(path)}; {options.flags}sheet picks another."
        )
    return records_of(found[path])


def _lists(elements: list[Element], path: str) -> Iterator[tuple[str, list[Element]]]:
    """Yield each outermost list of elements with fields, and its path: "shop.offers.offer"."""
    groups = defaultdict(list)
    for element in elements:
        for child in children(element):
            if not _is_text(child) or child.attrib:
                groups[local_name(child)].append(child)
    for tag, group in groups.items():
        inner = _wrapped_lists(group, f"{path}.{tag}")
        if inner:
            yield from inner.items()
        elif len(group) > 1 or not _is_text(group[0]) or len(group[0].attrib) > 1:
            yield f"{path}.{tag}", group


def _wrapped_lists(group: list[Element], path: str) -> dict[str, list[Element]]:
    """Return the lists in elements of one name, or none if the elements are the records."""
    first = group[0]
    own = max(map(_own_values, group))
    if len(group) == 1 and not _is_plural_of(local_name(first.getparent()), local_name(first)):
        inner = dict(_lists(group, path))
        return inner if not own or any(len(members) > 1 for members in inner.values()) else {}
    if own > _MAX_GROUP_VALUES:
        return {}
    # Categories, say, that hold more products than there are categories, each with more to it than
    # a category has.
    inner = dict(_lists(group, path))
    is_grouping = any(
        len(members) > len(group) and _own_values(members[0]) > own for members in inner.values()
    )
    return inner if is_grouping else {}


def _own_values(element: Element) -> int:
    """Count an element's attributes and its children that hold text."""
    return len(element.attrib) + sum(
        1 for child in children(element) if _is_text(child) and child.text
    )


def _is_plural_of(plural: str, singular: str) -> bool:
    stem = singular.lower()
    return plural.lower() in (stem + "s", stem + "es", stem[:-1] + "ies")


def _is_text(element: Element) -> bool:
    """Return whether an element holds a value, which may be formatted, rather than fields."""
    inner = children(element)
    if not inner:
        return True
    has_own_text = any(
        (text or "").strip() for text in [element.text, *(child.tail for child in inner)]
    )
    return has_own_text or local_name(inner[0]) in _HTML_ELEMENTS


def records_of(elements: Sequence[Element]) -> list[Record]:
    """Convert elements to records. A field that any of them repeats is a list in all of them."""
    repeated: set[tuple[str, str]] = set()
    for element in elements:
        for parent in element.iter(etree.Element):
            if len(parent) > 1:
                uses = Counter(map(_field_name, children(parent)))
                repeated.update(
                    (local_name(parent), field) for field, times in uses.items() if times > 1
                )
    return [_record(element, repeated) for element in elements]


def _field_name(element: Element) -> str:
    """Return the name of a field.

    Database dumps and shop feeds write <field name="colour">red</field>.
    """
    if element.text and not len(element) and "name" in element.attrib:
        return str(element.get("name"))
    return local_name(element)


def _attributes(element: Element) -> Iterable[tuple[str, str]]:
    """Return an element's attributes, without those of XML itself, such as xsi:nil."""
    return [
        (key.rpartition("}")[2], value) for key, value in element.items() if "www.w3.org" not in key
    ]


def _record(element: Element, repeated: set[tuple[str, str]]) -> Record:
    """Convert an element to a record. `repeated` holds the (parent, field) pairs that are lists."""
    record: Record = dict(_attributes(element))
    if _is_text(element):
        return record | {"text": content(element)} if content(element) else record
    lists: dict[str, list[object]] = defaultdict(list)
    for child in children(element):
        field = _field_name(child)
        if (local_name(element), field) in repeated:
            lists[field].append(_value(child, repeated))
            record[field] = lists[field]
            continue
        record[field] = _value(child, repeated)
        if isinstance(record[field], str) and field == local_name(child):
            record.update((f"{field}.{key}", value) for key, value in _attributes(child))
    return record


def _value(element: Element, repeated: set[tuple[str, str]]) -> object:
    """Convert an element to a text, a list or a record, whichever it holds."""
    if _is_text(element):
        return content(element) or dict(_attributes(element)) or None
    inner = children(element)
    parent = local_name(element)
    field = _field_name(inner[0])
    is_list = (parent, field) in repeated or _is_plural_of(parent, field)
    if is_list and all(_field_name(child) == field for child in inner):
        return [_value(child, repeated) for child in inner]
    return _record(element, repeated)
