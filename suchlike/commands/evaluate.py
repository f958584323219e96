"""suchlike evaluate"""

import argparse
from contextlib import closing
from typing import Any

import msgspec

from suchlike.commands.flags import add_index_arguments
from suchlike.commands.tables import print_table
from suchlike_schemas.evaluation import Estimate, Method, Split


def register(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "evaluate",
        help="measure the recommendations on your own log",
        description="Hide part of the log, train again on the rest, and see how often the hidden items are found.",
    )
    add_index_arguments(parser)
    parser.add_argument(
        "--users", metavar="N", type=int, help="how many users to score; 2,000 by default"
    )
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from suchlike.evaluating import evaluate_index
    from suchlike.opening import open_index

    with closing(open_index(arguments.index, arguments.store)) as index:
        evaluation = evaluate_index(index, arguments.users)
    if arguments.json:
        print(msgspec.json.encode(evaluation).decode())
        return
    for split in evaluation.splits:
        _print_split(split)
    print(
        *evaluation.notes,
        "Figures are at 10 unless marked, over the whole catalog, with 95% intervals.",
        sep="\n",
    )


def _print_split(split: Split) -> None:
    print(
        f"{split.description}. {split.users:,} users are scored; suchlike ranks by {split.ranking}.\n"
    )
    header = ["", "hit rate", "at 1", "at 50", "NDCG", "MRR", "coverage", "novelty", "diversity"]
    print_table(
        [*header, f"rare ({split.rare_users:,})", f"new ({split.new_users:,})"],
        list(map(_row, split.methods)),
    )
    if split.alphas:
        print()
        print_table(
            ["alpha", "hit rate"],
            [[f"{point.alpha:g}", _ranged(point.hit_rate)] for point in split.alphas],
        )
    print()


def _row(method: Method) -> list[str]:
    at = {figures.k: figures for figures in method.at}
    values = at[1].hit_rate, at[50].hit_rate, at[10].ndcg, at[10].mrr
    return [
        method.name,
        _ranged(at[10].hit_rate),
        *(f"{estimate.value:.3f}" for estimate in values),
        f"{at[10].coverage:.0%}",
        f"{at[10].novelty.value:.1f}",
        f"{at[10].diversity.value:.2f}",
        *(f"{estimate.value:.3f}" if estimate else "-" for estimate in (method.rare, method.new)),
    ]


def _ranged(estimate: Estimate) -> str:
    return f"{estimate.value:.3f} ({estimate.low:.3f}-{estimate.high:.3f})"
