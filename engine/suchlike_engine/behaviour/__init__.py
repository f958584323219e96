"""Rank by what was learned from a log."""

from typing import TYPE_CHECKING

from suchlike_engine.behaviour.by_alpha import AlphaRanker
from suchlike_engine.behaviour.by_blend import BlendRanker
from suchlike_engine.behaviour.by_links import ChannelRanker, LinksRanker
from suchlike_engine.behaviour.learned import UNSEEN, Learned, Methods
from suchlike_engine.behaviour.network import Network
from suchlike_engine.behaviour.newcomers import Register
from suchlike_engine.behaviour.request import Request
from suchlike_engine.behaviour.space import Space
from suchlike_engine.content.space import Content
from suchlike_engine.history import Taste
from suchlike_engine.parts import Floats, Parts, Rows, from_json_part, under
from suchlike_engine.ranking.by_content import ContentRanker
from suchlike_engine.ranking.by_popularity import PopularRanker
from suchlike_engine.ranking.combined import Leaning
from suchlike_engine.ranking.ranker import Ranker
from suchlike_engine.ranking.reasons import Reasons
from suchlike_engine.vector_index import VectorIndex
from suchlike_engine.visibility import Visibility

if TYPE_CHECKING:
    from suchlike_engine.view import View

_CHANNELS = {"sequence": "later", "co-occurrence": "together", "two steps": "two steps", "lent": "lent to"}
_POPULAR_LEAN = 0.5


class _Fit:
    """What was learned from one set of events, kept up with the live ones."""

    def __init__(self, parts: Parts, is_public: bool) -> None:
        self.index = VectorIndex(under("vectors", parts))
        self._learned = Learned(parts, is_public)
        self._register = Register(self._learned)
        self._latest: tuple[object, Space] | None = None

    def space(self, view: "View") -> Space:
        latest, state = self._latest, (self._register.catch_up(view), view.catalog, view.has_live_events)
        if latest is None or latest[0] != state:
            space = Space(self._learned, view.catalog, view.manifest.settings.repeat, self._register.newcomers(view))
            self._latest = latest = state, space
        return latest[1]


class Behaviour:
    signal_names = [*_CHANNELS, "links", "behaviour vectors"]

    def __init__(self, parts: Parts, content: Content) -> None:
        self.methods = from_json_part(parts["methods.json"], Methods)
        self._networks = {
            task: Network.load(found) for task in ("recommend", "similar") if (found := under(task, parts))
        }
        self._whole = _Fit(parts, is_public=False)
        # Without the events of items that few people had. A log with no such items has no parts of its own for this.
        self._public = _Fit(under("public", parts) or parts, is_public=True)

    def space(self, view: "View") -> Space:
        return self._whole.space(view)

    def ranker(
        self, view: "View", taste: Taste, content: ContentRanker, reasons: Reasons, alpha: float | None, alone: bool
    ) -> Ranker | None:
        """None leaves the ranking to content. `alone` is for `similar`."""
        fit = self._public if reasons.visibility.is_public else self._whole
        if alpha is not None:
            return AlphaRanker(fit.space(view), fit.index, content, reasons, alpha)
        task, method = ("similar", self.methods.similar) if alone else ("recommend", self.methods.recommend)
        if method == "content":
            return None
        if method == "popular":
            popularity = reasons.visibility.popularity(view.popularity)
            return leaning(PopularRanker(popularity, view.parts["typical"], None), content)
        request = Request(fit.space(view), taste, content, reasons)
        if not content.direction.length and request.recent.items.traits[:, UNSEEN].all():
            return None  # nothing is known of the history, so anything would be passed off as related
        return BlendRanker(request, self._networks[task]) if method == "blend" else LinksRanker(request)

    def affinity(self, view: "View", taste: Taste, content: ContentRanker, rows: Rows) -> Floats:
        """How well each row suits the taste, on any scale. Popularity is left out: it is no part of a taste."""
        if self.methods.recommend in ("content", "popular"):
            return content.similarities(rows)
        reasons = Reasons(Visibility(view.catalog))
        return AlphaRanker(self.space(view), self._whole.index, content, reasons, 0.5).scores(rows)

    def follows_live_events(self, view: "View", row: int) -> bool:
        """Whether the live events so far can have changed what is similar to this row."""
        return self.methods.similar != "content" and bool(self.space(view).newcomers)

    def signal_ranker(self, view: "View", taste: Taste, name: str) -> Ranker:
        """Rank by one of `signal_names` alone. The taste has at least one like."""
        reasons = Reasons(Visibility(view.catalog))
        content = ContentRanker(view.catalog.content, taste.merged(), reasons)
        if name == "behaviour vectors":
            return AlphaRanker(self.space(view), self._whole.index, content, reasons, 1.0)
        request = Request(self.space(view), taste, content, reasons)
        return LinksRanker(request) if name == "links" else ChannelRanker(request, _CHANNELS[name])


def leaning(popular: PopularRanker, content: ContentRanker) -> Ranker:
    return Leaning(popular, content.similarities, _POPULAR_LEAN)
