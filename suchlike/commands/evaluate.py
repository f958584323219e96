"""`suchlike evaluate`."""

from contextlib import closing

import click
import msgspec

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import folder_argument, store_option
from suchlike_indexer.text_tables import format_table
from suchlike_schemas.evaluation import Estimate, Method, PageQuality, Split

_TERMS = (
    "A hit rate is the share of hidden items that are among the first 10 results, out of the whole "
    "catalog. Intervals are 95%."
)
_VERDICTS = {
    "better": "better",
    "level": "about the same",
    "too_few": "too few to tell",
    "worse": "worse",
}


@click.command(cls=Subcommand)
@folder_argument
@click.option("--users", metavar="N", type=int, help="how many cases to score; 2,000 by default")
@click.option("--json", "as_json", is_flag=True, help="print every figure as JSON")
@store_option
def evaluate(folder: str, users: int | None, as_json: bool, store: str | None) -> None:
    """Measure each kind of page on your own log.

    Hide part of the log, train again on the rest, and see whether the hidden items are found more
    often than by what you would otherwise show.
    """
    from suchlike.evaluating import evaluate_index
    from suchlike.opening import open_index

    with closing(open_index(folder, store)) as index:
        evaluation = evaluate_index(index, users)
    if as_json:
        print(msgspec.json.encode(evaluation).decode())
        return
    for split in evaluation.splits:
        _print_split(split)
    if evaluation.splits:
        print(_TERMS)
    for note in evaluation.notes:
        print(note)
    print("\nVerdict", *evaluation.verdict, sep="\n  ")


def _print_split(split: Split) -> None:
    """Print a table of the pages, and then the next item's in detail."""
    print(f"{split.description}.\n")
    header = ["page", "cases", "hit rate", "baseline", "its hit rate", "difference", "suchlike is"]
    print(format_table([header, *(row for page in split.pages for row in _page_rows(page))]))
    print()
    if split.methods:
        _print_methods(split)


def _page_rows(page: PageQuality) -> list[list[str]]:
    """Return a row of the table for each baseline. Only the first names the page."""
    own = [page.title, f"{page.cases:,} {page.unit}", _with_interval(page.hit_rate)]
    rows = []
    for compared in page.comparisons:
        gap = compared.difference
        rows.append(
            [
                *own,
                compared.baseline,
                _value(compared.hit_rate),
                f"{gap.value:+.3f} ({gap.low:+.3f} to {gap.high:+.3f})",
                _VERDICTS[compared.verdict],
            ]
        )
        own = [""] * len(own)
    return rows


def _print_methods(split: Split) -> None:
    """Print a table of the methods, and one of the hit rate at each alpha."""
    print(f"The next item, by method. suchlike ranks by {split.ranking}.\n")
    rows = [_method_cells(method, split) for method in split.methods]
    header = list(rows[0])
    print(format_table([header, *(list(row.values()) for row in rows)]))
    if split.alphas:
        points = [[f"{point.alpha:g}", _with_interval(point.hit_rate)] for point in split.alphas]
        print()
        print(format_table([["alpha", "hit rate"], *points]))
    print()


def _method_cells(method: Method, split: Split) -> dict[str, str]:
    """Return a method's row of the table, by column heading."""
    at_k = {figures.k: figures for figures in method.at}
    return {
        "": method.name,
        "hit rate": _with_interval(at_k[10].hit_rate),
        "at 1": _value(at_k[1].hit_rate),
        "at 50": _value(at_k[50].hit_rate),
        "NDCG": _value(at_k[10].ndcg),
        "MRR": _value(at_k[10].mrr),
        "coverage": f"{at_k[10].coverage:.0%}",
        "novelty": f"{at_k[10].novelty.value:.1f}",
        "diversity": f"{at_k[10].diversity.value:.2f}",
        f"rare ({split.rare_users:,})": _value(method.rare),
        f"new ({split.new_users:,})": _value(method.new),
    }


def _value(estimate: Estimate | None) -> str:
    return f"{estimate.value:.3f}" if estimate else "-"


def _with_interval(estimate: Estimate) -> str:
    return f"{estimate.value:.3f} ({estimate.low:.3f}-{estimate.high:.3f})"
