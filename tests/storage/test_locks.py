"""Both kinds of lock keep each other out, and let go however their block ends."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from suchlike_engine.storage.disk import locked, locked_briefly


@pytest.mark.parametrize("held", [locked, locked_briefly])
@pytest.mark.parametrize("asked", [locked, locked_briefly])
def test_a_lock_is_refused_while_it_is_held_and_is_free_after_an_error(tmp_path, held, asked):
    path = tmp_path / "live.lock"

    def take(patience):
        with asked(path, patience):
            return True

    with ThreadPoolExecutor(1) as other:
        with pytest.raises(ZeroDivisionError), held(path, 0):
            assert isinstance(other.submit(take, 0.02).exception(), TimeoutError)
            raise ZeroDivisionError
        assert other.submit(take, 0).result()


def test_threads_wait_their_turn_for_a_brief_lock(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def add_one(_):
        with locked_briefly(tmp_path / "counter.lock", 30):
            count = int(counter.read_text())
            time.sleep(0.001)
            counter.write_text(str(count + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(60)))
    assert counter.read_text() == "60"
