"""Turn a table into a catalog: typed columns, an id for each item, and its variants."""

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from suchlike_engine.content.config import COLUMN_PREFIX
from suchlike_indexer.reading.inference.boilerplate import boilerplate_of
from suchlike_indexer.reading.inference.drafts import (
    find_draft_markers,
    published_filter,
    report_drafts,
)
from suchlike_indexer.reading.inference.ids import check_ids, derive_ids, id_cells, qualifier_of
from suchlike_indexer.reading.inference.meaning import choose_encoded, placeholders_of
from suchlike_indexer.reading.inference.parsing import Values, parse_column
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
from suchlike_indexer.reading.table import Cells, Ints, TextTable, count, free_name
from suchlike_indexer.reading.variants.codes import Codes, PackedVariants, code_cells
from suchlike_indexer.reading.variants.folding import VariantFolder
from suchlike_indexer.reading.variants.names import is_code
from suchlike_indexer.reading.variants.repeats import find_repeats, report_repeats
from suchlike_schemas.columns import Column, Variant
from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.settings import Settings

# Columns in these roles only identify an item or point somewhere, so they are never encoded.
_UNENCODED_ROLES = ("id", "link", "image", "code")


@dataclass(frozen=True)
class ParsedCatalog:
    """A catalog's items, column by column.

    `ids` and each column of `values` have an entry per item.
    """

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
    table: TextTable, settings: Settings, event_counts: Mapping[str, int], notes: list[str]
) -> ParsedCatalog:
    """Parse a table's rows, and fold them into items.

    `event_counts` counts the log's events by item id, which helps to choose the column of ids.
    """
    if not len(table):
        raise InvalidInput(
            f"{table.name} has no items. A catalog needs a header and at least one row."
        )
    table, used = _reshaped(table, settings, notes)
    profiles = {name: ColumnProfile(name, Cells.of(texts)) for name, texts in table.columns.items()}
    layout = plan_layout(table, profiles, settings, used, event_counts, notes)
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
        aliases = _logged_aliases(profiles[layout.logged], row_ids, catalog.ids, event_counts)
        catalog.aliases.update(aliases)
        notes.append(
            f"The log names items by {shown(layout.logged)}. Its values work wherever an id does."
        )

    catalog = _with_id_column(catalog)
    catalog = _with_meaning(catalog, settings, used)
    if settings.encoder == "auto":
        catalog = _with_boilerplate(catalog, profiles, notes)
    if settings.drafts:
        return catalog
    report_drafts(table.name, catalog.columns, catalog.values, notes)
    return replace(catalog, published=published_filter(catalog.columns, catalog.values))


def _folded(
    table: TextTable,
    layout: Layout,
    profiles: dict[str, ColumnProfile],
    values: Values,
    row_ids: list[str],
    settings: Settings,
    notes: list[str],
) -> ParsedCatalog:
    """Make one item of the rows that have each id, and keep its variants."""
    links = layout.links
    kept, repeats = find_repeats(
        row_ids, _content(table, profiles, values), layout.title, links.heads
    )
    link_column = links.column or links.kind_column or links.id_column
    report_repeats(table, row_ids, repeats, link_column, notes)
    ids = [row_ids[row] for row in kept]

    coded = [name for name in profiles if is_code(name) or name in (layout.id, layout.logged)]
    if coded == [layout.id] and not links:
        coded = []  # the only codes are the items' own ids
    columns = {name: code_cells(table, name, profiles[name].cells, notes) for name in coded}
    codes = Codes(columns, row_ids, links.extras | repeats.conflicts.keys())
    markers = [] if settings.drafts else find_draft_markers(layout.columns, values)
    folder = VariantFolder(layout.columns, values, repeats.variants, links, codes, markers)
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


def _content(table: TextTable, profiles: dict[str, ColumnProfile], values: Values) -> Values:
    """Return the columns that tell rows apart, which a saved row number does not."""
    return {
        name: column
        for name, column in values.items()
        if not is_row_counter(name, profiles[name].cells, table.named)
    }


def _reshaped(table: TextTable, settings: Settings, notes: list[str]) -> tuple[TextTable, set[str]]:
    """Expand, drop and gather columns. Also return the columns that --use names."""
    with_role = {key(name) for name, _ in role_settings(settings)} | {key(settings.id or "")}
    named = with_role | set(map(key, settings.use))
    table = expand_objects(table, named)
    table = without_columns(table, settings.drop)
    table = without_blank_columns(table, named)
    table = with_plain_stock(table, notes)
    table, moved = gather_indicators(table, settings, with_role, notes)
    used = {table.find(moved.get(key(name), name), "--use") for name in settings.use}
    return table, used


def _row_ids(
    table: TextTable,
    layout: Layout,
    profiles: dict[str, ColumnProfile],
    values: Values,
    notes: list[str],
) -> list[str]:
    """Return each head row's id, read or derived, or "" for a row that is no item."""
    qualifier = qualifier_of(layout.columns)
    basis = "its values"
    if layout.title:
        basis = " and ".join(shown(name) for name in (layout.title, qualifier) if name)
    needs_id = layout.links.head_mask(len(table))
    needs_id[list(layout.links.group_ids)] = False

    if layout.id is None:
        ids = [""] * len(table)
        to_derive = np.flatnonzero(needs_id)
        if len(to_derive):
            notes.append(
                f"{table.name} has no id column, so each item's id was made from {basis}. --id names a column."
            )
    else:
        cells = id_cells(profiles[layout.id].cells)
        check_ids(table, layout.id, cells, notes)
        ids = [cells.texts[code] for code in cells.codes.tolist()]
        needs_id &= ~cells.filled
        titled = profiles[layout.title].cells.filled if layout.title else np.zeros(len(table), bool)
        left_out = np.flatnonzero(needs_id & ~titled)
        if len(left_out):
            notes.append(
                f"{table.name}: left out {count(len(left_out), 'row')} with no id or title, "
                f"at {table.where(left_out)}."
            )
        to_derive = np.flatnonzero(needs_id & titled)
        if len(to_derive):
            notes.append(
                f"{table.name}, {table.where(to_derive)}: {shown(layout.id)} is empty, "
                f"so an id was made from {basis}."
            )

    for head, group_id in layout.links.group_ids.items():
        ids[head] = group_id
    if not len(to_derive):
        return ids
    return derive_ids(values, layout.title, qualifier, ids, to_derive.tolist())


def _logged_aliases(
    logged: ColumnProfile, row_ids: list[str], ids: list[str], event_counts: Mapping[str, int]
) -> dict[str, str]:
    """Map the log's codes that are also another item's id to the item that the log means.

    Such clashes arise where products and variants are numbered apart.
    """
    cells = id_cells(logged.cells)
    clashing = event_counts.keys() & ids
    rows = np.flatnonzero(cells.rows_where(text in clashing for text in cells.texts)).tolist()
    return {cells.at(row): row_ids[row] for row in rows if row_ids[row] not in ("", cells.at(row))}


def _with_id_column(catalog: ParsedCatalog) -> ParsedCatalog:
    """Give one column the role "id".

    The ids get a new column if they were derived, or if theirs has another role too.
    """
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
    """Record which columns are encoded, and which of their values are only placeholders."""
    columns = catalog.columns
    # The classic encoders treat a placeholder like any other value.
    if settings.encoder == "auto":
        columns = [
            msgspec.structs.replace(
                column, placeholders=placeholders_of(column, catalog.values[column.name])
            )
            for column in columns
        ]
    encoded = used or _encoded_by_default(columns, catalog.values, settings)
    columns = [
        msgspec.structs.replace(column, encoded=column.name in encoded) for column in columns
    ]
    return replace(catalog, columns=columns)


def _encoded_by_default(columns: list[Column], values: Values, settings: Settings) -> set[str]:
    """Return the columns to encode when --use names none."""
    encodable = [column for column in columns if column.role not in _UNENCODED_ROLES]
    # To call a column text or tags, or to give it a weight, is to say that it matters.
    weighted = [name.removeprefix(COLUMN_PREFIX) for name in settings.weights]
    asked_keys = {key(name) for name in [*settings.text, *settings.tags, *weighted]}
    asked = {column.name for column in encodable if key(column.name) in asked_keys}
    return choose_encoded(encodable, values) | asked


def _with_boilerplate(
    catalog: ParsedCatalog, profiles: dict[str, ColumnProfile], notes: list[str]
) -> ParsedCatalog:
    """Record, for each encoded column of text, the sentences that many items share."""
    columns = []
    for column in catalog.columns:
        sentences: tuple[str, ...] = ()
        if column.role == "text" and column.encoded:
            cells = profiles[column.name].cells
            # Only the items' own rows count, or one product in many sizes would pass for many
            # products.
            own_codes = np.unique(cells.codes[catalog.source_rows])
            own_texts = [cells.texts[code] for code in own_codes.tolist()]
            sentences = boilerplate_of(column, own_texts)
        if sentences:
            notes.append(
                f"{shown(column.name)} has {count(len(sentences), 'sentence')} that many items share, such as "
                f"{shown(sentences[0])}. Such boilerplate makes no two items alike."
            )
        columns.append(msgspec.structs.replace(column, boilerplate=sentences))
    return replace(catalog, columns=columns)
