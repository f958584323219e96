"""Load a generation's behaviour model, and keep it up with the live writes."""

from suchlike_engine.arrays import Arrays, from_json_array, load
from suchlike_engine.behaviour.cold_start import FoldInCache
from suchlike_engine.behaviour.config import BehaviourConfig
from suchlike_engine.behaviour.features import feature_names
from suchlike_engine.behaviour.fold_in import LiveData
from suchlike_engine.behaviour.model import (
    BehaviourArrays,
    BehaviourModel,
    BlendInputs,
    FittedArrays,
)
from suchlike_engine.behaviour.network import Network
from suchlike_engine.behaviour.repeats import REPEAT_FEATURES, RepeatModel
from suchlike_engine.behaviour.signals import SignalContext, all_channels
from suchlike_engine.behaviour.space import BehaviourSpace
from suchlike_engine.content.vector_index import VectorIndex, VectorIndexArrays
from suchlike_schemas.errors import FormatTooOld

# An error names no more features than this.
_FEATURES_NAMED = 3


def input_names(context: SignalContext) -> list[str]:
    """Return the features that this code makes: the blend's, and then the repeat model's."""
    return feature_names(all_channels(context)) + [f"repeats: {name}" for name in REPEAT_FEATURES]


def load_behaviour(arrays: Arrays, context: SignalContext) -> BehaviourArrays:
    """Return what a build learned, or raise FormatTooOld if this code has other features.

    The names are checked first, since a signal that is new to the code has no arrays to load.
    """
    stored = from_json_array(arrays["inputs.json"], BlendInputs).names
    expected = input_names(context)
    if stored != expected:
        raise FormatTooOld(
            "This index's behaviour model was trained on other features than this code makes "
            f"({_difference(stored, expected)}). Build it again, as `suchlike rebuild DIR` does."
        )
    return load(BehaviourArrays, arrays)


def _difference(stored: list[str], expected: list[str]) -> str:
    """Say how two lists of features differ."""
    missing = [repr(name) for name in expected if name not in stored]
    unknown = [repr(name) for name in stored if name not in expected]
    parts = []
    if missing:
        parts.append(f"the model lacks {', '.join(missing[:_FEATURES_NAMED])}")
    if unknown:
        parts.append(f"the code lacks {', '.join(unknown[:_FEATURES_NAMED])}")
    return "; ".join(parts) or "they are in another order"


class _ServedFit:
    """One fit, with the items that have been folded into it."""

    def __init__(
        self, fit: FittedArrays, config: BehaviourConfig, repeats: Network | None, is_public: bool
    ) -> None:
        stored = fit.vectors
        assert stored.index is not None and stored.tuning is not None
        self.index = VectorIndex(VectorIndexArrays(stored.vectors, stored.index, stored.tuning))
        self._model = BehaviourModel(fit, config, is_public)
        self.repeats = RepeatModel(
            fit.scales.repeat_odds, repeats, fit.repeat_statistics, stored.vectors
        )
        self._cache = FoldInCache(self._model)
        # The last space with what it was made from, as one value so that threads need no lock.
        self._latest: tuple[object, BehaviourSpace] | None = None

    def space(self, live: LiveData) -> BehaviourSpace:
        """Return the last space again, unless the rows that may be results or a folded item differ."""
        latest = self._latest
        state = (self._cache.catch_up(live), live.catalog.allowed(), live.has_live_events)
        if latest is not None:
            latest_state, latest_space = latest
            if latest_state == state:
                return latest_space
        cold_start = self._cache.cold_start_items(live)
        space = BehaviourSpace(self._model, live.catalog, cold_start)
        self._latest = (state, space)
        return space


class Behaviour:
    """One model for secret keys and one for public keys, and the method that won."""

    def __init__(self, learned: BehaviourArrays) -> None:
        self.config = learned.config
        self.method = learned.choice.method
        self.blend = learned.blend  # there is one wherever the method is "blend"
        self._secret = _ServedFit(learned, learned.config, learned.repeats, is_public=False)
        public = learned.public or learned
        self._public = _ServedFit(public, learned.config, learned.repeats, is_public=True)

    def repeats(self, is_public: bool) -> RepeatModel:
        """Return the model of which items people come back to."""
        return self._fit(is_public).repeats

    def index(self, is_public: bool) -> VectorIndex:
        """Return the index of the built items' behaviour vectors."""
        return self._fit(is_public).index

    def space(self, live: LiveData, is_public: bool) -> BehaviourSpace:
        """Return the model over the items that there are now."""
        return self._fit(is_public).space(live)

    def _fit(self, is_public: bool) -> _ServedFit:
        return self._public if is_public else self._secret
