"""Categorical columns of text, worked on through their codes so that a label is examined once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from suchlike_indexer.reading.table import Ints, Mask

Labels = Any  # a pandas Categorical of str


def labelled(labels: Sequence[str | None], codes: Ints) -> Labels:
    """The column whose rows have `labels[codes]`. Labels may repeat or be None, and a code of -1 is missing."""
    merged, categories = pd.factorize(pd.array(labels, dtype="str"))
    return pd.Categorical.from_codes(
        np.append(merged, -1).astype(np.int32)[codes], categories, validate=False
    )


def constant(label: str | None, rows: int) -> Labels:
    return labelled([label], np.zeros(rows, np.int8))


def rows_with(column: Labels, by_label: Sequence[bool] | Mask) -> Mask:
    """The rows whose label is marked. A missing one is not."""
    return np.append(np.asarray(by_label, bool), False)[column.codes]  # type: ignore[no-any-return]


def replaced(column: Labels, rows: Mask, others: Labels) -> Labels:
    """Gives the marked rows other labels. `others` has one for each marked row."""
    if not rows.any():
        return column
    others = without_unused(others)
    codes = column.codes.astype(np.int32)
    codes[rows] = np.where(
        others.codes < 0, -1, others.codes.astype(np.int32) + len(column.categories)
    )
    return labelled(column.categories.append(others.categories), codes)


def prefixed(prefix: str, column: Labels) -> Labels:
    column = without_unused(column)
    return column.rename_categories(prefix + column.categories)


def without_unused(column: Labels) -> Labels:
    """Does what `remove_unused_categories` does, without its sorting of every row."""
    used = np.zeros(len(column.categories) + 1, bool)  # the last is for the code -1
    used[column.codes] = True
    if used[:-1].all():
        return column
    return labelled(column.categories.where(used[:-1]), column.codes)
