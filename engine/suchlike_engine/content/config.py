"""How a generation's items were encoded, so that a live item or a query can be encoded the same way."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from suchlike_schemas.columns import Column, Value
from suchlike_schemas.settings import Encoder

# "meaning" is the dense block. "plain" holds textbook words; "words" holds stemmed ones; "name" holds a title's series.
Kind = Literal["meaning", "plain", "words", "name", "mentions", "tags", "closeness"]

# Before a column's name, where that is also the name of a built-in signal: "column:series".
COLUMN_PREFIX = "column:"

_SHORT_TEXT = 600  # characters; a model reads all of such a text


class Block(Struct, omit_defaults=True):
    """A stretch of the item vector. Its name is the signal's name in a reason."""

    name: str
    kind: Kind
    columns: list[str]
    weight: float = 1.0
    knots: list[float] = []  # closeness: quantiles of the column
    category: bool = False  # tags: few values, each on many items

    @property
    def namespace(self) -> str:
        """Of its tokens in the vocabulary."""
        return f"{self.kind} {self.name}"

    def is_within(self, visible: frozenset[str] | None) -> bool:
        return visible is None or visible.issuperset(self.columns)


class EncoderConfig(Struct):
    encoder: Encoder
    language: str
    blocks: list[Block]  # the meaning block, if any, is first
    searched: dict[str, float]  # the columns that BM25 reads, each with its boost
    own_vectors: bool = False
    items: int = 0
    mean_length: float = 1.0  # of an item's searched text
    width: int = 0  # of the sparse blocks together
    sketch: int = 0  # without a meaning block, the width of the vectors in FAISS

    @property
    def has_meaning(self) -> bool:
        return bool(self.blocks) and self.blocks[0].kind == "meaning"

    @property
    def has_content(self) -> bool:
        """False for a catalog of ids alone, whose one block reads no column."""
        return self.has_meaning or any(block.columns for block in self.blocks)

    @property
    def uses_model(self) -> bool:
        return self.has_meaning and not self.own_vectors

    def meaning_text(self, item: Mapping[str, Value], columns: Mapping[str, Column]) -> str:
        """The text that the model reads."""
        names = self.blocks[0].columns
        pieces = [cell_text(columns[name], item.get(name)) for name in names]
        # A model leans on its first words, so a title in front of a short synopsis pulls in its namesakes.
        is_titled = self.encoder == "auto" and len(names) > 1 and columns[names[0]].role == "title"
        if is_titled and columns[names[1]].role == "text":
            title, first, *rest = pieces
            if first.startswith(f"{title} ") or sum(map(len, pieces)) < _SHORT_TEXT:
                pieces = [first.removeprefix(f"{title} "), *rest, title]
        *top_allowed, last = [piece for piece in pieces if piece] or [""]
        return " ".join(
            [*(piece if piece[-1] in ".!?" else f"{piece}." for piece in top_allowed), last]
        )


def cell_tags(column: Column, value: Value) -> list[str]:
    """What a cell says, as a list, without its placeholders."""
    if value is None:
        return []
    tags = value if isinstance(value, list) else [str(value)]
    return (
        [tag for tag in tags if tag.casefold() not in column.placeholders]
        if column.placeholders
        else tags
    )


def searched_text(column: Column, value: Value) -> str:
    """What a cell says, with its boilerplate: a search for "machine washable" should find all that are."""
    return ", ".join(cell_tags(column, value))


def cell_text(column: Column, value: Value) -> str:
    """What a cell says that may make its item like another."""
    text = searched_text(column, value)
    for sentence in column.boilerplate:
        # The line break keeps the words on either side from being read as one name.
        text = text.replace(sentence, "\n")
    return text.strip()
