"""Tell HTML from text that only mentions it, and reduce HTML to the text that a person reads."""

import html
import re
import unicodedata
from collections.abc import Sequence
from html.entities import html5

from suchlike_engine.values.folding import single_spaced
from suchlike_schemas.errors import InvalidInput

# Elements that may sit inside a word. Any other one separates the words on either side of it.
_INLINE = "a|abbr|b|big|cite|code|del|em|font|i|ins|kbd|mark|nobr|q|s|small|span|strike|strong|sub|sup|time|tt|u|wbr"
_BLOCK = (
    "article|aside|blockquote|body|br|button|center|dd|details|div|dl|dt|figure|footer|form|h[1-6]|head|header|hr|html|"
    "iframe|img|input|label|li|link|meta|nav|ol|option|p|pre|script|section|select|style|svg|table|td|th|tr|ul|video"
)
_INLINE_ELEMENTS = frozenset(_INLINE.split("|"))
_UNSEEN_ELEMENTS = frozenset({"script", "style", "template"})

# Text about HTML names an element: "the <select> tag". Markup also closes it, or gives it
# attributes.
_MENTION = re.compile(rf"<(?:{_INLINE}|{_BLOCK})>", re.IGNORECASE)
_MARKUP = re.compile(
    rf"""
    </(?:{_INLINE}|{_BLOCK})\s*>
    | <(?:{_INLINE}|{_BLOCK})\s[^<>=]*+=[^<>]*+>
    | <[bh]r\s*/>
    | (?<=[^\s"'`(])<(?:br|hr|p|li)>    # these need no end tag, and touch the text around them
    | <(?:br|hr|p|li)>(?=[\w<\n])
    | \A<!--
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Nobody formats text with a script or an event handler, so these alone do not make a column HTML.
_SCRIPTING = re.compile(r"</?script\b[^<>]*+>|<(?=[^<>]*?\son[a-z]{1,20}=)[^<>]*+>", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<(?:br|hr|p)>", re.IGNORECASE)
_CDATA = re.compile(r"\A\s*<!\[CDATA\[(.*)\]\]>\s*\Z", re.DOTALL)
# The semicolon is required, so that "R&D&notes" and a link's "&copy=1" are left alone.
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|\w{2,32};)")
_UNPRINTABLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff\ud800-\udfff]"
)

# Shops leave most descriptions plain and format a few, so a small share of them makes the column
# HTML.
_MIN_HTML_SHARE = 0.02
# Feeds escape their HTML, some more than once.
_MAX_ESCAPES = 4
# The parser searches all the open elements at each end tag, so its time grows with their number.
_MAX_OPEN_ELEMENTS = 2_000


def is_html(cells: Sequence[str]) -> bool:
    """Return whether a sample of a column's cells holds HTML: markup, or entities like &amp;."""
    marked_up = 0  # tags within a sentence, which may be an example of code
    certain = 0  # HTML from its first character, or with entities
    mentions = 0
    for cell in cells:
        has_markup = "<" in cell and (
            _MARKUP.search(_SCRIPTING.sub(" ", cell)) or _CDATA.match(cell)
        )
        if (has_markup and cell.startswith("<")) or _unescaped(cell) != cell:
            certain += 1
        elif has_markup:
            marked_up += 1
        elif "<" in cell and _MENTION.search(cell):
            mentions += 1
    if certain + marked_up < len(cells) * _MIN_HTML_SHARE:
        return certain > mentions
    return certain + marked_up >= max(1, mentions)


def readable(text: str) -> str:
    """Reduce a cell of an HTML column to one line of plain text.

    Such a column has plain cells too. Those are not parsed, so that "vector<int>" survives in them.
    """
    text = _CDATA.sub(r"\1", _printable(text))
    for _ in range(_MAX_ESCAPES):
        if "<" in text and (_MARKUP.search(text) or _LINE_BREAK.search(text)):
            return tidy(_text_of_html(text))
        unescaped = _unescaped(text)
        if unescaped == text:
            break
        text = unescaped
    return tidy(text)


def tidy(text: str) -> str:
    """Collapse spaces, compose accents, and remove control codes and halves of surrogate pairs."""
    text = _printable(text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    return single_spaced(text)


def _printable(text: str) -> str:
    return text if text.isprintable() else _UNPRINTABLE.sub("", text)


def _unescaped(text: str) -> str:
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    """Return the character that an entity stands for, or the entity itself if it is unknown."""
    if entity[1].startswith("#"):
        return html.unescape(entity[0])
    return html5.get(entity[1], entity[0])


def _text_of_html(markup: str) -> str:
    from lxml import etree  # most processes never meet HTML

    parser = etree.HTMLParser(target=_TextCollector(), encoding="utf-8")
    return str(etree.fromstring(markup.encode(), parser))


class _TextCollector:
    """Receives the events of lxml's HTML parser, and keeps the text that a browser would show."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._open_elements = 0
        self._open_unseen = 0

    def start(self, tag: str, attributes: object) -> None:
        self._open_elements += 1
        if self._open_elements > _MAX_OPEN_ELEMENTS:
            raise InvalidInput(
                f"HTML is nested over {_MAX_OPEN_ELEMENTS:,} deep, which is the limit. Close its tags."
            )
        if tag in _UNSEEN_ELEMENTS:
            self._open_unseen += 1
        if tag not in _INLINE_ELEMENTS:
            self._pieces.append(" ")

    def end(self, tag: str) -> None:
        self._open_elements -= 1
        if tag in _UNSEEN_ELEMENTS:
            self._open_unseen -= 1
        if tag not in _INLINE_ELEMENTS:
            self._pieces.append(" ")

    def data(self, text: str) -> None:
        if not self._open_unseen:
            self._pieces.append(text)

    def close(self) -> str:
        return "".join(self._pieces)
