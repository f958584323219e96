"""Lay a query over its scenario's saved options, and check a scenario before it is saved."""

from typing import Any

from msgspec.structs import asdict, replace

from suchlike_engine.arrays import NO_ROWS
from suchlike_engine.catalog.facets import check_facet
from suchlike_engine.experiments.serving import serve
from suchlike_engine.filtering.fields import find_column
from suchlike_engine.pipeline.conditions import blaming_scenario, passing
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.ordering import sorted_column
from suchlike_engine.snapshot import Snapshot
from suchlike_schemas.errors import InvalidRequest, shown
from suchlike_schemas.queries import Query
from suchlike_schemas.scenarios import Scenario, ScenarioOptions

# A request's own value for one of these replaces the scenario's. So it does for `sort` and
# `distinct`, but those may name a hidden field, and so stay in `context.saved` with the rules.
_DEFAULTS = ("k", "min_score", "diversity", "alpha", "reasons", "history", "fields", "facets")
_FIELD_LISTS = ("fields", "facets")


def apply_scenario(context: RequestContext, query: Query) -> Query:
    """Pick the variant of the query's scenario, if it names one, and put that in the context."""
    if query.scenario is None:
        return query
    snapshot = context.snapshot
    user = None if query.user is None else str(query.user)
    context.serving = serve(snapshot, query.scenario, user)
    context.saved = variant_options(snapshot.scenarios[query.scenario], context.serving.variant)
    return with_defaults(context, query)


def variant_options(scenario: Scenario, variant: str | None) -> ScenarioOptions:
    """Return the scenario's options with a variant's laid over them.

    Filters, exclusions and rules add up, and any other option replaces the scenario's.
    """
    if variant is None:
        return scenario
    own = scenario.variants[variant]
    changes = {name: value for name, value in asdict(own).items() if value is not None}
    changes["exclude"] = scenario.exclude + own.exclude
    changes["boost"] = scenario.boost + own.boost
    changes["pin"] = own.pin + scenario.pin
    filters = [text for text in (scenario.filter, own.filter) if text and not text.isspace()]
    changes["filter"] = " AND ".join(f"({text})" for text in filters) or None
    return replace(scenario, **changes)


def with_defaults(context: RequestContext, query: Query) -> Query:
    """Return the query with the saved value of each option that it has and leaves unset."""
    defaults: dict[str, Any] = {}
    for name in _DEFAULTS:
        value = getattr(context.saved, name)
        if value is not None and getattr(query, name, False) is None:
            defaults[name] = _readable(context, value) if name in _FIELD_LISTS else value
    return replace(query, **defaults)


def _readable(context: RequestContext, names: list[str]) -> list[str]:
    """Return those of a scenario's fields that the caller may read."""
    columns = context.catalog.columns
    visible = context.visibility.columns
    with blaming_scenario(context):
        return [name for name in names if find_column(name, columns).name in visible]


def check_scenario(snapshot: Snapshot, scenario: Scenario) -> None:
    """Raise InvalidRequest for an option that cannot work on this index."""
    context = RequestContext(snapshot)
    _check_options(context, scenario)
    for name in scenario.variants:
        try:
            _check_options(context, scenario.variants[name])
            _check_options(context, variant_options(scenario, name))
        except InvalidRequest as problem:
            raise type(problem)(f"In the variant {shown(name)}: {problem}") from None


def _check_options(context: RequestContext, options: ScenarioOptions) -> None:
    columns = context.catalog.columns
    for text in (options.filter, *(boost.filter for boost in options.boost)):
        passing(context, text, lambda: NO_ROWS, is_saved=True)
    for name in options.fields or ():
        find_column(name, columns)
    for name in options.facets or ():
        check_facet(find_column(name, columns))
    if options.distinct:
        find_column(options.distinct, columns)
    if options.sort:
        sorted_column(options.sort, columns)
    if options.alpha and context.snapshot.behaviour is None:
        raise InvalidRequest(
            f"alpha is {options.alpha}, but this index knows no behaviour. Leave alpha out."
        )
    for pin in options.pin:
        if context.visibility.find(pin.id) < 0:
            raise InvalidRequest(
                f"No item has the id {shown(str(pin.id))}, so it cannot be pinned."
            )
