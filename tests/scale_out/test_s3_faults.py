"""An S3 server that fails now and then, and how much an idle replica asks of it."""

import itertools
import os
from contextlib import ExitStack, closing

import pytest

from scale_out.proxy import HANG, LOSE_REPLY, TOO_SLOW, proxy_to
from serving import eventually
from storage.samples import build
from suchlike_engine.storage import disk
from suchlike_engine.storage.generations import bucket_folder
from suchlike_engine.storage.generations.bucket import Bucket
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_schemas.errors import StoreUnavailable


@pytest.fixture
def proxy(s3, monkeypatch):
    with proxy_to(s3.port) as server:
        for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr("botocore.retryhandler.delay_exponential", lambda **_: 0)
        s3.s3fs.S3FileSystem.clear_instance_cache()  # each has read the address once
        yield server
        s3.s3fs.S3FileSystem.clear_instance_cache()


def test_a_build_and_a_download_outlast_passing_faults(place, machine, proxy):
    faults = itertools.cycle([500, None, 502, 503, None, LOSE_REPLY, 504, None])
    proxy.fault = lambda method, path: next(faults)
    names = [build(place, value, keep=1) for value in (1, 2)]
    machine("replica")
    with closing(open_folder(place)) as replica:
        assert replica.load().arrays["large"][0] == 2
        assert replica.names() == names[1:]


@pytest.mark.parametrize("fault", [HANG, TOO_SLOW])
def test_a_request_that_times_out_is_sent_again(place, proxy, s3, fault, monkeypatch):
    monkeypatch.setattr(s3.s3fs.S3FileSystem, "read_timeout", 0.5)
    faults = iter([fault])
    proxy.fault = lambda method, path: next(faults, None)
    Bucket(place).write("file", b"sent twice")
    assert Bucket(place).read("file") == b"sent twice"


@pytest.mark.parametrize(
    ("fault", "words"),
    [(500, "answered 500"), (502, "answered 502"), (TOO_SLOW, "later"), (LOSE_REPLY, "not answer")],
)
def test_a_lasting_fault_is_not_blamed_on_the_keys(place, proxy, fault, words):
    proxy.fault = lambda method, path: fault
    with pytest.raises(StoreUnavailable, match=words) as refusal:
        build(place, 1)
    assert "ACCESS_KEY" not in str(refusal.value)


def test_a_wrong_key_is_named_and_not_retried(place, proxy, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another-dummy")
    with pytest.raises(StoreUnavailable, match="AWS_SECRET_ACCESS_KEY"):
        build(place, 1)
    assert len(proxy.requests) == 1


def spoil_the_lock(proxy, faults):
    upcoming = iter(faults)
    proxy.fault = lambda method, path: (
        next(upcoming, None) if method == "PUT" and "/locks/" in path else None
    )


def test_a_lost_reply_to_the_lock_does_not_stop_the_build(place, proxy):
    spoil_the_lock(proxy, [LOSE_REPLY])
    assert build(place, 1).startswith("0001-")


def test_a_build_that_gives_up_on_the_lock_leaves_it_free(place, proxy):
    spoil_the_lock(proxy, [LOSE_REPLY, 403])
    with pytest.raises(StoreUnavailable):
        build(place, 1)
    assert build(place, 1).startswith("0001-")


def test_the_workers_of_a_machine_share_one_look(place, machine, proxy, monkeypatch):
    def take_turn(stamp, seconds):
        is_due = real_take_turn(stamp, seconds)
        turns.append(is_due)
        return is_due

    def let_the_workers_run():
        before = len(turns)
        eventually(lambda: len(turns) > before + 30)

    build(place, 1)
    turns, real_take_turn = [], disk.take_turn
    monkeypatch.setattr(disk, "take_turn", take_turn)
    monkeypatch.setattr(bucket_folder, "POLL_SECONDS", 3600)
    monkeypatch.setattr(bucket_folder, "TURN_SECONDS", 0.01)
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(open_folder(place))) for _ in range(3)]
        for worker in workers:
            worker.current()
        let_the_workers_run()
        stamp = workers[0].path / "looked"
        looks = turns.count(True)
        proxy.requests.clear()
        os.utime(stamp, (0, 0))  # the interval has passed
        eventually(lambda: len(proxy.requests) >= 2)
        let_the_workers_run()
    assert turns.count(True) == looks + 1
    assert {(method, path.rpartition("/")[2]) for method, path in proxy.requests} == {
        ("GET", "keys.json"),
        ("GET", "current"),
    }
