"""A scenario: a saved set of query options, with variants to compare."""

from msgspec import Struct

from suchlike_schemas.parsing import Finite
from suchlike_schemas.queries import (
    Boosts,
    Facets,
    FilterText,
    HistoryMode,
    Ids,
    PageSize,
    Pins,
    Share,
)


class ScenarioOptions(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The options of a query that can be saved. None leaves an option to the request."""

    k: PageSize | None = None
    filter: FilterText | None = None
    among: Ids | None = None
    exclude: Ids = []
    min_score: Finite | None = None
    diversity: Share | None = None
    distinct: str | None = None
    alpha: Share | None = None
    fields: list[str] | None = None
    boost: Boosts = []
    pin: Pins = []
    # Each of these is for one kind of query, and the other kinds pass it over.
    history: HistoryMode | None = None
    facets: Facets | None = None
    sort: str | None = None


class Scenario(ScenarioOptions, kw_only=True):
    """Options for everyone, and for each variant the options that are laid over them."""

    variants: dict[str, ScenarioOptions] = {}
