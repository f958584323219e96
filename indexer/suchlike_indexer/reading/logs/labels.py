"""Work on categorical columns of text through their codes, so that a label is examined once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from suchlike_indexer.reading.table import Ints, Mask

Labels = Any  # a pandas Categorical of str


def labelled(labels: Sequence[str | None], codes: Ints) -> Labels:
    """Make the column whose rows have `labels[codes]`.

    Labels may repeat or be None, and a code of -1 is missing.
    """
    merged, categories = pd.factorize(pd.array(labels, dtype="str"))
    # The extra entry is where a code of -1 lands.
    new_codes = np.append(merged, -1).astype(np.int32)
    return pd.Categorical.from_codes(new_codes[codes], categories, validate=False)


def constant(label: str | None, rows: int) -> Labels:
    """Make a column that has one label in every row."""
    return labelled([label], np.zeros(rows, np.int8))


def rows_with(column: Labels, by_label: Sequence[bool] | Mask) -> Mask:
    """Mark the rows whose label is marked in `by_label`, of shape (labels,).

    A row with no label is not marked.
    """
    return np.append(np.asarray(by_label, bool), False)[column.codes]  # type: ignore[no-any-return]


def replaced(column: Labels, rows: Mask, others: Labels) -> Labels:
    """Give the marked rows other labels. `others` has one for each marked row."""
    if not rows.any():
        return column
    others = without_unused(others)
    codes = column.codes.astype(np.int32)
    codes[rows] = np.where(
        others.codes < 0, -1, others.codes.astype(np.int32) + len(column.categories)
    )
    return labelled(column.categories.append(others.categories), codes)


def prefixed(prefix: str, column: Labels) -> Labels:
    """Put a prefix before every label."""
    column = without_unused(column)
    return column.rename_categories(prefix + column.categories)


def without_unused(column: Labels) -> Labels:
    """Drop unused labels, as `remove_unused_categories` does, but without sorting every row."""
    used = np.zeros(len(column.categories) + 1, bool)  # the last is for the code -1
    used[column.codes] = True
    if used[:-1].all():
        return column
    return labelled(column.categories.where(used[:-1]), column.codes)
