"""Write the shop demo's simulated orders and views: python scripts/simulate_shop.py

Each customer has a pursuit or two, a budget and a favourite brand. On a visit they compare a few
products of one category, and may buy one with its accessories. They come back for what runs out.
"""

import csv
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

SHOP = Path(__file__).parent.parent / "suchlike" / "demo" / "shop"
SEED = 11
CUSTOMERS = 900
START = datetime(2025, 1, 1, tzinfo=UTC)
END = datetime(2026, 1, 1, tzinfo=UTC)
FIRST_ORDER = 1001

MEAN_DAYS_BETWEEN_VISITS = 50
CHANCE_OF_BUYING = 0.6
# The chance that a visit is about an accessory of something that the customer has already.
CHANCE_OF_FOLLOWING_UP = 0.25
# The chance that a customer who has run out of something buys it again on the next visit.
CHANCE_OF_RESTOCKING = 0.6
# The appeal of a product that has nothing to do with a customer's pursuits, against 1 or more.
STRAY_APPEAL = 0.015
# How much a customer's favourite brand multiplies a product's appeal.
BRAND_PULL = 2.0

# The tags that each pursuit draws people to. The first of them counts double.
PURSUITS = {
    "backpacker": ["backpacking", "ultralight"],
    "family camper": ["family", "campsite"],
    "festival goer": ["festival"],
    "hillwalker": ["hillwalking"],
    "mountaineer": ["mountain", "winter"],
    "commuter": ["commuting"],
    "road cyclist": ["road cycling"],
    "mountain biker": ["mountain biking"],
    "trail runner": ["trail running"],
    "road runner": ["road running"],
    "climber": ["sport climbing"],
    "boulderer": ["bouldering"],
    "coffee drinker": ["coffee", "tea"],
}

# The pursuits that more people have, and how many times more.
COMMON_PURSUITS = {
    "backpacker": 5,
    "family camper": 3,
    "hillwalker": 4,
    "mountaineer": 2,
    "commuter": 2,
}

# What is bought with what: a product or a category, then its accessories, each with its chance.
# Where an accessory is a category, the customer picks from it by taste.
ACCESSORIES = {
    "Tents": {"Sleeping mats": 0.3, "Sleeping bags": 0.25, "Lanterns": 0.15},
    "ridgeline-1-tent": {"ridgeline-footprint": 0.6, "alloy-tent-pegs": 0.35},
    "ridgeline-2-tent": {"ridgeline-footprint": 0.6, "alloy-tent-pegs": 0.35},
    "stormcell-2-mountain-tent": {"alloy-tent-pegs": 0.4, "reflective-guy-lines": 0.3},
    "wisp-trekking-pole-tent": {"carbon-trekking-poles": 0.5, "alloy-tent-pegs": 0.45},
    "weekender-2-tent": {"alloy-tent-pegs": 0.3},
    "meadow-4-family-tent": {"steel-rock-pegs-and-mallet": 0.55, "reflective-guy-lines": 0.3},
    "homestead-6-air-tent": {"steel-rock-pegs-and-mallet": 0.55, "Camp chairs": 0.3},
    "Sleeping bags": {"Sleeping mats": 0.45, "inflatable-camp-pillow": 0.3, "dry-bags": 0.1},
    "Sleeping mats": {"inflatable-camp-pillow": 0.35},
    "Camp chairs": {"Lanterns": 0.2, "enamel-camp-mug": 0.2},
    "beam-200-head-torch": {"aaa-lithium-batteries": 0.6},
    "firefly-kids-head-torch": {"aaa-lithium-batteries": 0.6},
    "acorn-mini-lantern": {"aaa-lithium-batteries": 0.6},
    "beam-450-rechargeable-head-torch": {"reserve-10000-power-bank": 0.35},
    "hearth-rechargeable-lantern": {"reserve-20000-power-bank": 0.3},
    "Stoves": {"stormproof-matches": 0.3, "Meals": 0.2},
    "spark-micro-gas-stove": {"all-season-gas-canister": 0.75, "titanium-pot-750-ml": 0.45},
    "rapid-boil-stove-system": {"all-season-gas-canister": 0.75},
    "spider-remote-gas-stove": {"winter-gas-canister": 0.75, "duo-cook-set": 0.3},
    "twin-burner-camp-stove": {"all-season-gas-canister": 0.7, "family-pan-set": 0.4},
    "spirit-burner-stove": {"bioethanol-stove-fuel-1-l": 0.8},
    "Cookware": {"Mugs and flasks": 0.3},
    "whistling-camp-kettle": {"bothy-breakfast-tea": 0.3},
    "summit-vacuum-flask": {"bothy-breakfast-tea": 0.3},
    "Coffee makers": {"Mugs and flasks": 0.3},
    "folding-pour-over-dripper": {
        "paper-coffee-filters-size-2": 0.8,
        "daybreak-ground-coffee": 0.5,
    },
    "trail-coffee-press": {"daybreak-ground-coffee": 0.6},
    "stovetop-espresso-pot": {"night-watch-ground-coffee": 0.65},
    "hand-coffee-grinder": {"high-pass-coffee-beans": 0.7},
    "Meals": {"Meals": 0.7, "Snacks": 0.35},
    "Backpacks": {"dry-bags": 0.35, "Water bottles": 0.35},
    "Walking boots": {"merino-hiking-socks": 0.5, "blister-plasters": 0.25},
    "moorland-leather-boots": {"leather-boot-wax": 0.6},
    "swift-mid-hiking-boots": {"fabric-footwear-proofer": 0.45},
    "footpath-walking-boots": {"fabric-footwear-proofer": 0.4},
    "cornice-winter-boots": {"heavy-mountain-socks": 0.6},
    "Navigation": {"waterproof-map-case": 0.45, "hill-first-aid-kit": 0.2},
    "downpour-waterproof-jacket": {"downpour-overtrousers": 0.45, "wash-and-reproof-kit": 0.35},
    "spindrift-mountain-shell": {"spindrift-winter-gloves": 0.35, "wash-and-reproof-kit": 0.35},
    "eider-down-jacket": {"down-wash": 0.4, "ribbed-merino-beanie": 0.25},
    "eider-400-down-sleeping-bag": {"down-wash": 0.25},
    "beacon-cycling-jacket": {"windproof-cycling-gloves": 0.35, "waterproof-socks": 0.25},
    "cub-kids-rain-jacket": {"cub-kids-walking-boots": 0.35, "cub-12-kids-backpack": 0.3},
    "club-cycling-jersey": {"club-padded-bib-tights": 0.45},
    "breeze-running-top": {"tempo-running-tights": 0.35},
    "Hats": {"Gloves": 0.3},
    "Bike helmets": {"Bike lights": 0.35, "windproof-cycling-gloves": 0.25, "Bike locks": 0.15},
    "streetwise-400-front-light": {"streetwise-rear-light": 0.7},
    "streetwise-rear-light": {"streetwise-400-front-light": 0.5},
    "Bike locks": {"Bike lights": 0.3},
    "thornproof-city-tyre": {"road-inner-tube-700c": 0.65},
    "slipstream-road-tyre": {"road-inner-tube-700c": 0.65},
    "rootline-trail-tyre": {"mountain-inner-tube-29-in": 0.65},
    "Tyres and tubes": {"puncture-repair-kit": 0.3, "pocket-mini-pump": 0.15},
    "all-weather-chain-lube": {"citrus-chain-degreaser": 0.45},
    "tool-saddle-bag": {"sixteen-multi-tool": 0.45, "road-inner-tube-700c": 0.4},
    "bikepacking-seat-pack": {"bikepacking-handlebar-roll": 0.55},
    "Running shoes": {"trail-running-socks": 0.5, "Sports nutrition": 0.2},
    "Running packs": {"Sports nutrition": 0.55},
    "Climbing shoes": {"fleece-lined-chalk-bag": 0.4, "loose-climbing-chalk": 0.4},
    "Harnesses and helmets": {"tube-belay-device": 0.3, "screwgate-carabiner": 0.35},
    "Ropes": {"quickdraws": 0.4, "assisted-belay-device": 0.3},
    "assisted-belay-device": {"screwgate-carabiner": 0.7},
    "tube-belay-device": {"screwgate-carabiner": 0.7},
    "fleece-lined-chalk-bag": {"loose-climbing-chalk": 0.65, "finger-tape": 0.25},
}

# How many days a product, or any product of a category, lasts. The rest are bought once.
LASTS_DAYS = {
    "Coffee and tea": 25,
    "Sports nutrition": 35,
    "Snacks": 45,
    "Meals": 70,
    "Fuel": 70,
    "loose-climbing-chalk": 60,
    "liquid-chalk": 60,
    "finger-tape": 60,
    "aaa-lithium-batteries": 100,
    "road-inner-tube-700c": 100,
    "mountain-inner-tube-29-in": 100,
    "all-weather-chain-lube": 120,
}


@dataclass(eq=False)
class Product:
    id: str
    brand: str
    category: str
    tags: list[str]
    # The price of each variant, by SKU.
    prices: dict[str, float] = field(default_factory=dict)

    @property
    def price(self) -> float:
        return min(self.prices.values())

    @property
    def lasts_days(self) -> int | None:
        return LASTS_DAYS.get(self.id) or LASTS_DAYS.get(self.category)

    @property
    def accessories(self) -> dict[str, float]:
        return ACCESSORIES.get(self.category, {}) | ACCESSORIES.get(self.id, {})


def read_products() -> list[Product]:
    """Return the products that are on sale. A product's first row has what its variants share."""
    products: dict[str, Product] = {}
    with (SHOP / "products.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            name = row["product_id"]
            if row["status"] == "active":
                tags = row["tags"].split(", ")
                products[name] = Product(name, row["brand"], row["category"], tags)
            if name in products:
                products[name].prices[row["sku"]] = float(row["price"])
    return list(products.values())


class Shop:
    """The products on sale, and how well known each is."""

    def __init__(self, rng: random.Random) -> None:
        self.products = read_products()
        self.brands = sorted({product.brand for product in self.products})
        self.fame = {product: rng.lognormvariate(0, 0.35) for product in self.products}
        self._named: dict[str, list[Product]] = {}
        for product in self.products:
            self._named[product.id] = [product]
            self._named.setdefault(product.category, []).append(product)

    def named(self, name: str) -> list[Product]:
        """Return the product with this id, or the products of this category."""
        return self._named[name]


class Customer:
    """One simulated person: what appeals to them, and what they have bought and when."""

    def __init__(self, shop: Shop, rng: random.Random) -> None:
        self._shop = shop
        self._rng = rng
        self._bought: dict[Product, datetime] = {}
        self._skus: dict[Product, str] = {}
        shares = [COMMON_PURSUITS.get(name, 1) for name in PURSUITS]
        pursuits = rng.choices(list(PURSUITS.values()), shares, k=rng.choice([1, 1, 2]))
        brand = rng.choice(shop.brands)
        # The power of the price in a product's appeal: the thrifty are put off by a high one.
        price_power = rng.uniform(-0.1, 0.6)
        self._appeal: dict[Product, float] = {}
        for product in shop.products:
            interest = STRAY_APPEAL
            for tags in pursuits:
                interest += len(set(product.tags) & set(tags))
                if tags[0] in product.tags:
                    interest += 1
            if product.brand == brand:
                interest *= BRAND_PULL
            self._appeal[product] = interest * shop.fame[product] * product.price**price_power

    def visit(self, time: datetime) -> tuple[list[Product], list[Product]]:
        """Return the products that the customer looks at on one visit, and those that they buy."""
        basket = [product for product in self._run_out(time) if self._chance(CHANCE_OF_RESTOCKING)]
        wanted = self._pick(self._wishes())
        viewed = []
        if wanted:
            viewed = [*self._alternatives(wanted), wanted]
            if self._chance(CHANCE_OF_BUYING):
                self._add_with_accessories(wanted, basket)
        viewed += [product for product in basket if product not in viewed and self._chance(0.5)]
        self._bought |= dict.fromkeys(basket, time)
        return viewed, basket

    def sku(self, product: Product) -> str:
        """Return the variant that the customer takes, which is the same each time."""
        return self._skus.setdefault(product, self._rng.choice(list(product.prices)))

    def _run_out(self, time: datetime) -> Iterator[Product]:
        for product, bought in self._bought.items():
            if product.lasts_days and (time - bought).days >= product.lasts_days:
                yield product

    def _wishes(self) -> list[Product]:
        """Return what a visit may be about: an accessory that the customer lacks, or anything."""
        names = [name for product in self._bought for name in product.accessories]
        if names and self._chance(CHANCE_OF_FOLLOWING_UP):
            return self._shop.named(self._rng.choice(names))
        return self._shop.products

    def _alternatives(self, wanted: Product) -> list[Product]:
        """Return up to three products that the customer compares with the one that they want."""
        compared: list[Product] = []
        rivals = self._shop.named(wanted.category)
        for _ in range(self._rng.randint(0, 3)):
            if rival := self._pick([one for one in rivals if one not in (wanted, *compared)]):
                compared.append(rival)
        return compared

    def _add_with_accessories(self, wanted: Product, basket: list[Product]) -> None:
        if wanted not in basket:
            basket.append(wanted)
        for name, chance in wanted.accessories.items():
            accessory = self._pick([one for one in self._shop.named(name) if one not in basket])
            if accessory and self._chance(chance):
                basket.append(accessory)

    def _pick(self, products: list[Product]) -> Product | None:
        """Draw a product by its appeal, from those that the customer has a use for."""
        useful = [one for one in products if one.lasts_days or one not in self._bought]
        if not useful:
            return None
        return self._rng.choices(useful, [self._appeal[one] for one in useful])[0]

    def _chance(self, probability: float) -> bool:
        return self._rng.random() < probability


def visit_times(rng: random.Random) -> Iterator[datetime]:
    """Yield the times at which one customer comes, from some day in the year to its end."""
    time = START + (END - START) * rng.random() ** 2
    while time < END:
        yield time.replace(microsecond=0)
        time += timedelta(days=1 + rng.expovariate(1 / MEAN_DAYS_BETWEEN_VISITS))


def simulate() -> tuple[list[tuple], list[tuple]]:
    """Return the rows of views.csv and those of orders.csv, each in order of time."""
    rng = random.Random(SEED)
    shop = Shop(rng)
    views = []
    orders = []
    for number in range(1, CUSTOMERS + 1):
        name = f"c{number}"
        customer = Customer(shop, rng)
        for time in visit_times(rng):
            viewed, basket = customer.visit(time)
            for product in viewed:
                views.append((name, product.id, int(time.timestamp())))
                time += timedelta(seconds=rng.randint(20, 180))
            lines = []
            for product in basket:
                sku = customer.sku(product)
                quantity = rng.choice([1, 1, 2, 3]) if product.lasts_days else 1
                lines.append((sku, quantity, f"{product.prices[sku]:.2f}"))
            if lines:
                orders.append((f"{time:%Y-%m-%d %H:%M:%S}", name, lines))
    order_lines = [
        (order, time, name, *line)
        for order, (time, name, lines) in enumerate(sorted(orders), FIRST_ORDER)
        for line in lines
    ]
    return sorted(views, key=lambda view: view[2]), order_lines


def write(name: str, header: str, rows: list[tuple]) -> None:
    with (SHOP / name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def main() -> None:
    views, order_lines = simulate()
    write("views.csv", "customer_id product_id timestamp", views)
    write("orders.csv", "order_id created_at customer_id sku quantity price", order_lines)


if __name__ == "__main__":
    main()
