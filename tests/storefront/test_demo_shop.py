"""The shop's data, and the parts of its storefront that need no browser."""

import csv
import runpy
import socket
from pathlib import Path
from xml.etree import ElementTree

import pytest

from suchlike.cli import main
from suchlike.commands.demo import SHOP_FILES
from suchlike.demo.storefront.app import create_app
from suchlike.demo.storefront.backend import Suchlike
from suchlike.demo.storefront.catalog import Catalog

CATALOG = Catalog(SHOP_FILES / "products.csv")


@pytest.fixture
def taken_port():
    """A port that is ours, and on which nothing answers."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def client(taken_port):
    """Of a storefront whose suchlike is down."""
    service = Suchlike(f"http://127.0.0.1:{taken_port}", "secret")
    return create_app(CATALOG, service, "browser").test_client()


def test_the_logs_are_what_the_simulation_writes():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "simulate_shop.py"))
    for name, rows in zip(("views.csv", "orders.csv"), script["simulate"](), strict=True):
        with (SHOP_FILES / name).open(encoding="utf-8") as file:
            assert list(csv.reader(file))[1:] == [list(map(str, row)) for row in rows]
    names = {name for one in CATALOG.products.values() for name in (one.id, one.category)}
    assert {*script["ACCESSORIES"], *script["LASTS_DAYS"]} <= names


def test_every_product_has_a_picture(client):
    for product in CATALOG.products:
        picture = ElementTree.fromstring(client.get(f"/pictures/{product}.svg").data)
        assert any(part.get("d") for part in picture), product


def test_a_draft_has_no_page(client):
    assert client.get("/products/ridgeline-2-tent").status_code == 200
    assert client.get("/products/ridgeline-3-tent").status_code == 404


def test_people_can_log_in_and_pay_while_suchlike_is_down(client):
    login = client.post("/login", data={"customer": "c12", "visitor": "x"}, follow_redirects=True)
    assert "Log out c12" in login.text
    client.post("/cart", data={"sku": "SK1007", "quantity": "2"})
    assert "£378.00" in client.post("/checkout").text


@pytest.mark.parametrize("query", ["page=-1", "page=x&sort=margin", "max_price=1e9", "q=%00"])
def test_a_mangled_search_address_still_gives_a_page(client, query):
    page = client.get(f"/search?{query}")
    assert page.status_code == 200
    assert 'sort="" offset="0"' in page.text


def test_a_port_in_use_is_reported_before_the_build(taken_port, capsys):
    assert main(["demo", "--shop", "--shop-port", str(taken_port)]) != 0
    message = capsys.readouterr().err
    assert f"port {taken_port}" in message
    assert "--shop-port" in message
