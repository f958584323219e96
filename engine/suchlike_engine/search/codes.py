"""Ids, SKUs and barcodes, in the form that all ways of typing one share."""

from suchlike_engine.search.words import key_of, split_words

# From this many digits on, a code is a barcode or the like. Its punctuation and leading zeros then
# mean nothing, while "1/2" is not "12", and "007" is not "7".
_LONG_NUMBER = 6
_BARCODE = 8


def code_key(code: str) -> str:
    """Return a code without case, accents, spaces or punctuation."""
    is_digits = code.isascii() and code.isdigit()  # as most ids are
    keys = [code] if is_digits else list(map(key_of, split_words(code)))
    key = "".join(keys).replace(".", "")
    if not key.isdigit():
        return key or code.strip()
    if len(key) < _LONG_NUMBER:
        return "-".join(keys)
    return key.lstrip("0").zfill(_BARCODE) if len(key) >= _BARCODE else key
