"""Any order of writes, rebuilds and restarts must agree with a few dicts and NumPy."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import suchlike
from catalogs import FIVE, five, log

TAGS = ["space", "robot", "war", "cook", "baking", "vegan", "unseen", "novel"]
item_ids = st.sampled_from("BCDEFG")  # A stays, so that the catalog is never empty
users = st.sampled_from("uvw")
tag_lists = st.lists(st.sampled_from(TAGS), min_size=1, max_size=3, unique=True)
LOGGED = [("u", "A"), ("u", "C"), ("v", "D")]


class Shop(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        five().to_csv(self.folder / "items.csv", index=False)
        log(*LOGGED).to_csv(self.folder / "log.csv", index=False)
        self.index = suchlike.build(
            self.folder / "items.csv", self.folder / "log.csv", self.folder / "index", encoder="onehot", use="tags"
        )
        self.items = {item: {"price": price, "tags": tags.split(", ")} for item, _, price, tags in FIVE}
        self.events = set(LOGGED)

    def teardown(self):
        self.index.close()
        shutil.rmtree(self.folder)

    @rule(
        item=item_ids,
        fields=st.fixed_dictionaries({}, optional={"price": st.none() | st.integers(1, 60), "tags": tag_lists}),
    )
    def upsert(self, item, fields):
        self.index.upsert([{"id": item, **fields}])
        self.items[item] = self.items.pop(item, {"price": None, "tags": None}) | fields

    @rule(item=item_ids)
    def delete(self, item):
        self.index.delete([item])
        self.items.pop(item, None)

    @rule(user=users, item=item_ids)
    def event(self, user, item):
        self.index.add_events([{"user_id": user, "item_id": item}])
        self.events.add((user, item))

    @rule(user=users)
    def forget(self, user):
        self.index.forget(user)
        self.events = {event for event in self.events if event[0] != user}

    @rule()
    def rebuild(self):
        suchlike.rebuild(self.index.path).close()

    @rule()
    def restart(self):
        self.index.close()
        self.index = suchlike.open(self.index.path)

    def vector(self, item):
        return np.isin(TAGS, self.items[item]["tags"] or []).astype(float)

    def expected(self, liked, allowed):
        profile = sum(map(self.vector, liked))
        lengths = {item: np.linalg.norm(self.vector(item)) * np.linalg.norm(profile) or 1 for item in allowed}
        cosines = {item: self.vector(item) @ profile / lengths[item] for item in allowed if item not in liked}
        return sorted(cosines.items(), key=lambda pair: -round(pair[1], 5))

    def check(self, hits, expected):
        assert [hit.id for hit in hits] == [item for item, _ in expected]
        assert [hit.score for hit in hits] == pytest.approx([score for _, score in expected], abs=1e-5)

    @invariant()
    def items_agree(self):
        assert self.index.ids() == list(self.items)
        assert {i: {name: self.index.item(i)[name] for name in ("price", "tags")} for i in self.items} == self.items
        cheap = [item for item, fields in self.items.items() if (fields["price"] or 99) < 35]
        self.check(self.index.similar("A"), self.expected(["A"], self.items))
        self.check(self.index.similar("A", filter="price < 35"), self.expected(["A"], cheap))

    @invariant()
    def users_agree(self):
        for user in "uvw":
            liked = [item for item in self.items if (user, item) in self.events]
            hits = self.index.recommend(user=user)
            if any(self.items[item]["tags"] for item in liked):
                self.check(hits, self.expected(liked, self.items))
            else:
                assert hits.fallback and {hit.id for hit in hits} == self.items.keys() - set(liked)


TestShop = Shop.TestCase
TestShop.settings = settings(
    derandomize=True, deadline=None, max_examples=25, stateful_step_count=25, phases=[Phase.generate]
)
