"""Any order of writes, exports, rebuilds and restarts must agree with a few dicts and NumPy."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import suchlike
from catalogs import FIVE, log

TAGS = ["space", "robot", "war", "cook", "baking", "vegan", "unseen", "novel"]
FIELDS = ("price", "stock", "tags")
LOGGED = [("u", "A"), ("u", "C"), ("v", "D")]

item_ids = st.sampled_from("BCDF")  # A stays, so that the catalog is never empty
users = st.sampled_from("uvw")
# Few values, so that the file often takes one that the API has set.
numbers = st.sampled_from([None, 20, 30, 40])
tag_lists = st.lists(st.sampled_from(TAGS), min_size=1, max_size=2, unique=True).map(sorted)
changes = st.fixed_dictionaries(
    {}, optional={"price": numbers, "stock": numbers, "tags": tag_lists}
)


class Catalog:
    """The rules for writes and files, in the plainest form."""

    def __init__(self, file):
        self.items = {item: dict(row) for item, row in file.items()}  # as served
        # Each row as a build last had it.
        self.seen = {item: dict(row) for item, row in file.items()}
        self.sent = {}  # by item and field, the values that the API has set; the last one stands
        self.deleted = set()
        self.created = set()

    def upsert(self, item, fields):
        if item not in self.items:
            if not fields.get("tags"):
                return False
            if item in self.deleted and item in self.seen:
                self.sent[item] = {name: [None] for name in FIELDS if name not in fields}
            self.deleted.discard(item)
            self.created.add(item)
            self.items[item] = dict.fromkeys(FIELDS)
        for name, value in fields.items():
            self.sent.setdefault(item, {}).setdefault(name, []).append(value)
        self.items[item] |= fields
        return True

    def delete(self, item):
        self.items.pop(item, None)
        self.sent.pop(item, None)
        self.created.discard(item)
        self.deleted.add(item)

    def live_values(self, item):
        return {name: values[-1] for name, values in self.sent.get(item, {}).items()}

    def build(self, file, prefer_file):
        self.created -= file.keys()
        self.items = {item: dict.fromkeys(FIELDS) | self.live_values(item) for item in self.created}
        for item, row in file.items():
            sent = self.sent.get(item, {})
            for name, values in list(sent.items()):
                is_news = row[name] != self.seen.get(item, {}).get(name) and row[name] not in values
                if prefer_file or is_news or row[name] == values[-1]:
                    del sent[name]
            self.seen[item] = dict(row)
            if item not in self.deleted:
                self.items[item] = row | self.live_values(item)
        for item in self.seen.keys() - file.keys() - self.deleted - self.created:
            if not self.sent.get(item):
                del self.seen[item]


class Shop(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.file = {
            item: {"price": price, "stock": 30, "tags": sorted(tags.split(", "))}
            for item, _, price, tags in FIVE
        }
        self.spelling = str.lower
        self.extra_columns = {}
        self.catalog = Catalog(self.file)
        self.events = set(LOGGED)
        log(*LOGGED).to_csv(self.folder / "log.csv", index=False)
        self.index = self.build()

    def teardown(self):
        self.index.close()
        shutil.rmtree(self.folder)

    def build(self, prefer_file=False):
        rows = [
            {"id": item, **row, "tags": "|".join(row["tags"])} for item, row in self.file.items()
        ]
        frame = pd.DataFrame(rows).assign(**self.extra_columns).rename(columns=self.spelling)
        frame.to_csv(self.folder / "items.csv", index=False)
        files = self.folder / "items.csv", self.folder / "log.csv", self.folder / "index"
        return suchlike.build(
            *files, encoder="onehot", use="tags", force=True, prefer_file=prefer_file
        )

    @rule(item=item_ids, fields=changes)
    def upsert(self, item, fields):
        unknown = self.index.upsert([{"id": item, **fields}]).unknown
        assert unknown == ([] if self.catalog.upsert(item, fields) else [item])

    @rule(item=item_ids)
    def delete(self, item):
        self.index.delete([item])
        self.catalog.delete(item)

    @rule(user=users, item=item_ids)
    def event(self, user, item):
        self.index.add_events([{"user_id": user, "item_id": item}])
        self.events.add((user, item))

    @rule(user=users)
    def forget(self, user):
        self.index.forget(user)
        self.events = {event for event in self.events if event[0] != user}

    @rule(
        item=item_ids, fields=st.none() | changes, prefer_file=st.sampled_from([False] * 5 + [True])
    )
    def export(self, item, fields, prefer_file):
        """With one row changed, added or left out."""
        if fields is None:
            self.file.pop(item, None)
        else:
            self.file[item] = (
                self.file.get(item, {"price": 20, "stock": 30, "tags": ["war"]}) | fields
            )
        self.build(prefer_file).close()
        self.catalog.build(self.file, prefer_file)

    @rule(spelling=st.sampled_from([str.lower, str.upper, str.title]), weight=numbers)
    def export_with_other_columns(self, spelling, weight):
        self.spelling = spelling
        self.extra_columns = {"weight": weight} if weight else {}
        self.build().close()
        self.catalog.build(self.file, False)

    @rule()
    def restart(self):
        self.index.close()
        self.index = suchlike.open(self.index.path)

    def vector(self, item):
        return np.isin(TAGS, self.catalog.items[item]["tags"] or []).astype(float)

    def check(self, hits, liked, allowed):
        """Equal scores keep the order of `ids`."""
        profile = sum(map(self.vector, liked))
        ranked = [item for item in self.index.ids() if item in allowed and item not in liked]
        lengths = {
            item: np.linalg.norm(self.vector(item)) * np.linalg.norm(profile) or 1
            for item in ranked
        }
        cosines = {item: self.vector(item) @ profile / lengths[item] for item in ranked}
        ranked.sort(key=lambda item: -round(cosines[item], 5))
        assert [hit.id for hit in hits] == ranked
        assert [hit.score for hit in hits] == pytest.approx(
            [cosines[item] for item in ranked], abs=1e-5
        )

    @invariant()
    def items_agree(self):
        items = self.catalog.items
        served = {item: self.index.item(item) for item in self.index.ids()}
        assert {
            i: {name: served[i][self.spelling(name)] for name in FIELDS} for i in served
        } == items
        cheap = [item for item, fields in items.items() if (fields["price"] or 99) < 35]
        self.check(self.index.similar("A"), ["A"], items)
        self.check(self.index.similar("A", filter="price < 35"), ["A"], cheap)

    @invariant()
    def users_agree(self):
        items = self.catalog.items
        for user in "uvw":
            liked = [item for item in items if (user, item) in self.events]
            hits = self.index.recommend(user=user)
            if liked:
                self.check(hits, liked, items)
            else:
                assert hits.fallback and {hit.id for hit in hits} == items.keys()


TestShop = Shop.TestCase
TestShop.settings = settings(
    derandomize=True,
    deadline=None,
    max_examples=25,
    stateful_step_count=25,
    phases=[Phase.generate],
)
