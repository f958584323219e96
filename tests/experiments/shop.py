"""A shop with a scenario of two variants, and shorthand for what its customers do."""

import time

import suchlike
from storage.traffic import ONE_HOT, write_catalog
from suchlike_engine.experiments.serving import _variant_of

DAY = 86_400
VARIANTS = {"plain": {}, "dear": {"filter": "price > 4"}}


def build_shop(folder, store=None, **settings):
    """The items are i0 to i19, and each one's price is its number."""
    catalog = write_catalog(folder / "catalog.csv", 20)
    return suchlike.build(catalog, out=folder / "index", store=store, **ONE_HOT, **settings)


def shown(index, user, scenario="page"):
    return index.similar("i0", scenario=scenario, user=user)


def user_in(index, variant, prefix):
    """Find a user who gets this variant, without serving them a list."""
    snapshot = index._engine.snapshot()
    round_ = snapshot.saved.require("page").rounds[0]
    users = (f"{prefix}{number}" for number in range(100))
    return next(user for user in users if _variant_of(snapshot.store, round_, [user]) == variant)


def event(user, item, kind, days_ago=None, **more):
    when = None if days_ago is None else time.time() - days_ago * DAY
    return {"user_id": user, "item_id": item, "type": kind, "timestamp": when, **more}


def click(user, item, hits, days_ago=None):
    return event(user, item, "click", days_ago, list_id=hits.list_id)


def buy(user, item, order, value, days_ago=None, **more):
    return event(user, item, "purchase", days_ago, order_id=order, value=value, **more)


def totals(index, scenario="page"):
    """People, lists, clicks, orders and value, over all the variants."""
    variants = index.results(scenario)["variants"].values()
    names = ("people", "lists", "clicks", "orders", "value")
    return tuple(sum(variant[name] for variant in variants) for name in names)
