"""Guess what a column holds from its name. A name only hints: the values must bear it out."""

import re
from functools import lru_cache
from typing import Literal

import regex

from suchlike_engine.values.folding import fold

Hint = Literal[
    "id",
    "title",
    "text",
    "list",
    "person",
    "tags",
    "number",
    "date",
    "flag",
    "link",
    "image",
    "user",
]
# Only this much of a name is split into words.
_MAX_NAME_LENGTH = 200
# The fewest letters in the first and second halves of a name such as "movieid".
_MIN_FIRST_HALF = 3
_MIN_SECOND_HALF = 2
# A cell with more words or characters than these is a value, and no column's name.
_MAX_KNOWN_WORDS = 3
_MAX_KNOWN_LENGTH = 39


def vocabulary(words: str) -> frozenset[str]:
    """Make a set of words, without their case and accents, from a text that lists them."""
    return frozenset(fold(words).split())


ITEM_WORDS = vocabulary("""
    item product movie film book article track song game show video anime manga listing course recipe job post doc
    document paper content wine app business place hotel restaurant episode podcast produit produkt artikel producto
    pelicula livre buch libro prodotto produto 商品 作品 फ़िल्म
""")
YEAR_WORDS = vocabulary("year yr vintage annee jahr ano anno jaar год 年 公開年 वर्ष साल")
PRICE_WORDS = vocabulary("price prix preis precio prezzo preco prijs cena цена 価格 कीमत")
COUNT_WORDS = vocabulary(
    "limit number max min maximum minimum days hours weeks months years units copies version"
)
STOCK_WORDS = vocabulary("qty quantity stock inventory instock bestand lagerbestand inventario")
TITLE_WORDS = vocabulary(
    "title titre titel titulo titolo tytul headline название タイトル 題名 标题 शीर्षक"
)
NAME_WORDS = vocabulary("name nom nombre nome naam nazwa label 名前 名称 商品名 作品名 नाम")

# The words that suggest each kind of column.
_HINTS: dict[Hint, frozenset[str]] = {
    "id": vocabulary("""
        id ids sku asin isbn ean upc gtin mpn barcode uuid guid handle slug code key ref reference identifier
        identifiant doi tconst pk hash
    """),
    "title": TITLE_WORDS,
    "text": vocabulary("""
        description desc synopsis overview summary plot abstract body text extract about blurb tagline subtitle story
        storyline details detail excerpt snippet bio lyrics instructions directions review sentence caption resume
        beschreibung descripcion sinopsis descrizione descricao описание 説明 あらすじ 概要 विवरण कहानी सारांश
    """),
    "list": vocabulary("""
        tags tag genres genre categories keywords topics subjects themes labels cast actors stars starring authors
        directors writers artists creators ingredients skills countries languages colors colours platforms moods
        styles amenities collections listed developers publishers companies acteurs langues generos etiquetas
        ジャンル タグ शैली жанр
    """),
    "person": vocabulary("""
        author director artist actor star writer creator composer narrator brand vendor manufacturer maker auteur
        realisateur marque autor marke marca hersteller regie 監督 著者 निर्देशक
    """),
    "tags": vocabulary("""
        category subcategory type kind class group department section collection series franchise topic subject theme
        keyword style color colour material size gender country language lang region city location publisher developer
        studio network company album cuisine platform format level mood variety status currency categorie kategorie
        categoria couleur farbe langue pays land カテゴリ श्रेणी
    """),
    "number": YEAR_WORDS | PRICE_WORDS | vocabulary("""
        cost amount rating ratings score rank count total votes views likes reviews sales popularity budget revenue
        gross runtime duration minutes length width height weight grams pages qty quantity stock inventory age
        episodes seasons position average avg num nb latitude longitude lat lon lng points calories duree note
    """),
    "date": vocabulary("""
        date datetime time timestamp ts released release published created updated modified added datum fecha 日付
    """),
    "flag": vocabulary("is has available active enabled visible featured adult explicit"),
    "link": vocabulary("url uri link href homepage website permalink lien"),
    "image": vocabulary("image images img picture photo thumbnail thumb poster cover backdrop icon logo artwork bild"),
    "user": vocabulary("user customer visitor member client reviewer account shopper buyer viewer session"),
}  # fmt: skip
_HINT_OF = {word: kind for kind, words in _HINTS.items() for word in words}
# Every word that columns are usually named with.
_KNOWN_WORDS = (
    frozenset(_HINT_OF)
    | ITEM_WORDS
    | NAME_WORDS
    | vocabulary("event imdb tmdb original primary start order")
)
_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+")


@lru_cache(maxsize=8_192)
def key(name: str) -> str:
    """Return a key that is the same for "Release Date", "release_date" and "releaseDate"."""
    return re.sub(r"[\s_-]+", "", fold(name)) or name


@lru_cache(maxsize=8_192)
def words(name: str) -> tuple[str, ...]:
    """Split a name into its words, without case, accents or numbers."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:_MAX_NAME_LENGTH])
    found: list[str] = []
    for word in _WORD.findall(fold(spaced)):
        if not word.isdigit():
            found += _unglued(word)
    return tuple(found)


def _unglued(word: str) -> tuple[str, ...]:
    """Split a word such as "movieid" into two known words, if it is made of two."""
    if word not in _KNOWN_WORDS:
        for cut in range(_MIN_FIRST_HALF, len(word) - _MIN_SECOND_HALF + 1):
            halves = (word[:cut], word[cut:])
            if _KNOWN_WORDS.issuperset(halves):
                return halves
    return (word,)


def mentions(name: str, wanted: frozenset[str]) -> bool:
    """Return whether any word of the name is one of these."""
    return not wanted.isdisjoint(words(name))


@lru_cache(maxsize=8_192)
def hint(name: str) -> Hint | None:
    """Return the kind of column that a name suggests, if any.

    The last known word decides: "image width" is a number, and "brand name" a brand.
    """
    name_words = words(name)
    kinds = [_HINT_OF[word] for word in name_words if word in _HINT_OF]
    if not kinds:
        names_the_item = bool(name_words) and (
            name_words[-1] in NAME_WORDS or name_words[-1] in ITEM_WORDS
        )
        return "title" if names_the_item else None
    # In "has image" and "num authors", it is the first word that decides.
    if _HINT_OF.get(name_words[0]) == "flag" or name_words[0] in ("num", "nb"):
        return _HINT_OF[name_words[0]]
    if kinds[-1] == "link" and "image" in kinds:
        return "image"
    if name_words[-1] == "code" and kinds[0] == "tags":
        return "tags"
    return kinds[-1]


def is_known(name: str) -> bool:
    """Return whether a cell reads like the name of a column rather than like a value."""
    name_words = words(name)
    known = sum(word in _KNOWN_WORDS for word in name_words)
    if not known or len(name_words) > _MAX_KNOWN_WORDS or len(name) > _MAX_KNOWN_LENGTH:
        return False
    # An identifier such as "shelf_code" may have one unknown word. A phrase may have none.
    allowed_unknown = 0 if " " in name else 1
    return len(name_words) - known <= allowed_unknown
