"""Each item's best alternatives among the built items, and their reasons, worked out once.

The build does that for a small catalog. What it has not prepared is kept from its first use: the
items of a large catalog, items that have changed, and the reasons for a key that sees fewer fields.
None of it depends on a request or on any other item's changes, so it stands for the generation.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import NO_ROWS, Rows
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.filtering.scope import Allowed, Scope
from suchlike_engine.similar.duplicates import telling_columns
from suchlike_engine.similar.scoring import Alternatives, ListedScorer, SimilarScorer
from suchlike_engine.similar.stored import ReasonsJson, Refinements, SimilarArrays, StoredReasons
from suchlike_schemas.columns import Item

# A list that is made on first use is this long. A longer one would slow that request down.
LATE_DEPTH = 20
# A worker keeps this many lists, and as many sets of reasons. Together they take about 100 MB.
_MAX_KEPT = 20_000
# A set of reasons grows to no more than this many.
MAX_REASONS = 32

Hidden = frozenset[str]  # the columns that reasons draw on, and that a caller may not see


class Neighbours(NamedTuple):
    """The start of one item's ranking of all built items, whether or not they may be served."""

    best: Alternatives
    is_whole: bool  # no other built item can be a result


@dataclass(slots=True)
class _Kept:
    """What has been worked out for one item since the build."""

    version: Item | None  # the live item that it was worked out for, or None for a built one
    neighbours: Neighbours | None = None
    reasons: dict[Hidden, ReasonsJson] = field(default_factory=dict)


class SimilarModel:
    """A generation's arrays for `similar`, and what requests have added. Snapshots share it."""

    def __init__(self, stored: SimilarArrays | None) -> None:
        stored = stored or SimilarArrays()
        self.refinements = stored.refinements
        self._prepared = stored.prepared
        self._nearest = stored.nearest
        # Both are worked out on first use.
        self._read_columns: frozenset[str] | None = None
        self._telling_columns: list[str] | None = None
        # By built row, or by id for a live item, oldest first. Threads that race only repeat work.
        self._kept: dict[int | str, _Kept] = {}

    def hidden_from(self, visibility: Visibility) -> Hidden:
        """Return what a caller's reasons must do without. With nothing, they are the stored ones."""
        if not visibility.is_public:
            return frozenset()
        if self._read_columns is None:
            self._read_columns = _read_columns(visibility.catalog, self.refinements)
        return self._read_columns.difference(visibility.columns)

    def telling_columns(self, catalog: Catalog) -> list[str]:
        """Return the columns in which a new value may make or unmake a duplicate."""
        if self._telling_columns is None:
            self._telling_columns = telling_columns(catalog)
        return self._telling_columns

    def neighbours(self, catalog: Catalog, seed: int) -> Neighbours | None:
        """Return the seed's list, if it has been made."""
        prepared = self._prepared
        if prepared is None or seed >= catalog.built.size:
            kept = self._find(catalog, seed)
            return kept.neighbours if kept else None
        span = slice(prepared.starts[seed], prepared.starts[seed + 1])
        best = Alternatives(prepared.rows[span], prepared.scores[span], prepared.cosines[span])
        return Neighbours(best, bool(prepared.is_whole[seed]))

    def listed_nearest(self, row: int) -> Rows:
        """Return the built rows that the build found nearest to a row by content, if it kept any."""
        if self._nearest is None or row >= len(self._nearest):
            return NO_ROWS
        padded = self._nearest[row]
        rows: Rows = padded[padded >= 0].astype(np.int64)
        return rows

    def keep_neighbours(self, scorer: SimilarScorer) -> Neighbours:
        """Make the list of a seed that has none, and keep it."""
        listed = self.listed_nearest(scorer.seed)
        if len(listed):
            scorer = ListedScorer(scorer, listed)
        neighbours = find_neighbours(scorer, LATE_DEPTH)
        self._find_or_add(scorer.catalog, scorer.seed).neighbours = neighbours
        return neighbours

    def reasons(self, catalog: Catalog, seed: int, hidden: Hidden) -> ReasonsJson:
        """Return the seed's reasons so far, for keys that these fields are hidden from. Do not change them."""
        kept = self._find(catalog, seed)
        if kept and hidden in kept.reasons:
            return kept.reasons[hidden]
        if not hidden and self._prepared is not None:
            return self._prepared.reasons.of_seed(seed)
        return {}

    def stored_reasons(self, visibility: Visibility) -> StoredReasons | None:
        """Return the build's reasons, unless there are none or they draw on what a caller may not see."""
        if self._prepared is None or self.hidden_from(visibility):
            return None
        return self._prepared.reasons

    def keep_reasons(
        self, catalog: Catalog, seed: int, hidden: Hidden, reasons: ReasonsJson
    ) -> None:
        """Keep these as the seed's reasons."""
        self._find_or_add(catalog, seed).reasons[hidden] = reasons

    def _find(self, catalog: Catalog, seed: int) -> _Kept | None:
        """Return what is kept for the seed, unless it has changed since."""
        key, version = _key_and_version(catalog, seed)
        kept = self._kept.get(key)
        return kept if kept and kept.version is version else None

    def _find_or_add(self, catalog: Catalog, seed: int) -> _Kept:
        kept = self._find(catalog, seed)
        if kept is None:
            if len(self._kept) >= _MAX_KEPT:
                # Dropping the older half at once keeps the cost for each request constant.
                entries = list(self._kept.copy().items())  # a copy, as other threads change it
                self._kept = dict(entries[len(entries) // 2 :])
            key, version = _key_and_version(catalog, seed)
            kept = _Kept(version)
            self._kept[key] = kept
        return kept


def _read_columns(catalog: Catalog, refinements: Refinements | None) -> frozenset[str]:
    """Return every column that a reason may draw on."""
    columns = {name for block in catalog.content.config.blocks for name in block.columns}
    if catalog.built.title_column:
        columns.add(catalog.built.title_column)
    if refinements and refinements.ratings:
        columns |= refinements.ratings.scheme.columns
    return frozenset(columns)


def _key_and_version(catalog: Catalog, seed: int) -> tuple[int | str, Item | None]:
    """A live item's row changes with other items' writes, so it is known by its id."""
    if seed < catalog.built.size:
        return seed, None
    return catalog.id(seed), catalog.layout.item(seed)


def find_neighbours(scorer: SimilarScorer, depth: int) -> Neighbours:
    """Return the seed's `depth` best alternatives among all built items."""
    catalog = scorer.catalog

    def built_rows() -> Allowed:
        return Allowed(np.arange(catalog.size) < catalog.built.size, catalog.built.size)

    scope = Scope(catalog.derived("built rows", built_rows), np.array([scorer.seed]))
    best = scorer.search(scope, depth)
    return Neighbours(best.as_stored(), len(best.rows) < depth)
