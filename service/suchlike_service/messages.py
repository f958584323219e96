"""The requests and answers that exist only over HTTP."""

from datetime import datetime
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType, field

from suchlike_schemas import limits
from suchlike_schemas.parsing import Id
from suchlike_schemas.queries import Query, Recommend, Search, Similar, Together
from suchlike_schemas.results import FieldSummary, Results, Status
from suchlike_schemas.scenarios import Scenario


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


class TokenRequest(Struct, forbid_unknown_fields=True):
    """Whom a token is for."""

    user_id: Annotated[
        Id | None, Meta(description="A user, with a secret key only; by default a new visitor")
    ] = None


class Token(Struct):
    """A signed token, with which a page acts as one person."""

    token: str
    user_id: str
    expires: str  # ISO 8601


class MergeRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    """A visitor, by id or by token, and the user whom they turned out to be."""

    source: Annotated[
        Id | None, Meta(description="The visitor's id. Never take it from a browser")
    ] = field(name="from", default=None)
    token: Annotated[str | None, Meta(description="The visitor's token, in place of `from`")] = None
    to: Annotated[Id, Meta(description="The id of the user")]

    def __post_init__(self) -> None:
        if (self.source is None) == (self.token is None):
            raise ValueError("Give exactly one of from and token")


class Scenarios(Struct):
    """Every scenario, by its name."""

    scenarios: dict[str, Scenario]


class ScenarioName(Struct, forbid_unknown_fields=True):
    """One scenario, or all."""

    scenario: Annotated[str | None, Meta(description="Its name; by default all of them")] = None


class Rebuilds(Struct, frozen=True):
    """How a server's scheduled rebuilds are going."""

    every_seconds: float
    next_check: datetime
    checked: Annotated[datetime | None, Meta(description="When the last check ended")] = None
    detail: Annotated[str | None, Meta(description="What the last check found or did")] = None
    running: Annotated[bool, Meta(description="Whether a build is running now")] = False
    error: Annotated[
        str | None, Meta(description="Why the last build failed, until that is mended")
    ] = None
    failures: Annotated[int, Meta(description="Failed builds since the server started")] = 0


class ServerStatus(Status, kw_only=True):
    """What an index holds, and how its rebuilds are going if the server makes them."""

    rebuild: Rebuilds | None = None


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


class Fields(Struct):
    """The fields that the caller may filter on, and what else decides which options work."""

    fields: list[FieldSummary]
    has_behaviour: Annotated[bool, Meta(description="Whether `alpha` can be used")]
    key: Annotated[str, Meta(description="The caller's kind of key: secret, public or browser")]


class Health(Struct):
    """The answer of a health check that passes."""

    status: str


class Pending(Struct):
    """What a background job is doing, while its answer is not ready."""

    detail: str
