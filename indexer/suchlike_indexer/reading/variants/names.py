"""What shops call the columns that identify and describe a variant."""

from suchlike_indexer.reading.names import mentions, vocabulary, words

# Such as the "g" of a Merchant feed's "g:id", and the "[Non Editable]" after Squarespace's names.
_DECORATIONS = vocabulary("g wp non editable or")
_VARIANT_WORDS = vocabulary("variant variation")
BARCODE_WORDS = vocabulary("barcode gtin ean upc isbn")
_CODE_WORDS = BARCODE_WORDS | vocabulary("id sku asin uuid handle artikelnummer ugs")
_CODE_QUALIFIERS = _VARIANT_WORDS | vocabulary("product item post entity code number")
_OPTION_WORDS = vocabulary("color colour size pattern material couleur taille farbe grosse talla")


def plain_name(name: str) -> tuple[str, ...]:
    """The words of a column's name, without its decorations."""
    return tuple(word for word in words(name) if word not in _DECORATIONS)


def is_code(name: str) -> bool:
    """Whether the column holds a row's own id, SKU or barcode, and not that of a parent, a brand or an upsell."""
    parts = set(plain_name(name))
    return bool(parts & _CODE_WORDS) and parts <= _CODE_WORDS | _CODE_QUALIFIERS


def is_variant_code(name: str) -> bool:
    """Whether the column says outright that its codes are those of variants, as "Variant SKU" does."""
    return is_code(name) and mentions(name, _VARIANT_WORDS)


def is_option_value(name: str) -> bool:
    """Whether the column is like Shopify's "Option1 Value" or WooCommerce's "Attribute 1 value(s)"."""
    parts = plain_name(name)
    return parts[:1] in (("option",), ("attribute",)) and parts[1:2] in (("value",), ("values",))


def is_option(name: str) -> bool:
    """Whether the column holds what a buyer chooses between, such as a size."""
    parts = plain_name(name)
    return is_option_value(name) or (len(parts) == 1 and parts[0] in _OPTION_WORDS)
