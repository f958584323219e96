"""`suchlike similar`, `together`, `recommend` and `search`."""

import sys
import textwrap
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import (
    combined,
    comma_list,
    folder_argument,
    given_flags,
    history_option,
    query_flags,
    store_option,
)
from suchlike_indexer.text_tables import format_table, printable, shortened
from suchlike_schemas.errors import InvalidRequest, UnknownItem, shown
from suchlike_schemas.parsing import parse
from suchlike_schemas.queries import Query, Recommend, Search, Similar, Together
from suchlike_schemas.results import Facet, Results

if TYPE_CHECKING:
    from suchlike_engine.catalog.items import Catalog
    from suchlike_engine.index import Engine

# The options that list items, each by its id or its title.
_ITEM_LISTS = ("items", "likes", "dislikes", "among", "exclude")
_FALLBACK_NOTES = {
    "popular": "There is nothing to go on, so these are popular now.",
    "typical": "There is nothing to go on and no log, so these are typical of the catalog.",
    "neighbours": "Nothing was had with these, so this is what goes with the items most like them.",
    "sessions": "No order has these with anything else, so this is what was seen in the same visits.",
    "histories": "No order has these with anything else, so this is what the same people chose.",
    "content": "No log says what goes with these, so these are the items most like them.",
    "recommend": "The cart has no known item, so these are the user's recommendations.",
}
# A field's value is cut to this many characters. Ids and reasons are shown whole.
_FIELD_LENGTH = 44
# How many items are offered for a name that no item has, and for one that several have.
_NEAREST_SHOWN = 3
_NAMESAKES_SHOWN = 20
_FACET_VALUES_SHOWN = 10

_shared_flags = combined(
    query_flags,
    click.option("--user", metavar="U", help="use this user's stored history"),
    click.option("--among", metavar="ITEM", multiple=True, help="rank only these; repeat it"),
    click.option("--exclude", metavar="ITEM", multiple=True, help="leave these out; repeat it"),
    click.option(
        "--cursor", metavar="NEXT", help="the `next` of the page before, which --json prints"
    ),
    click.option("--json", "as_json", is_flag=True, help="print the HTTP body"),
    store_option,
)


def _epilog(example: str) -> str:
    return f"An ITEM is an id or, failing that, a title.\n\nExample: suchlike {example}"


@click.command(
    cls=Subcommand, epilog=_epilog('similar films.idx "The Matrix" --filter "year >= 2000"')
)
@folder_argument
@click.argument("item")
@_shared_flags
def similar(**flags: Any) -> None:
    """Find items like this one."""
    _run(Similar, **flags)


@click.command(cls=Subcommand, epilog=_epilog("together shop.idx tent stove"))
@folder_argument
@click.argument("items", metavar="ITEM…", nargs=-1, required=True)
@_shared_flags
def together(**flags: Any) -> None:
    """Find what goes with an item or a cart."""
    _run(Together, **flags)


@click.command(cls=Subcommand, epilog=_epilog("recommend films.idx --like war --like golmaal"))
@folder_argument
@click.option("--like", "likes", metavar="ITEM", multiple=True, help="repeat it, oldest first")
@click.option("--dislike", "dislikes", metavar="ITEM", multiple=True, help="repeat it for more")
@history_option
@_shared_flags
def recommend(**flags: Any) -> None:
    """Recommend items for a user, or for some likes."""
    _run(Recommend, **flags)


@click.command(cls=Subcommand, epilog=_epilog('search films.idx "a stranded alien"'))
@folder_argument
@click.argument("q", metavar="[TEXT]", required=False)
@click.option("--vector", metavar="X,Y,…", type=comma_list, help="search by a vector instead")
@click.option("--facets", metavar="COL,COL", type=comma_list, help="count or range these fields")
@click.option("--sort", metavar="[-]COL", help="order by this field; with - before it, falling")
@click.option("--offset", metavar="N", help="skip this many results")
@_shared_flags
def search(**flags: Any) -> None:
    """Find items that match some text, or browse them all."""
    _run(Search, **flags)


def _run(kind: type[Query], folder: str, store: str | None, as_json: bool, **flags: Any) -> None:
    """Answer one query and print its results."""
    from suchlike.opening import open_index
    from suchlike_engine.index import unicode_checked

    values = given_flags(flags)
    # A mistake is reported without the wait for the index to load.
    parse(kind, values)
    with closing(open_index(folder, store)) as index, unicode_checked():
        query = parse(kind, _titles_to_ids(index, values))
        if as_json:
            sys.stdout.buffer.write(index.ask_json(query) + b"\n")
        else:
            _print_results(index.ask(query), index.snapshot().catalog, query)


def _titles_to_ids(index: "Engine", values: dict[str, Any]) -> dict[str, Any]:
    """Return a query's values with an id wherever an item was named by its title."""
    catalog = index.snapshot().catalog
    resolved = dict(values)
    for option in _ITEM_LISTS:
        if option in values:
            resolved[option] = [_id_of(catalog, name) for name in values[option]]
    if "pin" in values:
        resolved["pin"] = [pin | {"id": _id_of(catalog, pin["id"])} for pin in values["pin"]]
    if "item" in values:
        resolved["item"] = _id_of(catalog, values["item"])
        if catalog.find(resolved["item"]) < 0:
            raise _unknown_item(index, values["item"])
    return resolved


def _id_of(catalog: "Catalog", name: str) -> str:
    """Return the id of the item with this id or title, or the name itself if there is none."""
    if catalog.find(name) >= 0:
        return name
    rows = [row for row in catalog.titled(name).tolist() if catalog.alive[row]]
    exact_rows = [row for row in rows if catalog.name(row).casefold() == name.casefold()]
    rows = exact_rows or rows
    if not rows:
        return name
    if len(rows) > 1:
        choices = _item_table(catalog, rows[:_NAMESAKES_SHOWN])
        raise InvalidRequest(
            f"{len(rows)} items are called {shown(name)}. Name one by its id:\n{choices}"
        )
    return catalog.id(rows[0])


def _unknown_item(index: "Engine", name: str) -> UnknownItem:
    """Make the error for a name that no item has, with what a search for that name finds."""
    catalog = index.snapshot().catalog
    message = f"No item has the id or title {shown(name)}."
    if name.strip():
        hits = index.ask(Search(q=name, k=_NEAREST_SHOWN)).results
        if hits:
            message += " Nearest:\n" + _item_table(catalog, [catalog.find(hit.id) for hit in hits])
    return UnknownItem(message)


def _item_table(catalog: "Catalog", rows: list[int]) -> str:
    """List items by id and title, with a date or a number beside each to tell remakes apart."""
    numeric = [
        column.name
        for column in catalog.columns.values()
        if column.encoded and column.role in ("number", "date")
    ]
    table = []
    for row in rows:
        cells: list[object] = [catalog.id(row), catalog.name(row)]
        if numeric:
            cells.append(catalog.item(row)[numeric[0]])
        table.append(cells)
    return textwrap.indent(format_table(table), "  ")


def _print_results(results: Results, catalog: "Catalog", query: Query) -> None:
    """Print a table of the hits, and any notes about them on standard error."""
    if results.unknown:
        print(f"Not in the catalog: {', '.join(map(shown, results.unknown))}", file=sys.stderr)
    if results.fallback:
        print(_FALLBACK_NOTES[results.fallback], file=sys.stderr)
    if results.corrected:
        print(f"Showing results for {shown(results.corrected)}.", file=sys.stderr)
    if results.variant:
        print(f"This is the variant {shown(results.variant)}.", file=sys.stderr)
    if results.total and results.total > len(results.results):
        print(f"{results.total:,} items match.", file=sys.stderr)
    if not results.results:
        print("No results.", file=sys.stderr)
        return
    fields = []
    if query.fields is not None:
        fields = list(results.results[0].item)
    elif catalog.built.title_column:
        fields = [catalog.built.title_column]
    table = [["score", "id", *fields, "why"]]
    for hit in results.results:
        cells = [shortened(printable(hit.item.get(field)), _FIELD_LENGTH) for field in fields]
        table.append([f"{hit.score:.3f}", hit.id, *cells, hit.why.text])
    print(format_table(table))
    if results.facets:
        print()
        print(format_table([[name, _facet_line(facet)] for name, facet in results.facets.items()]))


def _facet_line(facet: Facet) -> str:
    if isinstance(facet, dict):
        return "" if facet["min"] is None else f"{facet['min']} to {facet['max']}"
    counts = [f"{entry['value']} ({entry['count']:,})" for entry in facet[:_FACET_VALUES_SHOWN]]
    if len(facet) > _FACET_VALUES_SHOWN:
        counts.append("…")
    return ", ".join(counts)
