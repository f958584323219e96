"""How a generation's items were encoded, so that a live item or a query is encoded the same way."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from suchlike_schemas.columns import Column, Value
from suchlike_schemas.settings import Encoder

Kind = Literal[
    "meaning",  # the dense embedding, from a text model or from the user
    "plain",  # words as they are written, for the textbook encoders
    "words",  # stemmed words, without stop words
    "name",  # the series that a title belongs to
    "mentions",  # the proper names in a text
    "tags",  # the values of one column of tags, flags or codes
    "closeness",  # a number or a date, softly binned
]

# Goes before a column's name, where that is also the name of a built-in signal: "column:series".
COLUMN_PREFIX = "column:"

# A model reads the whole of a text with fewer characters than this.
_SHORT_TEXT = 600


class Block(Struct, omit_defaults=True):
    """A stretch of the item vector, made from one or more columns of the catalog."""

    name: str  # also the signal's name in a reason
    kind: Kind
    columns: list[str]
    weight: float = 1.0  # its squared length, before the whole vector is normalised
    knots: list[float] = []  # for closeness: quantiles of the column
    category: bool = False  # for tags: there are few values, each on many items
    maker: bool = False  # for tags: they say who made the item

    @property
    def namespace(self) -> str:
        """What keeps its tokens apart from other blocks' in the vocabulary."""
        return f"{self.kind} {self.name}"

    def is_within(self, visible: frozenset[str] | None) -> bool:
        """Whether it reads only visible columns. None stands for all of them."""
        return visible is None or visible.issuperset(self.columns)


class EncoderConfig(Struct):
    """The blocks of an item vector, and the statistics of the built catalog that they need."""

    encoder: Encoder
    language: str
    blocks: list[Block]  # the meaning block, if any, is first
    own_vectors: bool = False  # the meaning block is the user's own, and no model is run
    items: int = 0  # how many were built
    width: int = 0  # of the sparse blocks together
    sketch: int = 0  # without a meaning block, the width of the hashed vectors in FAISS

    @property
    def has_meaning(self) -> bool:
        """Whether items have a dense embedding."""
        return bool(self.blocks) and self.blocks[0].kind == "meaning"

    @property
    def has_content(self) -> bool:
        """Whether anything is encoded. A catalog of ids has one block, which reads no column."""
        return self.has_meaning or any(block.columns for block in self.blocks)

    @property
    def uses_model(self) -> bool:
        """Whether a text model makes the dense embedding."""
        return self.has_meaning and not self.own_vectors

    def meaning_text(self, item: Mapping[str, Value], columns: Mapping[str, Column]) -> str:
        """Return the text that the model reads for an item."""
        names = self.blocks[0].columns
        pieces = [cell_text(columns[name], item.get(name)) for name in names]
        leading_roles = [columns[name].role for name in names[:2]]
        if self.encoder == "auto" and leading_roles == ["title", "text"]:
            # A model leans on its first words, so a title in front of a short synopsis would pull
            # in its namesakes. It goes last instead.
            title, first, *rest = pieces
            if first.startswith(f"{title} ") or sum(map(len, pieces)) < _SHORT_TEXT:
                pieces = [first.removeprefix(f"{title} "), *rest, title]
        pieces = [piece for piece in pieces if piece]
        sentences = [_as_sentence(piece) for piece in pieces[:-1]]
        return " ".join(sentences + pieces[-1:])


def _as_sentence(text: str) -> str:
    return text if text[-1] in ".!?" else f"{text}."


def cell_tags(column: Column, value: Value) -> list[str]:
    """Return what a cell says as a list, without placeholders such as "n/a"."""
    if value is None:
        return []
    tags = value if isinstance(value, list) else [str(value)]
    if not column.placeholders:
        return tags
    return [tag for tag in tags if tag.casefold() not in column.placeholders]


def cell_text(column: Column, value: Value) -> str:
    """Return a cell's text without its boilerplate, which makes no item like another."""
    text = ", ".join(cell_tags(column, value))
    for sentence in column.boilerplate:
        # The line break keeps the words on either side from being read as one name.
        text = text.replace(sentence, "\n")
    return text.strip()
