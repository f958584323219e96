"""`total`, `facets`, `sort` and `offset`, against pandas."""

import pandas as pd
import pytest

from catalogs import ids
from suchlike_schemas.errors import InvalidRequest, UnknownField
from suchlike_schemas.queries import Search

FILTERS = {
    None: lambda table: table,
    "in_stock = true AND price < 60": lambda table: table[table.in_stock & (table.price < 60)],
    "brand = Nobody": lambda table: table[:0],
}


@pytest.fixture(scope="module", params=["built", "changed"])
def shop(request, pottery, build_pottery, catalog):
    """An index, and the table that it should answer as."""
    table = catalog.set_index("id", drop=False)
    if request.param == "built":
        return pottery, table.astype({"price": float})
    index = build_pottery()
    changes = [
        {"id": f"p{number}", "price": 500 - number, "brand": "Aaa"} for number in range(0, 400, 9)
    ]
    added = {
        "id": "new",
        "title": "mug large",
        "brand": "Ash",
        "colours": ["pink"],
        "price": 0.5,
        "in_stock": True,
    }
    deleted = [f"p{number}" for number in range(1, 400, 13)]
    index.upsert([*changes, added])
    index.delete(deleted)
    for change in changes:
        table.loc[change["id"], ["price", "brand"]] = change["price"], change["brand"]
    table = pd.concat([table.drop(deleted), pd.DataFrame([added], index=["new"])])
    return index, table.astype({"price": float, "in_stock": bool})


def matches(table, q, filter_text):
    return FILTERS[filter_text](table[table.title.str.contains(q or "")])


@pytest.mark.parametrize("filter_text", FILTERS)
@pytest.mark.parametrize("q", [None, "mug"])
def test_total_and_facets_cover_all_matches(shop, q, filter_text):
    index, table = shop
    expected = matches(table, q, filter_text).drop(["p2", "p3"], errors="ignore")
    facets = ["brand", "colours", "in_stock", "price", "added"]
    hits = index.search(q, filter=filter_text, facets=facets, exclude=["p2", "p3"], offset=3, k=2)
    assert hits.total == len(expected)
    for name in facets[:3]:
        counts = {entry["value"]: entry["count"] for entry in hits.facets[name]}
        assert counts == expected[name].explode().value_counts().to_dict()
        assert list(counts.values()) == sorted(counts.values(), reverse=True)
    for name in facets[3:]:
        values = expected[name].dropna().tolist()
        assert hits.facets[name] == {
            "min": min(values, default=None),
            "max": max(values, default=None),
        }


@pytest.mark.parametrize("sort", ["price", "-price", "-added", "in_stock", "title", "-brand"])
@pytest.mark.parametrize("q", [None, "mug"])
def test_pages_are_sorted_over_all_matches(shop, q, sort):
    index, table = shop
    name = sort.lstrip("-")
    expected = matches(table, q, None)[name].sort_values(ascending=sort == name)
    pages = [ids(index.search(q, sort=sort, offset=offset, k=48)) for offset in range(0, 432, 48)]
    found = [item for page in pages for item in page]
    assert sorted(found) == sorted(expected.index)
    assert list(map(str, table.loc[found, name])) == list(map(str, expected))


def test_equal_values_are_in_order_of_score(pottery):
    hits = pottery.search("mug", sort="-in_stock", k=60)
    assert all(hit.item["in_stock"] for hit in hits)
    assert ids(hits) == ids(pottery.search("mug", filter="in_stock = true", k=60))


@pytest.mark.parametrize(
    "options",
    [
        {"q": "mug"},
        {"q": "mug bowl", "user": "u1"},
        {"user": "u1"},
        {"q": "mug", "diversity": 0.4},
        {"distinct": "price"},
        {"boost": [{"filter": "brand = Own", "by": 3}], "pin": [{"id": "p7", "at": 30}]},
    ],
)
def test_pages_by_offset_hold_each_match_once(pottery, options):
    total = pottery.search(**options).total
    pages = [ids(pottery.search(offset=offset, k=37, **options)) for offset in range(0, total, 37)]
    found = [item for page in pages for item in page]
    assert len(set(found)) == len(found) == total
    assert found == ids(pottery.search(k=1000, **options))
    assert not pottery.search(offset=total, **options)


def test_a_cursor_goes_on_from_an_offset(pottery):
    first = pottery.search("mug", offset=10, k=5)
    second = pottery.search("mug", offset=10, k=5, cursor=first.next)
    assert ids(first) + ids(second) == ids(pottery.search("mug", k=20))[10:]
    assert second.total == first.total


def test_a_category_page_hides_nothing_that_the_user_bought(pottery, catalog):
    bought = ids(pottery.profile("u1").likes)
    hits = pottery.search(user="u1", k=1000)
    assert bought and set(bought) <= set(ids(hits))
    assert hits.total == len(hits) == len(catalog)
    assert ids(hits)[:20] != ids(pottery.search(k=20))


def test_min_score_decides_the_total(pottery):
    hits = pottery.search("mug", min_score=0.2, k=1000)
    assert 0 < hits.total == len(hits) < pottery.search("mug").total


def test_fields_that_cannot_be_counted_or_sorted_are_refused(pottery):
    with pytest.raises(InvalidRequest, match="A facet is of tags"):
        pottery.search(facets=["title"])
    with pytest.raises(UnknownField, match="Did you mean 'price'"):
        pottery.search(sort="-prise")


@pytest.mark.parametrize("options", [{"facets": ["margin"]}, {"sort": "margin"}])
def test_a_public_key_cannot_count_or_sort_by_a_hidden_field(pottery, options):
    with pytest.raises(UnknownField, match=r"Choose from: id, title\.$"):
        pottery._engine.ask(Search(**options), frozenset({"title"}))


def test_a_public_key_counts_no_hidden_item(build_pottery, catalog):
    engine = build_pottery(filter="in_stock = true")
    hits = engine._engine.ask(Search(facets=["brand"]), frozenset({"brand"}))
    shown = catalog[catalog.in_stock]
    assert hits.total == len(shown)
    assert {
        entry["value"]: entry["count"] for entry in hits.facets["brand"]
    } == shown.brand.value_counts().to_dict()
