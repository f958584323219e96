"""Decide which blocks an item's vector has, and what each weighs when there is no log to learn from."""

import math
import re
from typing import Any

import numpy as np

from suchlike_engine.behaviour.channels import CONTENT, REASONS
from suchlike_engine.content.config import COLUMN_PREFIX, Block, EncoderConfig, cell_text
from suchlike_engine.content.counting import as_numbers
from suchlike_engine.content.mentions import mentions
from suchlike_engine.search.analyser import Analyser
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas.columns import Column
from suchlike_schemas.errors import InvalidInput, shown, suggest
from suchlike_schemas.settings import Settings

_WORDS, _NAME, _MENTIONS = 0.4, 0.15, 0.3  # beside a meaning of 1
_NAMING_SHARE, _SAMPLE = 0.6, 500
_TAGS, _ALL_TAGS = 0.25, 1.3
_CLOSENESS, _ALL_CLOSENESS = 0.08, 0.16
_TELLING = 30  # a tag field earns its full weight when two items match less than once in this many
_KIND_BOOST = 1.5  # for a field whose name says that it holds what kind of thing an item is
# Where two items have one maker more often than this, as with a shop's own brand, it says no more than a category.
_HOUSE_BRAND = 0.15
_KNOTS = 12
_TITLE_BOOST = 2.0
# The names in `why.signals` that are not those of blocks, and that can appear beside them.
_OTHER_SIGNALS = frozenset({*REASONS, "other", "dislikes", "taste"})
_MAKERS = re.compile(
    "direct|cast|actor|star|author|artist|writer|creator|brand|vendor|maker|compan|studio",
    re.IGNORECASE,
)
_KINDS = re.compile(r"genre|categor|\btags?\b|type|kind|listed|subject|topic", re.IGNORECASE)


def text_columns(catalog: ParsedCatalog, settings: Settings) -> list[str]:
    """The columns whose text a model or a classic encoder reads, title first."""
    if settings.encoder != "auto":
        if settings.use:
            return _encoded(catalog, "title") + [
                c.name for c in catalog.columns if c.encoded and c.role != "title"
            ]
        return _encoded(catalog, "title", "text", "tags")
    prose = _encoded(catalog, "title", "text")
    # A title alone says little, so the tags stand in for a missing description.
    return prose if _encoded(catalog, "text") or not prose else prose + _encoded(catalog, "tags")


def choose_config(
    catalog: ParsedCatalog, settings: Settings, language: str, has_model: bool, own_vectors: bool
) -> EncoderConfig:
    blocks = [
        Block("meaning", "meaning", [] if own_vectors else text_columns(catalog, settings))
    ] * (has_model or own_vectors)
    if settings.encoder == "onehot":
        blocks = _tag_blocks(catalog)
    elif settings.encoder in ("counts", "tfidf"):
        blocks = (
            [Block("words", "plain", columns)]
            if (columns := text_columns(catalog, settings))
            else []
        )
    elif settings.encoder == "auto" and (settings.use or not own_vectors):
        blocks += (
            _word_blocks(catalog, language) + _tag_blocks(catalog) + _closeness_blocks(catalog)
        )
    _name_apart(blocks)
    if not blocks and settings.encoder == "auto":
        # Every item gets the zero vector, and behaviour alone ranks them.
        blocks = [Block(CONTENT, "words", [])]
    if not blocks:
        wanted = "tags" if settings.encoder == "onehot" else "text or tags"
        raise InvalidInput(
            f"The {settings.encoder} encoder found no column of {wanted} to compare items by. Name some with --use, "
            f"from: {', '.join(column.name for column in catalog.columns[:30])}."
        )
    return EncoderConfig(
        settings.encoder,
        language,
        blocks,
        _searched(catalog, settings),
        own_vectors,
        len(catalog.ids),
    )


def _name_apart(blocks: list[Block]) -> None:
    """Give a column's block a name of its own, where a built-in signal has the column's."""
    of_columns = [block for block in blocks if block.kind in ("tags", "closeness")]
    taken = _OTHER_SIGNALS | {block.name for block in blocks if block not in of_columns}
    for block in of_columns:
        if block.name in taken:
            block.name = COLUMN_PREFIX + block.name


def _encoded(catalog: ParsedCatalog, *roles: str) -> list[str]:
    return [
        column.name
        for role in roles
        for column in catalog.columns
        if column.encoded and column.role == role
    ]


def _searched(catalog: ParsedCatalog, settings: Settings) -> dict[str, float]:
    def is_searched(column: Column) -> bool:
        if column.role in ("text", "tags"):
            return column.encoded
        return column.role == "title" or (
            column.role == "code" and (column.encoded or not settings.use)
        )

    return {
        c.name: _TITLE_BOOST if c.role == "title" else 1.0
        for c in catalog.columns
        if is_searched(c)
    }


def _word_blocks(catalog: ParsedCatalog, language: str) -> list[Block]:
    words = Block("words", "words", _encoded(catalog, "title", "text"), _WORDS)
    name = Block("series", "name", _encoded(catalog, "title"), _NAME)
    named = Block("mentions", "mentions", _encoded(catalog, "text"), _MENTIONS)
    return [block for block in (words, name) if block.columns] + [named] * _mostly_names(
        catalog, named, language
    )


def _mostly_names(catalog: ParsedCatalog, block: Block, language: str) -> bool:
    """Where few texts name anything, the block would only set those few apart."""
    if language == "german":  # where every noun has a capital
        return False
    rows, analyser = (
        range(0, len(catalog.ids), max(1, len(catalog.ids) // _SAMPLE)),
        Analyser(language),
    )
    columns = [column for column in catalog.columns if column.name in block.columns]
    texts = (
        ". ".join(cell_text(column, catalog.values[column.name][row]) for column in columns)
        for row in rows
    )
    return sum(bool(mentions(text, "", analyser)) for text in texts) > _NAMING_SHARE * len(rows)


def _tag_blocks(catalog: ParsedCatalog) -> list[Block]:
    return [Block(name, "tags", [name]) for name in _encoded(catalog, "tags", "flag", "code")]


def _closeness_blocks(catalog: ParsedCatalog) -> list[Block]:
    blocks = []
    for name in _encoded(catalog, "number", "date"):
        numbers = as_numbers(catalog.values[name])
        numbers = numbers[~np.isnan(numbers)]
        knots = (
            np.unique(np.quantile(numbers, np.linspace(0, 1, _KNOTS))).tolist()
            if len(numbers)
            else []
        )
        if len(knots) > 1:
            blocks.append(Block(name, "closeness", [name], _CLOSENESS, knots))
    return blocks


def set_default_weights(config: EncoderConfig, counts: list[Any]) -> None:
    for block, matrix in zip(config.blocks, counts, strict=True):
        if block.kind == "tags":
            chance = _chance_of_a_match(matrix)
            block.category = _is_category(block.name, chance, config.encoder)
            block.weight = (
                _tag_weight(block.name, matrix, chance) if config.encoder == "auto" else 1.0
            )
    if config.encoder == "auto":
        _cap(config, "tags", _ALL_TAGS)
        _cap(config, "closeness", _ALL_CLOSENESS)


def _is_category(name: str, chance: float, encoder: str) -> bool:
    """It only chooses the wording of a reason."""
    if _MAKERS.search(name):
        return encoder == "auto" and chance > _HOUSE_BRAND
    return encoder == "onehot" or chance > (0.002 if _KINDS.search(name) else 0.01)


def _tag_weight(name: str, counts: Any, chance: float) -> float:
    """More for a field that few items match on, and for long lists, which seldom match in full."""
    telling = min(1.0, max(0.1, -math.log(chance + 1e-9) / math.log(_TELLING)))
    size = max(1, counts.nnz) / max(1, int(np.count_nonzero(np.diff(counts.indptr))))
    return float(_TAGS * telling**1.5 * size**0.25 * (_KIND_BOOST if _KINDS.search(name) else 1))


def _chance_of_a_match(counts: Any) -> float:
    """The mean cosine of two items that both have the field."""
    sizes = np.diff(counts.indptr)
    holders = int(np.count_nonzero(sizes))
    total = np.bincount(counts.indices, np.repeat(np.maximum(sizes, 1) ** -0.5, sizes))
    return max(0.0, float(total @ total) - holders) / max(1, holders * (holders - 1))


def _cap(config: EncoderConfig, kind: str, most: float) -> None:
    """So that a catalog with many such fields does not drown its text."""
    blocks = [block for block in config.blocks if block.kind == kind]
    share = min(1.0, most / sum(block.weight for block in blocks)) if blocks else 1
    for block in blocks:
        block.weight = round(block.weight * share, 4)


def set_chosen_weights(config: EncoderConfig, weights: dict[str, float]) -> None:
    """A column is named with or without its prefix. Without, a built-in block of that name comes first."""
    blocks = {block.name: block for block in config.blocks}
    for block in config.blocks:
        if block.kind in ("tags", "closeness"):
            blocks.setdefault(block.columns[0], block)
            blocks.setdefault(COLUMN_PREFIX + block.columns[0], block)
    for name, weight in weights.items():
        if config.encoder != "auto":
            raise InvalidInput(
                f"--weights is for the auto encoder, not for {config.encoder}. Leave one of them out."
            )
        if name not in blocks:
            known = [block.name for block in config.blocks]
            raise InvalidInput(
                f"--weights names {shown(name)}, which is not encoded. {suggest(name, known)}"
            )
        if weight < 0:
            raise InvalidInput(f"The weight of {name!r} is {weight:g}. Give 0 or more.")
        blocks[name].weight = weight
