"""Text as a person would read it, without HTML."""

import html
import re
import unicodedata
from collections.abc import Sequence
from html.entities import html5

# Only real tag names count as markup, so that "vector<int>" and "a <b and c" survive.
_INLINE = "a|abbr|b|big|cite|code|del|em|font|i|ins|mark|nobr|q|s|small|span|strike|strong|sub|sup|time|tt|u|wbr"
_BLOCK = (
    "address|article|aside|audio|blockquote|body|br|button|caption|center|col|colgroup|dd|details|div|dl|dt|embed|"
    "figcaption|figure|footer|form|h[1-6]|head|header|hr|html|iframe|img|input|label|li|link|main|meta|nav|noscript|"
    "object|ol|option|p|param|path|picture|pre|section|select|source|summary|svg|table|tbody|td|tfoot|th|thead|title|"
    r"tr|ul|video|!doctype|\?xml|[a-z]\w?\w?:[a-z]+"
)
_ATTRIBUTES = r"""(?:\s(?=[^<>]*=|\s*/?>|html)(?:"[^"<]*"|[^<>])*+)?/?>"""
_HIDDEN = re.compile(r"<(script|style)\b(?:(?!<\1).)*?</\1\s*>|<!--(?:(?!<!--).)*?-->", re.IGNORECASE | re.DOTALL)
_INLINE_TAG = re.compile(rf"</?(?:{_INLINE}){_ATTRIBUTES}|<!\[CDATA\[", re.IGNORECASE)
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCK}){_ATTRIBUTES}|\]\]>", re.IGNORECASE)
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|\w{2,32};)")
_UNPRINTABLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff\ud800-\udfff]")
_LAYERS = 4  # feeds escape their HTML, some more than once


def is_html(cells: Sequence[str]) -> bool:
    """Whether a column, of which these cells are a sample, holds HTML."""
    return any(_strip_layer(cell) != cell for cell in cells)


def readable(text: str) -> str:
    """One line of plain text."""
    for _ in range(_LAYERS):
        if ("<" not in text and "&" not in text) or (bare := _strip_layer(text)) == text:
            break
        text = bare
    return tidy(text)


def tidy(text: str) -> str:
    """The text with spaces collapsed and accents composed, and without control codes or halves of surrogate pairs."""
    text = text if text.isprintable() else _UNPRINTABLE.sub("", text)
    return " ".join((text if text.isascii() else unicodedata.normalize("NFC", text)).split())


def _strip_layer(text: str) -> str:
    if "<" in text:
        text = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", _HIDDEN.sub(" ", text)))
    return _ENTITY.sub(_unescape, text)


def _unescape(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]) if entity[1][0] == "#" else html5.get(entity[1], entity[0])
