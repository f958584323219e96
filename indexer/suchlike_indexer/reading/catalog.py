"""A table into a catalog of items."""

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from suchlike_engine.content.config import COLUMN_PREFIX
from suchlike_indexer.reading.inference.boilerplate import boilerplate_of
from suchlike_indexer.reading.inference.drafts import find_marks, published_filter, report_drafts
from suchlike_indexer.reading.inference.ids import check_ids, derive_ids, id_cells, qualifier_of
from suchlike_indexer.reading.inference.meaning import choose_encoded, placeholders_of
from suchlike_indexer.reading.inference.placeholder_numbers import without_placeholder_numbers
from suchlike_indexer.reading.inference.profiles import ColumnProfile
from suchlike_indexer.reading.inference.reshaping import (
    expand_objects,
    gather_indicators,
    is_row_counter,
    without_blank_columns,
    without_columns,
)
from suchlike_indexer.reading.inference.stock import with_plain_stock
from suchlike_indexer.reading.layout import Layout, plan_layout, role_settings
from suchlike_indexer.reading.names import key
from suchlike_indexer.reading.rows import find_repeats, report_repeats
from suchlike_indexer.reading.table import Cells, Ints, Table, count, free_name
from suchlike_indexer.reading.values import Values, parse_column
from suchlike_indexer.reading.variants.codes import Codes, PackedVariants, code_cells
from suchlike_indexer.reading.variants.folding import Folder
from suchlike_indexer.reading.variants.names import is_code
from suchlike_schemas.columns import Column, Variant
from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.settings import Settings


@dataclass(frozen=True)
class ParsedCatalog:
    columns: list[Column]
    ids: list[str]
    values: Values  # items with the same cell share one list of tags, so do not change it in place
    source_rows: Ints  # each item's first row of data
    rows_read: int
    id_source: str | None = None  # the file's column that the ids came from
    aliases: dict[str, str] = field(default_factory=dict)  # the item that each code stands for
    variants: MutableMapping[str, list[Variant]] = field(default_factory=dict)  # by item id
    published: str | None = None  # a filter that every item passes but the drafts


def read_catalog(
    table: Table, settings: Settings, wanted: Mapping[str, int], notes: list[str]
) -> ParsedCatalog:
    """`wanted` counts the log's events by item id."""
    if not len(table):
        raise InvalidInput(
            f"{table.name} has no items. A catalog needs a header and at least one row."
        )
    table, used = _reshaped(table, settings, notes)
    profiles = {name: ColumnProfile(name, Cells.of(texts)) for name, texts in table.columns.items()}
    layout = plan_layout(table, profiles, settings, used, wanted, notes)
    values = {
        column.name: parse_column(table, column, profiles[column.name].cells, notes)
        for column in layout.columns
    }
    row_ids = _row_ids(table, layout, profiles, _content(table, profiles, values), notes)
    for row, head in layout.links.heads.items():
        row_ids[row] = row_ids[head]
    values = without_placeholder_numbers(table, layout.columns, values, notes)
    catalog = _folded(table, layout, profiles, values, row_ids, settings, notes)
    if layout.logged:
        catalog.aliases.update(
            _logged_aliases(profiles[layout.logged], row_ids, catalog.ids, wanted)
        )
        notes.append(
            f"The log names items by {shown(layout.logged)}. Its values work wherever an id does."
        )
    catalog = _with_meaning(_with_id_column(catalog), settings, used)
    if settings.encoder == "auto":
        catalog = _with_boilerplate(catalog, profiles, notes)
    if settings.drafts:
        return catalog
    report_drafts(table.name, catalog.columns, catalog.values, notes)
    return replace(catalog, published=published_filter(catalog.columns, catalog.values))


def _folded(
    table: Table,
    layout: Layout,
    profiles: dict[str, ColumnProfile],
    values: Values,
    row_ids: list[str],
    settings: Settings,
    notes: list[str],
) -> ParsedCatalog:
    """One item for each id, with its variants."""
    links = layout.links
    kept, repeats = find_repeats(
        row_ids, _content(table, profiles, values), layout.title, links.heads
    )
    report_repeats(
        table, row_ids, repeats, links.column or links.kind_column or links.id_column, notes
    )
    ids = [row_ids[row] for row in kept]

    coded = [name for name in profiles if is_code(name) or name in (layout.id, layout.logged)]
    if coded == [layout.id] and not links:
        coded = []
    columns = [code_cells(table, name, profiles[name].cells, notes) for name in coded]
    codes = Codes(columns, row_ids, links.extras | repeats.conflicts.keys())
    marks = [] if settings.drafts else find_marks(layout.columns, values)
    folder = Folder(layout.columns, values, repeats.variants, links, codes, marks)
    return ParsedCatalog(
        columns=folder.columns(),
        ids=ids,
        values=folder.values(kept),
        source_rows=np.asarray(kept),
        rows_read=len(table),
        id_source=layout.id,
        aliases=codes.item_of,
        variants=PackedVariants(folder.variants(kept, ids) if codes.item_of else ()),
    )


def _content(table: Table, profiles: dict[str, ColumnProfile], values: Values) -> Values:
    """The columns that tell rows apart, which a saved row number does not."""
    return {
        name: column
        for name, column in values.items()
        if not is_row_counter(name, profiles[name].cells, table.named)
    }


def _reshaped(table: Table, settings: Settings, notes: list[str]) -> tuple[Table, set[str]]:
    """Also returns the columns that --use names."""
    given = {key(name) for name, _ in role_settings(settings)} | {key(settings.id or "")}
    use = set(map(key, settings.use))
    table = without_columns(expand_objects(table, given | use), settings.drop)
    table = with_plain_stock(without_blank_columns(table, given | use), notes)
    table, moved = gather_indicators(table, settings, given, notes)
    return table, {table.find(moved.get(key(name), name), "--use") for name in settings.use}


def _row_ids(
    table: Table,
    layout: Layout,
    profiles: dict[str, ColumnProfile],
    values: Values,
    notes: list[str],
) -> list[str]:
    """Each head row's id, or "" for a row that is no item."""
    links = layout.links
    qualifier = qualifier_of(layout.columns)
    basis = (
        " and ".join(shown(name) for name in (layout.title, qualifier) if name)
        if layout.title
        else "its values"
    )
    ids = [""] * len(table)
    unnamed = links.head_mask(len(table))
    unnamed[list(links.group_ids)] = False
    if layout.id is None:
        if unnamed.any():
            notes.append(
                f"{table.name} has no id column, so each item's id was made from {basis}. --id names a column."
            )
        rows = np.flatnonzero(unnamed)
    else:
        cells = id_cells(profiles[layout.id].cells)
        check_ids(table, layout.id, cells, notes)
        ids = [cells.texts[code] for code in cells.codes.tolist()]
        unnamed &= ~cells.filled
        titled = profiles[layout.title].cells.filled if layout.title else np.zeros(len(table), bool)
        if len(rows := np.flatnonzero(unnamed & ~titled)):
            left_out = count(len(rows), "row")
            notes.append(
                f"{table.name}: left out {left_out} with no id or title, at {table.where(rows)}."
            )
        if len(rows := np.flatnonzero(unnamed & titled)):
            notes.append(
                f"{table.name}, {table.where(rows)}: {shown(layout.id)} is empty, so an id was made from {basis}."
            )
    for head, group_id in links.group_ids.items():
        ids[head] = group_id
    return derive_ids(values, layout.title, qualifier, ids, rows.tolist()) if len(rows) else ids


def _logged_aliases(
    logged: ColumnProfile, row_ids: list[str], ids: list[str], wanted: Mapping[str, int]
) -> dict[str, str]:
    """The codes in the log that are also another item's id, as where products and variants are numbered apart."""
    cells = id_cells(logged.cells)
    clashing = wanted.keys() & ids
    rows = np.flatnonzero(cells.rows_where(text in clashing for text in cells.texts)).tolist()
    return {cells.at(row): row_ids[row] for row in rows if row_ids[row] not in ("", cells.at(row))}


def _with_id_column(catalog: ParsedCatalog) -> ParsedCatalog:
    """The ids get a column of their own if they were derived, or if theirs has another role too."""
    source = next((column for column in catalog.columns if column.name == catalog.id_source), None)
    if source and source.role == "code":
        name = source.name
        columns = [Column(name, "id") if column is source else column for column in catalog.columns]
    else:
        name = free_name("id", catalog.values)
        columns = [Column(name, "id"), *catalog.columns]
    values: Values = {
        column.name: list(catalog.ids) if column.name == name else catalog.values[column.name]
        for column in columns
    }
    return replace(catalog, columns=columns, values=values)


def _with_meaning(catalog: ParsedCatalog, settings: Settings, used: set[str]) -> ParsedCatalog:
    columns = catalog.columns
    if settings.encoder == "auto":  # the classic encoders take every value at its word
        columns = [
            msgspec.structs.replace(
                column, placeholders=placeholders_of(column, catalog.values[column.name])
            )
            for column in columns
        ]
    # To call a column text or tags, or to give it a weight, is to say that it matters.
    weighted = [name.removeprefix(COLUMN_PREFIX) for name in settings.weights]
    asked = {key(name) for name in [*settings.text, *settings.tags, *weighted]}
    encodable = [column for column in columns if column.role not in ("id", "link", "image", "code")]
    encoded = used or choose_encoded(encodable, catalog.values) | {
        column.name for column in encodable if key(column.name) in asked
    }
    return replace(
        catalog,
        columns=[
            msgspec.structs.replace(column, encoded=column.name in encoded) for column in columns
        ],
    )


def _with_boilerplate(
    catalog: ParsedCatalog, profiles: dict[str, ColumnProfile], notes: list[str]
) -> ParsedCatalog:
    columns = []
    for column in catalog.columns:
        sentences: tuple[str, ...] = ()
        if column.role == "text" and column.encoded:
            cells = profiles[column.name].cells
            # Only the items' own rows count, or one product in many sizes would pass for many products.
            own_texts = [
                cells.texts[code] for code in np.unique(cells.codes[catalog.source_rows]).tolist()
            ]
            sentences = boilerplate_of(column, own_texts)
        if sentences:
            notes.append(
                f"{shown(column.name)} has {count(len(sentences), 'sentence')} that many items share, such as "
                f"{shown(sentences[0])}. Such boilerplate makes no two items alike."
            )
        columns.append(msgspec.structs.replace(column, boilerplate=sentences))
    return replace(catalog, columns=columns)
