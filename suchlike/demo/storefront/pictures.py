"""Draw a product: a shape from pictures.toml, in the colour of its first variant."""

import tomllib
from pathlib import Path

from flask import render_template

from suchlike.demo.storefront.catalog import Product

_PICTURES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def draw(product: Product) -> str:
    """Return an SVG document."""
    shapes = _PICTURES["shapes"]
    by_title = [one for one in shapes if any(word in product.title for word in one["titles"])]
    by_category = [one for one in shapes if product.category in one["categories"]]
    shape = [*by_title, *by_category][0]
    colour = _PICTURES["colours"][product.variants[0].colour]
    return render_template("picture.svg", shape=shape, colour=colour)
