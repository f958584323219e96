"""Work out the refinements of `similar` and, for a small catalog, every item's list and reasons."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from suchlike_engine.arrays import Array, Floats
from suchlike_engine.behaviour.cooccurrence import Neighbours as ContentNeighbours
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.compute.one_thread import one_thread
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.compute.strings import pack_bytes
from suchlike_engine.compute.top_k import rounded
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.explain.similar_reasons import similar_reasons
from suchlike_engine.similar.duplicates import title_hashes
from suchlike_engine.similar.prepared import Neighbours
from suchlike_engine.similar.scoring import SimilarScorer
from suchlike_engine.similar.stored import PreparedArrays, Refinements, SimilarArrays, StoredReasons
from suchlike_engine.snapshot import Snapshot
from suchlike_indexer.content.vector_indexes import EXACT_UP_TO
from suchlike_indexer.progress import logger
from suchlike_indexer.similar.age_ratings import find_age_ratings
from suchlike_indexer.similar.all_pairs import find_all_lists
from suchlike_indexer.similar.behaviour import learn_links
from suchlike_indexer.similar.nearest import checked_nearest
from suchlike_indexer.similar.overexposure import overexposure
from suchlike_indexer.similar.people import people_links
from suchlike_indexer.similar.works import work_links
from suchlike_schemas.results import Why

# To search for every item takes quadratic time, so a larger catalog makes its lists on first use.
PREPARED_UP_TO = EXACT_UP_TO
# A list has room for the pool that a user's taste reorders, with some filtered out.
_DEPTH = 64
# The first few that may be served get a reason: a page of ten or twelve, with some filtered out.
_EXPLAINED = 16


def prepare_similar(snapshot: Snapshot, by_content: ContentNeighbours | None) -> SimilarArrays:
    """Return all that `similar` needs. A build with a log has found `by_content` already."""
    catalog = snapshot.catalog
    with one_thread():
        refinements = _refinements(snapshot)
        if catalog.size > PREPARED_UP_TO:
            nearest = checked_nearest(catalog, refinements, by_content) if by_content else None
            return SimilarArrays(refinements, nearest=nearest)
        lists = find_all_lists(catalog, refinements, _DEPTH)
        if refinements is not None:
            amounts = overexposure(*_padded(lists))
            refinements = replace(refinements, overexposure=amounts)
            lists = [_after_paying(neighbours, amounts) for neighbours in lists]
        prepared = _packed(catalog, refinements, lists)
    return SimilarArrays(refinements, prepared)


def _refinements(snapshot: Snapshot) -> Refinements | None:
    """Return None where scores are to be plain cosines: for the textbook, or for bare vectors."""
    catalog = snapshot.catalog
    config = catalog.content.config
    has_log = snapshot.manifest.events > 0
    is_bare = config.own_vectors and len(config.blocks) == 1
    if config.encoder != "auto" or (is_bare and not has_log):
        return None

    behaviour = Csr.empty()
    if has_log:
        behaviour, lift = learn_links(catalog, snapshot.histories)
        if lift and config.has_content:
            logger.info(f"Behaviour raises the score of a similar item by up to {lift:.0%}.")
    ratings = find_age_ratings(catalog)
    if ratings is not None:
        logger.info(
            f"{ratings.scheme.column!r} is an audience rating, so no item for adults is similar to "
            "one for children."
        )
    people = people_links(catalog.content)
    works = Csr.empty() if is_bare else work_links(catalog, people)
    return Refinements(behaviour, people, works, title_hashes(catalog), ratings)


def _padded(lists: list[Neighbours]) -> tuple[Array, Floats]:
    """Return the lists' rows and scores, both (items, depth)."""
    rows = np.full((len(lists), _DEPTH), -1)
    scores = np.full((len(lists), _DEPTH), -np.inf, np.float32)
    for seed, (best, _) in enumerate(lists):
        rows[seed, : len(best.rows)] = best.rows
        scores[seed, : len(best.rows)] = best.scores
    return rows, scores


def _after_paying(neighbours: Neighbours, amounts: Floats) -> Neighbours:
    """Take the overexposure off a list's scores.

    An item that falls behind the last place may now be behind others that the list lacks, so it is
    dropped. The list then is still the start of the true ranking.
    """
    best = neighbours.best
    paid = best._replace(scores=best.scores - amounts[best.rows])
    if not neighbours.is_whole:
        scores = rounded(paid.scores)
        floor = rounded(best.scores[-1])
        paid = paid.take((scores > floor) | ((scores == floor) & (paid.rows <= best.rows[-1])))
    return neighbours._replace(best=paid.best(_DEPTH))


def _packed(
    catalog: Catalog, refinements: Refinements | None, lists: list[Neighbours]
) -> PreparedArrays:
    """Lay the lists end to end, with their reasons."""
    return PreparedArrays(
        starts=np.cumsum([0, *(len(best.rows) for best, _ in lists)]),
        rows=np.concatenate([best.rows for best, _ in lists]),
        scores=np.concatenate([best.scores for best, _ in lists]),
        cosines=np.concatenate([best.cosines for best, _ in lists]),
        is_whole=np.array([is_whole for _, is_whole in lists]),
        reasons=_reasons(catalog, refinements, lists),
    )


def _reasons(
    catalog: Catalog, refinements: Refinements | None, lists: list[Neighbours]
) -> StoredReasons:
    """Explain the first few of each list that may be served, unless its seed may not be named."""
    visibility = Visibility(catalog)
    allowed = catalog.allowed().mask
    explained = [
        best.rows[allowed[best.rows]][: _EXPLAINED if is_nameable else 0]
        for (best, _), is_nameable in zip(lists, visibility.items.mask, strict=True)
    ]

    def whys() -> Iterator[Why]:
        for seed, rows in enumerate(explained):
            if len(rows):
                scorer = SimilarScorer(catalog, refinements, seed)
                yield from similar_reasons(scorer, Reasons(visibility), rows.astype(np.int64))

    return StoredReasons(
        starts=np.cumsum([0, *map(len, explained)]),
        rows=np.concatenate(explained),
        whys=pack_bytes(map(msgspec.json.encode, whys())),
    )
