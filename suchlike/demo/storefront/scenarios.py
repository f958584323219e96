"""What the shop sets up once in suchlike: the fields that browsers see, and a scenario per list."""

from typing import Any

# All but `margin`, `status` and `sku`. A browser searches only the fields that it may read.
PUBLIC_FIELDS = [
    *("title", "description", "brand", "department", "category", "tags"),
    *("colour", "size", "price", "stock", "url", "image"),
]

_CARD_FIELDS = ["title", "brand", "price", "stock", "url", "image"]
_IN_STOCK = "stock > 0"
# What runs out or wears out. Nobody wants to be offered the same tent again.
_CONSUMABLE = (
    'category IN ["Coffee and tea", Meals, Snacks, "Sports nutrition", Fuel, Chalk, '
    '"Tyres and tubes", "Care and repair", "First aid"]'
)

SCENARIOS: dict[str, dict[str, Any]] = {
    "home": {
        "k": 8,
        "distinct": "category",
        "filter": _IN_STOCK,
        "fields": _CARD_FIELDS,
        # An experiment: does lifting what earns more sell more? A browser cannot read `margin`.
        "variants": {
            "plain": {},
            "high-margin": {"boost": [{"filter": "margin >= 0.5", "by": 2}]},
        },
    },
    "buy-again": {
        "k": 4,
        "filter": f"{_IN_STOCK} AND {_CONSUMABLE}",
        "fields": _CARD_FIELDS,
        "history": "only",
    },
    "similar": {"k": 4, "filter": _IN_STOCK, "fields": _CARD_FIELDS},
    "cheaper": {
        "k": 4,
        "filter": f"{_IN_STOCK} AND category = seed(category) AND price < seed(price)",
        "fields": _CARD_FIELDS,
    },
    "bought-together": {"k": 4, "filter": _IN_STOCK, "fields": _CARD_FIELDS},
    "cart": {"k": 4, "filter": _IN_STOCK, "fields": _CARD_FIELDS},
    "search": {"fields": _CARD_FIELDS, "facets": ["department", "category", "brand", "price"]},
}
