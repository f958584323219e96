"""The settings of a build.

Each is a flag, a keyword of `suchlike.build` and a key of the TOML file.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Encoder = Literal["auto", "onehot", "counts", "tfidf", "sbert"]
Name = str | None
Names = list[str]
Weights = dict[str, Annotated[float, Meta(ge=-1e6, le=1e6)]]


class Settings(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """How a build reads its files and ranks items. A setting that is left out is inferred."""

    # Reading the catalog
    encoding: Annotated[Name, Meta(description="the catalog's text encoding, such as cp1252")] = (
        None
    )
    separator: Annotated[Name, Meta(description="the character between the catalog's fields")] = (
        None
    )
    header: Annotated[
        Names, Meta(description="column names for a catalog that has no header row")
    ] = []
    sheet: Annotated[
        Name, Meta(description="the sheet of a workbook, or the key of a JSON file, to read")
    ] = None
    day_first: Annotated[bool | None, Meta(description="read 01/02/2024 as 1 February")] = None
    decimal: Annotated[Literal[".", ","] | None, Meta(description="the decimal mark")] = None

    # The roles of its columns
    id: Annotated[Name, Meta(description="the column that identifies an item")] = None
    title: Annotated[Name, Meta(description="the column that names an item")] = None
    text: Annotated[Names, Meta(description="columns of prose")] = []
    tags: Annotated[Names, Meta(description="columns of categories or lists")] = []
    number: Annotated[Names, Meta(description="columns of numbers")] = []
    date: Annotated[Names, Meta(description="columns of dates")] = []
    flag: Annotated[Names, Meta(description="columns of true or false")] = []
    link: Annotated[Names, Meta(description="columns of links")] = []
    image: Annotated[Names, Meta(description="columns of image links")] = []
    code: Annotated[
        Names, Meta(description="columns of codes, such as barcodes: stored, never encoded")
    ] = []
    drop: Annotated[Names, Meta(description="columns to leave out of the index altogether")] = []
    use: Annotated[
        Names, Meta(description="the columns to encode; the others are still stored")
    ] = []

    # The log
    log_user: Annotated[Name, Meta(description="the log's column of users")] = None
    log_item: Annotated[Name, Meta(description="the log's column of item ids")] = None
    log_time: Annotated[Name, Meta(description="the log's column of times")] = None
    log_type: Annotated[Name, Meta(description="the log's column of event types")] = None
    log_rating: Annotated[Name, Meta(description="the log's column of ratings")] = None
    log_id: Annotated[Name, Meta(description="the log's column of event ids")] = None
    log_visitor: Annotated[
        Name, Meta(description="the log's column of anonymous visitors' ids")
    ] = None
    log_session: Annotated[Name, Meta(description="the log's column of session ids")] = None
    log_order: Annotated[Name, Meta(description="the log's column of order ids")] = None
    log_quantity: Annotated[
        Name, Meta(description="the log's column of quantities or play counts")
    ] = None
    log_value: Annotated[
        Name, Meta(description="the log's column of what each event was worth in money")
    ] = None
    log_encoding: Annotated[Name, Meta(description="the log's text encoding")] = None
    log_separator: Annotated[Name, Meta(description="the character between the log's fields")] = (
        None
    )
    log_header: Annotated[
        Names, Meta(description="column names for a log that has no header row")
    ] = []
    log_sheet: Annotated[Name, Meta(description="the sheet or JSON key that holds the log")] = None
    event_weights: Annotated[
        Weights, Meta(description="the weight of each event type; below 0 pushes away")
    ] = {}
    rating_scale: Annotated[
        tuple[float, float] | None, Meta(description="the lowest and highest rating")
    ] = None

    # Ranking
    encoder: Annotated[Encoder, Meta(description="how items become vectors")] = "auto"
    model: Annotated[
        Name, Meta(description="a sentence-transformers model, by hub name or folder")
    ] = None
    weights: Annotated[
        Weights, Meta(description="the weight of each field under the auto encoder")
    ] = {}
    behaviour: Annotated[
        Literal["svd", "item2vec"], Meta(description="how behaviour vectors are made")
    ] = "svd"
    filter: Annotated[Name, Meta(description="a standing filter that no request lifts")] = None
    drafts: Annotated[
        bool, Meta(description="also serve items that the export marks as unpublished")
    ] = False
    repeat: Annotated[bool, Meta(description="recommend items again that the user has had")] = False

    # Operation
    cluster: Annotated[Name, Meta(description="the address of a Dask scheduler to build on")] = None
    expire_events: Annotated[
        Annotated[float, Meta(gt=0, le=1e6)] | None,
        Meta(description="erase live events after this many days"),
    ] = None
    keep: Annotated[int, Meta(ge=1, description="how many generations to keep")] = 3
