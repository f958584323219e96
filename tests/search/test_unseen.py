"""What is hidden, deleted or out of date is as if it had never been indexed."""

import msgspec
import numpy as np
import pandas as pd
import pytest

import suchlike
from search.samples import by_words
from suchlike_schemas.queries import Search, Suggest

WORDS = ["helmet", "hammer", "saddle", "paddle", "door", "mat", "the", "crème", "lantern", "xm5"]
# Each is near one of those, or is some of them joined or written otherwise.
SECRETS = ["helmit", "helmeted", "hamper", "sadle", "doormat", "creme", "lanternfish", "zorblax"]
BRANDS = ["Hale", "Hammer Works", "Sable", "The Door"]
ROLES = {"title": "title", "text": "blurb", "tags": "brand", "code": "sku"}


def random_items(seed, numbers, words=WORDS, brands=BRANDS):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": f"item{number:03}",
            "title": " ".join(rng.choice(words, rng.integers(1, 4))),
            "blurb": " ".join(rng.choice(words, rng.integers(3, 9))),
            "brand": str(rng.choice(brands)),
            "sku": f"SK{seed}-{number:03}",
        }
        for number in numbers
    )


def queries():
    rng = np.random.default_rng(0)
    words = WORDS + SECRETS
    texts = words + [word[:length] for word in words for length in (2, 4)]
    texts += [word[:2] + word[3:] for word in words]
    texts += [" ".join(rng.choice(words, 2)) for _ in range(15)]
    texts += ["door mat", '"door mat"', "saddle -zorblax", "hammer without doormat", "crme", "hale"]
    return [
        *texts,
        "item101",
        "item10",
        "SK2-101",
        "sk1-003",
        "SK3-003",
        "BC9000003",
        "sk2-1",
        "lanternn",
    ]


def answers(index, public_fields=None):
    """Every answer. Ties are in the catalog's order, which live changes alter, so hits are by id."""
    found = {}
    for text in queries():
        results = index._engine.ask(Search(q=text, k=100, fields=[]), public_fields)
        hits = {hit.id: msgspec.to_builtins(hit) for hit in results.results}
        suggested = index._engine.suggest(Suggest(q=text, k=100), public_fields)
        titles = {each.id: each.title for each in suggested.suggestions}
        found[text] = (results.corrected, results.total, hits, titles, suggested.values)
    return found


@pytest.fixture(scope="module")
def visible():
    return random_items(1, range(30))


@pytest.fixture(scope="module")
def expected(visible):
    with by_words(visible, **ROLES) as index:
        found = answers(index)
    assert sum(1 for corrected, *_ in found.values() if corrected) > 10
    return found


def secret_items():
    return random_items(2, range(100, 130), SECRETS * 3 + WORDS, ["HALE", "Hamper Co", "Zorblax"])


def test_a_public_key_learns_nothing_of_hidden_items_and_fields(visible, expected):
    items = pd.concat([secret_items().assign(stock=False), visible.assign(stock=True)])
    hidden = random_items(4, range(60), SECRETS, ["Hamper Co", "Zorblax"])
    items = items.assign(
        notes=hidden.blurb.to_numpy(),
        supplier=hidden.brand.to_numpy(),
        barcode=[f"BC9{number:06}" for number in range(60)],
    )
    roles = {"text": ["blurb", "notes"], "tags": ["brand", "supplier"], "code": ["sku", "barcode"]}
    with by_words(items, filter="stock = true", **(ROLES | roles)) as index:
        assert answers(index, frozenset(visible.columns)) == expected
        assert index.search("zorblax").total > 0


def test_nobody_learns_of_drafts(visible, expected):
    items = pd.concat([secret_items().assign(published=False), visible.assign(published=True)])
    with by_words(items, **ROLES) as index:
        assert answers(index) == expected


def test_live_changes_give_what_a_build_of_the_outcome_does(visible, expected):
    stale = random_items(3, range(10), SECRETS)
    built = pd.concat([secret_items(), stale, visible[10:20]]).assign(price=5)
    with by_words(built, **ROLES) as index:
        index.upsert(
            [
                {**item, "vector": [1, 1]}
                for item in random_items(5, range(20, 26), SECRETS).to_dict("records")
            ]
        )
        index.delete(secret_items().id.tolist())
        # One at a time, with searches between, so that segments are made and merged.
        for item in pd.concat([visible[:10], visible[20:]]).to_dict("records"):
            index.upsert({**item, "vector": [1, 1]})
            index.search("helmet")
        text = index._engine.snapshot().catalog.text
        assert 2 < len(text.segments()) < 5
        index.upsert([{"id": item, "price": 9} for item in visible.id[::3]])
        assert index._engine.snapshot().catalog.text is text
        assert answers(index) == expected


def test_an_item_that_came_and_went_leaves_no_trace(visible, expected):
    with by_words(visible, **ROLES) as index:
        index.upsert({"id": "new", "title": "Zorblax helmit", "vector": [1, 1]})
        assert index.search("zorblx").corrected == "zorblax"
        index.delete("new")
        assert answers(index) == expected


def test_a_variants_code_is_searched_only_if_its_column_is_public(tmp_path):
    (tmp_path / "export.csv").write_text(
        "Handle,Title,Variant SKU,Variant Barcode\n"
        "mug,Star Mug,MG100,4006381333900\nmug,,MG200,4006381333931\ntin,Bread Tin,TN300,\n"
    )
    with suchlike.build(tmp_path / "export.csv", encoder="tfidf") as index:
        public = frozenset(["Title", "Variant SKU"])
        totals = [
            index._engine.ask(Search(q=code), public).total for code in ("MG200", "4006381333931")
        ]
    assert totals == [1, 0]
