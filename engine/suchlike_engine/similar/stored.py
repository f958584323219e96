"""What a generation stores for `similar`. Rows are built rows throughout."""

from dataclasses import dataclass

from suchlike_engine.arrays import Array, Floats, Mask, Rows
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.compute.strings import Strings
from suchlike_engine.similar.age_ratings import RatingScheme

ReasonsJson = dict[int, bytes | memoryview]  # each result's `Why`, by its row


@dataclass(frozen=True, eq=False)
class AgeRatings:
    """The audience that each item is for."""

    scheme: RatingScheme
    bands: Array  # (items,) uint8, one of the bands in `age_ratings`


@dataclass(frozen=True, eq=False)
class Refinements:
    """What a score has beside the content cosine.

    Each kind of link is an (items, items) matrix whose columns are sorted within a row. It has no
    rows if there are no such links.
    """

    behaviour: Csr  # the share of its cosine that a pair gains, since the same people chose both
    people: Csr  # what a pair gains for the rare cast, authors and so on that it shares
    works: Csr  # what a pair gains if one names the other
    title_hashes: Array  # (items,), equal for items that may be duplicates
    ratings: AgeRatings | None = None
    # (items + 1,), what an item loses for being in too many lists. The last is for a new item.
    overexposure: Floats | None = None


@dataclass(eq=False)
class StoredReasons:
    """The reasons for each item's first few alternatives, as a secret key gets them."""

    starts: Rows  # (items + 1,). Item i's are from starts[i] up to starts[i + 1]
    rows: Array  # (reasons,) int32, the alternatives
    whys: Strings  # (reasons,), each a `Why` in JSON

    def __post_init__(self) -> None:
        # Reading a few elements is several times quicker through a memoryview than through NumPy.
        self._starts = self.starts.data
        self._rows = self.rows.data

    def of_seed(self, seed: int) -> ReasonsJson:
        """Return a row's reasons by their alternatives. A live row has none."""
        start, rows = self._listed(seed)
        return dict(zip(rows, self.whys.raw_run(start, start + len(rows)), strict=True))

    def of_pair(self, seed: int, row: int) -> memoryview | None:
        """Return why one row is an alternative to another, if that is stored."""
        start, rows = self._listed(seed)
        return self.whys.raw(start + rows.index(row)) if row in rows else None

    def _listed(self, seed: int) -> tuple[int, list[int]]:
        """Return where a row's reasons start, and the alternatives that they are for."""
        if seed + 1 >= len(self._starts):
            return 0, []
        start = self._starts[seed]
        return start, self._rows[start : self._starts[seed + 1]].tolist()


@dataclass(frozen=True, eq=False)
class PreparedArrays:
    """Each item's best alternatives, best first. Item i's are from starts[i] up to starts[i + 1]."""

    starts: Rows  # (items + 1,)
    rows: Array  # (entries,) int32
    scores: Floats  # (entries,)
    cosines: Floats  # (entries,)
    is_whole: Mask  # (items,), whether the list has every item that can be a result
    reasons: StoredReasons


@dataclass(frozen=True, eq=False)
class SimilarArrays:
    """All of it."""

    refinements: Refinements | None = None  # None where a score is the plain cosine
    prepared: PreparedArrays | None = None  # None in a large catalog
    # In their place it may have each item's nearest by content: (items, width) int32, nearest
    # first and padded with -1. A list is then made with no search of the vector index.
    nearest: Array | None = None
