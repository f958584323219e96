"""One `suchlike demo --shop` for all of these tests, and a browser to shop in."""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from explorer.conftest import browser  # noqa: F401
from serving import SUCHLIKE, RunningServer, eventually
from storefront.shopping import Shopper, Site
from suchlike.demo.storefront.server import StorefrontServer

ADDRESSES = re.compile(
    r"Storefront +(?P<storefront>\S+)\s+"
    r"Explorer +http://127.0.0.1:(?P<port>\d+), with the secret key (?P<key>\w+)\s+"
    r"Results +suchlike results \S+"
)


@dataclass
class Shop:
    storefront: str
    service: RunningServer  # with the secret key
    folder: Path


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("shop")
    folder = scratch / "shop.idx"
    command = [*SUCHLIKE, "demo", "--shop", "--port", "0", "--out", str(folder)]
    environment = os.environ | {"SUCHLIKE_WORKERS": "1", "TMPDIR": str(scratch)}
    with (scratch / "log").open("ab") as log:
        process = subprocess.Popen(
            command, stdout=log, stderr=log, env=environment, start_new_session=True
        )
    service = RunningServer(process, scratch / "log")

    def announced():
        assert process.poll() is None, f"The demo stopped:\n{service.log}"
        return ADDRESSES.search(service.log)

    try:
        addresses = eventually(announced)
        service.port = int(addresses["port"])
        service.key = addresses["key"]
        yield Shop(addresses["storefront"], service, folder)
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        service.kill()


@pytest.fixture(scope="module")
def site():
    """A real server, since Chromium lets no page that Playwright made up call a loopback address."""
    with StorefrontServer(0) as server:
        site = Site(server.address)
        server.start(site)
        yield site
        server.shutdown()


@pytest.fixture
def shopper(browser):  # noqa: F811
    """Fails the test on an exception in a page, a dialog or a breach of the page's policy."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        shopper = Shopper(context)
        yield shopper
    assert shopper.faults == []
