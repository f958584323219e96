"""The requests and answers that exist only over HTTP."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from suchlike_schemas import limits
from suchlike_schemas.parsing import Id
from suchlike_schemas.queries import Query, Recommend, Search, Similar, Together
from suchlike_schemas.results import FieldSummary, Results, Suggestion


class Nothing(Struct, forbid_unknown_fields=True):
    """No parameters. Any that is sent is refused."""


class ItemId(Struct, forbid_unknown_fields=True):
    """One item."""

    id: Annotated[Id, Meta(description="The id of an item")]


class ItemIds(Struct, forbid_unknown_fields=True):
    """One or more items."""

    id: Annotated[
        list[Id],
        Meta(min_length=1, max_length=limits.BATCH_ITEMS, description="The ids of the items"),
    ]


class UserId(Struct, forbid_unknown_fields=True):
    """One user."""

    id: Annotated[Id, Meta(description="The id of a user")]


class Prefix(Struct, forbid_unknown_fields=True):
    """What someone has typed of a title."""

    q: Annotated[str, Meta(max_length=limits.QUERY_LENGTH, description="The start of a title")]
    k: Annotated[int, Meta(ge=1, le=limits.K, description="How many titles to return")] = 10


class BatchEntry(Struct, forbid_unknown_fields=True):
    """One query of a batch: exactly one of similar, together, recommend and search."""

    similar: Similar | UnsetType = UNSET
    together: Together | UnsetType = UNSET
    recommend: Recommend | UnsetType = UNSET
    search: Search | UnsetType = UNSET

    def __post_init__(self) -> None:
        if len(self._given()) != 1:
            raise ValueError("Give exactly one of similar, together, recommend and search")

    @property
    def query(self) -> Query:
        """The query that was given."""
        return self._given()[0]

    def _given(self) -> list[Query]:
        options = (self.similar, self.together, self.recommend, self.search)
        return [query for query in options if query is not UNSET]


class Batch(Struct, forbid_unknown_fields=True):
    """Queries to answer in one request."""

    queries: Annotated[list[BatchEntry], Meta(max_length=limits.BATCH_QUERIES)]


def _one_of(*names: str) -> Meta:
    """Say in the OpenAPI document that a value has one of these schemas."""
    return Meta(
        extra_json_schema={"anyOf": [{"$ref": f"#/components/schemas/{name}"} for name in names]}
    )


class BatchAnswers(Struct):
    """For each query in turn, its results or its problem. All come from one generation."""

    answers: list[Annotated[object, _one_of(Results.__name__, "Problem")]]


class Suggestions(Struct):
    """The titles that start with a prefix."""

    suggestions: list[Suggestion]


class Fields(Struct):
    """The fields that the caller may filter on."""

    fields: list[FieldSummary]


class Health(Struct):
    """The answer of a health check that passes."""

    status: str


class Pending(Struct):
    """What a background job is doing, while its answer is not ready."""

    detail: str
