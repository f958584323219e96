"""Read the words that shops put among the numbers of a stock column.

Left empty, a word such as "unlimited" would read as out of stock.
"""

from dataclasses import replace

import pyarrow.compute as pc

from suchlike_indexer.reading.names import STOCK_WORDS, key, mentions
from suchlike_indexer.reading.table import TextTable
from suchlike_schemas.errors import shown

# The count that stands for stock which the shop does not count.
_UNLIMITED = 999_999
_UNCOUNTED = "(?i)^(unlimited|in[ _]?stock)$"
_NONE_LEFT = "(?i)^out[ _]?of[ _]?stock$"


def with_plain_stock(table: TextTable, notes: list[str]) -> TextTable:
    """Replace such words with the flags or the counts that they mean."""
    columns = dict(table.columns)
    for name, texts in table.columns.items():
        if key(name).removesuffix("?") == "instock":
            # WooCommerce writes 1, 0 or "backorder", and the last can be bought.
            columns[name] = pc.replace_substring_regex(texts, "^backorder$", "1")
        elif mentions(name, STOCK_WORDS) and pc.any(pc.utf8_is_decimal(texts)).as_py():
            if pc.any(pc.match_substring_regex(texts, _UNCOUNTED)).as_py():
                notes.append(
                    f"{table.name}: read unlimited stock in {shown(name)} as {_UNLIMITED:,}."
                )
            counted = pc.replace_substring_regex(texts, _UNCOUNTED, str(_UNLIMITED))
            columns[name] = pc.replace_substring_regex(counted, _NONE_LEFT, "0")
    return replace(table, columns=columns)
