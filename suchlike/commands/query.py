"""suchlike similar, suchlike recommend, suchlike search"""

import argparse
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Any

from suchlike.commands.flags import add_index_arguments
from suchlike.commands.tables import print_table, printable
from suchlike_schemas.errors import InvalidRequest, UnknownItem, shown
from suchlike_schemas.parsing import parse
from suchlike_schemas.queries import QUERIES, Query, Search
from suchlike_schemas.results import Results

if TYPE_CHECKING:
    from suchlike_engine.catalog.items import Catalog
    from suchlike_engine.index import Engine

_ITEM_LISTS = ("likes", "dislikes", "among", "exclude")
_FALLBACKS = {
    "popular": "There is no liked item to go on, so these are popular now.",
    "typical": "There is no liked item to go on and no log, so these are typical of the catalog.",
}


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    def add(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        epilog = f"An ITEM is an id or, failing that, a title. Example: suchlike {name} films.idx {example}"
        parser: argparse.ArgumentParser = commands.add_parser(
            name, help=summary, description=summary, epilog=epilog
        )
        add_index_arguments(parser)
        add_query_flags(parser)
        _add_page_flags(parser)
        parser.set_defaults(run=run)
        return parser

    parser = add("similar", "items like this one", '"The Matrix" --filter "year >= 2000"')
    parser.add_argument("item", metavar="ITEM")

    parser = add("recommend", "items for a user, or for some likes", "--like war --like golmaal")
    parser.add_argument(
        "--like", dest="likes", metavar="ITEM", action="append", help="repeat it, oldest first"
    )
    parser.add_argument(
        "--dislike", dest="dislikes", metavar="ITEM", action="append", help="repeat it for more"
    )

    parser = add("search", "items that match some text", '"a stranded alien"')
    parser.add_argument("q", metavar="TEXT", nargs="?")
    parser.add_argument(
        "--vector", metavar="X,Y,…", type=_commas, help="search by a vector instead"
    )


def add_query_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-k", metavar="N", help="how many results; 10 by default")
    add("--filter", metavar="EXPR", help="such as: year >= 2000 AND genres IN [Action, Comedy]")
    add("--min-score", metavar="X", help="the least content cosine that a result may have")
    add("--diversity", metavar="X", help="from 0, by score alone, to 1, as varied as can be")
    add("--distinct", metavar="COL", help="at most one result for each value of this field")
    add(
        "--alpha",
        metavar="X",
        help="replace the learned blend: 0 is content only, 1 behaviour only",
    )
    add("--fields", metavar="COL,COL", type=_commas, help="the fields to show")


def _add_page_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--user", metavar="U", help="use this user's stored history")
    add("--among", metavar="ITEM", action="append", help="rank only these; repeat it")
    add("--exclude", metavar="ITEM", action="append", help="leave these out; repeat it")
    add("--cursor", metavar="NEXT", help="the `next` of the page before, which --json prints")
    add("--json", action="store_true", help="print the HTTP body")


def _commas(text: str) -> list[str]:
    return [piece.strip() for piece in text.strip("[]").split(",") if piece.strip()]


def query_values(arguments: argparse.Namespace, kind: type[Query]) -> dict[str, Any]:
    return {
        name: value
        for name in kind.__struct_fields__
        if (value := getattr(arguments, name, None)) is not None
    }


def run(arguments: argparse.Namespace) -> None:
    from suchlike.opening import open_index
    from suchlike_engine.index import unicode_checked

    kind = QUERIES[arguments.command]
    values = query_values(arguments, kind)
    parse(kind, values)  # before the index loads
    with closing(open_index(arguments.index, arguments.store)) as index, unicode_checked():
        query = parse(kind, values | _with_ids(index, values))
        if arguments.json:
            sys.stdout.buffer.write(index.ask_json(query) + b"\n")
        else:
            _print(index.ask(query), index.snapshot().catalog, query)


def _with_ids(index: "Engine", values: dict[str, Any]) -> dict[str, Any]:
    catalog = index.snapshot().catalog
    named: dict[str, Any] = {
        key: [_id_of(catalog, name) for name in values[key]] for key in _ITEM_LISTS if key in values
    }
    if "item" in values:
        named["item"] = _id_of(catalog, values["item"])
        if catalog.find(named["item"]) < 0:
            found = (
                index.ask(Search(q=values["item"], k=3)).results if values["item"].strip() else []
            )
            nearest = _choices(catalog, [catalog.find(hit.id) for hit in found])
            raise UnknownItem(
                f"No item has the id or title {shown(values['item'])}.{' Nearest:' * bool(found)}{nearest}"
            )
    return named


def _id_of(catalog: "Catalog", name: str) -> str:
    if catalog.find(name) >= 0:
        return name
    rows = [row for row in catalog.titled(name).tolist() if catalog.alive[row]]
    rows = [row for row in rows if catalog.name(row).casefold() == name.casefold()] or rows
    if len(rows) > 1:
        raise InvalidRequest(
            f"{len(rows)} items are called {shown(name)}. Name one by its id:{_choices(catalog, rows)}"
        )
    return catalog.id(rows[0]) if rows else name


def _choices(catalog: "Catalog", rows: list[int]) -> str:
    """With a date or number beside each, to tell remakes apart."""
    telling = [
        c.name for c in catalog.columns.values() if c.encoded and c.role in ("number", "date")
    ][:1]
    lines = (
        [catalog.id(r), catalog.name(r), *(catalog.item(r)[name] for name in telling)]
        for r in rows[:20]
    )
    return "".join("\n  " + "  ".join(map(printable, line)) for line in lines)


def _print(results: Results, catalog: "Catalog", query: Query) -> None:
    if results.unknown:
        print(f"Not in the catalog: {', '.join(map(shown, results.unknown))}", file=sys.stderr)
    if results.fallback:
        print(_FALLBACKS[results.fallback], file=sys.stderr)
    if not results.results:
        print("No results.", file=sys.stderr)
        return
    title = [catalog.built.title_column] if catalog.built.title_column else []
    fields = title if query.fields is None else list(results.results[0].item)
    rows = [
        [f"{hit.score:.3f}", hit.id, *map(hit.item.get, fields), hit.why.text]
        for hit in results.results
    ]
    print_table(["score", "id", *fields, "why"], rows, whole={1})
