"""Whose each event is."""

from hypothesis import given, settings
from hypothesis import strategies as st
from pandas import DataFrame

from suchlike_indexer.reading import read
from suchlike_schemas.settings import Settings

CATALOG = "id,title\nA,Mug\nB,Cup\n"


def users(dataset):
    return dataset.log["user"].tolist()


def test_anonymous_visits_are_never_one_person(load):
    dataset = load(
        CATALOG, "user_id,session_id,item_id\n,s1,A\n,s1,B\n,s2,A\nguest,,A\n,,B\ns1,s3,A\n,s3,B\n"
    )
    assert users(dataset) == [
        "session:s1",
        "session:s1",
        "session:s2",
        "anonymous:5",
        "anonymous:6",
        "s1",
        "s1",
    ]
    assert dataset.log["anonymous"].tolist() == [True] * 5 + [False] * 2
    assert load(CATALOG, "user,item\nu,A\n" + "NULL,A\n" * 30).log["user"].nunique() == 31
    assert users(load(CATALOG, "session,item\ns1,A\n")) == ["s1"]


def test_a_visitor_keeps_its_id_until_it_signs_in(load):
    dataset = load(
        CATALOG, "user_id,user_pseudo_id,item_id\n,1.2,A\n,3.4,A\nu,3.4,B\n(not set),3.4,B\n"
    )
    assert users(dataset) == ["1.2", "u", "u", "u"]
    assert dataset.log["anonymous"].tolist() == [True, False, False, False]
    assert dataset.visitors == {"3.4": "u"}


def test_ids_that_pandas_wrote_as_floats(load):
    assert users(load(CATALOG, "order_id,visitor_id,item\n1.0,,A\n2.0,7.0,B\n")) == ["order:1", "7"]


def test_a_row_with_no_item_still_signs_a_visitor_in(load):
    assert users(load(CATALOG, "userId,anonymousId,event,sku\n,v,view,A\nu,v,login,\n")) == ["u"]


def test_a_visitor_with_two_users_joins_neither(load):
    dataset = load(CATALOG, "user,visitor_id,item\nu,v,A\nw,v,A\n,v,B\n")
    assert (users(dataset), dataset.visitors) == (["u", "w", "v"], {})


def test_a_visitor_is_not_the_user_who_has_the_same_id(load):
    dataset = load(CATALOG, "user,visitor_id,item\n7,,A\n,7,B\n8,,A\n9,8,B\n")
    assert (users(dataset), dataset.visitors) == (["7", "visitor:7", "8", "9"], {})


def test_a_shared_device_is_no_visitor(load):
    dataset = load(
        CATALOG, "user,device_id,item\nu,till,A\nv,till,A\nw,till,A\n,till,A\n,till,B\n,phone,B\n"
    )
    assert users(dataset)[3:] == ["anonymous:5", "anonymous:6", "phone"]
    assert dataset.visitors == {}


def test_the_device_on_an_order_line_is_a_till(load):
    dataset = load(CATALOG, "order_id,customer_id,Device ID,sku\n1,u,9,A\n2,,9,A\n2,,9,B\n3,,9,B\n")
    assert (users(dataset), dataset.visitors) == (["u", "order:2", "order:2", "order:3"], {})


def test_guests_of_a_shop_are_not_customer_zero(load):
    lines = "order_id,status,customer_id,sku\n1,completed,0,A\n2,completed,0,B\n3,completed,5,B\n"
    assert users(load(CATALOG, lines)) == ["order:1", "order:2", "5"]


def test_strangers_stay_apart_across_files(load, save):
    header = "user,order_id,date,sku\n"
    one = save(header + ",,2024-01-20,A\n,1001,2024-01-20,A\n", "a.csv")
    other = save(header + ",,2024-03-20,B\nu,1001,2024-03-20,B\n", "b.csv")
    dataset = load(CATALOG, [one, other])
    assert users(dataset) == ["anonymous:2", "order:1001", "anonymous:2@2", "u"]
    assert dataset.log["order"].nunique() == 2


def test_a_session_is_shared_between_files_only_within_a_day(load, save):
    views = save("session,date,sku\n1,2024-01-20,A\n2,2024-01-20,A\n", "views.csv")
    carts = save("session,date,sku\n1,2024-01-20,B\n2,2024-05-20,B\n", "carts.csv")
    assert users(load(CATALOG, [views, carts])) == ["1", "2", "1", "2@2"]


def test_an_order_in_two_files_counts_once_and_joins_its_visitor(load, save):
    shop = save("order_id,email,date,sku\nT1,a@example.com,2024-01-20,A\n", "shop.csv")
    site = (
        "user_pseudo_id,event_name,transaction_id,date,item_id\n"
        "v,view_item,,2024-01-20,B\nv,purchase,T1,2024-01-20,A\n"
    )
    dataset = load(CATALOG, [shop, save(site, "site.csv")])
    assert dataset.log["type"].tolist() == ["purchase", "view_item"]
    assert (set(users(dataset)), dataset.visitors) == ({"a@example.com"}, {"v": "a@example.com"})


ID = st.sampled_from(["", "", "1", "2", "3"])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(ID, ID, ID), min_size=1, max_size=8))
def test_a_row_keeps_its_user_and_one_with_no_ids_stands_alone(rows):
    log = DataFrame(rows, columns=["user_id", "visitor_id", "session_id"]).assign(item_id="A")
    found = read(DataFrame({"id": ["A"], "title": ["Mug"]}), log, Settings()).log
    named = set(log["user_id"])
    for ids, user, anonymous in zip(rows, found["user"], found["anonymous"], strict=True):
        assert user == ids[0] or not ids[0]
        assert anonymous == (user not in named)
        assert any(ids) or (found["user"] == user).sum() == 1
