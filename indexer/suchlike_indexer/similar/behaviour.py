"""Link the items that the same people chose, and learn how far such a link may lift a cosine.

A link's strength is the root of a co-occurrence cosine, so being popular earns an item nothing.
"""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.channels import CountedChannel
from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.behaviour.cooccurrence import Sequences, count_links
from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.compute.top_k import distinct, top_places
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.similar.duplicates import NO_HASH
from suchlike_engine.similar.scoring import SimilarScorer
from suchlike_engine.similar.stored import Refinements
from suchlike_engine.similar.terms import BEHAVIOUR
from suchlike_engine.users.event_table import NO_ID
from suchlike_engine.users.histories import Histories
from suchlike_indexer.behaviour.crowds import may_be_public, minted_users
from suchlike_indexer.behaviour.draws import text_keys
from suchlike_indexer.behaviour.sequences import liked_sequences, log_scales
from suchlike_indexer.evaluation.metrics import lead
from suchlike_indexer.similar.kinds import weaken_across_kinds
from suchlike_indexer.similar.links import affordable_width, sorted_links

# Events count as a pair by how few others lie between them, and in part by how little time.
# The lines of one order go with each other, so they are no pair.
_CHANNEL = CountedChannel(
    "similar", mirror="similar", weight=0.0, decay=8, timed_share=0.5, links_one_order=False
)
# The timed part counts half at this share of the log's usual gap between events.
_SESSION_GAP = 0.25
# Added to an item's count before a pair is divided by it, so that chance pairs stay weak.
_SMOOTHING = 15
_MAX_LINKS = 100
# With this share of its events outside orders, a log has enough browsing to go by.
_MIN_BROWSING_SHARE = 0.5
# Of the items' strongest links, the one at this quantile has the full strength of 1.
_FULL_QUANTILE = 0.9

# The lifts that are tried. With the largest, a link of full strength doubles a cosine.
_LIFTS = (0.0, 0.25, 0.5, 0.75, 1.0)
# One person in this many is held out.
_HELD_OUT_ONE_IN = 5
# Lists of this length are judged, for no more items than this.
_K = 10
_MAX_SEEDS = 1_500
# A lift's merit is its hit rate times the share of cosine that its lists keep, to this power. So a
# loss of 1% in likeness must buy 2% more hits.
_LIKENESS_POWER = 2
# A lift must lead content alone by this many standard errors.
_MIN_LEAD = 2.4


class BehaviourLinks(NamedTuple):
    """The links with the lift multiplied in, and that lift."""

    links: Csr
    lift: float


def learn_links(catalog: Catalog, histories: Histories) -> BehaviourLinks:
    """Return the links of a log. There are none if they do not help on held-out people."""
    events = _comparing_events(histories, catalog.size)
    lift = 1.0
    if catalog.content.config.has_content:
        # People and items are drawn by their ids, so that a rebuild draws the same ones.
        is_held_out = (text_keys(histories.users) % _HELD_OUT_ONE_IN == 0)[events.users]
        lift = _choose_lift(catalog, events.take(~is_held_out), events.take(is_held_out))
    if not lift:
        return BehaviourLinks(Csr.empty(), lift)
    links = count_strengths(events, catalog)
    return BehaviourLinks(links._replace(values=links.values * np.float32(lift)), lift)


def _comparing_events(histories: Histories, items: int) -> Sequences:
    """Return the events that best show alternatives, with each person's item once.

    People look at several tents, and then order one with its pegs. So a log that is mostly browsing
    is read without its orders.

    The links of an item that few people had are their histories, so its events are left out. One
    set of links then serves public and secret keys alike.
    """
    events = liked_sequences(histories, items, repeat=True)
    is_browsing = events.orders == NO_ID
    if np.count_nonzero(is_browsing) >= _MIN_BROWSING_SHARE * len(is_browsing):
        events = events.take(is_browsing)
    _, firsts = np.unique(events.users.astype(np.int64) * items + events.rows, return_index=True)
    events = events.take(np.sort(firsts))
    return events.take(may_be_public(events.users, events.rows, items, minted_users(histories)))


def count_strengths(events: Sequences, catalog: Catalog) -> Csr:
    """Return each item's strongest links, from 0 to 1."""
    if not len(events.rows):
        return Csr.empty()
    counts = np.bincount(events.rows, minlength=catalog.size)
    scales = log_scales(events, BehaviourConfig())
    damped = np.sqrt(events.weights / scales.mean_weight / (counts[events.rows] + _SMOOTHING))
    found = count_links(
        _CHANNEL,
        events._replace(weights=damped.astype(np.float32)),
        np.append(0, np.cumsum(counts)),
        np.argsort(events.rows, kind="stable"),
        _SESSION_GAP * scales.usual_gap,
        affordable_width(catalog.size, _MAX_LINKS),
    )
    best = found.values.max(axis=1)
    if not best.any():
        return Csr.empty()
    full = np.float32(np.quantile(best[best > 0], _FULL_QUANTILE))
    links = sorted_links(found)
    links = links._replace(values=np.sqrt(np.minimum(links.values / full, np.float32(1))))
    weaken_across_kinds(links, catalog.content)
    return links


def _choose_lift(catalog: Catalog, training: Sequences, held_out: Sequences) -> float:
    """Return the lift with the best merit at finding what held-out people chose next."""
    strengths = count_strengths(training, catalog)
    has_next = np.flatnonzero((np.diff(held_out.users) == 0) & (np.diff(held_out.steps()) > 0))
    if not len(strengths.values) or not len(has_next):
        return 0.0
    firsts = held_out.rows[has_next]
    seconds = held_out.rows[has_next + 1]
    seeds = np.unique(firsts)
    seeds = np.sort(seeds[np.argsort(text_keys(catalog.built.ids)[seeds])[:_MAX_SEEDS]])
    is_judged = np.isin(firsts, seeds)

    refinements = Refinements(strengths, Csr.empty(), Csr.empty(), np.full(catalog.size, NO_HASH))
    lists = np.full((len(seeds), len(_LIFTS), _K), -1)
    likeness = np.zeros(len(_LIFTS))
    for at, seed in enumerate(seeds.tolist()):
        likeness += _fill_lists(SimilarScorer(catalog, refinements, seed), lists[at])
    shown = lists[np.searchsorted(seeds, firsts[is_judged])]  # (pairs, lifts, k)
    hits = (shown == seconds[is_judged, None, None]).any(axis=2).T.astype(float)  # (lifts, pairs)

    kept = likeness / likeness[0] if likeness[0] > 0 else np.ones(len(_LIFTS))
    best = int(np.argmax(hits.mean(axis=1) * kept**_LIKENESS_POWER))
    return _LIFTS[best] if lead(hits[best], hits[0]) >= _MIN_LEAD else 0.0


def _fill_lists(scorer: SimilarScorer, out: Rows) -> Array:
    """Write the seed's list under each lift into `out`, (lifts, k). Return their summed cosines."""
    catalog = scorer.catalog
    rows = scorer.linked()
    if scorer.query_vector.length:
        scope = Scope(catalog.published(), np.array([scorer.seed]))
        rows = np.concatenate([rows, scorer.nearest(scope, _K).rows])
    rows = distinct(rows)
    cosines: Floats = scorer.cosines(rows)
    gains = scorer.terms(rows, cosines)[BEHAVIOUR]
    likeness = np.zeros(len(_LIFTS))
    for at, lift in enumerate(_LIFTS):
        places, _ = top_places(rows, cosines + lift * gains, _K)
        out[at, : len(places)] = rows[places]
        likeness[at] = cosines[places].sum()
    return likeness
