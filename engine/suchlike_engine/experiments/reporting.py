"""Work out the results of scenarios, from the counts of lists and the events."""

from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from operator import attrgetter
from typing import get_args

import numpy as np

from suchlike_engine.arrays import Array
from suchlike_engine.experiments.crediting import Ledger
from suchlike_engine.experiments.people import as_counts, by_person, person_keys
from suchlike_engine.experiments.serving import NO_VARIANT
from suchlike_engine.experiments.verdicts import describe, roughly
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.live.list_buffer import NOBODY
from suchlike_engine.storage.saved import Round
from suchlike_schemas.experiments import (
    Measure,
    RoundResults,
    ScenarioResults,
    Totals,
    VariantResults,
)
from suchlike_schemas.writes import ListCount

_MEASURES: tuple[Measure, ...] = get_args(Measure)
# Sums of money are rounded to this many decimals, which hides the error of floating point.
_VALUE_DECIMALS = 4


def scenario_results(snapshot: Snapshot, names: Collection[str]) -> dict[str, ScenarioResults]:
    """Return the results of these scenarios, or raise UnknownScenario. The events are read once."""
    assert snapshot.store is not None
    rounds = {name: snapshot.saved.require(name).rounds for name in names}
    joined = snapshot.visitors.everyone_joined()
    keys = person_keys(joined)
    credits = Ledger(snapshot, (each for own in rounds.values() for each in own), joined).credits()
    results = {}
    for name in names:
        reports = []
        for round_ in rounds[name]:
            counts = snapshot.store.list_counts(round_.id)
            counts += as_counts(round_.id, credits.by_round[round_.id])
            reports.append(_round_results(round_, counts, keys, credits.has_sales))
        present, *earlier = reports
        results[name] = ScenarioResults(
            scenario=name,
            # A round in which nothing was served, such as one with a typo, is of no interest.
            earlier=[report for report in earlier if _has_lists(report)],
            **{field: present[field] for field in present.__struct_fields__},
        )
    return results


def _has_lists(report: RoundResults) -> bool:
    return any(totals.lists for totals in [report.no_user, *report.variants.values()])


def _round_results(
    round_: Round, counts: list[ListCount], keys: Mapping[bytes, bytes], has_sales: bool
) -> RoundResults:
    # SciPy's statistics take most of a second to import, which no query should wait for.
    from suchlike_engine.experiments import statistics

    outcomes, switched = _outcomes(round_, by_person(counts, keys))
    variants = {}
    for name in round_.variants:
        variant = VariantResults(people=len(outcomes[name]))
        _add_up(variant, (count for count in counts if count.variant == name))
        for measure, column in zip(_MEASURES, outcomes[name].T, strict=True):
            variant.per_person[measure] = statistics.estimate(column)
        variants[name] = variant
    no_user = Totals()
    _add_up(no_user, (count for count in counts if count.variant == NO_VARIANT))

    measure = _measure(variants.values(), has_sales)
    at = _MEASURES.index(measure)
    first, *others = round_.variants
    people = sum(variant.people for variant in variants.values())
    targets = {}
    for name in others:
        comparison = statistics.compare(outcomes[first][:, at], outcomes[name][:, at], len(others))
        variants[name].verdict = comparison.verdict
        variants[name].difference = comparison.difference
        if comparison.growth is not None:
            variants[name].people_needed = roughly(people * (comparison.growth - 1))
        targets[name] = comparison.target
    return RoundResults(
        since=datetime.fromtimestamp(round_.since, UTC).isoformat(timespec="seconds"),
        variants=variants,
        verdict=describe(variants, measure, targets),
        measure=measure,
        no_user=no_user,
        switched=switched,
    )


def _add_up(totals: Totals, counts: Iterable[ListCount]) -> None:
    for count in counts:
        totals.lists += count.lists
        totals.clicks += count.clicks
        totals.orders += count.orders
        totals.value += count.value
    totals.value = round(totals.value, _VALUE_DECIMALS)


def _outcomes(
    round_: Round, people: Mapping[bytes, list[ListCount]]
) -> tuple[dict[str, Array], int]:
    """Return each variant's outcomes (people, measures), and how many people saw two variants.

    A person counts with all that they did, in the variant that they saw first. To leave out those
    who switched would pick people by whether they logged in, which a variant may affect.
    """
    rows: dict[str, list[tuple[float, ...]]] = {name: [] for name in round_.variants}
    outcome_of = attrgetter(*_MEASURES)
    switched = 0
    for key, counts in people.items():
        own = [count for count in counts if count.variant != NO_VARIANT]
        # Someone whose lists were never counted is known only because they clicked. To take them in
        # without those like them who did not would flatter their variant.
        served = [count for count in own if count.lists]
        if key == NOBODY or not served:
            continue
        if len(own) == 1:
            rows[own[0].variant].append(outcome_of(own[0]))
            continue
        first = min(served, key=attrgetter("first_time"))
        rows[first.variant].append(tuple(map(sum, zip(*map(outcome_of, own), strict=True))))
        if any(count.variant != first.variant for count in served):
            switched += 1
    shape = (-1, len(_MEASURES))
    return {name: np.array(rows[name], np.float64).reshape(shape) for name in rows}, switched


def _measure(variants: Collection[VariantResults], has_sales: bool) -> Measure:
    """Return what to compare by: the nearest to money that the site sends, whoever is ahead."""
    if any(variant.value for variant in variants):
        return "value"
    if has_sales or any(variant.orders for variant in variants):
        return "orders"
    return "clicks"
