"""What every stage knows of the request that it is working on."""

from suchlike_engine.catalog.visibility import PublicFields, Visibility
from suchlike_engine.experiments.serving import Serving
from suchlike_engine.explain.content_reasons import Reasons
from suchlike_engine.pipeline.allowance import Allowance
from suchlike_engine.snapshot import Snapshot
from suchlike_schemas.scenarios import ScenarioOptions

NO_OPTIONS = ScenarioOptions()


class RequestContext:
    """The snapshot that answers, the caller's access to it, and the ids that were unknown."""

    def __init__(
        self,
        snapshot: Snapshot,
        public_fields: PublicFields = None,
        allowance: Allowance | None = None,
    ) -> None:
        self.allowance = allowance
        self.snapshot = snapshot
        self.catalog = snapshot.catalog
        self.visibility = Visibility(snapshot.catalog, public_fields)
        self.reasons = Reasons(self.visibility, snapshot.similar)
        self.unknown: list[str] = []
        # The options of the query's scenario. Unlike the query's own, they may use hidden fields.
        self.saved = NO_OPTIONS
        self.serving: Serving | None = None  # under a scenario, the variant and the list's id
