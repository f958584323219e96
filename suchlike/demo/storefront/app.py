"""The storefront's pages. Every list on them is filled in by the browser, with suchlike.js."""

import re
import secrets
import time
from decimal import Decimal
from typing import Any

from flask import Blueprint, Flask, abort, current_app, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from werkzeug import Response

from suchlike.demo.storefront import pictures
from suchlike.demo.storefront.backend import Suchlike
from suchlike.demo.storefront.catalog import CartLine, Catalog, Product
from suchlike.demo.storefront.search import FACETS, PAGE_SIZE, SORTS, Search

# A customer's token lasts a day, so pages get a new one well before that.
_TOKEN_RENEWAL_SECONDS = 12 * 3600
# The customers of the simulated log are c1 to c900. Any other number is a new one.
_CUSTOMER = re.compile(r"c[0-9]{1,6}")
_MOST_OF_A_VARIANT = 20

pages = Blueprint("pages", __name__)


def create_app(catalog: Catalog, service: Suchlike, browser_key: str) -> Flask:
    """Return the storefront. Of the two keys, only `browser_key` ever reaches a page."""
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=secrets.token_bytes(),
        # Cookies are shared by all ports of a host, so Flask's usual name could be another app's.
        SESSION_COOKIE_NAME="fernhollow",
        SESSION_COOKIE_SAMESITE="Lax",
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],
        CATALOG=catalog,
        SUCHLIKE=service,
        BROWSER_KEY=browser_key,
    )
    app.register_blueprint(pages)
    return app


def _catalog() -> Catalog:
    catalog: Catalog = current_app.config["CATALOG"]
    return catalog


def _service() -> Suchlike:
    service: Suchlike = current_app.config["SUCHLIKE"]
    return service


def _product(product_id: str) -> Product:
    return _catalog().products.get(product_id) or abort(404)


def _cart() -> list[CartLine]:
    variants = _catalog().variants
    return [CartLine(variants[sku], quantity) for sku, quantity in session.get("cart", {}).items()]


def _customer_token() -> str | None:
    """Return the token of the customer who is logged in, if any."""
    if "customer" not in session:
        return None
    if not session.get("token") or time.time() > session["renew_at"]:
        session["token"] = _service().token(session["customer"])
        session["renew_at"] = time.time() + _TOKEN_RENEWAL_SECONDS
    token: str | None = session["token"]
    return token


@pages.app_context_processor
def shared_values() -> dict[str, Any]:
    return {
        "service": _service().address,
        "browser_key": current_app.config["BROWSER_KEY"],
        "customer": session.get("customer"),
        "customer_token": _customer_token(),
        "departments": _catalog().departments,
        "cart": _cart(),
    }


@pages.app_template_filter()
def money(amount: Decimal) -> str:
    return f"£{amount:,.2f}"


@pages.after_app_request
def add_policy(response: Response) -> Response:
    """Allow nothing inline, and nothing from elsewhere but suchlike's script and its answers."""
    service = _service().address
    response.headers["Content-Security-Policy"] = (
        f"default-src 'none'; script-src 'self' {service}/v1/suchlike.js; connect-src {service}; "
        "style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    )
    return response


@pages.app_errorhandler(404)
def not_found(_: Exception) -> ResponseReturnValue:
    return render_template("not_found.html"), 404


@pages.get("/")
def home() -> str:
    return render_template("home.html")


@pages.get("/search")
def search() -> str:
    wanted = Search.from_address(request.args)
    return render_template(
        "search.html",
        search=wanted,
        facets=FACETS,
        sorts=SORTS,
        page_size=PAGE_SIZE,
        plain_matches=wanted.plain_matches(_catalog().products.values()),
    )


@pages.get("/products/<product_id>")
def product(product_id: str) -> str:
    return render_template("product.html", product=_product(product_id), most=_MOST_OF_A_VARIANT)


@pages.get("/pictures/<product_id>.svg")
def picture(product_id: str) -> Response:
    svg = pictures.draw(_product(product_id))
    return Response(svg, mimetype="image/svg+xml", headers={"Cache-Control": "max-age=3600"})


@pages.get("/cart")
def cart() -> str:
    return render_template("cart.html")


@pages.post("/cart")
def add_to_cart() -> Response:
    variant = _catalog().variants.get(request.form["sku"])
    quantity = request.form.get("quantity", 1, type=int)
    if variant is None or variant.stock == 0 or quantity < 1:
        abort(400)
    quantities = session.get("cart", {})
    quantity += quantities.get(variant.sku, 0)
    session["cart"] = quantities | {variant.sku: min(quantity, _MOST_OF_A_VARIANT)}
    return redirect("/cart", 303)


@pages.post("/cart/remove")
def remove_from_cart() -> Response:
    quantities = dict(session.get("cart", {}))
    quantities.pop(request.form["sku"], None)
    session["cart"] = quantities
    return redirect("/cart", 303)


@pages.post("/checkout")
def checkout() -> ResponseReturnValue:
    lines = _cart()
    if not lines:
        return redirect("/cart", 303)
    order_id = secrets.token_hex(4).upper()
    _service().send_order(order_id, lines, session.get("customer"), request.form.get("visitor"))
    del session["cart"]
    return render_template("thanks.html", order_id=order_id, lines=lines)


@pages.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("login.html")
    # A real shop checks a password here.
    customer = request.form["customer"].strip().lower()
    if not _CUSTOMER.fullmatch(customer):
        return render_template("login.html", refused=customer), 400
    if visitor_token := request.form.get("visitor"):
        _service().merge(visitor_token, customer)
    session["customer"] = customer
    session.pop("token", None)
    return redirect("/", 303)


@pages.post("/logout")
def logout() -> Response:
    # The next page has no customer's token, so the script starts a new visitor.
    session.clear()
    return redirect("/", 303)
