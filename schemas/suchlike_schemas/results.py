"""What the engine answers with."""

from typing import Any

from msgspec import Struct

from suchlike_schemas.columns import Role


class Why(Struct, gc=False):
    """The reason for one result.

    It has one true sentence, the ids of the history items behind it, and what each signal added to
    the score. `kind` and `args` are the sentence's facts, for a site that words it itself.
    """

    text: str
    because: list[str] = []
    signals: dict[str, float] = {}
    kind: str = ""
    args: dict[str, Any] = {}

    def __str__(self) -> str:
        return self.text


class Hit(Struct, gc=False):
    """One result.

    `score` orders the results, higher first, and `similarity` is the content cosine.
    """

    id: str
    score: float
    similarity: float
    item: dict[str, Any]
    why: Why


# For tags and flags, [{"value", "count"}, …], commonest first. For numbers and dates, {"min", "max"}.
Facet = list[dict[str, Any]] | dict[str, Any]


class Results(Struct, gc=False):
    """One page of results.

    `unknown` lists ids that the catalog lacks. `fallback` names what answered a query with nothing
    to go on. `next` is the cursor of the next page.
    """

    results: list[Hit]
    unknown: list[str]
    fallback: str | None
    next: str | None
    generation: str
    # Of a search: the text if its spelling was corrected, and what there is to say of all matches.
    corrected: str | None = None
    total: int | None = None
    facets: dict[str, Facet] = {}
    # Under a scenario: the variant that answered, and the name that clicks on this list give.
    variant: str | None = None
    list_id: str | None = None


class Suggestion(Struct, omit_defaults=True):
    """An item's id and title, and any fields that were asked for."""

    id: str
    title: str
    item: dict[str, Any] = {}


class SuggestedValue(Struct):
    """A brand, category or other tag, and how many items that pass the filter have it."""

    field: str
    value: str
    count: int


class Suggestions(Struct):
    """The items and the tags that someone may be typing."""

    suggestions: list[Suggestion]
    values: list[SuggestedValue]


class ValueCount(Struct):
    """A value of a field, and how many items have it."""

    value: str
    count: int


class FieldSummary(Struct, omit_defaults=True):
    """A field to filter on, with its commonest values or its range."""

    name: str
    role: Role
    values: list[ValueCount] = []
    low: float | str | None = None
    high: float | str | None = None
    encoded: bool = False  # it describes the items, and so shapes similarity


class Profile(Struct):
    """What someone likes, in words and as the share of each of their top tags.

    `likes` and `dislikes` are the history that it comes from, oldest first. Of a long history they
    are the latest items, and `total_likes` and `total_dislikes` count all.
    """

    text: str
    tags: dict[str, dict[str, float]]
    likes: list[Suggestion]
    dislikes: list[Suggestion]
    unknown: list[str]
    total_likes: int = 0
    total_dislikes: int = 0


class Written(Struct):
    """How many records of a batch took effect, and the ids in it that the catalog lacks."""

    accepted: int
    unknown: list[str] = []


class Status(Struct):
    """What an index holds, and how many live writes it has taken."""

    generation: str
    built: str
    items: int
    users: int
    events: int
    encoder: str
    model: str | None
    ranking: str
    live_events: int
    live_changes: int
    has_behaviour: bool  # whether `alpha` can be used
