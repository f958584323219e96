"""`suchlike demo`."""

import secrets
import shlex
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import click

from suchlike.commands.base import Subcommand
from suchlike.commands.serve import serve_folder
from suchlike_schemas.errors import InvalidInput

# The folder of the bundled catalog and log.
FILES = Path(__file__).parent.parent / "demo"
SHOP_FILES = FILES / "shop"
# Fewer than `suchlike evaluate` scores, so that the server is up sooner.
_EVALUATED_USERS = 200
_EVALUATION_NOTE = "The demo's log is simulated, so these figures say nothing of real use."
_STOREFRONT_PORT = 8001
_KEY_BYTES = 16


@click.command(cls=Subcommand)
@click.option(
    "--shop", is_flag=True, help="an outdoor shop behind a storefront, in place of the films"
)
@click.option("--port", metavar="N", help="8000 by default; 0 takes any free port")
@click.option(
    "--shop-port",
    metavar="N",
    type=click.IntRange(0, 65535),
    help=f"the storefront's: {_STOREFRONT_PORT} by default, or any free one with --port 0",
)
@click.option(
    "--out", metavar="DIR", help="keep the index in this folder; by default it goes on exit"
)
def demo(shop: bool, port: str | None, shop_port: int | None, out: str | None) -> None:
    """Build the bundled films, or a shop, and serve it."""
    if shop_port is not None and not shop:
        raise InvalidInput("--shop-port is the port of the shop's storefront. Add --shop.")
    if shop_port is None:
        shop_port = 0 if port == "0" else _STOREFRONT_PORT
    with tempfile.TemporaryDirectory(prefix="suchlike-") as scratch:
        folder = out or str(Path(scratch, "demo.idx"))
        if shop:
            _serve_shop(folder, port, shop_port)
        else:
            _serve_films(folder, port)


def _serve_films(folder: str, port: str | None) -> None:
    """Build, evaluate and serve the films."""
    from suchlike.evaluating import evaluate_index
    from suchlike_engine.index import Engine
    from suchlike_indexer.build import Inputs, build
    from suchlike_indexer.progress import logger
    from suchlike_schemas.settings import Settings

    build(Inputs(FILES / "films.csv", FILES / "views.csv"), Settings(), folder)
    with closing(Engine(folder)) as index:
        evaluate_index(index, _EVALUATED_USERS, [_EVALUATION_NOTE])
    logger.info(
        "The films are real. Their synopses are model-written, and the viewing log is simulated."
    )
    serve_folder(folder, {"port": port})


def _serve_shop(folder: str, port: str | None, shop_port: int) -> None:
    """Serve the shop's index with a secret and a browser key, and the storefront that uses them."""
    from suchlike import api
    from suchlike.demo.storefront.app import create_app
    from suchlike.demo.storefront.backend import Suchlike
    from suchlike.demo.storefront.catalog import Catalog
    from suchlike.demo.storefront.scenarios import PUBLIC_FIELDS, SCENARIOS
    from suchlike.demo.storefront.server import StorefrontServer

    export = SHOP_FILES / "products.csv"
    # These are settings, and not in keys.json, so they end with the demo even under --out.
    secret_key = secrets.token_hex(_KEY_BYTES)
    browser_key = secrets.token_hex(_KEY_BYTES)
    flags: dict[str, object] = {
        "port": port,
        "secret_keys": [secret_key],
        "browser_keys": [browser_key],
        "public_fields": PUBLIC_FIELDS,
    }

    with StorefrontServer(shop_port) as storefront:

        def open_storefront(service: str) -> None:
            storefront.start(
                create_app(Catalog(export), Suchlike(service, secret_key), browser_key)
            )
            print(
                "\nThe shop's products are model-written, and its orders and views are simulated.\n"
                f"  Storefront  {storefront.address}\n"
                f"  Explorer    {service}, with the secret key {secret_key}\n"
                f"  Results     suchlike results {shlex.quote(folder)}",
                file=sys.stderr,
                flush=True,
            )

        logs = [SHOP_FILES / "views.csv", SHOP_FILES / "orders.csv"]
        with api.build(export, logs, folder) as index:
            for name, options in SCENARIOS.items():
                index.set_scenario(name, **options)
        serve_folder(folder, flags, on_ready=open_storefront)
