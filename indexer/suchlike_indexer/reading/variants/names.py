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
    """Return the words of a column's name, without its decorations."""
    return tuple(word for word in words(name) if word not in _DECORATIONS)


def is_code(name: str) -> bool:
    """Return whether the column holds a row's own id, SKU or barcode.

    That of a parent, a brand or an upsell does not count.
    """
    name_words = set(plain_name(name))
    return bool(name_words & _CODE_WORDS) and name_words <= _CODE_WORDS | _CODE_QUALIFIERS


def is_variant_code(name: str) -> bool:
    """Return whether the name says outright that the codes are variants', as "Variant SKU" does."""
    return is_code(name) and mentions(name, _VARIANT_WORDS)


def is_option_value(name: str) -> bool:
    """Return whether the name is like "Option1 Value" or WooCommerce's "Attribute 1 value(s)"."""
    name_words = plain_name(name)
    return name_words[:1] in (("option",), ("attribute",)) and name_words[1:2] in (
        ("value",),
        ("values",),
    )


def is_option(name: str) -> bool:
    """Return whether the column holds what a buyer chooses between, such as a size."""
    name_words = plain_name(name)
    return is_option_value(name) or (len(name_words) == 1 and name_words[0] in _OPTION_WORDS)
