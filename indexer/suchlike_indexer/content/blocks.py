"""Decide which blocks an item's vector has, and what each weighs without a log to learn from."""

import math
import re

import numpy as np

from suchlike_engine.behaviour.channels import CONTENT, REASON_GROUPS
from suchlike_engine.content.config import COLUMN_PREFIX, Block, EncoderConfig, cell_text
from suchlike_engine.content.counting import SparseMatrix, as_numbers
from suchlike_engine.content.mentions import mentions
from suchlike_engine.search.analyser import analyser_of
from suchlike_indexer.reading import ParsedCatalog
from suchlike_schemas.errors import InvalidInput, shown, suggest
from suchlike_schemas.settings import Settings

# The default weights of blocks, beside a meaning block that weighs 1.
_WORDS_WEIGHT = 0.4
_SERIES_WEIGHT = 0.15
_MENTIONS_WEIGHT = 0.3
_TAGS_WEIGHT = 0.25  # for each column, before `_tag_weight` adjusts it
_CLOSENESS_WEIGHT = 0.08  # for each column
# The most that all blocks of a kind may weigh, so that many such columns do not drown the text.
_MAX_TOTAL_TAGS_WEIGHT = 1.3
_MAX_TOTAL_CLOSENESS_WEIGHT = 0.16

# A tag column earns its full weight when two items match on it less than once in this many.
_FULLY_SELECTIVE = 30
# Its weight is multiplied by its selectivity, from this floor up to 1, to this power.
_MIN_SELECTIVITY = 0.1
_SELECTIVITY_POWER = 1.5
# And by its mean number of tags to this power, since long lists seldom match in full.
_LIST_LENGTH_POWER = 0.25
# And by this, if its name says that it holds what kind of thing an item is.
_KIND_BOOST = 1.5
# Keeps the logarithm finite for a column on which no two items match.
_TINY_CHANCE = 1e-9

# A tag column is a category if two items match on it more often than this.
_CATEGORY_CHANCE = 0.01
_CATEGORY_CHANCE_OF_KINDS = 0.002
_CATEGORY_CHANCE_OF_MAKERS = 0.15  # as with a shop's own brand

# There is a mentions block if more than this share of about this many texts have a proper name.
_MIN_SHARE_WITH_NAMES = 0.6
_SAMPLED_TEXTS = 500
# A number is placed among this many quantiles of its column.
_KNOTS = 12
_MAX_COLUMNS_SHOWN = 30

# The names in `why.signals` that are not those of blocks, and that can appear beside them.
_OTHER_SIGNALS = frozenset({*REASON_GROUPS, "other", "dislikes", "taste"})
# Names of columns that say who made an item, and of those that say what kind of thing it is.
_MAKERS = re.compile(
    "direct|cast|actor|star|author|artist|writer|creator|brand|vendor|maker|compan|studio",
    re.IGNORECASE,
)
# Those of the first sort that an item is said to be "by".
_BY = re.compile("direct|author|artist|writer|creator|brand|vendor|maker|manufact", re.IGNORECASE)
_KINDS = re.compile(r"genre|categor|\btags?\b|type|kind|listed|subject|topic", re.IGNORECASE)


def text_columns(catalog: ParsedCatalog, settings: Settings) -> list[str]:
    """Return the columns whose text a model or a classic encoder reads, title first."""
    if settings.encoder != "auto":
        if not settings.use:
            return _encoded(catalog, "title", "text", "tags")
        others = [
            column.name for column in catalog.columns if column.encoded and column.role != "title"
        ]
        return _encoded(catalog, "title") + others
    titles = _encoded(catalog, "title")
    texts = _encoded(catalog, "text")
    if titles and not texts:
        # A title alone says little, so the tags stand in for a missing description.
        return titles + _encoded(catalog, "tags")
    return titles + texts


def choose_config(
    catalog: ParsedCatalog, settings: Settings, language: str, has_model: bool, own_vectors: bool
) -> EncoderConfig:
    """Choose the blocks. `ContentBuilder` fills in the rest."""
    blocks = _choose_blocks(catalog, settings, language, has_model, own_vectors)
    _rename_clashing(blocks)
    if not blocks and settings.encoder == "auto":
        # Every item gets the zero vector, and behaviour alone ranks them.
        blocks = [Block(CONTENT, "words", [])]
    if not blocks:
        wanted = "tags" if settings.encoder == "onehot" else "text or tags"
        names = ", ".join(column.name for column in catalog.columns[:_MAX_COLUMNS_SHOWN])
        raise InvalidInput(
            f"The {settings.encoder} encoder found no column of {wanted} to compare items by. "
            f"Name some with --use, from: {names}."
        )
    return EncoderConfig(
        encoder=settings.encoder,
        language=language,
        blocks=blocks,
        own_vectors=own_vectors,
        items=len(catalog.ids),
    )


def _choose_blocks(
    catalog: ParsedCatalog, settings: Settings, language: str, has_model: bool, own_vectors: bool
) -> list[Block]:
    if settings.encoder == "onehot":
        return _tag_blocks(catalog)
    if settings.encoder in ("counts", "tfidf"):
        columns = text_columns(catalog, settings)
        return [Block("words", "plain", columns)] if columns else []
    blocks = []
    if own_vectors:
        blocks.append(Block("meaning", "meaning", []))
    elif has_model:
        blocks.append(Block("meaning", "meaning", text_columns(catalog, settings)))
    # The user's own vectors stand alone, unless columns are named too.
    if settings.encoder == "auto" and (settings.use or not own_vectors):
        blocks += _word_blocks(catalog, language)
        blocks += _tag_blocks(catalog)
        blocks += _closeness_blocks(catalog)
    return blocks


def _rename_clashing(blocks: list[Block]) -> None:
    """Put a prefix on each column's block whose name a built-in signal has too."""
    of_columns = [block for block in blocks if block.kind in ("tags", "closeness")]
    taken = _OTHER_SIGNALS | {block.name for block in blocks if block not in of_columns}
    for block in of_columns:
        if block.name in taken:
            block.name = COLUMN_PREFIX + block.name


def _encoded(catalog: ParsedCatalog, *roles: str) -> list[str]:
    """Return the names of the encoded columns that have these roles, in the order of the roles."""
    names = []
    for role in roles:
        names += [
            column.name for column in catalog.columns if column.encoded and column.role == role
        ]
    return names


def _word_blocks(catalog: ParsedCatalog, language: str) -> list[Block]:
    titles = _encoded(catalog, "title")
    texts = _encoded(catalog, "text")
    blocks = []
    if titles or texts:
        blocks.append(Block("words", "words", titles + texts, _WORDS_WEIGHT))
    if titles:
        blocks.append(Block("series", "name", titles, _SERIES_WEIGHT))
    if _most_texts_have_names(catalog, texts, language):
        blocks.append(Block("mentions", "mentions", texts, _MENTIONS_WEIGHT))
    return blocks


def _most_texts_have_names(catalog: ParsedCatalog, names: list[str], language: str) -> bool:
    """Whether these columns mostly hold proper names. If few do, a block would set those apart."""
    if language == "german":  # where every noun has a capital
        return False
    analyser = analyser_of(language)
    columns = [column for column in catalog.columns if column.name in names]
    rows = range(0, len(catalog.ids), max(1, len(catalog.ids) // _SAMPLED_TEXTS))
    with_names = 0
    for row in rows:
        text = ". ".join(cell_text(column, catalog.values[column.name][row]) for column in columns)
        if mentions(text, "", analyser):
            with_names += 1
    return with_names > _MIN_SHARE_WITH_NAMES * len(rows)


def _tag_blocks(catalog: ParsedCatalog) -> list[Block]:
    return [Block(name, "tags", [name]) for name in _encoded(catalog, "tags", "flag", "code")]


def _closeness_blocks(catalog: ParsedCatalog) -> list[Block]:
    """Return a block for each column of numbers or dates that has more than one value."""
    blocks = []
    for name in _encoded(catalog, "number", "date"):
        numbers = as_numbers(catalog.values[name])
        numbers = numbers[~np.isnan(numbers)]
        if not len(numbers):
            continue
        knots = np.unique(np.quantile(numbers, np.linspace(0, 1, _KNOTS))).tolist()
        if len(knots) > 1:
            blocks.append(Block(name, "closeness", [name], _CLOSENESS_WEIGHT, knots))
    return blocks


def set_default_weights(config: EncoderConfig, counts: list[SparseMatrix]) -> None:
    """Weigh each tag block by its counts, and mark the categories. `counts` has each block's."""
    for block, matrix in zip(config.blocks, counts, strict=True):
        if block.kind != "tags":
            continue
        chance = _chance_of_a_match(matrix)
        block.category = _is_category(block.name, chance, config.encoder)
        block.maker = bool(_BY.search(block.name))
        block.weight = _tag_weight(block.name, matrix, chance) if config.encoder == "auto" else 1.0
    if config.encoder == "auto":
        _cap_total_weight(config, "tags", _MAX_TOTAL_TAGS_WEIGHT)
        _cap_total_weight(config, "closeness", _MAX_TOTAL_CLOSENESS_WEIGHT)


def holds_kinds(block: Block) -> bool:
    """Return whether a block's tags say what kind of thing an item is, going by its name."""
    return block.kind == "tags" and bool(_KINDS.search(block.name))


def _is_category(name: str, chance: float, encoder: str) -> bool:
    """Whether a reason should say "tagged" of this column's values, and not "shares"."""
    if _MAKERS.search(name):
        return encoder == "auto" and chance > _CATEGORY_CHANCE_OF_MAKERS
    if encoder == "onehot":
        return True
    if _KINDS.search(name):
        return chance > _CATEGORY_CHANCE_OF_KINDS
    return chance > _CATEGORY_CHANCE


def _tag_weight(name: str, counts: SparseMatrix, chance: float) -> float:
    """Return a tag column's weight, which is higher if few items match on it or lists are long."""
    selectivity = -math.log(chance + _TINY_CHANCE) / math.log(_FULLY_SELECTIVE)
    selectivity = min(1.0, max(_MIN_SELECTIVITY, selectivity))
    tagged_items = int(np.count_nonzero(np.diff(counts.indptr)))
    mean_tags = max(1, counts.nnz) / max(1, tagged_items)
    weight = _TAGS_WEIGHT * selectivity**_SELECTIVITY_POWER * mean_tags**_LIST_LENGTH_POWER
    if _KINDS.search(name):
        weight *= _KIND_BOOST
    return float(weight)


def _chance_of_a_match(counts: SparseMatrix) -> float:
    """Return the mean cosine of two items that both have tags in this column.

    The squared length of a sum of unit vectors is the sum of their cosines over all ordered pairs,
    each vector with itself included. So no pair has to be visited.
    """
    sizes = np.diff(counts.indptr)
    tagged_items = int(np.count_nonzero(sizes))
    unit_values = np.repeat(np.maximum(sizes, 1) ** -0.5, sizes)
    total = np.bincount(counts.indices, unit_values)
    pairs = tagged_items * (tagged_items - 1)
    return max(0.0, float(total @ total) - tagged_items) / max(1, pairs)


def _cap_total_weight(config: EncoderConfig, kind: str, limit: float) -> None:
    """Scale down the blocks of one kind, if together they weigh more than the limit."""
    blocks = [block for block in config.blocks if block.kind == kind]
    if not blocks:
        return
    factor = min(1.0, limit / sum(block.weight for block in blocks))
    for block in blocks:
        block.weight = round(block.weight * factor, 4)


def set_chosen_weights(config: EncoderConfig, weights: dict[str, float]) -> None:
    """Set the weights of blocks by name, as the user gave them or as they were learned.

    A column is named with or without its prefix. Without, a built-in block of that name wins.
    """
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
