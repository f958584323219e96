"""`suchlike evaluate`."""

from contextlib import closing

import click
import msgspec

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import folder_argument, store_option
from suchlike_indexer.text_tables import format_table
from suchlike_schemas.evaluation import Estimate, Method, Split


@click.command(cls=Subcommand)
@folder_argument
@click.option("--users", metavar="N", type=int, help="how many users to score; 2,000 by default")
@click.option("--json", "as_json", is_flag=True, help="print every figure as JSON")
@store_option
def evaluate(folder: str, users: int | None, as_json: bool, store: str | None) -> None:
    """Measure the recommendations on your own log.

    Hide part of the log, train again on the rest, and see how often the hidden items are found.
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
    for note in evaluation.notes:
        print(note)
    print("Figures are at 10 unless marked, over the whole catalog, with 95% intervals.")


def _print_split(split: Split) -> None:
    """Print a table of the methods, and one of the hit rate at each alpha."""
    print(
        f"{split.description}. {split.users:,} users are scored; suchlike ranks by {split.ranking}.\n"
    )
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
