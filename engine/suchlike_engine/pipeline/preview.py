"""Answer a query under a scenario or synonyms that are not saved. Nothing is stored or counted."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from suchlike_engine.pipeline.answer import answer_in
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.scenarios import check_scenario, variant_options, with_defaults
from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.saved import synonym_groups
from suchlike_schemas.queries import Query
from suchlike_schemas.scenarios import Scenario


def preview(
    snapshot: Snapshot,
    query: Query,
    scenario: Scenario,
    synonyms: Sequence[Sequence[str]] | None,
) -> dict[str | None, bytes]:
    """Return the JSON of each variant's results, or under None those of a scenario that has none.

    `synonyms` stand in for the saved ones, unless they are None.
    """
    check_scenario(snapshot, scenario)
    if synonyms is not None:
        snapshot = copy(snapshot)
        snapshot.saved = replace(snapshot.saved, synonyms=synonym_groups(synonyms))
    variants: list[str | None] = [*scenario.variants] or [None]
    answers = {}
    for variant in variants:
        context = RequestContext(snapshot)
        context.saved = variant_options(scenario, variant)
        answers[variant] = answer_in(context, with_defaults(context, query)).as_json()
    return answers
