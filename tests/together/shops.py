"""Small shops whose orders are written out by hand."""

import numpy as np
import pandas as pd

import suchlike

DAY = 86_400
PUBLIC = frozenset({"title"})


def orders(*baskets, user=None, prefix="o"):
    """Each basket is ids with spaces between them, bought on a day of its own by a new person."""
    lines = [
        (user or f"{prefix}-user{at}", item, 1.6e9 + DAY * at, f"{prefix}{at}", "purchase")
        for at, basket in enumerate(baskets)
        for item in basket.split()
    ]
    return pd.DataFrame(lines, columns=["user_id", "item_id", "timestamp", "order_id", "type"])


def sessions(*baskets):
    log = orders(*baskets, prefix="s").rename(columns={"order_id": "session_id"})
    return log.assign(type="view")


def build(items, *logs, alike=(), **settings):
    """`items` are ids, or titles by id. Only each pair of ids in `alike` is alike in content."""
    titles = items if isinstance(items, dict) else {item: item.title() for item in items.split()}
    ids = list(titles)
    vectors = np.eye(len(ids), dtype=np.float32)
    for item, other in alike:
        vectors[ids.index(item)] += 2 * vectors[ids.index(other)]
    catalog = pd.DataFrame({"id": ids, "title": titles.values()})
    events = pd.concat(logs) if logs else None
    return suchlike.build(catalog, events, vectors=vectors, encoder="sbert", **settings)


def ids(hits):
    return [hit.id for hit in hits]
