import random
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import suchlike
from serving import serving

TOPICS = {
    "Space": "rocket orbit planet alien comet",
    "Cooking": "bread oven pasta sauce flour",
    'Say "AND"': "verse rhyme sonnet stanza metre",
}
EACH = 20
HOSTILE = "</script><script>alert(1)<marquee onstart=alert(2)>"


def catalog(draw):
    rows = [
        {
            "id": f"{words.split()[0]}-{n}",
            "title": f"{words.split()[0].title()} {n}",
            "topic": topic,
            "year": 2000 + n,
            "about": " ".join(draw.choices(words.split(), k=8)),
        }
        for topic, words in TOPICS.items()
        for n in range(EACH)
    ]
    return pd.DataFrame(rows).assign(image="javascript:alert(3)", page="javascript:alert(4)")


def log(draw, ids):
    """Each user keeps to one topic."""
    topics = [ids[start : start + EACH] for start in range(0, len(ids), EACH)]
    events = [
        (f"person-{user}", item) for user in range(90) for item in draw.sample(topics[user % 3], 6)
    ]
    return pd.DataFrame(events, columns=["user", "item"]).assign(
        time=draw.sample(range(10**9, 15 * 10**8), len(events))
    )


def build(out, with_log):
    draw = random.Random(0)
    items = catalog(draw)
    roles = {
        "title": "title",
        "tags": ["topic"],
        "text": ["about"],
        "image": ["image"],
        "link": ["page"],
    }
    events = log(draw, list(items["id"])) if with_log else None
    items.loc[0, "title"] = HOSTILE
    vectors = np.eye(3).repeat(EACH, axis=0) + np.random.default_rng(0).normal(
        0, 0.1, (len(items), 3)
    )
    suchlike.build(items, events, out, vectors=vectors, use=["topic", "about"], **roles).close()
    return out


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return build(tmp_path_factory.mktemp("explorer") / "with-log.idx", with_log=True)


@pytest.fixture(scope="session")
def server(folder):
    with serving(folder, workers=1) as running:
        yield running


@pytest.fixture(scope="session")
def keyed_server(tmp_path_factory):
    """Of an index with no log."""
    keys = {"SUCHLIKE_SECRET_KEYS": "secret" * 4, "SUCHLIKE_PUBLIC_KEYS": "public" * 4}
    with serving(
        build(tmp_path_factory.mktemp("explorer") / "no-log.idx", False), workers=1, env=keys
    ) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """For a module only: while Playwright runs, no other code in this thread can start an event loop."""
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        pytest.skip("The explorer's tests need chromium on PATH")
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """Fails the test on a console error, a dialog or a request beyond loopback, unless it clears `page.faults`."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.faults = faults = []
    local = ("http://127.0.0.1:", "data:", "file:")
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []
