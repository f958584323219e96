import json

import numpy as np
import pandas as pd
import pytest

from suchlike.cli import main
from suchlike_schemas.errors import InvalidInput

CATALOG = "id,title\n007,A\n7,B\nNA,C\n"
TIMES = [1706176800, 1706959800, 1710407730]
EVENTS = [
    ["null", "007", "view", 4.5, TIMES[0]],
    ["007", "7", "purchase", 3, TIMES[1]],
    ["7", "NA", "view", 1, TIMES[2]],
]
COLUMNS = ["user", "item", "type", "rating", "time"]


def frame(**columns):
    return pd.DataFrame(EVENTS, columns=COLUMNS).assign(**columns)


def spelled(pattern):
    return frame(time=pd.to_datetime(TIMES, unit="s").strftime(pattern)).to_csv(index=False)


def named(header):
    return frame().to_csv(index=False, header=header.split(","))


LOGS = {
    "frame": frame(time=pd.to_datetime(TIMES, unit="s", utc=True).tz_convert("Asia/Tokyo")),
    "parquet": frame(
        time=pd.to_datetime(TIMES, unit="s"), type=pd.Categorical(["View", "purchase", "VIEW"])
    ).to_parquet(),
    "json lines": frame().to_json(orient="records", lines=True),
    "nested": json.dumps(
        [
            {"user": {"id": u}, "data": {"sku": i}, "event": e, "stars": r, "ts": t}
            for u, i, e, r, t in EVENTS
        ]
    ),
    "movielens names": named("userId,movieId,action,rating,timestamp"),
    "shop names": named("Customer ID,SKU,Event Type,Book-Rating,Ordered At"),
    "prefixed names": named("shop_user_id,target,interaction,score,created_at"),
    "no header": frame().to_csv(index=False, header=False),
    "spreadsheet days": frame(time=[time / 86_400 + 25_569 for time in TIMES]).to_csv(index=False),
    "decimal commas": frame().to_csv(index=False, sep=";", decimal=","),
    "milliseconds": frame(time=[TIMES[0] * 1000, TIMES[1], TIMES[2] * 1000]).to_csv(index=False),
    "date and time apart": spelled("%d.%m.%Y;%H:%M:%S")
    .replace("time", "date,time")
    .replace(";", ","),
    **{
        pattern: spelled(pattern)
        for pattern in (
            *(
                "%Y-%m-%dT%H:%M:%SZ",
                "%Y-%m-%d %H:%M:%S.000 UTC",
                "%d/%m/%Y %H:%M:%S",
                "%m/%d/%y %I:%M:%S %p",
            ),
            *("%a, %d %b %Y %H:%M:%S +0000", "%a %b %d %H:%M:%S UTC %Y"),
        )
    },
}


@pytest.mark.parametrize("kind", LOGS)
def test_a_log_reads_the_same_however_it_is_saved(load, kind):
    log = load(CATALOG, LOGS[kind]).log
    assert log[COLUMNS].values.tolist() == EVENTS
    assert list(map(str, log.dtypes)) == ["category"] * 6 + ["bool"] + ["float64"] * 4 + ["str"]


def test_the_least_that_a_log_needs(load):
    log = load(CATALOG, "user,item\nu,7\n").log
    assert log[["type", "rating", "time", "event_id"]].isna().all(axis=None)


def test_the_item_is_the_column_that_matches_the_catalog(load):
    assert load(CATALOG, "user,product_id,sku\nu,55,007\n").log["item"].tolist() == ["007"]
    assert load(CATALOG, "007,u1,5\n7,u2,4\n").log[["user", "item"]].values.tolist() == [
        ["u1", "007"],
        ["u2", "7"],
    ]


def test_unknown_items_are_kept_and_counted(load):
    dataset = load(CATALOG, "user,item\nu,7\nu,ghost\nu,\nu,NA\nu,7\n")
    assert dataset.log["item"].tolist() == ["7", "ghost", "NA", "7"]
    assert "no item, at line 4" in dataset.notes[0]
    assert "3 of 4 events (75%) match an item" in dataset.notes[1] and "'ghost'" in dataset.notes[1]


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("user,item\nu,x1\n", "'x1'.*'007'"),
        ("who,item\nu,7\n", "--log-user, one of: 'who', 'item'"),
        ("user,item,event,order_id\nu,,refund,1\n", "only undoes orders"),
        ("user,item\n", "has no events"),
        ("user,item,time\nu,7,01/02/2024 10:00\n", "--day-first"),
        ("user,item,time\nu,7,soon\n", "line 2. 'soon' is not a time"),
    ],
)
def test_refusals(load, log, message):
    with pytest.raises(InvalidInput, match=message):
        load(CATALOG, log)


def test_settings_name_the_columns(load):
    log = load(
        CATALOG,
        "who;what;n;key\nu;7;2;e1\n",
        log_user="WHO",
        log_item="what",
        log_rating="n",
        log_id="key",
    ).log
    assert log[["user", "item", "rating", "event_id"]].values.tolist() == [["u", "7", 2, "e1"]]


def test_a_guess_can_be_turned_off(load):
    assert load(CATALOG, "user,item,score\nu,7,93\n", log_rating="none").log["rating"].isna().all()


def test_bad_and_missing_times_and_ratings(load):
    dataset = load(
        CATALOG, "user,item,rating,date\nu,7,5,2024-01-25\nu,7,,\nu,7,good,soon\nu,7,1,20240126\n"
    )
    np.testing.assert_array_equal(dataset.log["rating"], [5, np.nan, np.nan, 1])
    np.testing.assert_array_equal(dataset.log["time"], [1706140800, np.nan, np.nan, 1706227200])
    assert ["line 4" in note for note in dataset.notes] == [True, True, False]


def test_ratings_in_words_are_types(load):
    assert load(CATALOG, "user,item,rating\nu,7,Like\nu,NA,dislike\n").log["type"].tolist() == [
        "like",
        "dislike",
    ]


def test_an_event_id_that_keeps_repeating_is_not_trusted(load):
    assert load(CATALOG, "user,item,event_id\n" + "u,7,1\n" * 5).log["event_id"].isna().all()


@pytest.mark.parametrize("name", ["weight", "plays", "playcount", "Listen Count"])
def test_play_counts_are_quantities_and_no_purchases(load, name):
    log = load(CATALOG, f"userID,artistID,{name}\nu,7,900\nu,NA,1\n").log
    assert log["quantity"].tolist() == [900, 1]
    assert set(log["type"]) == {"play"} and log["rating"].isna().all()


def test_a_place_in_a_sequence_is_no_order(load):
    log = load(CATALOG, "user,item,order\nu,7,1\nu,NA,2\nv,7,1\nv,007,2\n").log
    assert log[["type", "order"]].isna().all(axis=None)


def test_settings_name_the_other_columns(load):
    flags = {
        "log_visitor": "a",
        "log_session": "b",
        "log_order": "c",
        "log_quantity": "d",
        "log_value": "e",
    }
    log = load(CATALOG, "item,a,b,c,d,e\n7,v,s,o,2,9.5\n", **flags).log
    assert log[["user", "session", "order", "quantity", "value"]].values.tolist() == [
        ["v", "s", "o", 2, 9.5]
    ]


def test_each_file_has_its_own_columns_and_format(load, save):
    views = save('{"who": "u", "sku": "7"}\n', "views.jsonl")
    orders = save("Order No.;Customer;Product ID;Qty;Price\n1;u;007;2;1,50\n", "orders.csv")
    returns = save("order_id,sku\n1,007\n", "returns-2024.csv")
    dataset = load(CATALOG, [views, orders, returns, views], log_visitor="who")
    assert dataset.log["type"].tolist() == ["view", "purchase", "return"]
    assert dataset.log["user"].tolist() == ["visitor:u", "u", "u"]
    assert dataset.log["value"][1] == 3
    with pytest.raises(InvalidInput, match="--log-user: no log has a column 'whom'"):
        load(CATALOG, [orders, returns], log_user="whom")


def test_one_file_that_matches_nothing_is_refused(load, save):
    with pytest.raises(InvalidInput, match="No event in b.csv"):
        load(CATALOG, [save("user,item\nu,7\n", "a.csv"), save("user,item\nu,x\n", "b.csv")])


def test_inspect_says_what_events_count_for(save, tmp_path, capsys):
    views = save(
        "user,visitor_id,item,event\nu,,7,view\n,v1,7,frobnicate\n,v2,7,Product Removed\n", "a.csv"
    )
    ratings = save("user,item,rating\nu,7,9\nw,NA,2\n", "b.csv")
    arguments = ["inspect", str(save(CATALOG)), "--events", str(views), "--events", str(ratings)]
    assert not main(arguments)
    printed = " ".join(capsys.readouterr().out.split())
    assert "5 events by 2 users and 2 anonymous visitors" in printed
    assert "product removed 1 remove from cart, weight 0" in printed
    assert "Not known: 'frobnicate'." in printed
    assert "Ratings are 1 to 10: a high one is a like" in printed
    assert not main([*arguments, "--json", "--toml", str(tmp_path / "roles.toml")])
    report = json.loads(capsys.readouterr().out)
    assert (report["log"]["users"], report["log"]["matched"], report["events"]["visitors"]) == (
        2,
        5,
        2,
    )
    assert not main([*arguments, "--json", "--config", str(tmp_path / "roles.toml")])
    assert json.loads(capsys.readouterr().out)["events"] == report["events"]
