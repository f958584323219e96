"""Follow the two guides: run their commands and load their snippets, in order and as written.

Their commands are in `bash` blocks, where tests/test_docs.py runs `sh` ones beside the film demo.
"""

import json
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from serving import eventually, serving
from suchlike.cli import main
from suchlike.commands.demo import SHOP_FILES

DOCS = Path(__file__).parents[2] / "docs"
GUIDE = (DOCS / "shop-guide.md").read_text("utf-8")
PUBLISHER_GUIDE = (DOCS / "publisher-guide.md").read_text("utf-8")
ADDRESS = "http://127.0.0.1:8000"


def blocks(step, language, guide=GUIDE):
    [section] = re.findall(rf"^## {step}\. .*?(?=^## |\Z)", guide, re.DOTALL | re.MULTILINE)
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE)


class Reader:
    """Someone who follows the guide, and puts in their own keys, token and port."""

    def __init__(self, capsys, stack):
        self._capsys = capsys
        self._stack = stack
        self.own = {}
        self.server = None

    def adapt(self, text):
        for placeholder, value in self.own.items():
            text = text.replace(placeholder, value)
        return text

    def run(self, step, guide=GUIDE):
        """Run a step's commands, and return what each printed."""
        lines = [line for block in blocks(step, "bash", guide) for line in block.splitlines()]
        return [self._run(shlex.split(self.adapt(line))) for line in lines]

    def _run(self, words):
        if words[0] == "curl":
            command = [*words, "--fail-with-body", "--noproxy", "*"]
            done = subprocess.run(command, capture_output=True, text=True)
            assert done.returncode == 0, (words, done.stdout)
            return json.loads(done.stdout)
        assert words[0] == "suchlike"
        if words[1] == "serve":
            self.server = self._stack.enter_context(serving(*words[2:], workers=1))
            return self.server.url
        assert main(words[1:]) == 0, words
        return self._capsys.readouterr().out.strip()


@pytest.fixture
def reader(tmp_path, monkeypatch, capsys):
    shutil.copy(SHOP_FILES / "products.csv", tmp_path)
    shutil.copy(SHOP_FILES / "orders.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        yield Reader(capsys, stack)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_guide_leads_to_a_shop_with_an_experiment(reader, shopper, site):
    assert re.findall(r"^## (\d+)\. ", GUIDE, re.MULTILINE) == list("12345678")
    page = shopper.page
    assert "All-Season Gas Canister" in reader.run(1)[-1]
    secret_key, browser_key, address = reader.run(2)
    reader.own = {"SECRET_KEY": secret_key, "BROWSER_KEY": browser_key, ADDRESS: address}
    reader.server.key = secret_key
    reader.run(3)

    def show(*snippets):
        """Open a page with what step 4 puts on every page, and these snippets."""
        [consent] = blocks(4, "js")
        parts = ["<!doctype html>", *blocks(4, "html"), f"<script>{consent}</script>", *snippets]
        site.html = reader.adapt("".join(parts))
        shopper.visit(site.address)

    product_page, cart = blocks(5, "html")
    show(product_page)
    expect(page.get_by_role("link", name="Stove").first).to_be_visible()
    with page.expect_response(lambda done: "add_to_cart" in (done.request.post_data or "")):
        shopper.press("Add to cart")
    assert [event["type"] for event in shopper.events()] == ["view", "add_to_cart"]
    page.get_by_role("combobox").fill("kett")
    expect(page.get_by_role("option").first).to_have_text("Whistling Camp Kettle")
    show(cart)
    expect(page.get_by_role("link").first).to_have_text("All-Season Gas Canister")

    home, search = blocks(6, "html")
    show(home)
    expect(page.get_by_role("link")).to_have_count(8)
    show(search)
    expect(page.get_by_role("heading")).to_have_text(re.compile(r"\d+ results for helmet"))

    show(*blocks(7, "html"))
    expect(page.locator("[name=visitor]")).not_to_have_value("")
    reader.own["VISITOR_TOKEN"] = page.locator("[name=visitor]").input_value()
    merge, token, purchase = reader.run(7)
    assert merge["merged"]
    assert token["user_id"] == "c12"
    assert purchase == {"accepted": 1, "unknown": []}

    assert "high-margin" in reader.run(8)[-1]
    show(home)

    def people():
        variants = reader.server.get("/v1/results", scenario="home").json["variants"]
        return sum(variant["people"] for variant in variants.values())

    assert eventually(people, seconds=30) == 1


POSTS = {
    "sourdough-starter": (
        "Feeding a sourdough starter",
        "bread",
        "Flour and water keep wild yeast alive.",
    ),
    "rye": ("A dark rye loaf", "bread", "A sour dough of rye flour, left to rise overnight."),
    "baguettes": (
        "Baguettes at home",
        "bread",
        "Shape the dough, and bake it with steam for a crust.",
    ),
    "flatbread": ("Quick flatbread", "bread", "A dough with no yeast, baked in a pan."),
    "tomatoes": ("Staking tomatoes", "garden", "Tie the stems to canes as the plants grow."),
    "compost": ("A compost heap", "garden", "Turn leaves and peelings into soil."),
    "secret": ("My secret sourdough", "bread", "Flour, water and wild yeast, not ready to tell."),
}


def test_the_publishers_guide_leads_to_related_posts(reader, shopper, site):
    posts = Path("my-site/content/posts")
    posts.mkdir(parents=True)
    for day, (slug, (title, tag, body)) in enumerate(POSTS.items(), 1):
        front = f"title: {title}\ntags: [{tag}]\ndate: 2024-01-0{day}\ndraft: {slug == 'secret'}"
        (posts / f"{slug}.md").write_text(f"---\n{front}\n---\n{body}\n")
    assert re.findall(r"^## (\d+)\. ", PUBLISHER_GUIDE, re.MULTILINE) == list("1234")
    for step in (1, 2, 3):
        reader.run(step, PUBLISHER_GUIDE)
    related = pd.read_csv("related.csv").query("item == 'sourdough-starter'")
    assert set(related.id) == {"rye", "baguettes", "flatbread"}

    key, address = reader.run(4, PUBLISHER_GUIDE)
    reader.own = {"BROWSER_KEY": key, ADDRESS: address}
    site.html = reader.adapt("".join(["<!doctype html>", *blocks(4, "html", PUBLISHER_GUIDE)]))
    shopper.visit(site.address)
    expect(shopper.page.get_by_role("link")).to_have_text(related.title.tolist())
