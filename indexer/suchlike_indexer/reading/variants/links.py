"""Find the rows that are variants of one product, however the export says so."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from suchlike_indexer.reading.inference.ids import id_cells
from suchlike_indexer.reading.inference.profiles import ColumnProfile
from suchlike_indexer.reading.names import PRICE_WORDS, mentions, vocabulary
from suchlike_indexer.reading.table import Cells, Mask
from suchlike_indexer.reading.variants.names import (
    is_code,
    is_option_value,
    is_variant_code,
    plain_name,
)
from suchlike_indexer.reading.variants.titles import share_a_stem


def _names(listed: str) -> frozenset[tuple[str, ...]]:
    """Make a set of column names, each as `plain_name` gives it."""
    return frozenset(plain_name(name) for name in listed.split())


# Columns whose name alone says that rows with one value are one product.
_VARIANT_LINKS = _names("""
    item_group_id item_group_code variant_group variant_group_id variant_of variation_of parent_sku sku_parent
    parent_product parent_product_id parent_product_sku product_parent_id parent_asin master_sku master_product_id
    übergeordnetes_produkt
""")
# Columns that a blog or a tree of categories has too, so the rows must bear the link out.
_DOUBTFUL_LINKS = _names(
    "parent parent_id id_parent post_parent parent_code group_id product_group_id superior genitore"
)
# Columns that hold the product's own id, on each of its variants.
_PRODUCT_IDS = _names("product_id id_product handle product_handle url_handle")
# Columns that say what kind of row each is.
_KIND_NAMES = _names(
    "type typ tipo item item_type row_type field_type fieldtype post_type product_type"
)

_VARIATION = re.compile(r"(?:product_|subscription_)?variation\b|variant$")
_PRODUCT_KIND = "product"
_VARIANT_KINDS = frozenset({"variant", "sku"})
_EXTRA_KINDS = frozenset({"image", "video", "media", "rule"})
_NO_PARENT = frozenset({"", "0", "-", "null", "none", "n/a", "nan"})
_LISTED_SKU = re.compile(r"(?:^|[|,])sku=([^,|]+)")
_SHOP_WORDS = PRICE_WORDS | vocabulary("sku")
# A doubtful link counts if this share of its products have rows with like titles.
_MIN_ALIKE_SHARE = 0.8


@dataclass
class VariantLinks:
    """The rows that belong to another row's product. Those that only repeat an id are not here."""

    # For each such row, its parent row or its group's first.
    heads: dict[int, int] = field(default_factory=dict)
    # Heads that describe the product and are no variant of it.
    parents: set[int] = field(default_factory=set)
    # Rows that hold a picture or a rule, and are no variant either.
    extras: set[int] = field(default_factory=set)
    # By head, the id of a product that has no parent row.
    group_ids: dict[int, str] = field(default_factory=dict)
    column: str | None = None  # the column that names the parent, the group or the variants
    kind_column: str | None = None  # the column that tells products from variants
    # The column that holds the products' ids, if the link settles that.
    id_column: str | None = None

    def __bool__(self) -> bool:
        return bool(self.heads or self.group_ids)

    def head_mask(self, rows: int) -> Mask:
        """Mark the rows that stand for a product. Shape (rows,)."""
        mask = np.ones(rows, bool)
        mask[list(self.heads)] = False
        return mask


def find_links(
    profiles: Mapping[str, ColumnProfile], title: str | None, given_id: str | None
) -> VariantLinks:
    """Link the variants in the first way that the table bears out.

    `given_id` is the column that --id names.
    """
    columns = {name: profile.cells for name, profile in profiles.items()}
    titles = columns[title] if title else None
    return (
        _by_list_of_variants(columns)
        or _by_parent(columns, titles)
        or _by_kind_of_row(columns)
        or _by_product_id(columns, titles, given_id)
        or _by_blank_title(columns, titles, given_id)
    )


def _named(columns: Iterable[str], names: frozenset[tuple[str, ...]]) -> list[str]:
    return [name for name in columns if plain_name(name) in names]


def _rows_by_text(cells: Cells, wanted: Mask) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row in np.flatnonzero(wanted).tolist():
        rows[cells.at(row)].append(row)
    return rows


def _first_rows(cells: Cells) -> dict[str, int]:
    """Return the first row of each of the column's codes."""
    cells = id_cells(cells)
    codes, rows = np.unique(cells.codes, return_index=True)
    return {cells.texts[code]: row for code, row in zip(codes.tolist(), rows.tolist(), strict=True)}


def _by_list_of_variants(columns: Mapping[str, Cells]) -> VariantLinks:
    """Link as Magento does: the parent lists its variants, as "sku=A,color=Red|sku=B"."""
    lists = _named(columns, _names("configurable_variations"))
    skus = _named(columns, _names("sku"))
    if not lists or not skus:
        return VariantLinks()
    cells = columns[lists[0]]
    row_of = _first_rows(columns[skus[0]])
    links = VariantLinks(column=lists[0])
    for parent in np.flatnonzero(cells.filled).tolist():
        for sku in _LISTED_SKU.findall(cells.at(parent)):
            row = row_of.get(sku.strip())
            if row is not None and not cells.filled[row]:
                head = links.heads.setdefault(row, parent)
                links.parents.add(head)
    return links


def _by_parent(columns: Mapping[str, Cells], titles: Cells | None) -> VariantLinks:
    """Link as WooCommerce and Merchant feeds do: a variant names its parent.

    The parent may have no row of its own.
    """
    kind_column, variations = _variation_rows(columns)
    is_shop = any(mentions(name, _SHOP_WORDS) for name in columns)
    for name in _named(columns, _VARIANT_LINKS) + _named(columns, _DOUBTFUL_LINKS):
        cells = id_cells(columns[name])
        linked = cells.rows_where(text.casefold() not in _NO_PARENT for text in cells.texts)
        is_certain = plain_name(name) in _VARIANT_LINKS
        if variations is not None and not is_certain:
            # A WordPress export also gives a parent to attachments and to pages.
            linked &= variations
            is_certain = True
        if not linked.any() or not (is_certain or is_shop):
            continue
        links = _link_groups(name, _rows_by_text(cells, linked), columns, titles)
        links.kind_column = kind_column
        if is_certain or _are_variants(links, titles):
            return links
    return VariantLinks()


def _variation_rows(columns: Mapping[str, Cells]) -> tuple[str | None, Mask | None]:
    """Return the column that calls some rows variations, and those rows."""
    for name in _named(columns, _KIND_NAMES):
        cells = columns[name]
        rows = cells.rows_where(bool(_VARIATION.match(text.casefold())) for text in cells.texts)
        if rows.any():
            return name, rows
    return None, None


def _link_groups(
    column: str, groups: Mapping[str, list[int]], columns: Mapping[str, Cells], titles: Cells | None
) -> VariantLinks:
    """Join each group of rows to the row that its key names, or else to its own first row."""
    codes = {name: _first_rows(cells) for name, cells in columns.items() if is_code(name)}
    ids = [codes[name] for name in codes if mentions(name, frozenset({"id"}))]
    # A key such as "12" may be one row's id and another's SKU. WooCommerce writes an id as "id:12".
    keys_are_ids = mentions(column, vocabulary("id post"))
    others = [rows for name, rows in codes.items() if not mentions(name, frozenset({"id"}))]
    lookups = ids + others if keys_are_ids else others + ids
    grouped = {row for rows in groups.values() for row in rows}
    names_a_group = mentions(column, frozenset({"group"}))

    links = VariantLinks(column=column)
    for key, rows in groups.items():
        code = key.removeprefix("id:")
        searched = lookups if code == key else ids
        named = next((row_of[code] for row_of in searched if code in row_of), None)
        is_parent = named is not None and named not in grouped
        if named is not None and is_parent and names_a_group and not _alike([named, *rows], titles):
            # Groups and items are numbered apart, and this group's number is that of an unrelated
            # item.
            is_parent = False
            code = f"group-{code}"
        if named is not None and is_parent:
            head = named
            links.parents.add(head)
        else:
            head = named if named is not None and named in rows else rows[0]
            links.group_ids[head] = code
        links.heads.update((row, head) for row in rows if row != head)
    return links


def _alike(rows: Iterable[int], titles: Cells | None) -> bool:
    """Return whether the titles of these rows begin alike."""
    return titles is not None and share_a_stem(titles.at(row) for row in rows)


def _are_variants(links: VariantLinks, titles: Cells | None) -> bool:
    """Return whether linked rows are named like their product, as a category's are not."""
    families: dict[int, list[int]] = {}
    for row, head in links.heads.items():
        families.setdefault(head, [head]).append(row)
    alike = sum(_alike(rows, titles) for rows in families.values())
    return alike > 0 and alike >= _MIN_ALIKE_SHARE * len(families)


def _by_kind_of_row(columns: Mapping[str, Cells]) -> VariantLinks:
    """Link as BigCommerce and Wix do: "SKU", "Variant" and "Image" rows follow a "Product"."""
    for name in _named(columns, _KIND_NAMES):
        cells = columns[name]
        kinds = [text.strip().casefold() for text in cells.texts]
        known_kinds = {"", _PRODUCT_KIND} | _VARIANT_KINDS | _EXTRA_KINDS
        if _PRODUCT_KIND not in kinds or not known_kinds.issuperset(kinds):
            continue
        if not any(mentions(other, _SHOP_WORDS) for other in columns):
            continue
        extras = cells.rows_where(kind in _EXTRA_KINDS for kind in kinds)
        variants = cells.rows_where(kind in _VARIANT_KINDS for kind in kinds)
        heads = _heads_above(variants | extras)
        parents = {head for row, head in heads.items() if variants[row]}
        return VariantLinks(heads, parents, set(np.flatnonzero(extras).tolist()), kind_column=name)
    return VariantLinks()


def _heads_above(following: Mask) -> dict[int, int]:
    """Map each marked row to the nearest row above it that is not marked."""
    above = np.maximum.accumulate(np.where(following, -1, np.arange(len(following))))
    rows = np.flatnonzero(following & (above >= 0))
    return dict(zip(rows.tolist(), above[rows].tolist(), strict=True))


def _by_product_id(
    columns: Mapping[str, Cells], titles: Cells | None, given_id: str | None
) -> VariantLinks:
    """Link as Shopify and database dumps do: a variant has its product's id and its own code."""
    product_ids = _named(columns, _PRODUCT_IDS)
    own_codes = [name for name in columns if is_code(name) and name not in product_ids]
    for name in product_ids:
        if given_id not in (None, name) or not own_codes:
            continue
        cells = columns[name]
        repeated = cells.filled & (cells.counts[cells.codes] > 1)
        is_certain = any(map(is_variant_code, own_codes))
        links = VariantLinks(id_column=name)
        for first, *rows in _rows_by_text(cells, repeated).values():
            links.heads.update(dict.fromkeys(rows, first))
        if links and (is_certain or _are_variants(links, titles)):
            return links
    return VariantLinks()


def _by_blank_title(
    columns: Mapping[str, Cells], titles: Cells | None, given_id: str | None
) -> VariantLinks:
    """Link as Squarespace does: later variants have their options, but no title or product id."""
    options = [cells.filled for name, cells in columns.items() if is_option_value(name)]
    if titles is None or not options or (given_id and is_variant_code(given_id)):
        return VariantLinks()
    following = ~titles.filled & np.logical_or.reduce(options)
    for name in _named(columns, _PRODUCT_IDS):
        following &= ~columns[name].filled
    return VariantLinks(_heads_above(following))
