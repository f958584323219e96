"""A made-up shop with hidden fields and hidden items, and a public key's way to it."""

from contextlib import closing, contextmanager

import numpy as np
import pandas as pd

import suchlike
from suchlike_engine.index import Engine
from suchlike_engine.pipeline.cursor import next_cursor
from suchlike_service import create_app
from suchlike_service.settings import ServiceSettings

KEY = "public-0123456789abcdefghij"
PUBLIC_FIELDS = ["title", "blurb", "tags", "price"]
WORDS = [
    "the",
    "star",
    "moon",
    "wool",
    "bread",
    "river",
    "stone",
    "garden",
    "window",
    "paper",
    "silver",
    "candle",
    "basket",
    "with",
    "and",
    "of",
]
SECRETS = ["zorblax", "dispute", "recall", "unannounced"]
TAGS = ["space", "kitchen", "outdoor", "gift", "winter", "craft"]
SIZE = 24
IDS = [f"item{number}" for number in range(SIZE)]
DRAFTS = IDS[1::6]
SOLD_OUT = IDS[4::6]  # the standing filter hides them
HIDDEN = DRAFTS + SOLD_OUT
VISIBLE = [item for item in IDS if item not in HIDDEN]


def public_cells(rng, words=WORDS, tags=TAGS):
    return {
        "title": " ".join(rng.choice(words, 2)).title(),
        "blurb": " ".join(rng.choice(words, rng.integers(6, 14))),
        "tags": rng.choice(tags, 2, replace=False).tolist(),
        "price": int(rng.integers(5, 90)),
    }


def hidden_cells(rng):
    return {
        "notes": " ".join(rng.choice(WORDS + SECRETS, rng.integers(4, 30))),
        "supplier": str(rng.choice(SECRETS + TAGS)),
    }


def secret_item(rng):
    """Cells for a hidden item: its own words and tags, some of everyone's, and a price out of the usual range."""
    return (
        public_cells(rng, WORDS + SECRETS, TAGS + SECRETS)
        | hidden_cells(rng)
        | {"price": int(rng.integers(999))}
    )


def catalog(seed):
    """The visible items' public fields are the same for every seed. All that is hidden differs."""
    same = np.random.default_rng(0)
    other = np.random.default_rng([1, seed])
    rows = []
    for item in IDS:
        cells = secret_item(other) if item in HIDDEN else public_cells(same) | hidden_cells(other)
        rows.append(
            {"id": item, **cells, "published": item not in DRAFTS, "stock": item not in SOLD_OUT}
        )
    return pd.DataFrame(rows)


def build(items, out, **settings):
    roles = {
        "title": "title",
        "text": ["blurb", "notes"],
        "tags": ["tags", "supplier"],
        "number": "price",
    }
    return suchlike.build(items, out=out, filter="stock = true", **roles, **settings)


@contextmanager
def public_client(folder, fields=PUBLIC_FIELDS):
    """Flask's test client, sending a public key."""
    with closing(Engine(folder)) as index:
        client = create_app(
            index, ServiceSettings(public_keys=[KEY], public_fields=fields)
        ).test_client()
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {KEY}"
        yield client


def responses(folder, targets, fields=PUBLIC_FIELDS):
    """Each target's answer, without what differs between any two builds or requests."""
    with public_client(folder, fields) as client:
        answers = {target: client.get(f"/v1/{target}").json for target in targets}
    for answer in answers.values():
        answer.pop("generation", None)
        answer.pop("request_id", None)
    return answers


def _without_similarity():
    rng = np.random.default_rng(2)
    texts = [*SECRETS, *TAGS, *("+".join(rng.choice(WORDS + SECRETS, 3)) for _ in range(12))]
    cursor = next_cursor([], HIDDEN)
    targets = ["fields", "search?q=star&filter=suplier=x", "search?q=star&fields=notes"]
    targets += [f"search?q={text}&k=30" for text in texts]
    targets += [
        f"search?q=star+moon+wool&{option}"
        for option in ("min_score=0.2", "filter=price>30", "k=2")
    ]
    targets += [f"search?q=star+moon+wool&distinct=tags&cursor={cursor}"]
    targets += [f"suggest?q={word[:3]}" for word in WORDS + SECRETS]
    targets += [f"items?id={item}" for item in IDS]
    targets += [f"search?q=star&{name}={item}" for name in ("among", "exclude") for item in HIDDEN]
    targets += [f"similar?item={item}" for item in HIDDEN]
    targets += [
        f"profile?likes={liked}&likes={item}&dislikes={item}"
        for liked in VISIBLE[:2]
        for item in HIDDEN
    ]
    return targets


def _by_similarity():
    cursor = next_cursor([], HIDDEN)
    targets = [f"similar?item={item}&k=30" for item in VISIBLE[:6]]
    targets += [
        f"recommend?likes={VISIBLE[0]}&{name}={item}"
        for name in ("likes", "dislikes")
        for item in HIDDEN
    ]
    targets += [
        f"similar?item={VISIBLE[1]}&{option}&cursor={cursor}"
        for option in ("diversity=0.7", "distinct=tags")
    ]
    return targets


WITHOUT_SIMILARITY = _without_similarity()
BY_SIMILARITY = _by_similarity()
