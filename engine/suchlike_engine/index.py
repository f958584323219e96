"""An open index folder: the one door to the engine for the Python API, the CLI and HTTP."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from suchlike_engine.arrays import NO_ROWS
from suchlike_engine.catalog.summaries import field_summaries
from suchlike_engine.catalog.visibility import PublicFields, Visibility
from suchlike_engine.pipeline import browsing
from suchlike_engine.pipeline.answer import answer, rank
from suchlike_engine.pipeline.public_work import check_work
from suchlike_engine.reload import Reloader
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.generations.folder import IndexFolder
from suchlike_engine.writes import item_writes
from suchlike_engine.writes.event_writes import add_events, forget
from suchlike_schemas import limits
from suchlike_schemas.columns import Item
from suchlike_schemas.errors import NOT_UNICODE, Error, InvalidRequest
from suchlike_schemas.queries import Query, Recommend, Search, Similar
from suchlike_schemas.results import FieldSummary, Profile, Results, Status, Suggestion, Written
from suchlike_schemas.writes import Event

_read_results = msgspec.json.Decoder(Results).decode


class Engine:
    """A method that is given `public_fields` answers as to a public key with those fields, within its limits."""

    def __init__(self, path: Path | str, store: str | None = None, serving: bool = False) -> None:
        self.folder = IndexFolder(path)
        self.store = self.folder.open_store(store)
        try:
            self.snapshot = Reloader(self.folder, self.store, _warm_up if serving else None).snapshot
        except Error:
            self.store.close()
            raise

    def __len__(self) -> int:
        return len(self.snapshot().catalog)

    def ask(self, query: Query, public_fields: PublicFields = None) -> Results:
        return _read_results(self.ask_json(query, public_fields))

    def ask_json(self, query: Query, public_fields: PublicFields = None) -> bytes:
        most_bytes = _admit([query], public_fields)
        with unicode_checked():
            return answer(self.snapshot(), query, public_fields, most_bytes)

    def ask_batch_json(self, queries: Sequence[Query], public_fields: PublicFields = None) -> list[bytes | Error]:
        most_bytes = _admit(queries, public_fields)
        snapshot, answers = self.snapshot(), list[bytes | Error]()
        for query in queries:
            try:
                with unicode_checked():
                    answers.append(answer(snapshot, query, public_fields, most_bytes))
            except Error as problem:
                answers.append(problem)
        return answers

    def item(self, item_id: str, public_fields: PublicFields = None) -> Item:
        visibility = Visibility(self.snapshot().catalog, public_fields)
        with unicode_checked():
            row = visibility.require(item_id)
        return visibility.catalog.cells(row, list(visibility.columns))

    def suggest(self, q: str, k: int = 10, public_fields: PublicFields = None) -> list[Suggestion]:
        snapshot = self.snapshot()
        return browsing.suggest(snapshot, q, k, Visibility(snapshot.catalog, public_fields))

    def fields(self, public_fields: PublicFields = None) -> list[FieldSummary]:
        summaries = field_summaries(Visibility(self.snapshot().catalog, public_fields))
        # The catalog keeps the summaries, and the caller may change what it is given.
        return msgspec.convert(msgspec.to_builtins(summaries), list[FieldSummary])

    def profile(self, query: Recommend, public_fields: PublicFields = None) -> Profile:
        _admit([query], public_fields)
        snapshot = self.snapshot()
        with unicode_checked():
            return browsing.profile(snapshot, query, Visibility(snapshot.catalog, public_fields))

    def status(self) -> Status:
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
        with unicode_checked():
            return add_events(self.snapshot(), events)

    def upsert(self, items: Sequence[Mapping[str, Any]]) -> Written:
        with unicode_checked():
            return item_writes.upsert(self.snapshot(), items)

    def delete(self, ids: Sequence[str]) -> Written:
        return item_writes.delete(self.snapshot(), ids)

    def forget(self, user: str) -> None:
        forget(self.snapshot(), user)

    def warm_up(self) -> None:
        _warm_up(self.snapshot())

    def close(self) -> None:
        self.store.close()
        self.folder.close()


def _admit(queries: Sequence[Query], public_fields: PublicFields) -> int | None:
    """Refuse a public request that is too much work, and return the bytes of fields that each query may return."""
    if public_fields is None:
        return None
    check_work(queries)
    return limits.PUBLIC_ANSWER_BYTES // max(1, len(queries))


def exercise(snapshot: Snapshot, public_fields: PublicFields = None) -> None:
    """Run each kind of query, which loads the model and the compiled loops."""
    visibility = Visibility(snapshot.catalog, public_fields)
    for row in snapshot.catalog.allowed().rows[:1].tolist():
        item_id = snapshot.catalog.id(row)
        for query in Similar(item=item_id), Recommend(likes=[item_id]), Recommend(), Search(q="warm up"):
            rank(snapshot, query, visibility)


def _warm_up(snapshot: Snapshot) -> None:
    """Load all that a server needs, so that no request has to compile a loop."""
    catalog = snapshot.catalog
    id_column = catalog.built.id_column
    exercise(snapshot)
    exercise(snapshot, frozenset(catalog.columns))
    rank(snapshot, Recommend(diversity=0.5, distinct=id_column), Visibility(catalog))
    catalog.field(id_column).sharing(NO_ROWS, catalog.size)
    catalog.field(id_column).tally(np.zeros(catalog.size, bool))


@contextmanager
def unicode_checked() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise InvalidRequest(NOT_UNICODE) from None
