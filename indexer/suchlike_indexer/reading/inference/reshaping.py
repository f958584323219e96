"""Columns that stand for several, and several that stand for one."""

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
    Table,
    Texts,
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
_STATES = vocabulary("""
    is has in can requires active available enabled visible featured published deleted archived taxable sale stock
    shipping discontinued allow allowed use config enable manage hide sold
""")
_NOT_DATA = re.compile(r"column_\d+|unnamed: \d+|__index_level_\d+__", re.IGNORECASE)
_OBJECT = r"""^\{\s*["']"""


def without_blank_columns(table: Table, keep: Collection[str]) -> Table:
    """Drops what trailing separators and nulls in place of nested objects leave behind."""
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


def without_columns(table: Table, names: Collection[str]) -> Table:
    """A nested object's name stands for all its fields."""
    dropped: set[str] = set()
    for name in names:
        fields = {column for column in table.columns if key(column).startswith(key(name) + ".")}
        dropped |= fields or {table.find(name, "--drop")}
    return replace(
        table, columns={name: texts for name, texts in table.columns.items() if name not in dropped}
    )


def is_row_counter(name: str, cells: Cells, named: bool) -> bool:
    """A DataFrame's index, saved with it. It changes when the file is reordered."""
    unnamed = key(name) in ("index", "#", "row", "rownumber") or (
        named and _NOT_DATA.fullmatch(name)
    )
    return bool(unnamed) and all(map(str.isdecimal, cells.texts))


def expand_objects(table: Table, keep: Collection[str]) -> Table:
    """A column of JSON objects becomes a column for each field, as it would in a JSON file."""
    columns: dict[str, Texts] = {}
    typed = set(table.typed)
    for name, texts in table.columns.items():
        if key(name) in keep or not (fields := _fields(table, name)):
            columns[name] = texts
            continue
        columns |= {
            field: parts for field, parts in fields.columns.items() if field not in table.columns
        }
        typed |= fields.typed
        check_shape(table.name, len(columns))
    return replace(table, columns=columns, typed=typed)


def _fields(table: Table, name: str) -> Table | None:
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
    table: Table, settings: Settings, keep: Collection[str], notes: list[str]
) -> tuple[Table, dict[str, str]]:
    """A run of 0/1 columns, one for each genre say, becomes one column of tags. Also returns where each went."""
    use, flags = set(map(key, settings.use)), set(map(key, settings.flag))
    others = set(keep) - flags
    columns: dict[str, Texts] = {}
    moved: dict[str, str] = {}
    for indicators, run in groupby(
        table.columns, lambda name: key(name) not in others and _is_indicator(table, name)
    ):
        names = list(run)
        columns |= {name: table.columns[name] for name in names}
        if not (indicators and (family := _family(names))):
            continue
        label, prefix = family
        gathered = free_name(label, table.columns | columns)
        members = [name for name in names if key(name) in use] or names
        for name in members:
            moved[key(name)] = gathered
            if (
                label != "tags" and key(name) not in flags
            ):  # those of no evident family may be filtered on singly
                del columns[name]
        columns[gathered] = _tags(table, members, prefix)
        notes.append(
            f"{table.name}: read {shown(names[0])} to {shown(names[-1])} as tags, in {shown(gathered)}."
        )
    return replace(table, columns=columns), moved


def _is_indicator(table: Table, name: str) -> bool:
    texts = table.columns[name]
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > 5 or hint(name) in ("id", "number"):
        return False
    if mentions(name, COUNT_WORDS):
        return False
    values = {text.casefold() for text in pc.unique(texts).to_pylist()} - {""}
    operational = (mentions(name, _STATES) or is_switch(name)) and not mentions(name, _GENRES)
    return bool(values) and values <= FLAGS.keys() | {"x"} and not operational


def _family(names: list[str]) -> tuple[str, str] | None:
    """A name for the columns together, and the prefix that they share."""
    prefix = re.sub(r"[^\W_]*$", "", commonprefix(names))
    if len(names) > 1 and hint(prefix) in ("list", "tags", "person"):
        return prefix.rstrip("_-.:= "), prefix
    if sum(mentions(name, _GENRES) for name in names) >= max(2, len(names) / 4):
        return "genres", prefix
    return ("tags", prefix) if len(names) >= 4 else None


def _tags(table: Table, names: list[str], prefix: str) -> Texts:
    marks = np.column_stack([_marked(Cells.of(table.columns[name])) for name in names])
    packed = np.packbits(marks, axis=1)
    _, examples, codes = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    tags = np.array([name.removeprefix(prefix) for name in names])
    return as_texts(
        [json.dumps(tags[marks[row]].tolist()) if marks[row].any() else "" for row in examples]
    ).take(codes)


def _marked(cells: Cells) -> Mask:
    return cells.rows_where(FLAGS.get(text.casefold(), bool(text)) for text in cells.texts)
