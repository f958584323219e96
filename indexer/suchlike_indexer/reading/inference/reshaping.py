"""Split columns that stand for several, and gather several that stand for one."""

import json
import re
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby
from os.path import commonprefix

import numpy as np
import pyarrow.compute as pc

from suchlike_engine.values import lists
from suchlike_engine.values.cells import FLAGS
from suchlike_indexer.reading.formats.records import table_of
from suchlike_indexer.reading.inference.drafts import is_switch
from suchlike_indexer.reading.names import COUNT_WORDS, hint, key, mentions, vocabulary
from suchlike_indexer.reading.table import (
    Cells,
    Mask,
    Texts,
    TextTable,
    as_texts,
    check_shape,
    free_name,
)
from suchlike_schemas.errors import shown
from suchlike_schemas.settings import Settings

_GENRES = vocabulary("""
    action adventure animation biography children comedy crime documentary drama family fantasy fiction history horror
    musical mystery noir romance sci scifi sport thriller war western rock pop jazz blues folk classical puzzle rpg
    strategy racing
""")
# Words in the names of flags about the shop, which are no tags of the item.
_STATES = vocabulary("""
    is has in can requires active available enabled visible featured published deleted archived taxable sale stock
    shipping discontinued allow allowed use config enable manage hide sold
""")
# The names that this package and pandas give to a column that has none.
_NOT_DATA = re.compile(r"column_\d+|unnamed: \d+|__index_level_\d+__", re.IGNORECASE)
_OBJECT = r"""^\{\s*["']"""
# A longer cell than "false" is no indicator.
_MAX_INDICATOR_BYTES = 5
# Indicators are genres if this many of their names, and this share, are those of genres.
_MIN_GENRES = 2
_MIN_GENRE_SHARE = 0.25
# Indicators of no evident family are gathered only in a run of this many.
_MIN_UNRELATED_RUN = 4


def without_blank_columns(table: TextTable, keep: Collection[str]) -> TextTable:
    """Drop the empty columns that trailing separators and null objects leave behind."""
    parents = {name.rpartition(".")[0] for name in table.columns}
    spare = [
        name
        for name in table.columns
        if (_NOT_DATA.fullmatch(name) or name in parents) and key(name) not in keep
    ]
    blank = {name for name in spare if not pc.max(pc.binary_length(table.columns[name])).as_py()}
    return replace(
        table, columns={name: texts for name, texts in table.columns.items() if name not in blank}
    )


def without_columns(table: TextTable, names: Collection[str]) -> TextTable:
    """Drop these columns. A nested object's name stands for all its fields."""
    dropped: set[str] = set()
    for name in names:
        fields = {column for column in table.columns if key(column).startswith(key(name) + ".")}
        dropped |= fields or {table.find(name, "--drop")}
    return replace(
        table, columns={name: texts for name, texts in table.columns.items() if name not in dropped}
    )


def is_row_counter(name: str, cells: Cells, named: bool) -> bool:
    """Return whether this is a DataFrame's saved index, which changes when rows are reordered.

    `named` says whether the file had a header.
    """
    is_called_index = key(name) in ("index", "#", "row", "rownumber")
    is_unnamed = named and bool(_NOT_DATA.fullmatch(name))
    return (is_called_index or is_unnamed) and all(map(str.isdecimal, cells.texts))


def expand_objects(table: TextTable, keep: Collection[str]) -> TextTable:
    """Turn a column of JSON objects into a column for each field, as in a JSON file.

    The columns whose keys are in `keep` stay whole.
    """
    columns: dict[str, Texts] = {}
    typed = set(table.typed)
    for name, texts in table.columns.items():
        fields = None if key(name) in keep else _fields(table, name)
        if not fields:
            columns[name] = texts
            continue
        columns |= {
            field: parts for field, parts in fields.columns.items() if field not in table.columns
        }
        typed |= fields.typed
        check_shape(table.name, len(columns))
    return replace(table, columns=columns, typed=typed)


def _fields(table: TextTable, name: str) -> TextTable | None:
    """Return the table of a column's fields, or None unless all its cells hold objects."""
    texts = table.columns[name]
    if not (
        pc.any(pc.starts_with(texts, "{")).as_py()
        and pc.any(pc.match_substring_regex(texts, _OBJECT)).as_py()
    ):
        return None
    cells = Cells.of(texts)
    objects = [lists.decode(text) if text else {} for text in cells.texts]
    if not all(isinstance(value, dict) for value in objects):
        return None
    fields = table_of([[{name: value} for value in objects]], table.name)
    check_shape(table.name, len(fields.columns), len(table), len(table))
    return replace(
        fields, columns={field: parts.take(cells.codes) for field, parts in fields.columns.items()}
    )


def gather_indicators(
    table: TextTable, settings: Settings, keep: Collection[str], notes: list[str]
) -> tuple[TextTable, dict[str, str]]:
    """Turn each run of 0/1 columns, one for each genre say, into one column of tags.

    Also return the new column of each one that was gathered, by its key.
    """
    used = set(map(key, settings.use))
    flags = set(map(key, settings.flag))
    with_other_role = set(keep) - flags

    def may_gather(name: str) -> bool:
        return key(name) not in with_other_role and _is_indicator(table, name)

    columns: dict[str, Texts] = {}
    moved: dict[str, str] = {}
    for are_indicators, run in groupby(table.columns, may_gather):
        names = list(run)
        columns |= {name: table.columns[name] for name in names}
        family = _family(names) if are_indicators else None
        if family is None:
            continue
        label, prefix = family
        gathered = free_name(label, table.columns | columns)
        members = [name for name in names if key(name) in used] or names
        for name in members:
            moved[key(name)] = gathered
            # Those of no evident family stay as well, since they may be filtered on singly.
            if label != "tags" and key(name) not in flags:
                del columns[name]
        columns[gathered] = _tags(table, members, prefix)
        notes.append(
            f"{table.name}: read {shown(names[0])} to {shown(names[-1])} as tags, in {shown(gathered)}."
        )
    return replace(table, columns=columns), moved


def _is_indicator(table: TextTable, name: str) -> bool:
    """Return whether the column says, with true and false or an x, which items have some tag."""
    texts = table.columns[name]
    longest = pc.max(pc.binary_length(texts)).as_py() or 0
    if longest > _MAX_INDICATOR_BYTES or hint(name) in ("id", "number"):
        return False
    if mentions(name, COUNT_WORDS):
        return False
    values = {text.casefold() for text in pc.unique(texts).to_pylist()} - {""}
    operational = (mentions(name, _STATES) or is_switch(name)) and not mentions(name, _GENRES)
    return bool(values) and values <= FLAGS.keys() | {"x"} and not operational


def _family(names: list[str]) -> tuple[str, str] | None:
    """Return a name for the columns together and their shared prefix, or None to leave them apart."""
    prefix = re.sub(r"[^\W_]*$", "", commonprefix(names))
    if len(names) > 1 and hint(prefix) in ("list", "tags", "person"):
        return prefix.rstrip("_-.:= "), prefix
    if sum(mentions(name, _GENRES) for name in names) >= max(
        _MIN_GENRES, len(names) * _MIN_GENRE_SHARE
    ):
        return "genres", prefix
    return ("tags", prefix) if len(names) >= _MIN_UNRELATED_RUN else None


def _tags(table: TextTable, names: list[str], prefix: str) -> Texts:
    """Return a column that lists, in JSON, the indicators that are set in each row."""
    # (rows, names).
    is_set = np.column_stack([_marked(Cells.of(table.columns[name])) for name in names])
    # Each row's bits become one value, so that each combination is written out only once.
    packed = np.packbits(is_set, axis=1)
    combinations = packed.view(f"V{packed.shape[1]}").ravel()
    _, first_rows, codes = np.unique(combinations, return_index=True, return_inverse=True)
    tags = np.array([name.removeprefix(prefix) for name in names])
    texts = []
    for row in first_rows:
        row_tags = tags[is_set[row]].tolist()
        texts.append(json.dumps(row_tags) if row_tags else "")
    return as_texts(texts).take(codes)


def _marked(cells: Cells) -> Mask:
    """Mark the rows that hold true or an x."""
    return cells.rows_where(FLAGS.get(text.casefold(), bool(text)) for text in cells.texts)
