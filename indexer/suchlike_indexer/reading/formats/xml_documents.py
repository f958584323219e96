"""Read XML files: feeds, WordPress exports and plain lists of records."""

import re

from lxml import etree

from suchlike_indexer.reading.formats.feeds import feed_entries, feed_records
from suchlike_indexer.reading.formats.records import in_chunks, table_of
from suchlike_indexer.reading.formats.wordpress import is_wordpress, wordpress_records
from suchlike_indexer.reading.formats.xml_records import Element, local_name, plain_records
from suchlike_indexer.reading.table import FileOptions, TextTable
from suchlike_schemas.errors import InvalidInput

# The text is UTF-8 by now, whatever this says. Sites also print blank lines before it, which XML
# forbids.
_DECLARATION = re.compile(rb"\A(\s*)<\?xml\s[^>]*>")
# XML forbids these, but shops and blogs export whatever was pasted into them.
_CONTROL_CODES = re.compile(rb"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f]")
_NOT_LISTS = {
    "html": "is a web page. Give an export of the items, or a folder of posts",
    "Workbook": "is a spreadsheet in the XML of Excel 2003. Save it as .xlsx or CSV",
}


def read_xml(data: bytes, name: str, options: FileOptions) -> TextTable:
    """Read an XML document in UTF-8."""
    root = _parse(data, name)
    if local_name(root) in _NOT_LISTS:
        raise InvalidInput(f"{name} {_NOT_LISTS[local_name(root)]}.")
    entries = feed_entries(root)
    if is_wordpress(root):
        records = wordpress_records(root, name, options)
    elif entries:
        records = feed_records(entries)
    elif local_name(root) == "rss":
        raise InvalidInput(f"{name} is a feed with no items.")
    else:
        records = plain_records(root, name, options)
    return table_of(in_chunks(records), name, options.drop, options.keep_objects)


def _parse(data: bytes, name: str) -> Element:
    """Parse a document with entities and external references off."""
    parser = etree.XMLParser(
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(_CONTROL_CODES.sub(b"", _DECLARATION.sub(rb"\1", data)), parser)
    except etree.XMLSyntaxError as problem:
        if problem.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from None
        raise InvalidInput(
            f"{name} cannot be read as XML: {problem.msg}. Mend it there, or export it again."
        ) from None
    definitions = root.getroottree().docinfo.internalDTD
    if definitions is not None and definitions.entities():
        raise InvalidInput(
            f"{name} defines XML entities, which are never expanded. Export it with their text written out."
        )
    return root
