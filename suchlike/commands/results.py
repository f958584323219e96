"""`suchlike results`."""

from contextlib import closing

import click
import msgspec

from suchlike.commands.base import Subcommand
from suchlike.commands.flags import folder_argument, store_option
from suchlike_indexer.text_tables import format_table
from suchlike_schemas.experiments import AllResults, Estimate, RoundResults, ScenarioResults, Totals

_COUNTS = ["people", "lists", "clicks", "orders", "value"]


@click.command(cls=Subcommand)
@folder_argument
@click.argument("scenario", required=False)
@click.option("--json", "as_json", is_flag=True, help="print the HTTP body")
@store_option
def results(folder: str, scenario: str | None, as_json: bool, store: str | None) -> None:
    """Show what scenarios have earned, and which variant is better."""
    from suchlike.opening import open_index
    from suchlike_indexer.progress import logger

    with closing(open_index(folder, store)) as index:
        found = index.all_results() if scenario is None else index.results(scenario)
    if as_json:
        click.echo(msgspec.json.encode(found))
        return
    reports = list(found.scenarios.values()) if isinstance(found, AllResults) else [found]
    if reports:
        print("\n\n".join(map(_scenario_text, reports)))
    else:
        logger.info("There are no scenarios. See `suchlike scenarios set --help`.")


def _scenario_text(report: ScenarioResults) -> str:
    parts = [_round_text(f"{report.scenario}, since", report)]
    parts += [_round_text(f"{report.scenario}, earlier, from", past) for past in report.earlier]
    return "\n\n".join(parts)


def _round_text(heading: str, report: RoundResults) -> str:
    """Return a round's heading, its table and its verdict."""
    table = [["variant", *_COUNTS, f"{report.measure} per person", "95% interval"]]
    for name, variant in report.variants.items():
        mean = variant.per_person[report.measure]
        table.append([name, f"{variant.people:,}", *_total_cells(variant), *_estimate_cells(mean)])
    if report.no_user.lists or report.no_user.clicks:
        table.append(["(no user)", "", *_total_cells(report.no_user), "", ""])
    numbers = range(1, len(table[0]) - 1)
    lines = [f"{heading} {report.since}", format_table(table, numbers), report.verdict]
    if report.switched:
        lines.append(
            f"People who saw two variants before logging in: {report.switched:,}. Each counts in their first."
        )
    return "\n".join(lines)


def _total_cells(totals: Totals) -> list[str]:
    counts = [f"{count:,}" for count in (totals.lists, totals.clicks, totals.orders)]
    return [*counts, f"{totals.value:,.2f}"]


def _estimate_cells(estimate: Estimate) -> list[str]:
    interval = "" if estimate.low is None else f"{estimate.low:,.3f} to {estimate.high:,.3f}"
    return [f"{estimate.mean:,.3f}", interval]
