"""An open index folder: the one way into the engine for Python, the command line and HTTP."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from copy import deepcopy
from hashlib import blake2b
from pathlib import Path
from typing import Any

import msgspec

from suchlike_engine.catalog.summaries import field_summaries
from suchlike_engine.catalog.visibility import PublicFields, Visibility
from suchlike_engine.experiments import reporting
from suchlike_engine.pipeline import profiles
from suchlike_engine.pipeline.allowance import Allowance
from suchlike_engine.pipeline.answer import answer
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.page import Answer
from suchlike_engine.pipeline.preview import preview
from suchlike_engine.pipeline.public_work import check_work
from suchlike_engine.pipeline.scenarios import check_scenario
from suchlike_engine.pipeline.suggesting import suggest
from suchlike_engine.pipeline.warm_up import warm_up
from suchlike_engine.reload import Reloader
from suchlike_engine.search.syntax import as_typed
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.generations.opening import open_folder
from suchlike_engine.writes import event_writes, item_writes, scenario_writes, user_writes
from suchlike_schemas.columns import Item
from suchlike_schemas.errors import NOT_UNICODE, Error, InvalidRequest
from suchlike_schemas.experiments import AllResults, ScenarioResults
from suchlike_schemas.parsing import Id
from suchlike_schemas.queries import Query, Recommend, Search, Suggest
from suchlike_schemas.results import FieldSummary, Profile, Results, Status, Suggestions, Written
from suchlike_schemas.scenarios import Scenario
from suchlike_schemas.writes import Event, Merged


class Engine:
    """Answers queries and takes writes for one index folder.

    A method that is given `public_fields` answers as to a public key with those fields, within its
    limits.
    """

    def __init__(self, path: Path | str, store: str | None = None, serving: bool = False) -> None:
        """With `serving`, each new generation is warmed up in the background before it answers."""
        self.folder = open_folder(path)
        self.store = self.folder.open_store(store)
        try:
            self._reloader = Reloader(self.folder, self.store, warm_up if serving else None)
        except Error:
            self.store.close()
            raise

    def __len__(self) -> int:
        return len(self.snapshot().catalog)

    def snapshot(self) -> Snapshot:
        """Return the current generation, with every write that has been acknowledged."""
        return self._reloader.snapshot()

    def ask(self, query: Query, public_fields: PublicFields = None) -> Results:
        """Answer a query."""
        with unicode_checked():
            return self._answer(query, public_fields).as_results()

    def ask_json(self, query: Query, public_fields: PublicFields = None) -> bytes:
        """Answer a query, as JSON."""
        with unicode_checked():
            return self._answer(query, public_fields).as_json()

    def _answer(self, query: Query, public_fields: PublicFields) -> Answer:
        snapshot = self.snapshot()
        allowance = _admit(snapshot, [query], public_fields)
        return answer(snapshot, query, public_fields, allowance)

    def expecting(self, query: Search) -> AbstractContextManager[None]:
        """Let other searches encode this one's text along with their own, until the block ends.

        That changes no answer. If the text is corrected, the search encodes it by itself.
        """
        model = self._reloader.model
        if model is None or not query.q:
            return nullcontext()
        return model.waiting.holding(as_typed(query.q))

    def ask_batch_json(
        self, queries: Sequence[Query], public_fields: PublicFields = None
    ) -> list[bytes | Error]:
        """Answer queries from one snapshot. Their searches share runs of the text model.

        One that fails gives its error, and the others are still answered.
        """
        snapshot = self.snapshot()
        allowance = _admit(snapshot, queries, public_fields)
        with ExitStack() as expected:
            for query in queries:
                if isinstance(query, Search):
                    expected.enter_context(self.expecting(query))
            return [_json_or_error(snapshot, query, public_fields, allowance) for query in queries]

    def preview(
        self, query: Query, scenario: Scenario, synonyms: Sequence[Sequence[str]] | None
    ) -> dict[str | None, bytes]:
        """Answer a query under each variant of an unsaved scenario, and count no list."""
        with unicode_checked():
            return preview(self.snapshot(), query, scenario, synonyms)

    def item(self, item_id: str, public_fields: PublicFields = None) -> Item:
        """Return the fields of one item."""
        visibility = Visibility(self.snapshot().catalog, public_fields)
        with unicode_checked():
            row = visibility.require(item_id)
        return visibility.catalog.cells(row, list(visibility.columns))

    def suggest(self, query: Suggest, public_fields: PublicFields = None) -> Suggestions:
        """Return the items, brands and categories that someone may be typing."""
        if public_fields is not None and (query.filter or query.fields):
            check_work([Search(k=query.k, filter=query.filter, fields=query.fields)], {})
        with unicode_checked():
            return suggest(RequestContext(self.snapshot(), public_fields), query)

    def fields(self, public_fields: PublicFields = None) -> list[FieldSummary]:
        """Return each field's role, and its commonest values or its range."""
        summaries = field_summaries(Visibility(self.snapshot().catalog, public_fields))
        # The catalog keeps the summaries, and the caller may change what it is given.
        return msgspec.convert(msgspec.to_builtins(summaries), list[FieldSummary])

    def profile(self, query: Recommend, public_fields: PublicFields = None) -> Profile:
        """Describe the history that a query would recommend from."""
        _admit(self.snapshot(), [query], public_fields)
        with unicode_checked():
            return profiles.profile(RequestContext(self.snapshot(), public_fields), query)

    def status(self) -> Status:
        """Describe the generation, and count the writes since it was built."""
        snapshot = self.snapshot()
        built = snapshot.manifest
        return Status(
            generation=built.generation,
            built=built.built,
            items=len(snapshot.catalog),
            users=built.users,
            events=built.events,
            encoder=built.settings.encoder,
            model=built.model,
            ranking=built.ranking,
            live_events=snapshot.offsets.events - built.offsets.events,
            live_changes=snapshot.offsets.items - built.offsets.items,
            has_behaviour=snapshot.behaviour is not None,
        )

    def add_events(self, events: Sequence[Event]) -> Written:
        """Store events. They count in the next request."""
        with unicode_checked():
            return event_writes.add_events(self.snapshot(), events)

    def upsert(self, items: Sequence[Mapping[str, Any]]) -> Written:
        """Change or create items."""
        with unicode_checked():
            return item_writes.upsert(self.snapshot(), items)

    def delete(self, ids: Sequence[str]) -> Written:
        """Delete items or variants."""
        return item_writes.delete(self.snapshot(), ids)

    def forget(self, user: str) -> None:
        """Erase a user's live events, and pass over their logged ones from now on."""
        user_writes.forget(self._latest(), user)

    def merge_users(self, source: Id, target: Id) -> Merged:
        """Make the source's events the target's, for good, unless it is already someone else's."""
        return user_writes.merge_users(self._latest(), source, target)

    def scenarios(self) -> dict[str, Scenario]:
        """Return every scenario, by name."""
        return deepcopy(dict(self.snapshot().scenarios))

    def scenario(self, name: str) -> Scenario:
        """Return one scenario, or raise UnknownScenario."""
        return deepcopy(self.snapshot().saved.require(name).scenario)

    def set_scenario(self, name: str, scenario: Scenario) -> None:
        """Check a scenario and save it. It applies to the next request."""
        snapshot = self._latest()
        with unicode_checked():
            check_scenario(snapshot, scenario)
            scenario_writes.set_scenario(snapshot, name, scenario)

    def delete_scenario(self, name: str) -> None:
        """Delete a scenario, or raise UnknownScenario."""
        scenario_writes.delete_scenario(self._latest(), name)

    def synonyms(self) -> list[list[str]]:
        """Return the groups of synonyms."""
        return [list(group) for group in self.snapshot().synonyms]

    def set_synonyms(self, groups: Sequence[Sequence[str]]) -> None:
        """Replace all the groups of synonyms. They apply to the next search."""
        with unicode_checked():
            scenario_writes.set_synonyms(self._latest(), groups)

    def results(self, scenario: str) -> ScenarioResults:
        """Return what a scenario's lists have earned, and how its variants compare."""
        self.store.flush_lists()
        return reporting.scenario_results(self.snapshot(), [scenario])[scenario]

    def all_results(self) -> AllResults:
        """Return the results of every scenario."""
        self.store.flush_lists()
        snapshot = self.snapshot()
        return AllResults(scenarios=reporting.scenario_results(snapshot, snapshot.scenarios))

    def token_secret(self) -> bytes:
        """Return the key that signs tokens. All workers, replicas and backups have the same."""
        return blake2b(key=self.store.secret(), person=b"token").digest()

    def _latest(self) -> Snapshot:
        """Return a snapshot that also has what other replicas wrote a moment ago."""
        self.store.catch_up()
        return self.snapshot()

    def warm_up(self) -> None:
        """Load the model and the compiled loops, so that no request has to."""
        warm_up(self.snapshot())

    def close(self) -> None:
        self.store.close()
        self.folder.close()


def _admit(
    snapshot: Snapshot, queries: Sequence[Query], public_fields: PublicFields
) -> Allowance | None:
    """Refuse a public request that is too much work, and return what else it may use."""
    if public_fields is None:
        return None
    check_work(queries, snapshot.scenarios)
    return Allowance(len(queries))


def _json_or_error(
    snapshot: Snapshot, query: Query, public_fields: PublicFields, allowance: Allowance | None
) -> bytes | Error:
    try:
        with unicode_checked():
            return answer(snapshot, query, public_fields, allowance).as_json()
    except Error as problem:
        return problem


class unicode_checked(AbstractContextManager[None]):
    """Refuse text with half of a surrogate pair, which UTF-8 cannot hold."""

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, UnicodeEncodeError):
            raise InvalidRequest(NOT_UNICODE) from None
