"""An event that was sent live and is also in the next log counts once."""

import random
from datetime import UTC, datetime

import pandas as pd
import pytest

from catalogs import build_five
from suchlike_engine.values.event_types import Action

NOON = 1_704_110_400
HOUR = 3_600


def as_date(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}"


CLOCKS = {
    "the same": lambda seconds: seconds,
    "seconds behind": lambda seconds: seconds - 4,
    "whole minutes": lambda seconds: seconds // 60 * 60,
    "local time": lambda seconds: seconds - 8 * HOUR + 3,
    "a zone of half an hour": lambda seconds: seconds + 5.5 * HOUR,
    "summer time from midway": lambda seconds: (
        seconds + HOUR * (1 if seconds < NOON + 100 * HOUR else 2)
    ),
    "dates": as_date,
    "local dates": lambda seconds: as_date(seconds + 10 * HOUR),
    "none": None,
}


def after_build(tmp_path, sent, logged):
    build_five(out=tmp_path / "index").add_events(sent)
    return build_five(events=pd.DataFrame(logged), out=tmp_path / "index")


def event(item="A", at=NOON, **more):
    return {"user_id": "u", "item_id": item, "timestamp": at, **more}


@pytest.mark.parametrize("clock", CLOCKS)
def test_whatever_the_logs_clock(tmp_path, clock):
    rng = random.Random(0)
    sent = [
        {
            "user_id": rng.choice("uvw"),
            "item_id": rng.choice("ABC"),
            "timestamp": NOON + rng.randrange(200 * HOUR),
        }
        for _ in range(60)
    ]
    logged = pd.DataFrame([*sent, event("E", NOON - 999 * HOUR)])
    if CLOCKS[clock]:
        logged["timestamp"] = logged["timestamp"].map(CLOCKS[clock])
    else:
        del logged["timestamp"]
    assert after_build(tmp_path, [*sent, event("D")], logged).status().events == 62


@pytest.mark.parametrize(
    ("sent", "logged", "events"),
    [
        ([event(), event(at=NOON + 5)], [event()], 2),
        ([event(at=NOON + 600)], [event()], 2),
        ([event(at=NOON + 48 * HOUR)], [event()], 2),
        ([event(), event("B", NOON + 3 * HOUR)], [event(), event("B")], 3),
        ([event(type="purchase")], [event(type="view")], 2),
        ([event(type="purchase")], [event(type="Order Completed")], 1),
        ([event(event_id="e1")], [event(event_id="e2")], 2),
        ([event(event_id="e1")], [event(at=NOON - 99 * HOUR, event_id="e1")], 1),
        ([event(event_id="e1"), event("B", event_id="e1")], [event(event_id="e1")], 2),
    ],
)
def test_only_the_same_event_is_a_twin(tmp_path, sent, logged, events):
    assert after_build(tmp_path, sent, logged).status().events == events


def test_the_twin_keeps_what_only_the_live_event_knew(tmp_path):
    index = after_build(tmp_path, [event(type="purchase", quantity=2)], [event(at=as_date(NOON))])
    events = index._engine.snapshot().histories.events
    assert (events.actions.tolist(), events.quantities.tolist(), events.times.tolist()) == (
        [Action.PURCHASE],
        [2],
        [NOON],
    )


def test_an_impression_is_no_twin_of_a_row_with_no_type(tmp_path):
    assert after_build(tmp_path, [event(type="impression")], [event()]).status().events == 1


@pytest.mark.parametrize("hours", [2, -8])
def test_a_log_in_local_time_keeps_its_order_against_live_events(tmp_path, hours):
    sent = [
        event(type="purchase"),
        event(at=NOON + 600, type="cancel"),
        event("B", type="purchase"),
    ]
    local = NOON + hours * HOUR + 1
    logged = [
        event(at=local, type="purchase"),
        event("B", local, type="purchase"),
        event("B", local + 600, type="refund"),
    ]
    assert after_build(tmp_path, sent, logged).profile("u").likes == []


@pytest.mark.parametrize("at", [as_date(NOON), None])
def test_a_twins_time_does_not_move_a_purchase_past_its_logged_refund(tmp_path, at):
    logged = pd.DataFrame([event(at=at, type="purchase"), event(at=at, type="refund")]).dropna(
        axis=1
    )
    assert after_build(tmp_path, [event(type="purchase")], logged).profile("u").likes == []
