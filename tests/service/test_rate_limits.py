"""The rate limiter against a plain token bucket, and which address a request is charged to."""

import random
from ipaddress import ip_network

import pytest

from suchlike_service import rate_limits
from suchlike_service.client_address import client_address
from suchlike_service.problems import RateLimited
from suchlike_service.rate_limits import Charge, Limit, RateLimiter


def test_workers_that_share_a_file_act_as_one_token_bucket(tmp_path, monkeypatch):
    own, common = Limit(8, 16, "own"), Limit(16, 16, "common")
    workers = [RateLimiter([own, common], tmp_path / "limits") for _ in range(2)]
    rng = random.Random(1)
    now = 1_000
    monkeypatch.setattr(rate_limits.time, "monotonic", lambda: now)
    left = {(own, caller): 8 for caller in "abc"} | {(common, "key"): 16}
    refusals = 0
    for _ in range(400):
        passed = rng.choice([0, 0, 1, 2, 9])
        now += passed
        for limit, caller in left:
            left[limit, caller] = min(limit.size, left[limit, caller] + passed * limit.size / 16)
        amount = rng.randint(1, 6)
        payers = [(own, rng.choice("aaabc")), (common, "key")]
        wait = max((amount - left[limit, caller]) * 16 / limit.size for limit, caller in payers)
        charges = [Charge(limit, caller, amount) for limit, caller in payers]
        if wait > 0:
            with pytest.raises(RateLimited) as refusal:
                rng.choice(workers).spend(charges)
            assert refusal.value.retry_seconds == wait
            refusals += 1
        else:
            rng.choice(workers).spend(charges)
            for payer in payers:
                left[payer] -= amount
    assert 50 < refusals < 350


@pytest.mark.parametrize(
    ("peer", "forwarded", "charged"),
    [
        ("2.0.0.1", "", "2.0.0.1"),
        ("2.0.0.1", "1.0.0.1", "2.0.0.1"),
        ("127.0.0.1", "", None),
        ("10.0.0.1", "192.168.0.7", None),
        ("10.0.0.1", "1.0.0.1, 2.0.0.1, 10.0.0.2", "2.0.0.1"),
        ("10.0.0.1", "junk, 2.0.0.1:4711", "2.0.0.1"),
        ("10.0.0.1", "1.0.0.1, 2.0.0.1, 3.0.0.9", "2.0.0.1"),
        ("::ffff:10.0.0.1", "::ffff:2.0.0.1", "2.0.0.1"),
        ("::1", "[2a00:1:2:3ff::9]:443", "2a00:1:2:300::/56"),
        ("10.0.0.1", "?", "unreadable"),
    ],
)
def test_the_client_is_the_last_address_that_is_no_proxy(peer, forwarded, charged):
    environ = {"REMOTE_ADDR": peer, "HTTP_X_FORWARDED_FOR": forwarded}
    assert client_address(environ, [ip_network("3.0.0.0/24")]) == charged
