"""Count the pairs of items that share a basket, and keep each item's strongest."""

from typing import NamedTuple

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.behaviour.cooccurrence import keep_strongest
from suchlike_engine.compute.jit import kernel
from suchlike_engine.together.links import Links
from suchlike_engine.users.audience import MIN_PEOPLE
from suchlike_indexer.together.baskets import Baskets

# An item is paired with this many lines to each side of it, so a huge basket takes linear time.
_REACH = 48
# About so many links are kept in all. Items share them by their numbers of baskets.
_TOTAL_LINKS = 4_000_000
_MIN_WIDTH = 2
_MAX_WIDTH = 200
# A basket counts half once this share of all baskets have come after it; and the same for "recent".
_HALF_LIFE_SHARE = 0.25
_RECENT_HALF_LIFE_SHARE = 0.04
# The half-life is at least so many baskets, so that a small log is counted almost evenly.
_MIN_HALF_LIFE = 2_000
# Added to an item's weight, so that one basket does not make a perfect link.
_SMOOTHING = 0.5
# In the strength that picks links, what the root of a forward share counts beside the cosine.
_FORWARD_WEIGHT = 0.7
# In a pair that one person made, an item is damped as if it were in at least so many baskets.
_MIN_DAMPED_COUNT = 20
# One that is in fewer loses a little instead, by this power.
_RARITY_POWER = 0.25

# The ways in which a basket is weighted.
_FADED, _RECENT, _BY_LINE = range(3)


class Pairs(NamedTuple):
    """Links, and more numbers about each. Those are (links,)."""

    links: Links
    cosines: Floats
    recent_cosines: Floats
    forward: Floats  # the target's share of what is in the source's baskets
    backward: Floats  # the source's share of what is in the target's
    masses: Floats  # (items,), the smoothed weight of each item's baskets, as in `cosines`
    counts: Rows  # (items,), of baskets

    def damped(self, damping: float) -> Links:
        """Return links of the share of the source's baskets that hold the target, from 0 to 1.

        That is divided by the target's count to the power of `damping`. At 0.5 it is a cosine.
        """
        targets = self.links.targets
        source_masses = np.repeat(self.masses, np.diff(self.links.starts))
        shares = self.cosines * np.sqrt(self.masses[targets] / source_masses)
        # A few people make a pair with a rare item by chance, so it gains nothing from being rare.
        counts = self.counts[targets].astype(np.float32)
        floors = _MIN_DAMPED_COUNT / self.links.people.astype(np.float32) ** 2
        rarities = np.minimum(counts / floors, 1) ** _RARITY_POWER
        strengths = shares * rarities * np.maximum(counts, floors) ** -damping
        return self.links._replace(strengths=strengths.astype(np.float32))


def half_life(baskets: Baskets) -> float:
    """Return after how many later baskets one counts half."""
    return max(_HALF_LIFE_SHARE * len(baskets.users), _MIN_HALF_LIFE)


def link_widths(baskets: Baskets, items: int) -> Rows:
    """Return how many links each item may keep: (items,)."""
    counts = np.bincount(baskets.rows, minlength=items) + 1
    widths: Rows = np.clip(counts * _TOTAL_LINKS // counts.sum(), _MIN_WIDTH, _MAX_WIDTH)
    return widths


def count_pairs(baskets: Baskets, items: int) -> Pairs:
    """Return each item's strongest links. A pair says less, the larger its basket is."""
    sizes = baskets.sizes
    weights = np.empty((len(sizes), 3), np.float32)
    weights[:, _FADED] = baskets.fading(half_life(baskets)) / np.sqrt(sizes)
    recent_half_life = half_life(baskets) * _RECENT_HALF_LIFE_SHARE / _HALF_LIFE_SHARE
    weights[:, _RECENT] = baskets.fading(recent_half_life) / np.sqrt(sizes)
    weights[:, _BY_LINE] = 1 / np.clip(sizes - 1, 1, 2 * _REACH)

    basket_of = baskets.of_lines()
    counts = np.bincount(baskets.rows, minlength=items)
    masses = np.empty((items, 3), np.float32)
    for way in (_FADED, _RECENT):
        masses[:, way] = _SMOOTHING + np.bincount(baskets.rows, weights[basket_of, way], items)
    masses[:, _BY_LINE] = 1 + counts

    # A stable sort keeps each item's lines by user, so people can be counted in one pass.
    lines = np.argsort(baskets.rows, kind="stable")
    firsts = np.append(0, np.cumsum(counts))
    partners = np.bincount(baskets.rows, np.minimum(sizes - 1, 2 * _REACH)[basket_of], items)
    widths = np.minimum(link_widths(baskets, items), partners.astype(np.int64))
    links, totals = _count(baskets, basket_of, lines, firsts, weights, masses, widths)

    at_source: Array = np.repeat(masses, np.diff(links.starts), axis=0)
    at_target: Array = masses[links.targets]
    cosines = totals / np.sqrt(at_source * at_target)
    return Pairs(
        links,
        cosines=cosines[:, _FADED].copy(),
        recent_cosines=cosines[:, _RECENT].copy(),
        forward=np.divide(totals[:, _BY_LINE], at_source[:, _BY_LINE]),
        backward=np.divide(totals[:, _BY_LINE], at_target[:, _BY_LINE]),
        masses=masses[:, _FADED].copy(),
        counts=counts,
    )


@kernel
def _count(
    baskets: Baskets,
    basket_of: Rows,
    lines: Rows,
    firsts: Rows,
    weights: Floats,
    masses: Floats,
    widths: Rows,
) -> tuple[Links, Array]:
    """Return the links, and the sum of each one's baskets' weights: (links, ways).

    Item i is on lines[firsts[i]:firsts[i + 1]]. `weights` is (baskets, ways), and `masses` is
    (items, ways).
    """
    items, ways = masses.shape
    starts = np.zeros(items + 1, np.int64)
    targets = np.zeros(widths.sum(), np.int32)
    strengths = np.zeros(len(targets), np.float32)
    people = np.zeros(len(targets), np.uint8)
    is_common = np.zeros(items, np.bool_)
    totals = np.zeros((len(targets), ways), np.float32)

    # These are by target, for the source in hand.
    sums = np.zeros((items, ways), np.float32)
    # Known people and visitors are counted apart, since visitors hide no known person.
    known = np.zeros(items, np.int32)
    visitors = np.zeros(items, np.int32)
    last_users = np.full(items, -1, np.int32)
    found = np.zeros(items, np.float32)
    touched = np.empty(items, np.int32)
    for source in range(items):
        size = 0
        for line in lines[firsts[source] : firsts[source + 1]]:
            basket = basket_of[line]
            user = baskets.users[basket]
            crowds = visitors if baskets.is_minted[basket] else known
            start = max(baskets.starts[basket], line - _REACH)
            end = min(baskets.starts[basket + 1], line + _REACH + 1)
            for row in baskets.rows[start:end]:
                if last_users[row] < 0:
                    touched[size] = row
                    size += 1
                if last_users[row] != user:
                    last_users[row] = user
                    crowds[row] += 1
                for way in range(ways):
                    sums[row, way] += weights[basket, way]
        # The source was paired with itself too, which counted its people.
        is_common[source] = max(known[source], visitors[source]) >= MIN_PEOPLE

        for row in touched[:size]:
            cosine = sums[row, _FADED] / np.sqrt(masses[source, _FADED] * masses[row, _FADED])
            forward = sums[row, _BY_LINE] / masses[source, _BY_LINE]
            found[row] = cosine + _FORWARD_WEIGHT * np.sqrt(forward)
        found[source] = 0
        first = starts[source]
        last = first + min(max(size - 1, 0), widths[source])
        if last > first:
            keep_strongest(found, touched[:size], targets[first:last], strengths[first:last])
        for link in range(first, last):
            people[link] = min(max(known[targets[link]], visitors[targets[link]]), MIN_PEOPLE)
            for way in range(ways):
                totals[link, way] = sums[targets[link], way]
        starts[source + 1] = last

        for row in touched[:size]:
            known[row] = 0
            visitors[row] = 0
            last_users[row] = -1
            for way in range(ways):
                sums[row, way] = 0
    size = starts[-1]
    return Links(starts, targets[:size], strengths[:size], people[:size], is_common), totals[:size]
