"""Evaluate the filters of one request: its own and its scenario's, perhaps relative to its seeds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from suchlike_engine.arrays import Rows
from suchlike_engine.filtering.scope import Allowed
from suchlike_engine.filtering.seeds import uses_seed
from suchlike_engine.pipeline.context import RequestContext
from suchlike_schemas.errors import InvalidRequest

# Returns the items whose values `seed(…)` stands for. Few filters have it, so they are found late.
Seeds = Callable[[], Rows]


def passing(
    context: RequestContext, text: str | None, seeds: Seeds | None, is_saved: bool = False
) -> Allowed:
    """Return the items that may be results and that pass a filter.

    `seeds` is None for a kind of query that has none. A saved filter may use hidden fields.
    """
    catalog = context.catalog
    if seeds is None or not text or text.isspace() or not uses_seed(text):
        return catalog.allowed(text) if is_saved else context.visibility.results(text)
    columns = catalog.columns if is_saved else context.visibility.columns
    return catalog.allowed_beside(seeds(), text, columns)


@contextmanager
def blaming_scenario(context: RequestContext) -> Iterator[None]:
    """Say that an error is the scenario's. A public key is not told which field is at fault."""
    try:
        yield
    except InvalidRequest as problem:
        detail = "The same request with a secret key says why."
        if not context.visibility.is_public:
            detail = str(problem)
        raise type(problem)(f"The scenario does not fit this query. {detail}") from None
