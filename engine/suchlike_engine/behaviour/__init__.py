"""Rank by what was learned from a log."""

from typing import TYPE_CHECKING

from suchlike_engine.arrays import Arrays, Floats, Rows, from_json_array, under
from suchlike_engine.behaviour.cold_start import Register
from suchlike_engine.behaviour.model import UNSEEN, BehaviourModel, Methods
from suchlike_engine.behaviour.network import BlendNetwork
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.content.space import Content
from suchlike_engine.content.vector_index import VectorIndex
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.pipeline.combined import Leaning
from suchlike_engine.pipeline.rankers.alpha import AlphaRanker
from suchlike_engine.pipeline.rankers.base import Ranker
from suchlike_engine.pipeline.rankers.blend import BlendRanker
from suchlike_engine.pipeline.rankers.content import ContentRanker
from suchlike_engine.pipeline.rankers.graph import ChannelRanker, GraphRanker
from suchlike_engine.pipeline.rankers.popular import PopularRanker
from suchlike_engine.users.histories import History

if TYPE_CHECKING:
    from suchlike_engine.snapshot import Snapshot

_CHANNELS = {"sequence": "later", "co-occurrence": "together", "two steps": "two steps", "lent": "lent to"}
_POPULAR_LEAN = 0.5


class _Fit:
    """What was learned from one set of events, kept up with the live ones."""

    def __init__(self, arrays: Arrays, is_public: bool) -> None:
        self.index = VectorIndex(under("vectors", arrays))
        self._learned = BehaviourModel(arrays, is_public)
        self._register = Register(self._learned)
        self._latest: tuple[object, BehaviourSpace] | None = None

    def space(self, snapshot: "Snapshot") -> BehaviourSpace:
        latest, state = self._latest, (self._register.catch_up(snapshot), snapshot.catalog, snapshot.has_live_events)
        if latest is None or latest[0] != state:
            space = BehaviourSpace(
                self._learned, snapshot.catalog, snapshot.manifest.settings.repeat, self._register.newcomers(snapshot)
            )
            self._latest = latest = state, space
        return latest[1]


class Behaviour:
    signal_names = [*_CHANNELS, "links", "behaviour vectors"]

    def __init__(self, arrays: Arrays, content: Content) -> None:
        self.methods = from_json_array(arrays["methods.json"], Methods)
        self._networks = {
            task: BlendNetwork.load(found) for task in ("recommend", "similar") if (found := under(task, arrays))
        }
        self._whole = _Fit(arrays, is_public=False)
        # Without the events of items that few people had. A log with no such items has no parts of its own for this.
        self._public = _Fit(under("public", arrays) or arrays, is_public=True)

    def space(self, snapshot: "Snapshot") -> BehaviourSpace:
        return self._whole.space(snapshot)

    def ranker(
        self,
        snapshot: "Snapshot",
        history: History,
        content: ContentRanker,
        reasons: Reasons,
        alpha: float | None,
        alone: bool,
    ) -> Ranker | None:
        """None leaves the ranking to content. `alone` is for `similar`."""
        fit = self._public if reasons.visibility.is_public else self._whole
        if alpha is not None:
            return AlphaRanker(fit.space(snapshot), fit.index, content, reasons, alpha)
        task, method = ("similar", self.methods.similar) if alone else ("recommend", self.methods.recommend)
        if method == "content":
            return None
        if method == "popular":
            popularity = reasons.visibility.popularity(snapshot.popularity)
            return leaning(PopularRanker(popularity, snapshot.arrays["typical"], None), content)
        request = BehaviourQuery(fit.space(snapshot), history, content, reasons)
        if not content.query_vector.length and request.recent.items.traits[:, UNSEEN].all():
            return None  # nothing is known of the history, so anything would be passed off as related
        return BlendRanker(request, self._networks[task]) if method == "blend" else GraphRanker(request)

    def affinity(self, snapshot: "Snapshot", history: History, content: ContentRanker, rows: Rows) -> Floats:
        """How well each row suits the taste, on any scale. Popularity is left out: it is no part of a taste."""
        if self.methods.recommend in ("content", "popular"):
            return content.similarities(rows)
        reasons = Reasons(Visibility(snapshot.catalog))
        return AlphaRanker(self.space(snapshot), self._whole.index, content, reasons, 0.5).scores(rows)

    def follows_live_events(self, snapshot: "Snapshot", row: int) -> bool:
        """Whether the live events so far can have changed what is similar to this row."""
        return self.methods.similar != "content" and bool(self.space(snapshot).newcomers)

    def signal_ranker(self, snapshot: "Snapshot", history: History, name: str) -> Ranker:
        """Rank by one of `signal_names` alone. The taste has at least one like."""
        reasons = Reasons(Visibility(snapshot.catalog))
        content = ContentRanker(snapshot.catalog.content, history.merged(), reasons)
        if name == "behaviour vectors":
            return AlphaRanker(self.space(snapshot), self._whole.index, content, reasons, 1.0)
        request = BehaviourQuery(self.space(snapshot), history, content, reasons)
        return GraphRanker(request) if name == "links" else ChannelRanker(request, _CHANNELS[name])


def leaning(popular: PopularRanker, content: ContentRanker) -> Ranker:
    return Leaning(popular, content.similarities, _POPULAR_LEAN)
