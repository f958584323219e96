"""Put names to the sparse columns that other items share with one."""

from msgspec import Struct

from suchlike_engine.catalog.items import Catalog
from suchlike_engine.content.config import Block
from suchlike_engine.content.mentions import mentions
from suchlike_engine.explain.citable_words import is_fit_to_cite
from suchlike_engine.search.analyser import words_for_terms
from suchlike_schemas.columns import Item

# The cosine from which two items are about the same thing, at least somewhat.
RELATED_COSINE = 0.25

# A category that weighs less, such as a language that all share, is named only as a last resort.
_MIN_CATEGORY_WEIGHT = 0.05
# So is one that more than this share of the items have.
_BROAD_SHARE = 0.3
# One that weighs this much, and that no more than this share have, says what kind of thing it is.
_MIN_KIND_WEIGHT = 0.15
_NARROW_SHARE = 0.12
# A tiny catalog counts as this large, since a share of it says little.
_MIN_ITEMS_FOR_SHARES = 50


class SharedFeatures(Struct):
    """The labels of what two items have in common. Each list has the most telling first."""

    series: list[str] = []
    makers: list[str] = []  # a director, an author or a brand
    tags: list[str] = []  # each on few items, such as an actor
    names: list[str] = []  # the proper names in their texts
    words: list[str] = []
    categories: list[str] = []  # each on many items, such as a genre
    are_one_kind: bool = False  # one of those categories is narrow, such as "Saddles"
    codes: list[str] = []  # the fields in which they share a value that would tell a reader nothing
    numbers: list[str] = []  # the fields in which they are close


class _Feature(Struct):
    """One sparse column, as a reader would know it."""

    group: str  # the list of SharedFeatures that it goes in
    label: str
    # The rest is for a category.
    weight: float = 0.0  # of its block
    is_last_resort: bool = False
    is_kind: bool = False


class _Word(Struct):
    """A word as the source has it. Both are empty for one that is not fit to cite."""

    spelling: str = ""
    name: str = ""  # the proper name that it is only a part of, as "kong" is


class _Prose(Struct):
    """How the source writes its words."""

    words: list[str]  # in lower case
    names: dict[str, str]  # by word, the proper name that has it, unless it also stands alone


class SourceFeatures:
    """The features of one item, the source. Each is read once, however many hits share it."""

    def __init__(self, catalog: Catalog, source: int, title: str) -> None:
        self._catalog = catalog
        self._content = catalog.content
        self._source = source
        self.title = title
        self._features: dict[int, _Feature] = {}
        self._words: dict[int, _Word] = {}
        self._prose: _Prose | None = None  # read when a word is first needed

    def shared_with(
        self, row: int, words: list[int], others: list[int], closeness: float
    ) -> SharedFeatures:
        """Label the columns that a hit shares with the source. Both lists are padded with -1."""
        shared = SharedFeatures()
        categories = []
        for column in others:
            if column < 0:
                break
            feature = self._features.get(column) or self._read_feature(column)
            if feature.group == "numbers" and self._has_changed(row, feature.label):
                continue
            if feature.group != "categories":
                getattr(shared, feature.group).append(feature.label)
            elif feature.label != self.title and not (
                feature.is_last_resort and closeness >= RELATED_COSINE
            ):
                categories.append(feature)
        if categories:
            _add_heaviest(shared, categories)
        # To spell words the source's text must be read, so that waits until nothing says more.
        says_more = shared.series or shared.makers or shared.tags or shared.are_one_kind
        if words[0] >= 0 and not says_more:
            self._add_words(shared, row, words)
        return shared

    def _has_changed(self, row: int, name: str) -> bool:
        """Return whether the hit's or the source's number is no longer the one in its vector."""
        return self._catalog.is_patched(row, name) or self._catalog.is_patched(self._source, name)

    def _block_of(self, column: int) -> Block:
        number: int = self._content.block_of.item(column)
        return self._content.config.blocks[number]

    def _read_feature(self, column: int) -> _Feature:
        content = self._content
        block = self._block_of(column)
        if block.kind == "closeness":
            feature = _Feature("numbers", block.columns[0])
        elif block.kind == "mentions":
            feature = _Feature("names", content.vocabulary.label(column))
        elif block.kind == "name":
            feature = _Feature("series", content.vocabulary.label(column))
        else:
            feature = self._tag_feature(block, column)
        self._features[column] = feature
        return feature

    def _tag_feature(self, block: Block, column: int) -> _Feature:
        content = self._content
        label = content.vocabulary.label(column)
        if not any(map(str.isalpha, label)):
            return _Feature("codes", block.columns[0])
        if not block.category:
            return _Feature("makers" if block.maker else "tags", label)
        items = int(content.frequencies[column]) if column < len(content.frequencies) else 0
        share = items / max(content.config.items, _MIN_ITEMS_FOR_SHARES)
        return _Feature(
            "categories",
            label,
            block.weight,
            is_last_resort=block.weight < _MIN_CATEGORY_WEIGHT or share > _BROAD_SHARE,
            is_kind=block.weight >= _MIN_KIND_WEIGHT and share <= _NARROW_SHARE,
        )

    def _add_words(self, shared: SharedFeatures, row: int, columns: list[int]) -> None:
        """Add each word as the source spells it, or its whole name if the hit has that too."""
        block = self._block_of(columns[0])
        for column in columns:
            if column < 0:
                break
            word = self._words.get(column) or self._read_word(block, column)
            if word.spelling:
                shared.words.append(word.spelling)
            elif word.name and word.name in _text(self._catalog.item(row), block.columns):
                shared.names.append(word.name)

    def _read_word(self, block: Block, column: int) -> _Word:
        spelling = self._content.vocabulary.label(column)
        name = ""
        if block.kind == "words":  # which has stems
            self._prose = self._prose or self._read_prose(block)
            spelling = self._content.analyser.spelling(spelling, self._prose.words)
            spelling = spelling.removesuffix("'s")
            name = self._prose.names.get(spelling, "")
        is_cited = not name and is_fit_to_cite(spelling, self._content.config.language)
        word = _Word(spelling if is_cited else "", name)
        self._words[column] = word
        return word

    def _read_prose(self, block: Block) -> _Prose:
        analyser = self._content.analyser
        item = self._catalog.item(self._source)
        words = words_for_terms(_text(item, block.columns))
        columns = self._catalog.columns
        prose_columns = [name for name in block.columns if columns[name].role == "text"]
        if not prose_columns:
            return _Prose(words, {})
        prose = _text(item, prose_columns)
        names = {
            word: name
            for name in mentions(prose, "", analyser)
            for word in name.lower().split()
            if word not in prose
        }
        return _Prose(words, names)


def _text(item: Item, columns: list[str]) -> str:
    return "\n".join([str(item[name] or "") for name in columns])


def _add_heaviest(shared: SharedFeatures, categories: list[_Feature]) -> None:
    """Add the categories of the block that weighs most, since a genre says more than a country."""
    heaviest = max([category.weight for category in categories])
    for category in categories:
        if category.weight == heaviest:
            shared.categories.append(category.label)
            shared.are_one_kind |= category.is_kind
