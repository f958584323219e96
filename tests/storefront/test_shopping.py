"""The demo's storefront, which is on another origin than the service, as a shopper meets it."""

import re

import pytest
from playwright.sync_api import expect

from serving import eventually
from suchlike.commands.demo import SHOP_FILES
from suchlike.demo.storefront.catalog import Catalog

PRODUCTS = Catalog(SHOP_FILES / "products.csv").products
BY_TITLE = {product.title: product for product in PRODUCTS.values()}


def consent(shopper, shop):
    """Say yes on the home page, and return the answer that its list then gets."""
    shopper.visit(shop.storefront)
    with shopper.page.expect_response("**/v1/recommend") as response:
        shopper.press("Yes, personalise")
    shopper.settle()
    return response.value.json()


def view(shopper, shop, product):
    with shopper.page.expect_response("**/v1/events") as response:
        shopper.visit(f"{shop.storefront}/products/{product}")
    assert response.value.json()["accepted"] == 1


def buy_first_of(shopper, scenario):
    """Put a list's first product in the cart, by way of its page, and return it."""
    product = BY_TITLE[shopper.titles(scenario)[0]]
    shopper.page.locator(f"suchlike-list[scenario={scenario}] a").first.click()
    shopper.page.wait_for_url(f"**/products/{product.id}")
    shopper.settle()
    shopper.press("Add to cart")
    shopper.page.wait_for_url("**/cart")
    shopper.settle()
    return product


def place_order(shopper):
    """Return the order's total."""
    shopper.press("Place order")
    expect(shopper.page.get_by_role("heading", name="Thank you")).to_be_visible()
    return float(shopper.page.locator(".total span").inner_text().lstrip("£"))


def credited(shop, scenario):
    variants = shop.service.get("/v1/results", scenario=scenario).json["variants"]
    return {name: (one["clicks"], one["orders"], one["value"]) for name, one in variants.items()}


def assert_one_more_order(shop, scenario, before, variant, total):
    clicks, orders, value = before[variant]
    expected = before | {variant: (clicks + 1, orders + 1, pytest.approx(value + total))}
    eventually(lambda: credited(shop, scenario) != before, seconds=30)
    assert credited(shop, scenario) == expected


def test_a_visitor_browses_logs_in_and_buys(shopper, shop):
    page = shopper.page
    before = credited(shop, "home")
    variant = consent(shopper, shop)["variant"]
    newcomers = shopper.titles("home")

    for product in ("slab-climbing-shoes", "session-climbing-harness", "wall-10-0-indoor-rope"):
        view(shopper, shop, product)
    shopper.visit(shop.storefront)
    climbers = shopper.titles("home")

    def climbing(titles):
        return sum(BY_TITLE[title].department == "Climbing" for title in titles)

    assert climbing(newcomers) <= 1
    assert climbing(climbers) >= 3

    bought = buy_first_of(shopper, "home")
    page.get_by_role("link", name="Log in").click()
    expect(page.locator("[name=visitor]")).not_to_have_value("")
    page.get_by_label("Customer number").fill("c5001")
    with page.expect_response("**/v1/recommend"):
        shopper.press("Log in")
    # The customer is new, so only the visitor's history can have made them a climber.
    assert climbing(shopper.titles("home")) >= 3
    assert shopper.stored() == {}

    shopper.visit(f"{shop.storefront}/cart")
    assert_one_more_order(shop, "home", before, variant, place_order(shopper))
    likes = shop.service.get("/v1/profile", user="c5001").json["likes"]
    assert {"slab-climbing-shoes", bought.id} <= {like["id"] for like in likes}

    # The next person at this computer sees nothing of the customer.
    shopper.press("Log out c5001")
    page.get_by_role("link", name="Log in").wait_for()
    assert climbing(shopper.titles("home")) <= 1
    assert shop.service.key not in page.content()


def test_a_guests_order_is_credited(shopper, shop):
    before = credited(shop, "bought-together")
    consent(shopper, shop)
    view(shopper, shop, "spark-micro-gas-stove")
    bought = buy_first_of(shopper, "bought-together")
    assert bought.id in ("all-season-gas-canister", "titanium-pot-750-ml")
    assert_one_more_order(shop, "bought-together", before, "default", place_order(shopper))
    types = [event["type"] for event in shopper.events()]
    assert types == ["view", "click", "view", "add_to_cart"]


def test_nothing_is_sent_or_stored_without_consent(shopper, shop):
    shopper.visit(shop.storefront)
    buy_first_of(shopper, "home")
    assert shopper.titles("cart")
    shopper.page.get_by_role("link", name="Log in").click()
    shopper.press("Log in")
    shopper.page.get_by_role("button", name="Log out").wait_for()
    assert shopper.titles("home")
    assert shopper.titles("buy-again") == []

    assert {route for route, _ in shopper.sent} == {"recommend", "similar", "together"}
    assert [body for _, body in shopper.sent if body.get("token")] == []
    assert shopper.stored() == {}
    assert [cookie["name"] for cookie in shopper.context.cookies()] == ["fernhollow"]


def test_withdrawing_consent_erases_the_token_and_stops_every_tab(shopper, shop):
    consent(shopper, shop)
    assert list(shopper.stored()) == ["suchlike.visitor"]
    other_tab = shopper.context.new_page()
    other_tab.goto(shop.storefront)
    expect(other_tab.locator("suchlike-list[data-state=shown]")).to_be_attached()

    shopper.sent.clear()
    shopper.press("Privacy choices")
    shopper.press("No thanks")
    other_tab.wait_for_function("() => localStorage.length === 0")
    other_tab.locator("suchlike-list a").first.click()
    expect(other_tab.locator("[scenario=similar][data-state=shown]")).to_be_attached()
    assert shopper.stored() == {}
    assert [body for route, body in shopper.sent if route == "tokens" or body.get("token")] == []


def test_a_product_page_has_alternatives_and_accessories(shopper, shop):
    tent = PRODUCTS["ridgeline-2-tent"]
    shopper.visit(f"{shop.storefront}/products/{tent.id}")
    together = {BY_TITLE[title].category for title in shopper.titles("bought-together")}
    assert "Tent accessories" in together
    assert "Tents" not in together
    assert {BY_TITLE[title].category for title in shopper.titles("similar")[:2]} == {"Tents"}
    cheaper = [BY_TITLE[title] for title in shopper.titles("cheaper")]
    assert {product.category for product in cheaper} == {"Tents"}
    assert max(product.price for product in cheaper) < tent.price
    # One is a draft, and the other is sold out.
    assert not re.search("Ridgeline 3|Stormcell", shopper.page.content())


def test_the_search_page_corrects_narrows_sorts_and_pages(shopper, shop):
    page = shopper.page
    shopper.visit(f"{shop.storefront}/search?q=helmit")
    expect(page.locator(".corrected")).to_have_text("Showing results for helmet")
    page.get_by_role("link", name=re.compile(r"^Bike helmets \d")).click()
    page.get_by_role("link", name="Lowest price").click()
    page.wait_for_url("**sort=price")
    helmets = [one for one in PRODUCTS.values() if one.category == "Bike helmets"]
    by_price = sorted(helmets, key=lambda product: product.price)
    assert shopper.titles("search") == [product.title for product in by_price]

    climbing = {one.title for one in PRODUCTS.values() if one.department == "Climbing"}
    shopper.visit(f"{shop.storefront}/search?department=Climbing")
    first_page = shopper.titles("search")
    page.get_by_role("link", name="Next").click()
    page.wait_for_url("**page=2")
    assert sorted(first_page + shopper.titles("search")) == sorted(climbing)
    expect(page.get_by_role("link", name="Next")).to_have_count(0)

    page.get_by_role("combobox").fill("boulder")
    page.get_by_role("option", name="bouldering").and_(page.locator("[data-field]")).click()
    page.wait_for_url("**/search?tags=bouldering")
    expect(page.locator(".found")).to_have_text("8 found")

    # A quote in a choice is part of the value, and not of the filter.
    shopper.visit(f'{shop.storefront}/search?brand=x" OR brand = "Skarvik')
    expect(page.locator("suchlike-list")).to_have_attribute("data-state", "empty")
    expect(page.locator(".when-empty")).to_be_visible()


@pytest.mark.parametrize("what_is_down", ["**/v1/**", re.compile(r"/v1/\w+$")], ids=["all", "api"])
def test_the_shop_works_while_the_service_is_down(shopper, shop, what_is_down):
    page = shopper.page
    shopper.context.route(what_is_down, lambda route: route.abort("connectionrefused"))
    page.goto(f"{shop.storefront}/products/ridgeline-2-tent")
    shopper.press("Yes, personalise")
    expect(page.locator("[data-state=loading]")).to_have_count(0)
    expect(page.locator("h2")).to_have_count(0)
    gap = """() => {
        const main = document.querySelector("main");
        main.style.flex = "none";
        const before = main.offsetHeight;
        for (const list of document.querySelectorAll("suchlike-list")) list.remove();
        return before - main.offsetHeight;
    }"""
    assert page.evaluate(gap) == 0

    page.get_by_label("Search").fill("kettle")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Whistling Camp Kettle")).to_be_visible()
