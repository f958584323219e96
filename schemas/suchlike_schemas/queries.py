"""One query, with a different part filled in for similar, together, recommend and search."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from suchlike_schemas import limits
from suchlike_schemas.parsing import Finite, Id

DEFAULT_K = 10

Share = Annotated[float, Meta(ge=0, le=1)]
Ids = Annotated[list[Id], Meta(max_length=limits.ID_LIST)]
HistoryIds = Annotated[list[Id], Meta(max_length=limits.HISTORY)]
FilterText = Annotated[str, Meta(max_length=limits.FILTER_LENGTH)]
QueryText = Annotated[str, Meta(max_length=limits.QUERY_LENGTH)]
PageSize = Annotated[int, Meta(ge=1, le=limits.K)]
Facets = Annotated[list[str], Meta(max_length=limits.FACETS)]
# What `recommend` does with the items that the user has had.
HistoryMode = Literal["exclude", "include", "only"]


class Boost(Struct, forbid_unknown_fields=True, frozen=True):
    """A rule that lifts or buries the items that pass a filter."""

    filter: FilterText
    by: Annotated[
        float, Meta(ge=1e-9, le=1e9, description="Multiplies their odds; below 1 it buries them")
    ]


class Pin(Struct, forbid_unknown_fields=True, frozen=True):
    """A rule that puts one item at a position."""

    id: Id
    at: Annotated[int, Meta(ge=1, le=limits.PAGING_DEPTH, description="The first is 1")] = 1


Boosts = Annotated[list[Boost], Meta(max_length=limits.BOOSTS)]
Pins = Annotated[list[Pin], Meta(max_length=limits.PINS)]


class Query(Struct, kw_only=True, forbid_unknown_fields=True):
    """The options that every kind of query takes."""

    k: Annotated[PageSize | None, Meta(description="How many results to return; 10 by default")] = (
        None
    )
    user: Annotated[
        Id | None, Meta(description="A user whose stored history personalises the results")
    ] = None
    filter: Annotated[
        FilterText | None,
        Meta(
            description="A condition on fields, such as: year >= 2000 AND genres IN [Action, Comedy]"
        ),
    ] = None
    among: Annotated[Ids | None, Meta(description="Rank these items only")] = None
    exclude: Annotated[Ids, Meta(description="Leave these items out")] = []
    min_score: Annotated[
        Finite | None, Meta(description="The least content cosine that a result may have")
    ] = None
    diversity: Annotated[
        Share | None,
        Meta(description="0, the default, is by score alone; higher trades score for variety"),
    ] = None
    distinct: Annotated[
        str | None, Meta(description="At most one result for each value of this field")
    ] = None
    alpha: Annotated[
        Share | None, Meta(description="Replace the learned blend: 0 content, 1 behaviour")
    ] = None
    fields: Annotated[
        list[str] | None, Meta(description="The fields to return; all by default")
    ] = None
    cursor: Annotated[str | None, Meta(description="The `next` of the page before")] = None
    boost: Annotated[Boosts, Meta(description="Rules that lift or bury items")] = []
    pin: Annotated[Pins, Meta(description="Items to put at fixed positions")] = []
    scenario: Annotated[str | None, Meta(description="The name of a saved set of options")] = None
    reasons: Annotated[
        bool | None, Meta(description="With false, each `why` is empty, which saves time")
    ] = None
    token: Annotated[str | None, Meta(description="A signed token, in place of `user`")] = None

    @property
    def page_size(self) -> int:
        """How many results to return. `k` is None if it was not given, so that a scenario can."""
        return self.k or DEFAULT_K


class Similar(Query, kw_only=True):
    """A query for the items that are like one item."""

    item: Annotated[Id, Meta(description="The id of the item to start from")]


class Together(Query, kw_only=True):
    """A query for what goes with some items, such as those in a cart."""

    items: Annotated[HistoryIds, Meta(description="The ids of the items, in any order")]


class Recommend(Query, kw_only=True):
    """A query for what a user, or someone with these likes and dislikes, may want next."""

    likes: Annotated[HistoryIds, Meta(description="Ids of liked items, oldest first")] = []
    dislikes: Annotated[HistoryIds, Meta(description="Ids of disliked items")] = []
    history: Annotated[
        HistoryMode | None,
        Meta(
            description="Whether items that the user has had are left out, let in, or the only results"
        ),
    ] = None


class Search(Query, kw_only=True):
    """A query for the items that match a text or a vector, or with neither for all items."""

    q: Annotated[
        QueryText | None,
        Meta(description="The text to search for"),
    ] = None
    vector: Annotated[
        Annotated[list[Finite], Meta(max_length=limits.VECTOR_WIDTH)] | None,
        Meta(description="A vector in the encoder's space, in place of text"),
    ] = None
    facets: Annotated[
        Facets | None, Meta(description="Fields to count or range over all matches")
    ] = None
    sort: Annotated[
        str | None, Meta(description="A field to order the matches by; with - before it, falling")
    ] = None
    offset: Annotated[int, Meta(ge=0, le=limits.OFFSET, description="How many results to skip")] = 0


class Suggest(Struct, kw_only=True, forbid_unknown_fields=True):
    """A query for the items, brands and categories that someone may be typing."""

    q: Annotated[QueryText, Meta(description="What has been typed so far")]
    k: Annotated[PageSize, Meta(description="How many items to return")] = DEFAULT_K
    filter: Annotated[FilterText | None, Meta(description="A condition on fields")] = None
    fields: Annotated[list[str], Meta(description="The fields to return with each item")] = []


QUERIES: dict[str, type[Query]] = {
    "similar": Similar,
    "together": Together,
    "recommend": Recommend,
    "search": Search,
}
