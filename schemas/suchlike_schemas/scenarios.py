"""A scenario: a saved set of query options, with variants to compare."""

from typing import Annotated

from msgspec import Meta, Struct

from suchlike_schemas import limits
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
    reasons: bool | None = None
    boost: Boosts = []
    pin: Pins = []
    # Each of these is for one kind of query, and the other kinds pass it over.
    history: HistoryMode | None = None
    facets: Facets | None = None
    sort: str | None = None


class Scenario(ScenarioOptions, kw_only=True):
    """Options for everyone, and for each variant the options that are laid over them."""

    variants: Annotated[
        dict[str, ScenarioOptions],
        Meta(max_length=limits.VARIANTS, description="The others are compared with the first"),
    ] = {}


class Synonyms(Struct, forbid_unknown_fields=True):
    """Groups of words or phrases. A search for one of a group also finds the others."""

    synonyms: Annotated[
        list[
            Annotated[
                list[Annotated[str, Meta(max_length=limits.SYNONYM_LENGTH)]],
                Meta(max_length=limits.SYNONYMS_PER_GROUP),
            ]
        ],
        Meta(max_length=limits.SYNONYM_GROUPS),
    ]
