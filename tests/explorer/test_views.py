"""Each view, in Chromium, against a real server."""

import json
import re
import shlex

import pytest
from playwright.sync_api import expect

import suchlike
from serving import PATIENCE
from suchlike.cli import main

VIEWS = [
    "search",
    "item?id=rocket-0",
    "taste?likes=rocket-0",
    "map?item=rocket-0",
    "quality",
    "api",
]


def settle(page):
    expect(page.locator("main h1")).to_be_attached()
    expect(page.locator("[aria-busy=true], .loading")).to_have_count(0, timeout=PATIENCE * 1000)


def visit(page, server, view):
    page.goto("about:blank")
    page.goto(f"{server.url}/#/{view}")
    settle(page)


def shown(place):
    return place.locator(".card").evaluate_all("cards => cards.map(card => card.dataset.id)")


def pictures(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.locator("canvas").evaluate_all("all => all.map(canvas => canvas.toDataURL())")


def test_search_as_you_type_with_filters_in_the_address(page, server):
    visit(page, server, "search")
    page.keyboard.type("sonnet")
    expect(page.locator(".caption")).to_contain_text("Best matches for “sonnet”")
    assert shown(page) == server.get("/v1/search", q="sonnet", k=12).ids
    page.get_by_label('Say "AND"').check()
    page.get_by_label("year from").fill("2017")
    expect(page.locator(".caption")).to_contain_text("year >= 2017")
    assert sorted(shown(page)) == ["verse-17", "verse-18", "verse-19"]
    page.reload()
    expect(page.get_by_label('Say "AND"')).to_be_checked()
    expect(page.locator(".card")).to_have_count(3)


def test_more_results_and_none(page, server):
    visit(page, server, "search?is.topic=Space")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".card")).to_have_count(20)
    assert len(set(shown(page))) == 20
    page.get_by_label("year from").fill("3000")
    expect(page.get_by_text("Nothing to show")).to_be_visible()


def test_errors_say_what_is_wrong(page, server):
    visit(page, server, "search?where=topik%3Dx")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'topic'?")
    page.context.set_offline(True)
    page.get_by_label("Filter expression").fill("")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".card")).to_have_count(12)
    assert all("Failed to load resource" in fault for fault in page.faults)
    page.faults.clear()


def test_an_item_by_keyboard_has_three_lists(page, server):
    visit(page, server, "item")
    page.get_by_role("combobox").press_sequentially("bread 7")
    expect(page.get_by_role("option")).to_have_text(["Bread 7"])
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Bread 7")
    settle(page)
    for way, options in {"content": {"alpha": 0}, "behaviour": {"alpha": 1}, "blend": {}}.items():
        answer = server.get("/v1/similar", item="bread-7", k=8, **options)
        assert shown(page.locator(f".{way}")) == answer.ids
        expect(page.locator(f".{way} .why > p").first).to_have_text(
            answer.json["results"][0]["why"]["text"]
        )
        expect(page.locator(f".{way} .bar").first).to_be_visible()


def test_a_taste_changes_the_list(page, server):
    visit(page, server, "taste?likes=bread-1")
    expect(page.locator(".words")).to_have_text("Mostly Cooking")
    first, second = shown(page)[:2]
    page.locator(f"[data-id={first}] .like").click()
    page.locator(f"[data-id={second}] .dislike").click()
    expect(page.locator(".chip")).to_have_count(3)
    page.get_by_role("slider", name="diversity").press("End")
    page.get_by_role("slider", name="alpha").press("Home")
    expect(page).to_have_url(re.compile("diversity=1&alpha=0"))
    settle(page)
    taste = {"likes": ["bread-1", first], "dislikes": second, "diversity": 1, "alpha": 0}
    assert shown(page) == server.get("/v1/recommend", k=12, **taste).ids


def test_a_user_can_be_loaded(page, server):
    visit(page, server, "taste")
    page.get_by_label("User id").fill("person-3")
    page.keyboard.press("Enter")
    expect(page.locator(".words")).to_have_text("Mostly Space")
    assert shown(page) == server.get("/v1/recommend", user="person-3", k=12).ids


@pytest.mark.parametrize(
    "view", ['search?q=it\'s+a+"sonnet"&is.topic=Say+"AND"', "taste?likes=bread-1&alpha=0.5"]
)
def test_the_calls_give_the_same_answer(page, server, folder, view):
    visit(page, server, view)
    curl, python = page.locator(".calls code").all_text_contents()
    _, address = shlex.split(curl)
    assert server.request("GET", address.removeprefix(server.url)).ids == shown(page) != []
    with suchlike.open(folder) as index:
        assert [hit.id for hit in eval(python.splitlines()[-1], {"index": index})] == shown(page)


def test_the_maps(page, server):
    visit(page, server, "map?method=pca")
    expect(page.locator(".pane header p")).to_have_text(
        [re.compile(r"explain [\d.]+% and [\d.]+%")] * 2
    )
    drawn, plain = server.get("/v1/map", method="pca").json, pictures(page)
    point, box = drawn["ids"].index("bread-3"), page.locator("canvas").first.bounding_box()
    side = min(box["width"], box["height"]) - 44
    x, y = (
        box[axis] + box[length] / 2 + (drawn["content"][axis][point] - 0.5) * side
        for axis, length in (("x", "width"), ("y", "height"))
    )
    page.mouse.move(x, y)
    expect(page.locator(".tip").first).to_contain_text("Bread")
    page.mouse.click(x, y)
    expect(page.locator(".picked h2")).to_contain_text("Neighbours of Bread")
    marked = pictures(page)
    assert [before != after for before, after in zip(plain, marked, strict=True)] == [True, True]
    page.locator("canvas").first.press("+")
    assert [before != after for before, after in zip(marked, pictures(page), strict=True)] == [
        True,
        False,
    ]
    page.get_by_label("Method").select_option("tsne")
    settle(page)
    expect(page.locator(".pane header p").first).to_contain_text("Close points")


def test_quality_is_measured_on_demand(page, server):
    visit(page, server, "quality")
    page.get_by_label("Hide").select_option("time_cut")
    blend = server.get("/v1/evaluation").json["splits"][1]["methods"][-1]
    hit_rate = next(figures["hit_rate"]["value"] for figures in blend["at"] if figures["k"] == 10)
    assert float(page.locator(".figures strong").first.inner_text()[:-1]) == pytest.approx(
        100 * hit_rate, abs=0.06
    )
    for chart in ("Hit rate against k", "Hit rate against alpha", "Coverage"):
        expect(page.locator(f"svg[aria-label='{chart}']")).to_be_visible()


def test_the_api_page_has_every_operation(page, server):
    visit(page, server, "api")
    paths = server.get("/openapi.json").json["paths"]
    expect(page.locator(".method + code")).to_have_text(
        [path for path in paths for _ in paths[path]]
    )


def test_every_view_fits_a_phone_and_keeps_text_as_text(page, server):
    page.set_viewport_size({"width": 360, "height": 700})
    title = server.get("/v1/items", id="rocket-0").json["title"]
    assert "<script>" in title
    for view in VIEWS:
        visit(page, server, view)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view
        expect(page.locator("main :is(script, img, marquee, [href^='javascript'])")).to_have_count(
            0
        )
        if "rocket-0" in view:
            expect(page.get_by_text(title, exact=True).first).to_be_visible()
    assert "script-src 'self';" in server.get("/").headers["Content-Security-Policy"]


def test_an_image_is_shown(page, server):
    server.post(
        "/v1/items", {"items": [{"id": "verse-19", "image": f"{server.url}/static/icon.svg"}]}
    )
    visit(page, server, "item?id=verse-19")
    expect(page.locator(".hero img")).to_have_js_property("naturalWidth", 150)
    server.post("/v1/items", {"items": [{"id": "verse-19", "image": None}]})


def test_dark_follows_the_system_until_switched(page, server):
    page.emulate_media(color_scheme="dark")
    visit(page, server, "api")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 19, 24)")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 246, 243)")


def enter_key(page, server, view, key):
    visit(page, server, view)
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Forget key")).to_be_visible()
    settle(page)
    assert all(re.search("status of 40[13]", fault) for fault in page.faults)
    page.faults.clear()


def test_a_public_key_sees_titles_only(page, keyed_server):
    enter_key(page, keyed_server, "taste?likes=bread-1", "public" * 4)
    expect(page.locator(".card")).to_have_count(12)
    expect(page.locator(".tag, .prose, [aria-label='User id']")).to_have_count(0)
    assert "public" * 4 not in page.content() + page.url


def test_without_a_log_it_says_what_one_would_add(page, keyed_server):
    enter_key(page, keyed_server, "quality", "secret" * 4)
    expect(page.locator(".notice")).to_contain_text("--events")
    page.get_by_role("link", name="Item", exact=True).click()
    expect(page.locator(".behaviour")).to_contain_text("No behaviour yet")


def test_the_report_opens_offline_and_holds_no_user(page, folder, tmp_path):
    assert main(["report", str(folder), "--out", str(file := tmp_path / "report.html")]) == 0
    assert "person-" not in file.read_text()
    page.context.set_offline(True)
    page.goto(file.as_uri())
    expect(page.locator("svg[aria-label='Hit rate against k']")).to_be_visible()
    expect(page.locator("canvas")).to_have_count(2)
    expect(page.locator(".sample .behaviour .card").first).to_be_visible()
    page.get_by_role("combobox", name="Find an item").fill("<script>")
    expect(page.get_by_role("option", name="</script><script>alert(1)")).to_be_visible()
    assert json.loads(page.locator("#report").text_content())["status"]["users"] == 90
