"""suchlike.js on bare pages, under a strict policy, against the demo's service."""

import re
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect

HOSTILE = '"><img src=x onerror=alert(1)><script>alert(2)</script>{id}'
SEARCH_BOX = """
    <suchlike-search link="/products/{id}">
      <form action="/search"><input type="search" name="q" aria-label="Search"></form>
    </suchlike-search>"""
SIMILAR = (
    '<suchlike-list kind="similar" item="duo-cook-set" heading="Similar" k="3"></suchlike-list>'
)


@pytest.fixture(scope="module")
def browser_key(shop):
    with build_opener(ProxyHandler({})).open(shop.storefront) as response:
        return re.search(r'data-key="(\w+)"', response.read().decode())[1]


@pytest.fixture
def show(shopper, shop, site, browser_key):
    """Return a function that opens a page with the script and this body."""
    service = shop.service.url
    site.headers["Content-Security-Policy"] = (
        f"default-src 'none'; script-src {service}; connect-src {service}; img-src 'self'; "
        "require-trusted-types-for 'script'"
    )

    def show(body, attributes=""):
        site.html = (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            f'<script src="{service}/v1/suchlike.js" {attributes} data-key="{browser_key}"></script>'
            f"{body}"
        )
        shopper.page.goto(site.address)
        return shopper.page

    return show


def hold(page, route):
    """Keep the requests for a route from the service, and return the list that they gather in."""
    held = []
    page.route(f"**/v1/{route}", lambda request: held.append(request))
    return held


def test_a_list_with_no_template_is_a_heading_and_links(show, shop, site):
    page = show(SIMILAR)
    hits = shop.service.get("/v1/similar", item="duo-cook-set", k=3).json["results"]
    expect(page.get_by_role("heading")).to_have_text("Similar")
    expect(page.get_by_role("link")).to_have_count(3)
    expect(page.get_by_role("link").first).to_have_text(hits[0]["item"]["title"])
    address = site.address + hits[0]["item"]["url"]
    expect(page.get_by_role("link").first).to_have_attribute("href", address)


def test_catalog_text_stays_text(show, shopper, shop):
    addresses = ["javascript:alert(3)", "\x01JaVaScript:alert(4)", "data:text/html,<script>", ""]
    items = [
        {
            "id": f"zanzibar/{number}?",
            "title": f"Zanzibar {HOSTILE}",
            "brand": "Zanzibar",
            "price": 5,
            "url": address,
            "image": address,
        }
        for number, address in enumerate(addresses)
    ]
    assert shop.service.post("/v1/items", {"items": items}).json["accepted"] == 4
    try:
        page = show("""
            <suchlike-list kind="search" filter="brand = Zanzibar"><template>
              <p data-each>
                <a class="own" href="{url}" title="{title}">{title}</a> <img src="{image}">
                <a class="made" href="/products/{id}">{price|EUR}</a> <object name="{title}"></object>
              </p>
            </template></suchlike-list>
            <suchlike-search link="{url}" fields="url"><form action="/search"><input name="q"></form></suchlike-search>
        """)
        expect(page.locator(".own")).to_have_text([f"Zanzibar {HOSTILE}"] * 4)
        expect(page.locator(".own").first).to_have_attribute("title", f"Zanzibar {HOSTILE}")
        expect(page.locator(".own[href], img, body script")).to_have_count(0)
        expect(page.locator(".made[href$='/products/zanzibar%2F0%3F']")).to_have_text("€5.00")
        expect(page.locator("object").first).to_have_attribute("name", "{title}")

        page.get_by_role("combobox").fill("zanzib")
        page.get_by_role("option", name=f"Zanzibar {HOSTILE}").first.click()
        # With no address fit to go to, it searches for the title.
        page.wait_for_url("**/search?q=Zanzibar*")

        shopper.visit(f"{shop.storefront}/search?{urlencode({'q': f'Zanzibar {HOSTILE}'})}")
        expect(page.locator("h1")).to_contain_text(HOSTILE)
        assert shopper.titles("search")[0] == f"Zanzibar {HOSTILE}"
    finally:
        shop.service.delete("/v1/items", id=[item["id"] for item in items])


def test_the_search_box_by_keyboard(show):
    page = show(SEARCH_BOX)
    box = page.get_by_role("combobox")
    box.fill("skarv")
    expect(page.get_by_role("option", name="Skarvik", exact=True)).to_be_visible()
    box.press("Escape")
    expect(box).to_have_attribute("aria-expanded", "false")
    expect(box).to_have_value("skarv")

    box.fill("whistling")
    first = page.get_by_role("option").first
    expect(first).to_have_text("Whistling Camp Kettle")
    expect(page.get_by_role("status")).to_contain_text("Suggestions: ")
    box.press("ArrowDown")
    expect(first).to_have_attribute("aria-selected", "true")
    expect(box).to_have_attribute("aria-activedescendant", first.get_attribute("id"))
    box.press("Enter")
    page.wait_for_url("**/products/whistling-camp-kettle")


def test_a_late_answer_replaces_nothing(show, shopper):
    page = show(SEARCH_BOX + SIMILAR.replace("duo-cook-set", "enamel-camp-mug"))
    shopper.settle()
    suggestions = hold(page, "suggest")
    lists = hold(page, "similar")
    typed = [("quickdraws", "wall-10-0-indoor-rope"), ("whistling", "ridgeline-2-tent")]
    for count, (text, item) in enumerate(typed, 1):
        page.get_by_role("combobox").fill(text)
        page.locator("suchlike-list").evaluate("(list, id) => list.setAttribute('item', id)", item)
        shopper.wait_until(lambda count=count: len(suggestions) == len(lists) == count)

    for route in (suggestions[1], lists[1], suggestions[0], lists[0]):
        with page.expect_request_finished(lambda done, route=route: done == route.request):
            route.continue_()
    # One more round trip, by whose end the page has read the late answers.
    page.evaluate(
        "fetch(document.scripts[0].src, {mode: 'no-cors', cache: 'reload'}).then(() => {})"
    )
    expect(page.get_by_role("option").first).to_have_text("Whistling Camp Kettle")
    expect(page.get_by_role("link").first).to_contain_text("Tent")


@pytest.mark.parametrize(
    ("attributes", "body"),
    [
        ('data-key="revoked"', SIMILAR),
        ("", SIMILAR.replace("duo-cook-set", "ridgeline-3-tent")),
        ("", SIMILAR.replace("k=", 'scenario="misspelt" k=')),
        ('data-timeout="50"', SIMILAR.replace('"similar"', '"recommend"')),
    ],
    ids=["wrong key", "draft", "no such scenario", "slow"],
)
def test_a_list_that_fails_shows_nothing(show, shopper, attributes, body):
    hold(shopper.page, "recommend")
    page = show(body, attributes)
    expect(page.locator("suchlike-list")).to_have_attribute("data-state", "failed")
    assert page.locator("suchlike-list").inner_html() == ""


def test_it_works_with_storage_blocked(show, shopper):
    shopper.page.add_init_script("""
        Object.defineProperty(window, "localStorage", {
            get() { throw new DOMException("Blocked", "SecurityError"); },
        });
        window.suchlike = [["consent", true]];
    """)
    with shopper.page.expect_response("**/v1/events") as response:
        page = show(f'<p data-suchlike-view="duo-cook-set">{SIMILAR}{SIMILAR}')
    assert response.value.json()["accepted"] == 1
    expect(page.get_by_role("link")).to_have_count(6)
    assert len(shopper.bodies("tokens")) == 1


def test_a_token_that_has_ended_is_replaced_once(show, shopper):
    shopper.page.add_init_script("""
        localStorage.setItem("suchlike.visitor", "expired");
        window.suchlike = [["consent", true]];
    """)
    page = show(SIMILAR * 3)
    expect(page.get_by_role("link")).to_have_count(9)
    assert len(shopper.bodies("tokens")) == 1
    assert shopper.stored() == {"suchlike.visitor": shopper.bodies("similar")[-1]["token"]}


def test_a_token_that_arrives_after_consent_is_withdrawn_is_dropped(show, shopper):
    tokens = hold(shopper.page, "tokens")
    page = show(f'<p data-suchlike-view="duo-cook-set">{SIMILAR}')
    page.evaluate("suchlike.push(['consent', true])")
    shopper.wait_until(lambda: tokens)
    page.evaluate("suchlike.push(['consent', false])")
    with page.expect_request_finished(lambda done: done == tokens[0].request):
        tokens[0].continue_()
    page.locator("suchlike-list").evaluate("list => list.load()")
    assert shopper.stored() == {}
    assert shopper.events() == []


def test_a_page_can_log_in_and_out_without_loading_again(show, shopper, shop):
    token = shop.service.post("/v1/tokens", {"user_id": "c12"}).json["token"]
    page = show('<suchlike-list history="only" k="3"></suchlike-list>')
    page.evaluate("token => suchlike.push(['login', token], ['consent', true])", token)
    expect(page.get_by_role("link")).to_have_count(3)
    assert shopper.bodies("recommend")[-1]["token"] == token
    assert shopper.stored() == {}

    page.evaluate("suchlike.push(['logout'])")
    expect(page.get_by_role("link")).to_have_count(0)
    assert shopper.stored() == {"suchlike.visitor": shopper.bodies("recommend")[-1]["token"]}
