"""Time the costliest requests that a public key is allowed, on a made-up catalog with a log.

python scripts/public_work.py FOLDER [--items 100000] [--model]

The index is built in FOLDER on the first run, and kept. Its items bring their own vectors. With
--model, the text model encodes them instead, which takes long: use it with a few thousand items, to
time searches by meaning.
"""

import argparse
import bisect
import itertools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from behaviour_growth import ITEMS_PER_TOPIC, made_up

import suchlike
from suchlike_engine.index import Engine
from suchlike_engine.pipeline.cursor import next_cursor
from suchlike_engine.pipeline.public_work import check_work
from suchlike_schemas import limits
from suchlike_schemas.errors import OverLimit
from suchlike_schemas.parsing import parse
from suchlike_schemas.queries import QUERIES
from suchlike_service import create_app
from suchlike_service.settings import ServiceSettings

BOUND = 250  # milliseconds of processor time
KEY = "public-0123456789abcdefghij"
SHOWN = 15  # of the slowest requests
EVENTS_AN_ITEM = 8
DESCRIPTION_WORDS = 80
TAGS_AN_ITEM = 5
LETTERS = "bcfhkmpvwz"
# Neighbouring items that share a department, which is the hardest case for `distinct`.
DEPARTMENT = 1_000
TWINS = 3_000  # the last items are all the same, which is the hardest case for `diversity`


def word(rank: int) -> str:
    """Return a made-up word. It has no digit, since search would read that as a word of its own."""
    return "word" + "".join(LETTERS[int(digit)] for digit in str(rank))


def build(folder: Path, items: int, with_model: bool) -> None:
    """Build a shop in which a tenth of the items are drafts and a tenth are out of stock."""
    catalog, log, vectors = made_up(items, EVENTS_AN_ITEM * items)
    rng = np.random.default_rng(1)
    words = rng.zipf(1.2, (items, DESCRIPTION_WORDS)) % 50_000
    tags = rng.zipf(1.3, (items, TAGS_AN_ITEM)) % 5_000
    rows = np.arange(items)
    spellings = [word(rank) for rank in range(50_000)]
    catalog = catalog.assign(
        description=[" ".join(spellings[rank] for rank in text) for text in words],
        tags=[[f"tag{tag}" for tag in own] for own in tags],
        brand=[f"brand{row // ITEMS_PER_TOPIC}" for row in rows],
        department=[f"department{row // DEPARTMENT}" for row in rows],
        price=rng.integers(1, 1_000, items),
        added=pd.to_datetime(rng.integers(10_000, 20_000, items), unit="D"),
        stock=rows % 10 != 8,
        published=rows % 10 != 9,
    )
    twins = rows[-min(TWINS, items // 10) :]
    vectors[twins] = vectors[twins[0]]
    for name in ("title", "description", "tags"):
        catalog[name] = catalog[name].to_numpy()[np.minimum(rows, twins[0])]
    roles = {
        "text": "description",
        "tags": ["tags", "brand", "department"],
        "use": ["title", "description", "tags"],
    }
    suchlike.build(
        catalog,
        log,
        folder,
        vectors=None if with_model else vectors,
        filter="stock = true",
        **roles,
    ).close()


Batch = list[tuple[str, dict]]  # each query's kind and parameters


def ids(count: int, items: int) -> list[str]:
    """Return ids from all over the catalog, the same ones for the same count."""
    return [str(row) for row in np.random.default_rng(count).integers(items, size=count)]


def starts(items: int, width: int) -> dict[str, tuple[str, dict]]:
    """Return what a query can start from, by name."""
    history = {"likes": ids(130, items), "dislikes": ids(131, items)}
    twins = [str(items - 1 - back) for back in range(130)]
    return {
        "similar": ("similar", {"item": "51"}),
        "similar to a twin": ("similar", {"item": str(items - 9)}),
        "long history": ("recommend", history),
        "history of twins": ("recommend", history | {"likes": twins}),
        "dislikes alone": ("recommend", {"dislikes": history["dislikes"]}),
        "large cart": ("together", {"items": history["likes"]}),
        "browsing": ("search", {}),
        "popular": ("recommend", {}),
        "common words": ("search", {"q": f"{word(1)} {word(2)} {word(3)}"}),
        "vector": ("search", {"vector": [1.0] * width}),
    }


OPTIONS = {
    "plain": {},
    "alpha": {"alpha": 0.5},
    "few allowed": {"filter": "price <= 12"},
    "diversity": {"diversity": 0.9},
    "min_score": {"min_score": 0.9},
    "distinct": {"distinct": "department"},
    "distinct and diversity": {"distinct": "department", "diversity": 0.9},
    "all three": {"distinct": "price", "min_score": 0.1, "diversity": 0.9},
    "boosts": {"boost": [{"filter": f"price < {price}", "by": 9} for price in (3, 12, 200, 900)]},
}
# These are for a search alone.
PAGE_OPTIONS = {
    "plain": {},
    "facets": {"facets": ["tags", "brand", "price"]},
    "sort": {"sort": "-price"},
    "sort with ties": {"sort": "stock"},
    "diversity": OPTIONS["diversity"],
    "distinct": OPTIONS["distinct"],
    "boosts": OPTIONS["boosts"],
}


def shapes(items: int, width: int) -> dict[str, tuple[Callable[[int], Batch], int]]:
    """Return, by name, a way to make a request of any size, and the largest size that a secret key may send."""
    serial = itertools.count()

    def fresh(text: str) -> str:
        """Make a filter that is in no cache."""
        return f"{text} OR price = {next(serial):06}"

    def listing(name: str, values: list[str]) -> str:
        return fresh(f"{name} NOT IN [{','.join(values)}]")

    def similar(**options: object) -> Batch:
        return [("similar", {"item": "51", **options})]

    tags = [f"tag{number}" for number in range(5_000)]
    words = [word(rank) for rank in range(1, 1_000)]
    cursor = next_cursor([], ids(limits.PAGING_DEPTH - 1, items))
    batch = limits.BATCH_QUERIES
    found = {
        "many filters": (
            lambda n: [similar(k=1, filter=fresh("tags != tag9"))[0] for _ in range(n)],
            batch,
        ),
        "many tests": (
            lambda n: similar(filter=fresh(" OR ".join(["tags!=tag9"] * n))),
            limits.FILTER_TESTS - 1,
        ),
        "short lists": (
            lambda n: similar(filter=" OR ".join(listing("tags", ["a"] * 50) for _ in range(n))),
            99,
        ),
        "long lists": (
            lambda n: similar(filter=" OR ".join(listing("tags", tags[:80]) for _ in range(n))),
            50,
        ),
        "one long list": (lambda n: similar(filter=listing("tags", tags[:n])), len(tags)),
        "brackets": (lambda n: similar(filter="(" * n + fresh("price > 1") + ")" * n), 20_000),
        "long q of words": (lambda n: [("search", {"q": " ".join(words[:n])})], len(words)),
        "one word many times": (lambda n: [("search", {"q": f"{word(1)} " * n})], 100),
        "many q of 250 tokens": (lambda n: [("search", {"q": "a" + "." * 249})] * n, batch),
        "many q of 20 tokens": (lambda n: [("search", {"q": "a" + "." * 19, "k": 1})] * n, batch),
        "many q of typos": (lambda n: [("search", {"q": "wrod wordd owrd wotd " * 2})] * n, batch),
        "many phrases": (
            lambda n: [("search", {"q": f'"{word(1)} {word(2)} {word(1)}"'})] * n,
            batch,
        ),
        "many seeds": (lambda n: similar(filter="tags != seed(tags)") * n, batch),
        "field names": (
            lambda n: similar(fields=["TITLE" + " " * spaces for spaces in range(n)]),
            1_000,
        ),
    }
    for start, (kind, query) in starts(items, width).items():
        for option, options in OPTIONS.items():
            asked = kind, query | options
            found[f"{start}, {option}: k"] = (
                lambda n, q=asked: [(q[0], q[1] | {"k": n})],
                limits.K,
            )
            found[f"{start}, {option}: batch"] = (lambda n, q=asked: [q] * n, batch)
        for option, options in PAGE_OPTIONS.items() if kind == "search" else ():
            deepest = limits.PAGING_DEPTH - 10 if option == "diversity" else limits.OFFSET
            found[f"{start}, {option}: offset"] = (
                lambda n, q=query | options: [("search", q | {"offset": n})],
                deepest,
            )
            for offset in (0, 240, 990):
                found[f"{start}, {option}, offset {offset}: batch"] = (
                    lambda n, q=query | options | {"offset": offset}: [("search", q)] * n,
                    batch,
                )
        for option in "alpha", "diversity":
            asked = kind, query | OPTIONS[option]
            found[f"{start}, {option}: cursors"] = (
                lambda n, q=asked: [(q[0], q[1] | {"cursor": cursor})] * n,
                batch,
            )
            for name in (
                ("among", "exclude", "likes") if kind == "recommend" else ("among", "exclude")
            ):
                most = limits.HISTORY if name == "likes" else limits.ID_LIST
                found[f"{start}, {option}: {name}"] = (
                    lambda n, q=asked, name=name: [(q[0], q[1] | {name: ids(n, items)})],
                    most,
                )
    return found


def largest(make: Callable[[int], Batch], most: int) -> int:
    """Find the largest size that a public key may send."""

    def is_refused(size: int) -> bool:
        try:
            check_work([parse(QUERIES[kind], query) for kind, query in make(size)], {})
        except OverLimit:
            return True
        return False

    return bisect.bisect_left(range(1, most + 1), True, key=is_refused)


def measure(index: Engine) -> list[tuple[float, str]]:
    """Return the milliseconds that each request takes, through the whole app."""
    index.warm_up()
    catalog = index.snapshot().catalog
    client = create_app(
        index, ServiceSettings(public_keys=[KEY], public_fields=list(catalog.columns))
    ).test_client()

    def timed(path: str, batch: Batch | None = None, status: int = 200) -> float:
        body = json.dumps({"queries": [{kind: query} for kind, query in batch]}) if batch else None
        started = time.process_time()
        answer = client.open(
            path,
            method="POST" if batch else "GET",
            data=body,
            headers={"Authorization": f"Bearer {KEY}"},
        )
        spent = 1000 * (time.process_time() - started)
        assert answer.status_code == status, answer.text
        # The searches of a batch are refused once their words have used up its allowance.
        for each in answer.json.get("answers", ()):
            assert "results" in each or "times in the catalog" in each["detail"], each
        return spent

    likes = "&".join(f"likes={item}" for item in ids(5_000, catalog.size))
    times = [
        (timed("/v1/suggest?q=w&k=1000"), "suggest, with a prefix of every title"),
        (timed(f"/v1/profile?{likes}"), "profile of 5,000 likes"),
        (
            timed("/v1/batch", [("similar", {"item": "51", "exclude": [1] * 99_999})] * 3, 400),
            "a refusal of 1 MB",
        ),
    ]
    timed("/v1/fields")
    index.upsert([{"id": "51", "price": int(time.time()) % 1_000}])
    index.snapshot()
    times.append((timed("/v1/fields"), "fields, after a write"))
    for name, (make, most) in shapes(catalog.size, catalog.content.index.vectors.shape[1]).items():
        size = largest(make, most)
        if not size:
            continue
        # The quicker of two, since the first may load compiled code or pages of the index.
        times.append((min(timed("/v1/batch", make(size)) for _ in range(2)), f"{name} = {size:,}"))
    return times


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--model", action="store_true")
    parser.add_argument(
        "--all", action="store_true", help="show every request, and not only the slowest"
    )
    args = parser.parse_args()
    if not args.folder.exists():
        build(args.folder, args.items, args.model)
    times = sorted(measure(Engine(args.folder, serving=True)), reverse=True)
    for spent, name in times if args.all else times[:SHOWN]:
        print(f"{spent:6.0f} ms  {name}")
    print(
        f"The slowest of {len(times)} requests took {times[0][0]:.0f} ms. The bound is {BOUND} ms."
    )
    return 0 if times[0][0] <= BOUND else 1


if __name__ == "__main__":
    sys.exit(main())
