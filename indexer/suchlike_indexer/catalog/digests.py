"""Hash the cells of an item, so that a build can tell whether the file or the API changed one.

A cell is one field of the item, one field of one of its variants, or the user's own vector.
Generations store the hashes, so they must stay the same from release to release.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from suchlike_engine.arrays import Floats
from suchlike_engine.catalog.edits import KIND, OWN_VECTOR, Edit, Product, field_key
from suchlike_engine.compute.strings import hash_text
from suchlike_engine.values.cells import as_text, tag_key
from suchlike_schemas.columns import Item, Value

Digests = dict[str, int]  # a hash of the value in each cell

VECTOR_CELL = "\0vector"  # no column has such a name

_VECTOR_DECIMALS = 4  # vectors that agree to this many decimals count as the same


def digests(product: Product, vector: Floats | None) -> Digests:
    """Hash every cell of a product. `vector` is (width,)."""
    by_code = {}
    for variant in product.variants:
        for code in variant.codes:
            by_code[code] = variant.values | {KIND: variant.kind}
    found = dict(_field_digests(product.item, by_code))
    if vector is not None:
        found[VECTOR_CELL] = _vector_digest(vector)
    return found


def edit_digests(edit: Edit) -> Digests:
    """Hash the cells that an edit sets."""
    found = dict(_field_digests(edit.fields or {}, edit.variants))
    if edit.vector and edit.vector_key == OWN_VECTOR:
        found[VECTOR_CELL] = _vector_digest(np.frombuffer(edit.vector, np.float32))
    return found


def variant_cell(key: str, code: str) -> str:
    """Return the cell of a field of the variant with this code. An item's own is its key."""
    return f"{key}\0{code}"


def value_digest(value: Value) -> int:
    """Hash one value.

    It is the same under two roles, such as 10 and "10" or true and 1, and for tags in any order.
    """
    if isinstance(value, list) and len(value) != 1:
        return hash_text("\0".join(sorted(map(tag_key, value))))
    single = value[0] if isinstance(value, list) else value
    if single is None:
        return hash_text("")
    if isinstance(single, bool):
        single = int(single)
    return hash_text(as_text(single))


def _field_digests(fields: Item, variants: Mapping[str, Item]) -> Iterator[tuple[str, int]]:
    for name, value in fields.items():
        yield field_key(name), value_digest(value)
    for code, values in variants.items():
        for name, value in values.items():
            yield variant_cell(field_key(name), code), value_digest(value)


def _vector_digest(vector: Floats) -> int:
    rounded = vector.astype(np.float64).round(_VECTOR_DECIMALS) + 0.0  # the sum turns -0 into 0
    return hash_text(str(rounded.tolist()))
