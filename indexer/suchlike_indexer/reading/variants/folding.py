"""Fold the rows of each product into one item."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from suchlike_engine.catalog.variants import merge_values
from suchlike_indexer.reading.inference.drafts import DraftMarker, find_draft_markers
from suchlike_indexer.reading.inference.parsing import Values, tags_in
from suchlike_indexer.reading.names import PRICE_WORDS, STOCK_WORDS, mentions, vocabulary
from suchlike_indexer.reading.variants.codes import Codes
from suchlike_indexer.reading.variants.links import VariantLinks
from suchlike_indexer.reading.variants.names import is_option
from suchlike_indexer.reading.variants.titles import product_title
from suchlike_schemas.columns import Column, Merge, Value, Variant

_AVAILABLE = STOCK_WORDS | vocabulary("available availability sale vorratig")
_SOLD_OUT = vocabulary("out soldout outofstock unavailable")
# With one of these, a name is that of a setting, such as "Low stock amount" or "Variant Inventory
# Policy".
_SETTINGS = vocabulary("""
    low min max minimum maximum threshold increments notify config cart manage track tracker policy decimal date
""")


class Family(NamedTuple):
    """The rows of a product that has several."""

    parent: int | None  # the row that describes the product, if it is no variant itself
    variants: list[int]  # the published variants
    unpublished: list[int]
    extras: list[int]  # rows that only add a picture

    def by_precedence(self) -> list[int]:
        """Return the rows in the order in which they may supply the product's values."""
        parent = [] if self.parent is None else [self.parent]
        return parent + self.variants + self.unpublished + self.extras


class VariantFolder:
    """Works out each item's values and variants from the values of the file's rows."""

    def __init__(
        self,
        columns: list[Column],
        values: Values,
        later_rows: Mapping[int, list[int]],
        links: VariantLinks,
        codes: Codes,
        markers: Sequence[DraftMarker],
    ) -> None:
        """`later_rows` holds, by each product's head row, its other rows.

        `markers` tell unpublished variants.
        """
        self._values = values
        self._links = links
        self._codes = codes
        self._markers = markers
        self._images = [column.name for column in columns if column.role == "image"]
        self._amounts = [column.name for column in columns if _rule_by_name(column)]
        self._families = {head: self._family(head, rows) for head, rows in later_rows.items()}
        # What a variant holds in these columns says nothing of its product.
        self._unmerged = {links.column, links.kind_column}
        self._unmerged.update(marker.column for marker in find_draft_markers(columns, values))
        self._columns = [self._with_rule(column) for column in columns]

    def columns(self) -> list[Column]:
        """Return the columns, each with the rule by which its variants' values are merged."""
        return self._columns

    def values(self, kept: list[int]) -> Values:
        """Return a value in each column for each of these head rows."""
        return {column.name: self._column_values(column, kept) for column in self._columns}

    def variants(self, kept: list[int], ids: list[str]) -> Iterator[tuple[str, list[Variant]]]:
        """Yield the id and the variants of each item that has a code."""
        merged = [column for column in self.columns() if column.merge]
        for head, item_id in zip(kept, ids, strict=True):
            family = self._families.get(head) or Family(None, [head], [], [])
            variants = {row: self._bare_variant(row) for row in family.by_precedence()}
            if not any(variant.codes for variant in variants.values()):
                continue
            for row in family.unpublished:
                variants[row].kind = "unpublished"
            if family.parent is not None:
                variants[family.parent].kind = "parent"
            for column in merged:
                contributions = self._contributions(column, family)
                if family.unpublished:  # an upsert may publish them
                    held_back = self._contributions(
                        column, family._replace(variants=family.unpublished)
                    )
                    contributions |= {
                        row: value for row, value in held_back.items() if row != family.parent
                    }
                for row, value in contributions.items():
                    variants[row].values[column.name] = value
            worth_keeping = [
                variant for variant in variants.values() if variant.codes or variant.values
            ]
            yield item_id, worth_keeping

    def _bare_variant(self, row: int) -> Variant:
        codes = self._codes.of(row)
        return Variant(list(codes), {}, columns=list(codes.values()))

    def _family(self, head: int, later: list[int]) -> Family:
        """Sort a product's rows into its parent, its variants and its extra pictures."""
        parent = head if head in self._links.parents else None
        rows = later if parent is not None else [head, *later]
        extras = {row for row in later if self._is_extra(row)}
        variants = [row for row in rows if row not in extras]
        unpublished: set[int] = set()
        for marker in self._markers:
            hidden = {row for row in variants if marker.hides(self._values[marker.column][row])}
            is_head_only = all(self._values[marker.column][row] is None for row in later)
            # A mark on every variant, or one that only the first row has, is about the whole
            # product.
            if len(hidden) < len(variants) and not is_head_only:
                unpublished |= hidden
        if len(unpublished) == len(variants):
            unpublished = set()
        return Family(
            parent,
            [row for row in variants if row not in unpublished],
            sorted(unpublished),
            sorted(extras),
        )

    def _is_extra(self, row: int) -> bool:
        """Return whether the row only adds a picture: it has no price, stock or code."""
        if row in self._links.extras:
            return True
        has_image = any(self._values[name][row] is not None for name in self._images)
        has_amount = any(self._values[name][row] is not None for name in self._amounts)
        is_shop = bool(self._amounts)
        return is_shop and has_image and not has_amount and not self._codes.of(row)

    def _with_rule(self, column: Column) -> Column:
        """Give the column its rule for merging variants, if it needs one."""
        if not self._families or column.name in self._unmerged:
            return column
        rule = _rule_by_name(column)
        if rule is None and column.role == "tags" and self._varies(column):
            rule = "union"
        return replace(column, merge=rule, many=column.many or rule == "union")

    def _varies(self, column: Column) -> bool:
        """Return whether two variants of some product have different values."""
        values = self._values[column.name]
        for family in self._families.values():
            present = [values[row] for row in family.variants if values[row] is not None]
            if any(value != present[0] for value in present):
                return True
        return False

    def _contributions(self, column: Column, family: Family) -> dict[int, Value]:
        """Return, by row, the values from which the product's is merged."""
        values = self._values[column.name]
        contributions = {row: values[row] for row in family.variants if values[row] is not None}
        inherited = None if family.parent is None else values[family.parent]
        if family.parent is not None and inherited is not None:
            if column.merge == "min" and family.variants:
                # A variant with no price of its own sells at its parent's.
                contributions = {row: contributions.get(row, inherited) for row in family.variants}
            elif not contributions or (
                is_option(column.name) and len(contributions) < len(family.variants)
            ):
                # The stock is counted on the parent, or a variant comes in any of the parent's
                # sizes.
                contributions = {family.parent: inherited, **contributions}
        if column.merge == "union":
            return {row: tags_in(value) for row, value in contributions.items()}
        return contributions

    def _column_values(self, column: Column, kept: list[int]) -> list[Value]:
        values = self._values[column.name]
        if len(kept) == len(values):
            return values
        items = [
            self._folded(column, row) if row in self._families else values[row] for row in kept
        ]
        if column.merge == "union":
            return [tags_in(value) or None for value in items]
        return items

    def _folded(self, column: Column, head: int) -> Value:
        """Return one product's value in a column."""
        family = self._families[head]
        values = self._values[column.name]
        if column.merge:
            return merge_values(column, list(self._contributions(column, family).values()))
        if family.parent is not None and column.name in self._unmerged:
            return values[family.parent]
        if family.parent is None and column.role == "title":
            return self._title(values, family)
        return merge_values(column, [values[row] for row in family.by_precedence()])

    def _title(self, titles: list[Value], family: Family) -> Value:
        """Return the title of a product that has no parent row."""
        rows = [row for row in family.by_precedence() if titles[row] is not None]
        if len({str(titles[row]) for row in rows}) < 2:
            return titles[rows[0]] if rows else None
        options = [self._values[column.name] for column in self._columns if is_option(column.name)]
        chosen = []  # each row's colour, size and so on
        for row in rows:
            chosen.append([tag for values in options for tag in tags_in(values[row])])
        return product_title([str(titles[row]) for row in rows], chosen)


def _rule_by_name(column: Column) -> Merge | None:
    """Return the rule for merging a price, stock or availability, or None for another column."""
    name = column.name
    if mentions(name, _SETTINGS) and not mentions(name, PRICE_WORDS):
        return None
    if column.role == "number" and mentions(name, PRICE_WORDS):
        return "min"
    if column.role == "flag" and mentions(name, _SOLD_OUT):
        return "min"  # sold out only if every variant is
    if column.role == "flag" and mentions(name, _AVAILABLE):
        return "any"
    if column.role == "number" and mentions(name, STOCK_WORDS) and not mentions(name, _SOLD_OUT):
        return "sum"
    if column.role == "tags" and mentions(name, _AVAILABLE - {"sale"}):
        return "union" if column.many else "any"
    return None
