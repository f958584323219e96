"""Three small indexes, each with one server for all the tests, and a browser.

The browser is Chromium, or Firefox with TEST_BROWSER=firefox; docs/explorer.md has what that needs.
"""

import os
import random
import shutil
import threading
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug import Request, Response
from werkzeug.serving import make_server

import suchlike
from explorer.looking import HOSTILE, PUBLIC_KEY, SECRET_KEY, watched
from serving import serving

TOPICS = {
    "Space": "rocket orbit planet alien comet",
    "Cooking": "bread oven pasta sauce flour",
    'Say "AND"': "verse rhyme sonnet stanza metre",
}
EACH = 20
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60"><circle r="40"/></svg>'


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
    """Each user keeps to one topic, in three orders. Nobody has a topic's last item."""
    topics = [ids[start : start + EACH - 1] for start in range(0, len(ids), EACH)]
    events = []
    for user in range(240):
        times = sorted(draw.sample(range(10**9, 15 * 10**8), 3))
        for at, item in enumerate(draw.sample(topics[user % 3], 6)):
            events.append((f"person-{user}", item, f"{user}-{at // 2}", times[at // 2]))
    return pd.DataFrame(events, columns=["user", "item", "order_id", "time"])


def clustered_vectors(kinds, each):
    noise = np.random.default_rng(0).normal(0, 0.1, (kinds * each, kinds))
    return np.eye(kinds).repeat(each, axis=0) + noise


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """An index with a log."""
    out = tmp_path_factory.mktemp("explorer") / "with-log.idx"
    draw = random.Random(0)
    items = catalog(draw)
    items.loc[0, "title"] = HOSTILE
    suchlike.build(
        items,
        log(draw, list(items["id"])),
        out,
        vectors=clustered_vectors(len(TOPICS), EACH),
        use=["topic", "about"],
        title="title",
        tags=["topic"],
        text=["about"],
        image=["image"],
        link=["page"],
    ).close()
    return out


@pytest.fixture(scope="session")
def index(folder):
    with suchlike.open(folder) as opened:
        yield opened


@pytest.fixture(scope="session")
def prepared(index):
    """The maps and the evaluation, made here so that the server need not start a process for each."""
    index.evaluate()
    for method in ("pca", "tsne"):
        index.map(method)


@pytest.fixture(scope="session")
def server(folder):
    with serving(folder, workers=1) as running:
        yield running


@pytest.fixture(scope="session")
def site():
    """The address of another site, which has an image at every .svg and else an empty page."""

    @Request.application
    def answer(request):
        if request.path.endswith(".svg"):
            return Response(PICTURE, mimetype="image/svg+xml")
        return Response("<!doctype html><title>Another site</title><body>", mimetype="text/html")

    running = make_server("127.0.0.1", 0, answer, threaded=True)
    threading.Thread(target=running.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{running.port}"
    running.shutdown()


def shopify_export(site):
    kinds = {"Helmet": "protects your head", "Saddle": "is soft to sit on", "Lamp": "lights a road"}
    rows = [
        {
            "Handle": f"{kind.lower()}-{n}",
            "Title": f"{kind} {name}",
            "Body (HTML)": f"<p>The {name} {kind.lower()} {does}, in {n + 2} ways.</p>",
            "Vendor": ["Alder", "Birch", "Cedar"][n % 3],
            "Type": kind,
            "Variant Grams": 100 + 7 * n,
            "Variant Inventory Qty": 3 * n,
            "Variant Inventory Policy": ["deny", "continue"][n % 2],
            "Variant Price": 20.5 + n,
            "Variant Compare At Price": 40 + n if n % 2 else None,
            # The lamps have only a path.
            "Image Src": f"{'' if kind == 'Lamp' else site}/{kind.lower()}-{n}.svg",
        }
        for kind, does in kinds.items()
        for n, name in enumerate(["Arc", "Bolt", "Crest", "Dune", "Echo", "Fern", "Glen", "Haze"])
    ]
    return pd.DataFrame(rows)


@pytest.fixture(scope="session")
def shop(tmp_path_factory, site):
    """A server with keys, of a Shopify export with no log. Its own requests use the secret key."""
    out = tmp_path_factory.mktemp("explorer") / "shop.idx"
    with suchlike.build(shopify_export(site), None, out, vectors=clustered_vectors(3, 8)) as built:
        built.map()
    keys = {"SUCHLIKE_SECRET_KEYS": SECRET_KEY, "SUCHLIKE_PUBLIC_KEYS": PUBLIC_KEY}
    with serving(out, workers=1, env=keys) as running:
        running.key = SECRET_KEY
        yield running


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A `server` of four items with no log, and a way to `build` them again with one."""
    out = tmp_path_factory.mktemp("explorer") / "tiny.idx"
    items = pd.DataFrame({"id": list("abcd"), "kind": list("xxyy")})

    def build(events):
        suchlike.build(items, events, out, encoder="onehot", tags=["kind"]).close()

    build(None)
    with serving(out, workers=1) as running:
        yield SimpleNamespace(server=running, build=build)


def on_path(*names):
    return next(filter(None, map(shutil.which, names)), None)


@pytest.fixture(scope="module")
def browser():
    """For a module only: while Playwright runs, no other code in this thread can start an event loop."""
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        if os.environ.get("TEST_BROWSER") == "firefox":
            # This channel drives an ordinary Firefox, by WebDriver BiDi.
            yield playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=on_path("firefox-esr", "firefox"),
                firefox_user_prefs={"dom.w3c_touch_events.enabled": 1},
            )
        elif path := on_path("chromium", "chromium-browser", "google-chrome"):
            yield playwright.chromium.launch(executable_path=path)
        else:
            pytest.skip("The explorer's tests need chromium on PATH")


@pytest.fixture
def page(browser):
    yield from watched(browser.new_page(viewport={"width": 1280, "height": 800}))


@pytest.fixture
def phone(browser):
    yield from watched(browser.new_page(viewport={"width": 390, "height": 700}, has_touch=True))
