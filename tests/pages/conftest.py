import numpy as np
import pandas as pd
import pytest

import suchlike

WORDS = ["mug", "bowl", "plate", "jug", "vase", "tray"]


def stock(size=400, seed=0):
    """A catalog with a column of each kind, and gaps in each."""
    rng = np.random.default_rng(seed)

    def with_gaps(values):
        return pd.Series(values, dtype=object).where(rng.random(size) > 0.1, None)

    colours = ["red", "green", "blue", "grey"]
    return pd.DataFrame(
        {
            "id": [f"p{number}" for number in range(size)],
            "title": [" ".join(rng.choice(WORDS, 2)) + f" no{number}" for number in range(size)],
            "brand": with_gaps(rng.choice(["Own", "Acme", "Birch", "Cedar"], size).tolist()),
            "colours": [
                rng.choice(colours, rng.integers(1, 4), replace=False).tolist() for _ in range(size)
            ],
            "price": with_gaps((rng.integers(2, 200, size) / 2).tolist()),
            "margin": rng.random(size).round(2),
            "added": with_gaps([f"2024-03-{day:02}" for day in rng.integers(1, 29, size)]),
            "in_stock": rng.random(size) > 0.2,
        }
    )


@pytest.fixture(scope="session")
def catalog():
    return stock()


@pytest.fixture(scope="session")
def build_pottery(catalog):
    def build(**settings):
        rng = np.random.default_rng(1)
        lines = [
            (f"u{user}", f"p{int(item)}", f"o{user}")
            for user in range(60)
            for item in set(rng.zipf(1.3, 5) % 400)
        ]
        events = pd.DataFrame(lines, columns=["user_id", "item_id", "order_id"])
        return suchlike.build(
            catalog, events, encoder="tfidf", title="title", tags=["brand", "colours"], **settings
        )

    return build


@pytest.fixture(scope="session")
def pottery(build_pottery):
    """Shared, so its items are not to be written to."""
    return build_pottery()
