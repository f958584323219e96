"""`recommend` borrows the sentences that are stored for `similar`, only where it would write the same."""

import numpy as np
import pytest

import suchlike
from suchlike.commands.demo import FILES
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.explain.content_reasons import Reasons

SHOP = FILES / "shop"


@pytest.fixture(scope="module")
def shop():
    with suchlike.build(SHOP / "products.csv") as built:
        yield built


def count_borrowed(index, public_fields=None):
    """Check the sentence of every stored pair and of as many others, and count those borrowed."""
    snapshot = index._engine.snapshot()
    visibility = Visibility(snapshot.catalog, public_fields)
    stored = snapshot.similar.stored_reasons(Visibility(snapshot.catalog))
    rows = snapshot.catalog.current[: snapshot.catalog.built.size].tolist()
    pairs = [(rows[seed], rows[row]) for seed in range(len(rows)) for row in stored.of_seed(seed)]
    pairs += map(tuple, np.random.default_rng(0).choice(rows, (len(pairs), 2)).tolist())
    borrowing = Reasons(visibility, snapshot.similar)
    assert borrowing.comparing(pairs) == Reasons(visibility).comparing(pairs)
    return sum(map(bool, borrowing._stored_sentences(pairs)))


def test_they_are_borrowed_unless_a_key_may_not_see_what_they_draw_on(shop):
    assert count_borrowed(shop) > len(shop)
    assert count_borrowed(shop, frozenset(shop._engine.snapshot().catalog.columns)) > len(shop)
    assert count_borrowed(shop, frozenset({"title", "price"})) == 0


@pytest.mark.parametrize(
    "change",
    [{"price": 1}, {"title": "Zebra Kettle"}, {"brand": "Other", "tags": []}, {"status": "draft"}],
    ids=lambda change: next(iter(change)),
)
def test_none_is_borrowed_that_a_change_has_made_untrue(shop, change):
    before = count_borrowed(shop)
    shop.upsert([{"id": item, **change} for item in shop.ids()[len(change) :: 5]])
    assert 0 < count_borrowed(shop) <= before
