"""Learn all that a generation stores about the items that go together."""

from suchlike_engine.snapshot import Snapshot
from suchlike_engine.together.model import BasketFacts, BasketModel, TogetherArrays
from suchlike_engine.users.audience import MIN_PEOPLE
from suchlike_indexer.together.baskets import baskets_by_kind
from suchlike_indexer.together.pairs import count_pairs, count_people


def learn_together(snapshot: Snapshot) -> TogetherArrays | None:
    """Return a model for each kind of basket in a snapshot's histories, or None if it has none."""
    items = snapshot.catalog.size
    models = []
    for kind, baskets in baskets_by_kind(snapshot.histories, items):
        is_common = count_people(baskets, items) >= MIN_PEOPLE
        models.append(BasketModel(BasketFacts(kind), count_pairs(baskets, items), is_common))
    return TogetherArrays(models) if models else None
