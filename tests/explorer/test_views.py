"""Each view, in a browser, against a real server. They are one module so that it starts once."""

import json
import os
import re
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import expect

from explorer.looking import (
    HOSTILE,
    PUBLIC_KEY,
    SECRET_KEY,
    button,
    column,
    excuse,
    expect_cards,
    open_tab,
    pick,
    settle,
    shown,
    sign_in,
    visit,
)
from explorer.touching import double_click, is_firefox, swipe, tap
from suchlike.cli import main

# Search


def counts(page, field):
    rows = page.locator(f".facet[data-field='{field}'] .choice")
    return dict(
        rows.evaluate_all(
            "rows => rows.map(row => [row.children[1].textContent, +row.children[2].textContent])"
        )
    )


def test_search_corrects_counts_and_sorts(page, server):
    visit(page, server, "search")
    expect_cards(page, server.get("/v1/search", k=12).ids)
    page.keyboard.type("sonet")
    expect(page.locator(".caption")).to_contain_text("Showing results for sonnet")
    found = server.get("/v1/search", q="sonet", k=12)
    assert shown(page) == found.ids
    assert counts(page, "topic") == {'Say "AND"': found.json["total"]}

    page.get_by_role("searchbox").fill("")
    page.get_by_label("year from", exact=True).fill("2017")
    page.get_by_role("checkbox", name='Say "AND"').check()
    page.get_by_label("Sort").select_option("-year")
    expect_cards(page, ["verse-19", "verse-18", "verse-17"])
    # The other topics stay on offer, counted under the other filters.
    assert counts(page, "topic") == {"Space": 3, "Cooking": 3, 'Say "AND"': 3}
    page.reload()
    expect(page.get_by_role("checkbox", name='Say "AND"')).to_be_checked()
    expect_cards(page, ["verse-19", "verse-18", "verse-17"])
    page.get_by_label("year from", exact=True).fill("3000")
    expect(page.get_by_text("Nothing to show")).to_be_visible()


def test_the_place_and_the_taste_are_kept(page, server):
    visit(page, server, "search")
    for cards in (24, 36):
        button(page, "Show more").click()
        expect(page.locator(".card")).to_have_count(cards)
    before = shown(page)
    assert len(set(before)) == 36
    result = page.locator(".card h3 a").nth(30)
    result.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    result.press("Enter")
    expect(page.locator(".hero")).to_be_visible()
    page.evaluate("history.back()")
    expect(result).to_be_in_viewport()
    assert page.evaluate("scrollY") == pytest.approx(place, abs=2) != 0
    assert shown(page) == before

    visit(page, server, "taste?likes=bread-1&dislikes=bread-2")
    open_tab(page, "Item")
    open_tab(page, "Taste")
    expect(page.locator(".chip")).to_have_text(["Bread 1", "Bread 2"])
    visit(page, server, "item?id=bread-5")
    page.get_by_role("link", name="Add to the taste").click()
    expect(page.locator(".chip")).to_have_text(["Bread 1", "Bread 5", "Bread 2"])


def test_a_server_that_is_down_can_be_tried_again(page, server):
    visit(page, server, "search")
    page.route("**/v1/search*", lambda route: route.abort())
    page.keyboard.type("bread")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/v1/search*")
    button(page, "Try again").click()
    expect(page.locator(".card")).to_have_count(12)
    excuse(page, "Failed to load resource")


def test_a_link_that_cannot_be_used_offers_a_way_on(page, shop):
    def go_on(view, reason, rest):
        visit(page, shop, view)
        expect(page.locator(".notice")).to_contain_text(reason)
        page.get_by_role("button", name="Go on without").click()
        expect(page.locator(".card").first).to_be_visible()
        assert page.evaluate("location.hash") == f"#/{rest}"

    sign_in(page, shop, "search", PUBLIC_KEY)
    go_on("search?q=helmet&is.Vendor=Alder", "sees no field “Vendor”", "search?q=helmet")
    go_on("search?q=lamp&where=Vendor%3DAlder", "Vendor", "search?q=lamp")
    go_on("taste?user=ada&likes=lamp-1", "Only a secret key", "taste?likes=lamp-1")
    go_on("taste?alpha=0.5&likes=lamp-2", "no behaviour", "taste?likes=lamp-2")
    go_on("taste?diversity=7", "from 0 to 1", "taste")
    go_on("item?id=lamp-1&filter=x", "no such option", "item?id=lamp-1")
    excuse(page, "status of 400")


# A shop's catalog, and keys


def test_a_shopify_item_leads_with_price_brand_and_image(page, shop, site):
    sign_in(page, shop, "search?is.Vendor=Birch&min.Variant+Price=22", SECRET_KEY)
    card = page.locator("[data-id=helmet-4]")
    expect(card.locator(".offer > *")).to_have_text(["24.50", "Birch"])
    expect(card).not_to_contain_text(re.compile("Grams|Inventory|deny"))
    expect(card.locator("img")).to_have_js_property("naturalWidth", 90)
    filters = page.locator(".groups > .facet > summary")
    expect(filters).to_have_text(["Variant Price", "Vendor", "Type", "Expression"])
    page.get_by_text("More filters").click()
    expect(page.get_by_label("Variant Grams to")).to_have_attribute("placeholder", "149")
    button(page, "Clear all").click()
    expect(page.locator(".caption")).to_have_text("24 items")
    expect(page.get_by_label("Variant Price from", exact=True)).to_have_value("")

    visit(page, shop, "item?id=lamp-1")
    expect(page.locator(".hero .offer > *")).to_have_text(["21.50", "Birch"])
    expect(page.locator(".hero dt:visible")).to_have_text(["Type"])
    page.get_by_text("only paths for its images").click()
    page.get_by_label("The site’s address").fill(site)
    button(page, "Show images").click()
    expect(page.locator(".hero img")).to_have_js_property("naturalWidth", 90)


@pytest.mark.parametrize("key", [SECRET_KEY, PUBLIC_KEY], ids=["secret", "public"])
def test_with_no_log_only_what_works_is_offered(page, shop, key):
    sign_in(page, shop, "item?id=lamp-1", key)
    expect(page.locator(".column h2")).to_have_text(["Similar"])
    open_tab(page, "Taste")
    expect(page.get_by_label("User id")).to_have_count(0)
    expect(page.get_by_role("slider", name="alpha")).to_have_count(0)
    expect(page.get_by_role("slider", name="diversity")).to_be_visible()
    tabs = page.locator("nav a").all_text_contents()
    for tab in tabs:
        open_tab(page, tab)
        expect(page.locator(".error, canvas[aria-label*=behaviour]")).to_have_count(0)
    assert key not in page.content() + page.url
    if key == PUBLIC_KEY:
        assert tabs == ["Search", "Item", "Taste", "API"]
        visit(page, shop, "rules")
        expect(page.locator(".notice")).to_contain_text("needs a secret key")


def test_the_python_call_under_a_public_key_gives_the_screens_results(page, shop, monkeypatch):
    sign_in(page, shop, "search?q=soft+lamp", PUBLIC_KEY)
    *setup, call = page.locator(".calls code").last.text_content().splitlines()
    assert "would differ" in setup[0]
    monkeypatch.setenv("KEY", PUBLIC_KEY)
    names = {}
    exec("\n".join(setup), names)
    assert [hit["id"] for hit in eval(call, names)["results"]] == shown(page)
    assert shown(page) != shop.get("/v1/search", q="soft lamp", k=12).ids


def run_curl(commands):
    """Return what the last of some copied lines printed. Each must succeed."""
    for command in commands.splitlines():
        environment = os.environ | {"KEY": SECRET_KEY}
        strict = f"{command} --silent --fail-with-body --noproxy '*'"
        done = subprocess.run(["sh", "-c", strict], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stdout)
    return done.stdout


def test_the_calls_give_the_same_answer(page, server, index):
    for view in ('search?q=it\'s+a+"sonnet"&is.topic=Say+"AND"', "taste?likes=bread-1&alpha=0.5"):
        visit(page, server, view)
        curl, python = page.locator(".calls code").all_text_contents()
        assert [hit["id"] for hit in json.loads(run_curl(curl))["results"]] == shown(page) != []
        assert [hit.id for hit in eval(python.splitlines()[-1], {"index": index})] == shown(page)


def test_every_api_example_works(page, server, prepared):
    visit(page, server, "api")
    paths = server.get("/openapi.json").json["paths"]
    operations = [f"{method.upper()} {path}" for path in paths for method in paths[path]]
    commands = page.locator(".entry .snippet code").all_text_contents()
    printed = dict(zip(operations, map(run_curl, commands), strict=True))
    server.put("/v1/synonyms", {"synonyms": []})
    for write in ("POST /v1/events", "POST /v1/items"):
        assert json.loads(printed[write]) == {"accepted": 1, "unknown": []}
    answers = json.loads(printed["POST /v1/batch"])["answers"]
    for query in ("similar", "together", "recommend", "search"):
        answers += [json.loads(printed[f"{method} /v1/{query}"]) for method in ("GET", "POST")]
    assert all(answer["results"] for answer in answers)

    events = page.locator(".entry", has=page.get_by_text("/v1/events", exact=True))
    events.locator("summary").click()
    events.get_by_role("link", name="Event", exact=True).click()
    expect(page.locator("#type-Event").get_by_text("item_id", exact=True)).to_be_in_viewport()


def test_the_api_examples_add_and_delete_an_item(page, tiny):
    """The other indexes have their own vectors, and so take no new item without one."""
    visit(page, tiny.server, "api")
    examples = page.locator(".snippet code", has_text="example-item").all_text_contents()
    assert [json.loads(run_curl(example))["accepted"] for example in examples] == [1, 1]


def test_the_openapi_document_opens_when_signed_in(page, shop):
    sign_in(page, shop, "api", PUBLIC_KEY)
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="openapi.json", exact=True).click()
    assert json.loads(opened.value.locator("pre").text_content())["openapi"] == "3.1.0"


# Item and Taste


def test_an_item_shows_similar_and_together(page, server):
    visit(page, server, "item?id=bread-7")
    together = server.get("/v1/together", items="bread-7", k=8)
    assert shown(column(page, "similar")) == server.get("/v1/similar", item="bread-7", k=8).ids
    assert shown(column(page, "together")) == together.ids
    reason = column(page, "together").locator(".why > p").first
    expect(reason).to_have_text(together.json["results"][0]["why"]["text"])
    expect(page.locator(".estimate")).to_have_count(0)


def test_enter_picks_what_was_typed_and_a_double_click_likes_once(page, server):
    visit(page, server, "taste")
    box = page.get_by_role("combobox")
    box.fill("bread 1")
    expect(page.get_by_role("option").first).to_have_text("Bread 1")
    page.keyboard.type("3\n")
    expect(page.locator(".chip")).to_have_text(["Bread 13"])
    settle(page)

    first = page.locator(".card").first
    liked = first.locator("h3").text_content()
    # The second click comes after the list has changed under it.
    with double_click(first.locator(".like")):
        expect(first.locator("h3")).not_to_have_text(liked)
    settle(page)
    expect(page.locator(".chip")).to_have_text(["Bread 13", liked])


def test_a_taste_changes_the_list(page, server):
    visit(page, server, "taste?likes=bread-1")
    expect(page.locator(".words")).to_have_text("Mostly Cooking")
    disliked = shown(page)[1]
    page.locator(f"[data-id={disliked}] .dislike").click()
    page.get_by_role("slider", name="diversity").press("End")
    page.get_by_role("slider", name="alpha").press("Home")
    taste = {"likes": "bread-1", "dislikes": disliked, "diversity": 1, "alpha": 0}
    expect_cards(page, server.get("/v1/recommend", k=12, **taste).ids)


def test_a_loaded_user_shows_what_is_known(page, server):
    def load(user):
        page.get_by_label("User id").fill(user)
        page.keyboard.press("Enter")

    dislike = {"user_id": "grump", "item_id": "verse-1", "type": "dislike"}
    server.post("/v1/events", {"events": [dislike]})
    known = page.locator(".history")
    visit(page, server, "taste?likes=bread-1")
    load("nobody")
    expect(known).to_have_text("Nothing is known of the user “nobody”.")
    load("person-3")
    expect(known).to_contain_text("has 6 likes and 0 dislikes.The latest 5 likes")
    assert shown(page) == server.get("/v1/recommend", user="person-3", likes="bread-1", k=12).ids
    visit(page, server, "taste?user=grump")
    expect(known).to_contain_text("has 0 likes and 1 dislike.DislikesVerse 1")
    expect(page.locator(".caption")).to_contain_text("away from what is disliked")


# Maps and the report


def expect_marked(page, index, item):
    """Each map has the item and its own neighbours marked, and all are in view."""
    marked = []
    for canvas, alpha in zip(page.locator("canvas").all(), (0, 1), strict=True):
        neighbours = [hit.item["title"] for hit in index.similar(item, k=8, alpha=alpha)]
        titles = [re.escape(title) for title in (index.item(item)["title"], *neighbours)]
        listed = r"(?: \(estimate\))?; ".join(titles)
        expect(canvas).to_have_attribute("aria-label", re.compile(f"Marked in view: {listed}[ .]"))
        marked.append(neighbours)
    assert marked[0] != marked[1]


def test_each_map_brings_its_own_neighbours_into_view(page, server, index, prepared):
    visit(page, server, "map")
    for canvas in page.locator("canvas").all():
        for _ in range(7):
            canvas.press("+")
    pick(page, "Find an item", "bread 3")
    expect_marked(page, index, "bread-3")
    for name, alpha in (("content", 0), ("behaviour", 1)):
        expect_cards(
            column(page, name), [hit.id for hit in index.similar("bread-3", k=8, alpha=alpha)]
        )


def test_a_point_can_be_pointed_at_and_picked(page, server, prepared):
    visit(page, server, "map?method=pca")
    expect(page.locator(".pane header p").first).to_contain_text("of the variance")
    drawn = server.get("/v1/map", method="pca").json
    point = drawn["ids"].index("bread-3")
    box = page.locator("canvas").first.bounding_box()
    side = min(box["width"], box["height"]) - 44
    x = box["x"] + box["width"] / 2 + (drawn["content"]["x"][point] - 0.5) * side
    y = box["y"] + box["height"] / 2 + (drawn["content"]["y"][point] - 0.5) * side
    page.mouse.move(x, y)
    expect(page.locator(".tip").first).to_contain_text("Bread")
    page.mouse.click(x, y)
    expect(page.locator(".picked > h2")).to_contain_text("Neighbours of Bread")


def test_an_item_with_no_events_is_marked_as_an_estimate(page, server, prepared):
    visit(page, server, "map?item=bread-19")
    expect(page.locator(".rings")).to_contain_text("3 items that nobody has chosen")
    expect(page.locator("canvas").last).to_have_attribute("aria-label", re.compile(r"19 \(estim"))
    expect(column(page, "behaviour").locator("> .estimate")).to_be_visible()
    expect(column(page, "behaviour")).not_to_contain_text("What the same people choose")
    expect(column(page, "content").locator(".estimate")).to_have_count(0)
    visit(page, server, "item?id=bread-19")
    expect(column(page, "together").locator(".estimate")).to_contain_text("An estimate")


@pytest.fixture(scope="module")
def report(folder, index, prepared, tmp_path_factory):
    """A report that is made after an item on the stored maps has been deleted."""
    index.delete("rocket-12")
    file = tmp_path_factory.mktemp("report") / "report.html"
    assert main(["report", str(folder), "--out", str(file)]) == 0
    return file


def test_a_deleted_item_leaves_the_maps_and_new_reports(page, server, report):
    drawn = server.get("/v1/map").json
    assert len(drawn["ids"]) == len(drawn["behaviour"]["x"]) == drawn["items"] == 59
    assert "rocket-12" not in drawn["ids"]
    assert "rocket-12" not in report.read_text()
    visit(page, server, "map?item=rocket-12")
    expect(page.get_by_role("alert")).to_contain_text("rocket-12")
    button(page, "Go on without it").click()
    expect(page.locator(".picked")).to_contain_text("Pick a point")
    excuse(page, "status of 404")


def test_the_report_opens_offline_and_holds_no_user(page, index, report):
    assert "person-" not in report.read_text()
    page.on(
        "request", lambda request: request.url.startswith("http") and page.faults.append(request)
    )
    page.goto(report.as_uri())
    expect_verdicts(page, json.loads(page.locator("#report").text_content())["evaluation"])
    expect(column(page, "together").locator(".card").first).to_be_visible()
    pick(page, "Find an item", "bread 1")
    expect_marked(page, index, "bread-1")
    page.get_by_role("combobox", name="Find an item").fill("<script>")
    expect(page.get_by_role("option", name=HOSTILE)).to_be_visible()


# Quality


def expect_verdicts(page, evaluation):
    """Both splits are in view, the stricter first, with each page's sentence and no ratio."""
    expect(page.locator(".split h2")).to_have_text(["A cut in time", "Each user’s last step"])
    for split in evaluation["splits"]:
        sentences = page.locator(f".split[data-split={split['name']}] .verdict:visible")
        expect(sentences).to_have_text([measured["text"] for measured in split["pages"]])
    expect(page.get_by_text("A hit rate is how often")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("×")


def test_quality_says_what_each_split_shows(page, server, prepared):
    visit(page, server, "quality")
    expect_verdicts(page, server.get("/v1/evaluation").json)
    for sentence in page.locator("[data-page=next] .verdict").all():
        expect(sentence).to_contain_text(re.compile("better than popular items.*content alone"))
    methods = page.locator(".methods[data-split=last_item]")
    methods.locator("summary").click()
    for chart in ("Hit rate against k", "Hit rate against alpha", "Coverage"):
        expect(methods.locator(f"svg[aria-label='{chart}']")).to_be_visible()
    expect(methods).to_contain_text("NDCG and MRR are")


def test_a_small_run_claims_nothing_and_replaces_no_larger_one(page, server, index, prepared):
    [stored] = index.path.glob("derived/*/evaluation.json")
    full = stored.read_bytes()
    stored.unlink()
    index.evaluate(users=5)
    visit(page, server, "quality")
    expect(page.locator("[data-page=next] .verdict")).to_contain_text(["too few people (5)"] * 2)
    expect(page.locator(".splits")).not_to_contain_text("%")
    expect(page.locator(".plot")).to_have_count(0)
    stored.write_bytes(full)
    index.evaluate(users=5)
    visit(page, server, "quality")
    expect_verdicts(page, json.loads(full))


def test_quality_follows_a_rebuild_and_is_calm_about_a_tiny_log(page, tiny):
    visit(page, tiny.server, "quality")
    expect(page.locator(".notice")).to_contain_text("There is no log")
    tiny.build(pd.DataFrame({"user": ["u", "u", "v"], "item": ["a", "b", "c"]}))
    expect(page.locator(".quality")).to_be_attached()
    settle(page)
    expect(page.locator(".notice")).to_contain_text("too small to measure")
    expect(page.locator(".error")).to_have_count(0)


# Rules and Results


def test_a_scenario_is_previewed_without_a_trace_and_then_saved(page, shop):
    saved = {"k": 3, "fields": ["Title"], "variants": {"plain": {}, "own": {}}}
    shop.put("/v1/scenarios/page", saved)
    sign_in(page, shop, "rules?scenario=page&item=helmet-0", SECRET_KEY)
    filter_box = page.get_by_label("Filter", exact=True).first
    filter_box.fill("Vendr = Birch")
    expect(page.locator(".preview").get_by_role("alert")).to_contain_text("'Vendor'")
    excuse(page, "status of 400")
    filter_box.fill("Vendor = Birch")
    variant = page.locator(".variant").last
    pick(variant, "Pin an item", "lamp bolt")
    expect(variant.get_by_label("Position of lamp-1")).to_be_visible()
    button(variant, "Add a boost").click()
    variant.get_by_label("Items to boost").fill("Type = Saddle")
    variant.get_by_label("Factor").press("ControlOrMeta+a")
    page.keyboard.type("1000000")
    own = {"pin": [{"id": "lamp-1", "at": 1}], "boost": [{"filter": "Type = Saddle", "by": 1e6}]}
    query = {"item": "helmet-0", "k": 3, "filter": "Vendor = Birch"}
    expect_cards(column(page, "own"), shop.post("/v1/similar", query | own).ids)
    expect_cards(column(page, "plain"), shop.post("/v1/similar", query).ids)
    expect(page.locator(".save-bar")).to_contain_text("starts their results again")
    assert shop.get("/v1/scenarios/page").json == saved
    results = shop.get("/v1/results", scenario="page").json
    assert [row["lists"] for row in (results["no_user"], *results["variants"].values())] == [0] * 3

    open_tab(page, "Search")
    open_tab(page, "Rules")
    button(page, "Save").click()
    expect(page.locator(".save-bar")).to_contain_text("This is what is saved")
    changes = {"filter": "Vendor = Birch", "variants": {"plain": {}, "own": own}}
    assert shop.get("/v1/scenarios/page").json == saved | changes

    page.get_by_role("link", name="New scenario").click()
    page.get_by_label("Name", exact=True).fill("page")
    button(page, "Save").click()
    expect(page.locator(".save-bar")).to_contain_text("That name is taken")
    page.get_by_label("Name", exact=True).fill("other")
    button(page, "Save").click()
    button(page, "Delete this scenario").press("Enter")
    assert list(shop.get("/v1/scenarios").json["scenarios"]) == ["other", "page"]
    button(page, "Delete other").press("Enter")
    expect(page.locator(".form h2")).to_have_text("page")
    assert shop.get("/v1/scenarios").json["scenarios"] == {"page": saved | changes}
    shop.delete("/v1/scenarios/page")


def test_synonyms_are_previewed_and_never_overwrite_unseen(page, shop):
    shop.put("/v1/synonyms", {"synonyms": [["one, two", "three"]]})
    sign_in(page, shop, "rules?edit=synonyms", SECRET_KEY)
    lines = page.get_by_role("textbox", name="Synonyms")
    lines.fill(lines.input_value() + "\n\nlid, helmet")
    expect(column(page, "With the changes").locator(".card")).to_have_count(8)
    expect(column(page, "As saved")).to_contain_text("Nothing to show")
    assert shop.get("/v1/search", q="lid").ids == []

    shop.put("/v1/synonyms", {"synonyms": [["torch", "lamp"]]})
    button(page, "Save").click()
    expect(page.locator(".save-bar")).to_contain_text("changed elsewhere")
    button(page, "Save").press("Enter")
    expect(page.locator(".save-bar")).to_contain_text("This is what is saved")
    assert shop.get("/v1/synonyms").json["synonyms"] == [["one, two", "three"], ["lid", "helmet"]]


def test_another_sites_page_cannot_edit(page, server, shop, site):
    page.goto(site)
    attempt = (
        """url => fetch(url, { method: "PUT", body: "{}" }).then(({ ok }) => ok, () => false)"""
    )
    for target in (server, shop):
        assert page.evaluate(attempt, f"{target.url}/v1/scenarios/planted") is False
        assert target.get("/v1/scenarios/planted").status == 404
    excuse(page, "CORS|Failed to load resource|Cross-Origin")
    # Nor can it frame the explorer, to have its owner press Save.
    assert "frame-ancestors 'none'" in server.get("/").headers["Content-Security-Policy"]
    public = {"Authorization": f"Bearer {PUBLIC_KEY}"}
    assert shop.request("POST", "/v1/preview", {"search": {}}, public).status == 403


@pytest.fixture(scope="module")
def experiment(index):
    """A scenario whose second variant is clicked far more often."""
    index.set_scenario("home", k=1, variants={"plain": {}, "new": {"filter": "year > 2010"}})
    clicks = []
    for person in range(200):
        user = f"visitor-{person}"
        hits = index.recommend(user, scenario="home")
        if (person % 10 == 0) == (hits.variant == "plain"):
            click = {"user_id": user, "item_id": hits[0].id, "list_id": hits.list_id}
            clicks.append(click | {"type": "click"})
    index.add_events(clicks)
    return index.results("home")


def test_results_show_each_variant_with_its_verdict_and_intervals(page, server, experiment):
    visit(page, server, "results")
    section = page.locator("[data-scenario=home]")
    expect(section.locator(".verdict")).to_have_text(experiment.verdict)
    new = experiment.variants["new"]
    cells = section.get_by_role("row", name="new better").get_by_role("cell")
    *totals, estimate = cells.all_text_contents()[1:]
    assert totals == [str(new.people), str(new.lists), str(new.clicks), "0", "0.00"]
    clicks = new.per_person["clicks"]
    figures = [float(figure) for figure in re.findall(r"[\d.]+", estimate)]
    assert figures == pytest.approx([clicks.mean, clicks.low, clicks.high], abs=1e-3)
    expect(section.locator("svg")).to_contain_text(f"new: {new.difference.mean:.3g} (")


# Every view


def test_every_view_fits_a_phone_and_keeps_text_as_text(phone, server, prepared, experiment):
    sideways = """() => [...document.querySelectorAll("html, body *")]
        .filter(part => part.scrollWidth > part.clientWidth + 1 && !part.matches("input, select"))
        .filter(part => part.matches("html") || /auto|scroll/.test(getComputedStyle(part).overflowX))
        .map(part => part.tagName + "." + part.className)"""
    of_an_item = ["item?id=rocket-0", "taste?likes=rocket-0", "map?item=rocket-0"]
    for view in [
        "search",
        *of_an_item,
        "rules?item=rocket-0",
        "results",
        "api",
        "quality?split=last_item",
    ]:
        visit(phone, server, view)
        assert phone.evaluate(sideways) == [], view
        markup = phone.locator("main :is(script, img, marquee, [href^='javascript'])")
        expect(markup).to_have_count(0)
        if "rocket-0" in view:
            expect(phone.locator("main")).to_contain_text(HOSTILE)
    row = phone.locator(".methods[open] tbody tr").first
    row.scroll_into_view_if_needed()
    for cell in row.locator("td").all():
        expect(cell).to_be_in_viewport(ratio=0.99)
    assert "script-src 'self';" in server.get("/").headers["Content-Security-Policy"]


def test_filters_and_neighbours_work_by_touch(phone, shop, server):
    sign_in(phone, shop, "search", SECRET_KEY)
    expect(phone.locator(".card").first).to_be_in_viewport()
    tap(phone.get_by_text("Filters", exact=True))
    tap(phone.locator("[data-field=Vendor] > summary"))
    tap(phone.get_by_role("checkbox", name="Cedar"))
    expect(phone.locator(".card")).to_have_count(6)
    phone.locator(".filters details").evaluate_all("all => all.forEach(one => one.open = true)")
    assert phone.locator(".filters").bounding_box()["height"] < 450

    visit(phone, server, "item?id=bread-7")
    expect(column(phone, "together")).to_be_hidden()
    tap(button(phone, "Together"))
    expect(column(phone, "together")).to_be_visible()
    expect(column(phone, "similar")).to_be_hidden()


def test_one_finger_scrolls_past_a_map_and_two_move_it(phone, server, prepared):
    visit(phone, server, "map")
    canvas = phone.locator("canvas").first
    canvas.scroll_into_view_if_needed()
    view = "canvas => d3.zoomTransform(canvas).toString()"
    start = canvas.evaluate(view)
    assert swipe(canvas, fingers=1) == "page"
    assert canvas.evaluate(view) == start
    assert swipe(canvas, fingers=2) == "element"
    assert canvas.evaluate(view) != start


def test_dark_follows_the_system_until_switched(page, server):
    if is_firefox(page):
        pytest.skip("Firefox has no command to emulate a colour scheme")
    page.emulate_media(color_scheme="dark")
    visit(page, server, "results")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 19, 24)")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 246, 243)")
