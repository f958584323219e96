"""A content profile: a weighted sum of liked and disliked items, as in Rocchio's feedback."""

from functools import cached_property

import numpy as np

from suchlike_engine.arrays import NO_FLOATS, NO_ROWS, Floats, Rows
from suchlike_engine.content.space import Content, QueryVector
from suchlike_engine.filtering.scope import Scope

# A dislike says less about what is wanted than a like does.
_DISLIKE_FACTOR = 0.5
# Under the `auto` encoder, an item counts half once this many have come after it.
_HALF_LIFE = 20
# An item this far back counts for a thousandth, and is left out.
_MAX_ITEMS = 10 * _HALF_LIFE
# What each of that many items counts, oldest first.
_FADING = np.exp2(-np.arange(_MAX_ITEMS, dtype=np.float32)[::-1] / _HALF_LIFE)


class ContentProfile:
    """The items that a query starts from, and what each weighs in its query vector."""

    def __init__(self, content: Content, rows: Rows, weights: Floats) -> None:
        """`rows` and `weights` are (items,), oldest first, with each item once."""
        if len(rows) > 1:
            weights = np.maximum(weights, _DISLIKE_FACTOR * weights)  # changes only those below 0
            if content.config.encoder == "auto":
                rows = rows[-_MAX_ITEMS:]
                weights = weights[-_MAX_ITEMS:] * _FADING[-len(rows) :]
        self.content = content
        self.rows = rows
        self.weights = weights

    @classmethod
    def of_set(cls, content: Content, rows: Rows) -> "ContentProfile":
        """Return the profile of items that have no order, such as a cart's. Each weighs 1."""
        profile = cls(content, NO_ROWS, NO_FLOATS)
        profile.rows = rows
        profile.weights = np.ones(len(rows), np.float32)
        return profile

    @cached_property
    def query_vector(self) -> QueryVector:
        """The weighted sum of the items, normalised."""
        return self.content.query_vector(self.rows, self.weights)

    @property
    def is_empty(self) -> bool:
        """Whether it is zero: it has no items with content, or its likes and dislikes cancel."""
        return not self.query_vector.length

    def similarities(self, rows: Rows) -> Floats:
        """Return each row's cosine with the profile."""
        return self.content.cosines(self.query_vector, rows)

    def nearest(self, scope: Scope, count: int) -> Rows:
        """Return the `count` rows in scope that have the highest cosines, best first."""
        if self.is_empty:
            return NO_ROWS
        return self.content.nearest(self.query_vector, scope, count).rows
