"""Small catalogs with known answers."""

import pandas as pd

import suchlike

FILMS = [
    ("war", "War", "Action"),
    ("pathaan", "Pathaan", "Action"),
    ("golmaal", "Golmaal", "Action, Comedy"),
    ("ddlj", "DDLJ", "Romance"),
    ("koi-mil-gaya", "Koi... Mil Gaya", "Sci-Fi"),
    ("pk", "PK", "Comedy, Sci-Fi"),
]
FIVE = [
    ("A", "film", 10, "space, robot"),
    ("B", "film", 20, "space, robot"),
    ("C", "book", 30, "space, war"),
    ("D", "book", 40, "cook, baking"),
    ("E", "film", 50, "cook, vegan"),
]


def films(*more):
    return pd.DataFrame([*FILMS, *more], columns=["id", "title", "genres"])


def five(*more):
    return pd.DataFrame([*FIVE, *more], columns=["id", "category", "price", "tags"])


def log(*pairs, **columns):
    return pd.DataFrame(pairs, columns=["user_id", "item_id"]).assign(**columns)


def build_five(*more, catalog=None, **settings):
    return suchlike.build(
        five(*more) if catalog is None else catalog, encoder="onehot", use="tags", **settings
    )


def ids(hits):
    return [hit.id for hit in hits]


def scores(hits):
    return {hit.id: round(hit.score, 3) for hit in hits}
