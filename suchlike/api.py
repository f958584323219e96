"""The Python API.

The engine and the indexer are imported on first use, so that `import suchlike` is instant.
"""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, Unpack, overload

import msgspec

from suchlike.arguments import as_list, plain, query_options, records
from suchlike.hits import Hits, Suggested
from suchlike.settings import build_settings
from suchlike_schemas.columns import Item
from suchlike_schemas.evaluation import Evaluation
from suchlike_schemas.experiments import AllResults, ScenarioResults
from suchlike_schemas.maps import Map, MapMethod, MapQuery
from suchlike_schemas.parsing import Id, parse
from suchlike_schemas.queries import (
    HistoryMode,
    Query,
    Recommend,
    Search,
    Similar,
    Suggest,
    Together,
)
from suchlike_schemas.results import FieldSummary, Profile, Status, Written
from suchlike_schemas.scenarios import Scenario
from suchlike_schemas.writes import Events, Items, Merged

if TYPE_CHECKING:
    from suchlike_engine.arrays import Floats

PathLike = str | os.PathLike[str]


class QueryOptions(TypedDict, total=False):
    """The keywords that every kind of query takes. See docs/queries.md."""

    k: int
    filter: str | None
    among: Iterable[Id] | None
    exclude: Iterable[Id] | None
    min_score: float | None
    diversity: float | None
    distinct: str | None
    alpha: float | None
    fields: Iterable[str] | None
    cursor: str | None
    boost: Iterable[Mapping[str, Any]] | None
    pin: Iterable[Mapping[str, Any]] | None
    scenario: str | None
    reasons: bool | None


class Index:
    """An open index. It follows rebuilds and other processes' writes, and threads may share it."""

    def __init__(self, path: PathLike, store: str | None = None) -> None:
        from suchlike.opening import open_index

        self._engine = open_index(os.fspath(path), store)
        self.path: Path = self._engine.folder.path
        self._close = weakref.finalize(self, self._engine.close)

    def __len__(self) -> int:
        return len(self._engine)

    def __contains__(self, item: object) -> bool:
        return self._engine.snapshot().catalog.find(str(plain(item))) >= 0

    def __repr__(self) -> str:
        return f"<suchlike.Index of {len(self):,} items at {self.path}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the index's files and connections. Closing twice does no harm."""
        self._close()

    def similar(self, item: Id, *, user: Id | None = None, **options: Unpack[QueryOptions]) -> Hits:
        """Return the items most like this one, personalised if a `user` is given."""
        return self._ask(Similar, {"item": item, "user": user, **options})

    def together(
        self, items: Id | Iterable[Id], *, user: Id | None = None, **options: Unpack[QueryOptions]
    ) -> Hits:
        """Return what goes with an item or a whole cart. The order of `items` does not matter."""
        return self._ask(Together, {"items": items, "user": user, **options})

    def recommend(
        self,
        user: Id | None = None,
        *,
        likes: Iterable[Id] | None = None,
        dislikes: Iterable[Id] | None = None,
        history: HistoryMode | None = None,
        **options: Unpack[QueryOptions],
    ) -> Hits:
        """Return recommendations from a user's stored history, some likes and dislikes, or both.

        `likes` are oldest first, and follow the stored history. With nothing to go on, the results
        are the items that are popular now.
        """
        given = {"user": user, "likes": likes, "dislikes": dislikes, "history": history}
        return self._ask(Recommend, {**given, **options})

    def search(
        self,
        q: str | None = None,
        *,
        vector: Sequence[float] | None = None,
        user: Id | None = None,
        facets: Iterable[str] | None = None,
        sort: str | None = None,
        offset: int = 0,
        **options: Unpack[QueryOptions],
    ) -> Hits:
        """Return the items that match some text, or that are nearest to a vector.

        With neither, it browses all that the filter allows.
        """
        page = {"facets": facets, "sort": sort, "offset": offset}
        return self._ask(Search, {"q": q, "vector": vector, "user": user, **page, **options})

    def _ask(self, kind: type[Query], options: dict[str, object]) -> Hits:
        return Hits(self._engine.ask(parse(kind, query_options(options))))

    def item(self, item: Id) -> Item:
        """Return an item's fields, or raise UnknownItem."""
        return self._engine.item(str(plain(item)))

    def suggest(
        self, q: str, k: int = 10, *, filter: str | None = None, fields: Sequence[str] = ()
    ) -> Suggested:
        """Return up to `k` items that someone may be typing, with brands and tags as `.values`."""
        options = query_options({"q": q, "k": k, "filter": filter, "fields": fields})
        return Suggested(self._engine.suggest(parse(Suggest, options)))

    def fields(self) -> list[FieldSummary]:
        """Return the fields that can be filtered on, each with its commonest values or range."""
        return self._engine.fields()

    def profile(
        self,
        user: Id | None = None,
        *,
        likes: Iterable[Id] | None = None,
        dislikes: Iterable[Id] | None = None,
    ) -> Profile:
        """Describe in words what a user, or someone with these likes and dislikes, goes for."""
        options = query_options({"user": user, "likes": likes, "dislikes": dislikes})
        return self._engine.profile(parse(Recommend, options))

    def status(self) -> Status:
        """Return the generation that is being served, and its counts."""
        return self._engine.status()

    def ids(self) -> list[str]:
        """Return every id in catalog order. New items, and those with new text, come last."""
        catalog = self._engine.snapshot().catalog
        return [catalog.id(row) for row in catalog.alive.nonzero()[0].tolist()]

    def vectors(self) -> "Floats":
        """Return the unit vectors that FAISS holds, (items, dimensions), in the order of `ids()`.

        An item with nothing to encode has zeros.
        """
        catalog = self._engine.snapshot().catalog
        return catalog.content.all_dense()[catalog.alive]

    def evaluate(self, users: int | None = None) -> Evaluation:
        """Train again on part of the log, and measure how well the rest is found.

        `users` is the size of the sample that is scored.
        """
        from suchlike.evaluating import evaluate_index

        if users is not None:
            users = parse(int, plain(users))
        return evaluate_index(self._engine, users)

    def map(self, method: MapMethod = "tsne") -> Map:
        """Return the content and behaviour spaces in two dimensions, as the explorer draws them."""
        from suchlike_explorer.maps import cached_map

        return cached_map(self._engine, parse(MapQuery, {"method": method}).method)

    def export(
        self,
        kind: Literal["similar", "together", "recommend"],
        out: PathLike,
        *,
        users: Iterable[Id] | None = None,
        history: HistoryMode | None = None,
        **options: Unpack[QueryOptions],
    ) -> int:
        """Write results for every item or known user, or for `users`, to a file.

        `out` ends in .csv, .jsonl or .parquet. The number of rows is returned.
        """
        from suchlike.exporting import export

        user_ids = None if users is None else as_list(users)
        given = query_options({"history": history, **options})
        return export(self._engine.snapshot(), kind, given, Path(out), user_ids)

    def add_events(self, events: Any) -> Written:
        """Record events: dicts, or a DataFrame, with `user_id`, `item_id` and optional fields."""
        return self._engine.add_events(parse(Events, {"events": records(events)}).events)

    def upsert(self, items: Any) -> Written:
        """Add or change items: dicts, or a DataFrame, with the catalog's own columns.

        The fields are merged with those that an item has, and None clears one.
        """
        return self._engine.upsert(parse(Items, {"items": records(items)}).items)

    def delete(self, ids: Id | Iterable[Id]) -> Written:
        """Delete one item or several."""
        return self._engine.delete(as_list(ids))

    def forget(self, user: Id) -> None:
        """Erase a person's live events, and keep their logged ones out of answers and builds."""
        self._engine.forget(plain(user))

    def merge_users(self, source: Id, target: Id) -> Merged:
        """Make a visitor's events a customer's, for good. Call it at login."""
        return self._engine.merge_users(plain(source), plain(target))

    def scenarios(self) -> dict[str, dict[str, Any]]:
        """Return the options of every scenario, by name."""
        return dict(msgspec.to_builtins(self._engine.scenarios()))

    def scenario(self, name: str) -> dict[str, Any]:
        """Return a scenario's options, as `set_scenario` takes them, or raise UnknownScenario."""
        return dict(msgspec.to_builtins(self._engine.scenario(name)))

    def set_scenario(self, name: str, /, **options: Any) -> None:
        """Save query options under a name, in place of any that it had.

        `variants` maps names to further options, and splits people among them.
        """
        self._engine.set_scenario(name, parse(Scenario, query_options(options)))

    def delete_scenario(self, name: str) -> None:
        """Delete a scenario, with its results."""
        self._engine.delete_scenario(name)

    def synonyms(self) -> list[list[str]]:
        """Return the groups of synonyms."""
        return self._engine.synonyms()

    def set_synonyms(self, groups: Iterable[Iterable[str]]) -> None:
        """Replace all the synonyms. A search for one word or phrase of a group finds the others."""
        self._engine.set_synonyms(plain(groups))

    @overload
    def results(self, scenario: str) -> ScenarioResults: ...

    @overload
    def results(self, scenario: None = None) -> AllResults: ...

    def results(self, scenario: str | None = None) -> ScenarioResults | AllResults:
        """Return what a scenario's lists have earned and how its variants compare, or every one's."""
        return self._engine.all_results() if scenario is None else self._engine.results(scenario)


def open(path: PathLike, *, store: str | None = None) -> Index:
    """Open an index folder. `store` is the address of its live store, if that is in PostgreSQL."""
    return Index(path, store)


def build(
    catalog: Any,
    events: Any = None,
    out: PathLike | None = None,
    *,
    vectors: Any = None,
    config: PathLike | None = None,
    store: str | None = None,
    force: bool = False,
    prefer_file: bool = False,
    **settings: object,
) -> Index:
    """Build an index from a catalog and perhaps a log, and open it.

    `catalog` and `events` are paths or DataFrames, and `events` may be a list of them. Every flag
    of `suchlike build` is a keyword. Without `out`, the index lives in a temporary folder that goes
    when the returned object does.
    """
    from suchlike_indexer.build import Inputs
    from suchlike_indexer.build import build as build_index

    inputs = Inputs(catalog, events, vectors)
    loaded_settings = build_settings(settings, config)
    path = tempfile.mkdtemp(prefix="suchlike-") if out is None else os.fspath(out)
    try:
        build_index(inputs, loaded_settings, path, store, force, prefer_file)
        index = Index(path, store)
    except BaseException:
        if out is None:
            shutil.rmtree(path, ignore_errors=True)
        raise
    if out is None:
        weakref.finalize(index, shutil.rmtree, path, ignore_errors=True)
    return index


def rebuild(
    path: PathLike, *, store: str | None = None, force: bool = False, prefer_file: bool = False
) -> Index:
    """Build again from the files and settings of last time, taking in the live writes."""
    from suchlike_indexer.build import rebuild as rebuild_index

    rebuild_index(os.fspath(path), store, force, prefer_file)
    return Index(path, store)
