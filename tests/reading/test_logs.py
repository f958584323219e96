import json

import numpy as np
import pandas as pd
import pytest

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
        [{"user": {"id": u}, "data": {"sku": i}, "event": e, "stars": r, "ts": t} for u, i, e, r, t in EVENTS]
    ),
    "movielens names": named("userId,movieId,action,rating,timestamp"),
    "shop names": named("Customer ID,SKU,Event Type,Book-Rating,Ordered At"),
    "prefixed names": named("shop_user_id,target,interaction,score,created_at"),
    "no header": frame().to_csv(index=False, header=False),
    "spreadsheet days": frame(time=[time / 86_400 + 25_569 for time in TIMES]).to_csv(index=False),
    "decimal commas": frame().to_csv(index=False, sep=";", decimal=","),
    "milliseconds": frame(time=[TIMES[0] * 1000, TIMES[1], TIMES[2] * 1000]).to_csv(index=False),
    "date and time apart": spelled("%d.%m.%Y;%H:%M:%S").replace("time", "date,time").replace(";", ","),
    **{
        pattern: spelled(pattern)
        for pattern in (
            *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.000 UTC", "%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p"),
            *("%a, %d %b %Y %H:%M:%S +0000", "%a %b %d %H:%M:%S UTC %Y"),
        )
    },
}


@pytest.mark.parametrize("kind", LOGS)
def test_a_log_reads_the_same_however_it_is_saved(load, kind):
    log = load(CATALOG, LOGS[kind]).log
    assert log[COLUMNS].values.tolist() == EVENTS
    assert list(map(str, log.dtypes)) == ["category"] * 5 + ["bool"] + ["float64"] * 4 + ["str"]


def test_the_least_that_a_log_needs(load):
    log = load(CATALOG, "user,item\nu,7\n").log
    assert log[["type", "rating", "time", "event_id"]].isna().all(axis=None)


def test_the_item_is_the_column_that_matches_the_catalog(load):
    assert load(CATALOG, "user,product_id,sku\nu,55,007\n").log["item"].tolist() == ["007"]
    assert load(CATALOG, "007,u1,5\n7,u2,4\n").log[["user", "item"]].values.tolist() == [["u1", "007"], ["u2", "7"]]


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
        ("user,item\n", "has no events"),
        ("user,item,time\nu,7,01/02/2024 10:00\n", "--day-first"),
        ("user,item,time\nu,7,soon\n", "line 2. 'soon' is not a time"),
    ],
)
def test_refusals(load, log, message):
    with pytest.raises(InvalidInput, match=message):
        load(CATALOG, log)


def test_settings_name_the_columns(load):
    log = load(CATALOG, "who;what;n;key\nu;7;2;e1\n", log_user="WHO", log_item="what", log_rating="n", log_id="key").log
    assert log[["user", "item", "rating", "event_id"]].values.tolist() == [["u", "7", 2, "e1"]]


def test_a_guess_can_be_turned_off(load):
    assert load(CATALOG, "user,item,score\nu,7,93\n", log_rating="none").log["rating"].isna().all()


def test_anonymous_visits_are_never_one_person(load):
    with_sessions = load(CATALOG, "user_id,session_id,item_id\n,s1,7\n,s1,NA\n,s2,7\nguest,,7\n,,NA\ns1,s3,7\n").log
    assert with_sessions["user"].tolist() == [
        "session:s1",
        "session:s1",
        "session:s2",
        "anonymous:5",
        "anonymous:6",
        "s1",
    ]
    assert len(with_sessions["user"].cat.categories) == 5
    assert load(CATALOG, "user,item\n,7\n,NA\n").log["user"].nunique() == 2
    assert load(CATALOG, "user,item\nu,7\n" + "NULL,7\n" * 30).log["user"].nunique() == 31
    assert load(CATALOG, "session,item\ns1,7\n").log["user"].tolist() == ["s1"]


def test_bad_and_missing_times_and_ratings(load):
    dataset = load(CATALOG, "user,item,rating,date\nu,7,5,2024-01-25\nu,7,,\nu,7,good,soon\nu,7,1,20240126\n")
    np.testing.assert_array_equal(dataset.log["rating"], [5, np.nan, np.nan, 1])
    np.testing.assert_array_equal(dataset.log["time"], [1706140800, np.nan, np.nan, 1706227200])
    assert ["line 4" in note for note in dataset.notes] == [True, True, False]


def test_ratings_in_words_are_types(load):
    assert load(CATALOG, "user,item,rating\nu,7,Like\nu,NA,dislike\n").log["type"].tolist() == ["like", "dislike"]


def test_an_event_id_that_keeps_repeating_is_not_trusted(load):
    assert load(CATALOG, "user,item,event_id\n" + "u,7,1\n" * 5).log["event_id"].isna().all()
