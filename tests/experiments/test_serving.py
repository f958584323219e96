"""Who gets which variant, and what counting a list costs."""

from collections import Counter

import pytest

import suchlike
from experiments.shop import VARIANTS, buy, click, shown, totals, user_in
from serving import eventually
from storage.samples import on_disk
from suchlike_engine.experiments.serving import count_list, serve
from suchlike_engine.storage.live import list_buffer
from suchlike_schemas import limits


def variants_of(index, scenario, people):
    snapshot = index._engine.snapshot()
    return [serve(snapshot, scenario, f"u{number}").variant for number in range(people)]


def test_people_are_split_evenly_stably_and_afresh_for_each_scenario(index):
    index.set_scenario("home", variants={"a": {}, "b": {}, "c": {}})
    page = variants_of(index, "page", 3_000)
    pairs = Counter(zip(page, variants_of(index, "home", 3_000), strict=True))
    assert len(pairs) == 6 and all(430 < count < 570 for count in pairs.values())
    with suchlike.open(index.path) as other:
        assert variants_of(other, "page", 300) == page[:300]


def test_requests_with_no_user_get_the_first_variant_and_count_apart(index):
    hits = shown(index, None)
    index.add_events([click("ada", "i7", hits), buy("ada", "i7", "o1", 5)])
    no_user = index.results("page").no_user
    assert hits.variant == "plain" and totals(index) == (0, 0, 0, 0, 0)
    assert (no_user.lists, no_user.clicks, no_user.orders, no_user.value) == (1, 1, 1, 5)

    index.set_scenario("home")
    hits = shown(index, None, "home")
    index.add_events([click("ada", "i7", hits)])
    assert hits.variant is None and totals(index, "home") == (0, 1, 1, 0, 0)


@pytest.mark.parametrize(
    "mistake", [{"item": "gone"}, {"filter": "nothing = 1"}, {"fields": ["nothing"]}]
)
def test_a_query_that_fails_is_no_list(index, mistake):
    with pytest.raises(suchlike.Error):
        index.similar(**{"item": "i0"} | mistake, scenario="page", user="ada")
    shown(index, "bob")
    assert totals(index) == (1, 1, 0, 0, 0)


@pytest.mark.parametrize("in_another_worker", [False, True])
def test_a_visitor_keeps_their_variant_when_they_log_in(index, in_another_worker):
    visitor = user_in(index, "dear", "v")
    customer = user_in(index, "plain", "c")
    with suchlike.open(index.path) as other:
        hits = shown(other if in_another_worker else index, visitor)
        index.add_events([click(visitor, "i7", hits)])
        index.merge_users(visitor, customer)
        assert shown(index, customer).variant == "dear"
    index.add_events([buy(customer, "i7", "o1", 5)])
    dear = index.results("page").variants["dear"]
    assert (dear.people, dear.lists, dear.orders) == (1, 2, 1) and totals(index)[0] == 1


def test_a_customer_who_saw_the_other_variant_first_stays_in_it(index):
    visitor = user_in(index, "dear", "v")
    customer = user_in(index, "plain", "c")
    shown(index, customer)
    index.add_events([click(visitor, "i7", shown(index, visitor))])
    index.merge_users(visitor, customer)
    index.add_events([buy(customer, "i7", "o1", 5)])
    assert shown(index, visitor).variant == "plain"
    results = index.results("page")
    plain, dear = results.variants.values()
    assert (plain.people, dear.people, results.switched) == (1, 0, 1)
    # The order is the list's, while the comparison takes the whole person.
    assert (plain.value, dear.value, plain.per_person["value"].mean) == (0, 5, 5)


def test_only_a_change_to_the_variants_starts_a_new_round(index):
    before = variants_of(index, "page", 200)
    hits = shown(index, "u0")
    index.set_scenario("page", k=5, variants=dict(reversed(VARIANTS.items())))
    assert variants_of(index, "page", 200) == before
    assert list(index.results("page").variants) == ["dear", "plain"]

    index.set_scenario("page", variants=VARIANTS | {"dear": {"filter": "price > 8"}})
    index.add_events([click("u0", "i7", hits)])
    assert totals(index) == (0, 0, 0, 0, 0)
    [earlier] = index.results("page").earlier
    assert earlier.variants[hits.variant].clicks == 1
    same = Counter(a == b for a, b in zip(before, variants_of(index, "page", 200), strict=True))
    assert 70 < same[True] < 130

    index.delete_scenario("page")
    index.set_scenario("page", variants=VARIANTS)
    assert totals(index) == (0, 0, 0, 0, 0) and index.results("page").earlier == []


def test_a_list_writes_nothing_itself_and_is_written_soon(index):
    store = index._engine.store
    # With the writer's lock held here, a list that wrote would show in the offsets at once.
    with store.file.exclusive():
        before = store.offsets()
        lists = {shown(index, "ada").list_id for _ in range(5)}
        assert store.offsets() == before and len(lists) == 5
    with suchlike.open(index.path) as other:
        eventually(lambda: totals(other) == (1, 5, 0, 0, 0))


def test_a_flood_of_lists_fills_neither_disk_nor_memory(index, monkeypatch):
    monkeypatch.setattr(limits, "ROUND_PEOPLE", 300)
    monkeypatch.setattr(list_buffer, "_MAX_USERS", 100)
    snapshot = index._engine.snapshot()
    sizes = []
    for wave in range(12):
        for number in range(500):
            count_list(snapshot, serve(snapshot, "page", f"bot {wave} {number}"))
        snapshot.store.flush_lists()
        snapshot.store.file.try_to_empty_log()
        sizes.append(len(on_disk(snapshot.store)))
    people, lists, *_ = totals(index)
    assert 200 < people < 400 and lists == 6_000
    assert sizes[-1] == sizes[5]


def test_lists_wait_in_memory_while_the_store_takes_no_writes(index, caplog):
    store = index._engine.store
    store._refusal = "The store is down."
    shown(index, "ada")
    assert totals(index) == totals(index) == (0, 0, 0, 0, 0)
    assert caplog.text.count("counted in memory") == 1
    store._refusal = None
    assert totals(index) == (1, 1, 0, 0, 0)
