"""One query, with a different part filled in for similar, recommend and search."""

from typing import Annotated

from msgspec import Meta, Struct

from suchlike_schemas import limits
from suchlike_schemas.parsing import Finite, Id

Share = Annotated[float, Meta(ge=0, le=1)]
Ids = Annotated[list[Id], Meta(max_length=limits.ID_LIST)]
HistoryIds = Annotated[list[Id], Meta(max_length=limits.HISTORY)]


class Query(Struct, kw_only=True, forbid_unknown_fields=True):
    """The options that every kind of query takes."""

    k: Annotated[int, Meta(ge=1, le=limits.K, description="How many results to return")] = 10
    user: Annotated[
        Id | None, Meta(description="A user whose stored history personalises the results")
    ] = None
    filter: Annotated[
        Annotated[str, Meta(max_length=limits.FILTER_LENGTH)] | None,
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
        Share, Meta(description="0 is by score alone; higher trades score for variety")
    ] = 0.0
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


class Similar(Query, kw_only=True):
    """A query for the items that are like one item."""

    item: Annotated[Id, Meta(description="The id of the item to start from")]


class Recommend(Query, kw_only=True):
    """A query for what a user, or someone with these likes and dislikes, may want next."""

    likes: Annotated[HistoryIds, Meta(description="Ids of liked items, oldest first")] = []
    dislikes: Annotated[HistoryIds, Meta(description="Ids of disliked items")] = []


class Search(Query, kw_only=True):
    """A query for the items that match a text or a vector."""

    q: Annotated[
        Annotated[str, Meta(max_length=limits.QUERY_LENGTH)] | None,
        Meta(description="The text to search for"),
    ] = None
    vector: Annotated[
        Annotated[list[Finite], Meta(max_length=limits.VECTOR_WIDTH)] | None,
        Meta(description="A vector in the encoder's space, in place of text"),
    ] = None


QUERIES: dict[str, type[Query]] = {"similar": Similar, "recommend": Recommend, "search": Search}
