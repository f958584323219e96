"""An open index folder: the one door to the engine for the Python API, the CLI and HTTP."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from suchlike_engine import browsing, item_writes
from suchlike_engine.answer import answer, rank, returned_fields
from suchlike_engine.catalog import Visible
from suchlike_engine.events.writing import add_events
from suchlike_engine.following import Follower
from suchlike_engine.ranking.plan import find_item, no_such_item
from suchlike_engine.storage.folder import IndexFolder
from suchlike_engine.values.cells import parse_id
from suchlike_engine.view import View
from suchlike_schemas.columns import Item
from suchlike_schemas.errors import NOT_UNICODE, Error, InvalidRequest
from suchlike_schemas.queries import Query, Recommend, Search, Similar
from suchlike_schemas.results import FieldSummary, Profile, Results, Status, Suggestion, Written
from suchlike_schemas.writes import Event

_read_results = msgspec.json.Decoder(Results).decode


class Index:
    """`visible` is the set of fields that a public key may use; None is all of them."""

    def __init__(self, path: Path | str, store: str | None = None, serving: bool = False) -> None:
        self.folder = IndexFolder(path)
        self.store = self.folder.open_store(store)
        try:
            self.view = Follower(self.folder, self.store, exercise if serving else None).view
        except Error:
            self.store.close()
            raise

    def __len__(self) -> int:
        return len(self.view().catalog)

    def ask(self, query: Query, visible: Visible = None) -> Results:
        return _read_results(self.ask_json(query, visible))

    def ask_json(self, query: Query, visible: Visible = None) -> bytes:
        return self._answer(self.view(), query, visible)

    def ask_batch_json(self, queries: Sequence[Query], visible: Visible = None) -> list[bytes | Error]:
        view, answers = self.view(), list[bytes | Error]()
        for query in queries:
            try:
                answers.append(self._answer(view, query, visible))
            except Error as problem:
                answers.append(problem)
        return answers

    def _answer(self, view: View, query: Query, visible: Visible) -> bytes:
        with unicode_checked():
            return answer(view, query, visible)

    def item(self, item_id: str, visible: Visible = None) -> Item:
        catalog = self.view().catalog
        with unicode_checked():
            row = find_item(catalog, item_id)
        if visible is not None and not catalog.allowed().mask[row]:  # the standing filter hides it from the public
            raise no_such_item(item_id)
        item = msgspec.json.decode(msgspec.json.encode(catalog.item(row)))
        return {name: item[name] for name in returned_fields(catalog, None, visible) or item}

    def suggest(self, q: str, k: int = 10, visible: Visible = None) -> list[Suggestion]:
        return browsing.suggest(self.view(), q, k, visible)

    def fields(self, visible: Visible = None) -> list[FieldSummary]:
        return browsing.fields(self.view(), visible)

    def profile(self, query: Recommend, visible: Visible = None) -> Profile:
        with unicode_checked():
            return browsing.profile(self.view(), query, visible)

    def status(self) -> Status:
        view = self.view()
        built = view.manifest
        return Status(
            generation=built.generation,
            built=built.built,
            items=len(view.catalog),
            users=built.users,
            events=built.events,
            encoder=built.settings.encoder,
            model=built.model,
            ranking=built.ranking,
            live_events=view.marks.events - built.marks.events,
            live_changes=view.marks.items - built.marks.items,
            has_behaviour=view.behaviour is not None,
        )

    def add_events(self, events: Sequence[Event]) -> Written:
        with unicode_checked():
            return add_events(self.view(), events)

    def upsert(self, items: Sequence[Mapping[str, Any]]) -> Written:
        with unicode_checked():
            return item_writes.upsert(self.view(), items)

    def delete(self, ids: Sequence[str]) -> Written:
        return item_writes.delete(self.view(), ids)

    def forget(self, user: str) -> None:
        self.store.forget(parse_id(user))

    def warm_up(self) -> None:
        exercise(self.view())

    def close(self) -> None:
        self.store.close()
        self.folder.close()


def exercise(view: View) -> None:
    """Run each kind of query, which loads the model and the compiled loops."""
    for row in view.catalog.allowed().rows[:1].tolist():
        item_id = view.catalog.id(row)
        for query in Similar(item=item_id), Recommend(likes=[item_id]), Recommend(), Search(q="warm up"):
            rank(view, query)


@contextmanager
def unicode_checked() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise InvalidRequest(NOT_UNICODE) from None
