"""Decide which columns can be patched into an item's row, without encoding the item again."""

from collections.abc import Mapping

from suchlike_engine.content.config import EncoderConfig
from suchlike_engine.search.config import SearchConfig
from suchlike_schemas.columns import Column

_PATCHED_ROLES = ("number", "date", "flag", "link", "image", "tags")

# Where numbers make up no more than this share of the vectors, as a price does beside a
# description, a vector keeps the ones that it was made from until the next build.
_MINOR_SHARE = 1 / 3


def patched_columns(
    columns: Mapping[str, Column], encoder: EncoderConfig, search: SearchConfig
) -> frozenset[str]:
    """Return the columns that are not searched, and that have little or no part in the vectors."""
    numbers = [block for block in encoder.blocks if block.kind == "closeness"]
    total_weight = sum(block.weight for block in encoder.blocks)
    are_minor = sum(block.weight for block in numbers) <= _MINOR_SHARE * total_weight
    indexed = {*search.code_columns, *(field.name for field in search.fields)}
    for block in encoder.blocks:
        if not (are_minor and block in numbers):
            indexed.update(block.columns)
    return frozenset(
        name
        for name, column in columns.items()
        if column.role in _PATCHED_ROLES and name not in indexed
    )
