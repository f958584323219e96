"""A generation's behaviour models, kept up with the live events."""

from typing import TYPE_CHECKING, Literal, get_args

from suchlike_engine.arrays import Arrays, from_json_array, under
from suchlike_engine.behaviour.cold_start import Register
from suchlike_engine.behaviour.model import BehaviourModel, Method, Methods
from suchlike_engine.behaviour.network import BlendNetwork
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.content.vector_index import VectorIndex

if TYPE_CHECKING:
    from suchlike_engine.snapshot import Snapshot

Task = Literal["recommend", "similar"]


class _Fit:
    """What was learned from one set of events, kept up with the live ones."""

    def __init__(self, arrays: Arrays, is_public: bool) -> None:
        self.index = VectorIndex(under("vectors", arrays))
        self._learned = BehaviourModel(arrays, is_public)
        self._register = Register(self._learned)
        self._latest: tuple[object, BehaviourSpace] | None = None

    def space(self, snapshot: "Snapshot") -> BehaviourSpace:
        latest = self._latest
        state = (self._register.catch_up(snapshot), snapshot.catalog, snapshot.has_live_events)
        if latest is None or latest[0] != state:
            newcomers = self._register.newcomers(snapshot)
            space = BehaviourSpace(
                self._learned, snapshot.catalog, snapshot.manifest.settings.repeat, newcomers
            )
            self._latest = latest = state, space
        return latest[1]


class Behaviour:
    """One model for secret keys and one for public keys, and the method that won for each task."""

    def __init__(self, arrays: Arrays) -> None:
        self.methods = from_json_array(arrays["methods.json"], Methods)
        self._networks = {
            task: BlendNetwork.load(found)
            for task in get_args(Task)
            if (found := under(task, arrays))
        }
        self._whole = _Fit(arrays, is_public=False)
        # Without the events of items that few people had. A log with no such items has no arrays of its own for this.
        self._public = _Fit(under("public", arrays) or arrays, is_public=True)

    def method(self, task: Task) -> Method:
        return self.methods.similar if task == "similar" else self.methods.recommend

    def network(self, task: Task) -> BlendNetwork:
        return self._networks[task]

    def index(self, is_public: bool) -> VectorIndex:
        return (self._public if is_public else self._whole).index

    def space(self, snapshot: "Snapshot", is_public: bool) -> BehaviourSpace:
        return (self._public if is_public else self._whole).space(snapshot)
