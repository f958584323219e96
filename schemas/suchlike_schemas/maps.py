"""A catalog as points on a page."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

MAP_ITEMS = 40_000  # a larger catalog is sampled

MapMethod = Literal["tsne", "pca"]


class MapQuery(Struct, forbid_unknown_fields=True):
    """A request for a map."""

    method: Annotated[
        MapMethod, Meta(description="How the vectors are brought down to two dimensions")
    ] = "tsne"


class Space(Struct):
    """Each item's coordinates, between 0 and 1, or null for an item with no place.

    Under PCA, `variance` is the share on each axis.
    """

    x: list[float | None]
    y: list[float | None]
    variance: tuple[float, float] | None


class Colouring(Struct):
    """A tag field's commonest values. Bit n of an item's `bits` says that it has value n."""

    field: str
    values: list[str]
    bits: list[int]


class Map(Struct):
    """The items as points, by content and by behaviour.

    Every list has an entry for each of `ids`: all the `items` or a sample of them, the most popular
    first. An item is `estimated` if nobody in the log chose it, so that its place by behaviour comes
    from its content.
    """

    generation: str
    method: MapMethod
    items: int
    ids: list[str]
    titles: list[str]
    content: Space
    behaviour: Space | None
    estimated: list[bool]
    tags: list[Colouring]


def map_file(method: MapMethod, drafts_digest: str) -> str:
    """Return the name of a map's file. It changes with the drafts, so that a published one is drawn."""
    return f"map-{method}-{drafts_digest}.json"
