"""MovieLens as it is downloaded. Its older editions have no headers, and none has a column for the year."""

from dataclasses import replace

import pyarrow.compute as pc

from suchlike_indexer.reading.formats.files import File
from suchlike_indexer.reading.table import Options, Table

RATINGS_OF = {"u.item": "u.data", "movies.dat": "ratings.dat", "movies.csv": "ratings.csv"}

_GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror Musical "
    "Mystery Romance Sci-Fi Thriller War Western"
)
_RATINGS = "user_id item_id rating timestamp"
_LAYOUTS = {
    "u.item": ("|", f"item_id title release_date video_release_date url {_GENRES}"),
    "u.data": ("\t", _RATINGS),
    "movies.dat": ("::", "item_id title genres"),
    "ratings.dat": ("::", _RATINGS),
}


def with_layout(file: File, options: Options) -> Options:
    if file.name not in _LAYOUTS or options.header or options.separator:
        return options
    separator, header = _LAYOUTS[file.name]
    return replace(
        options, separator=separator, header=header.split(), encoding=options.encoding or "latin-1"
    )


def with_year(table: Table) -> Table:
    """Adds the year that ends each title."""
    if (
        table.name not in RATINGS_OF
        or "title" not in table.columns
        or "year" in map(str.lower, table.columns)
    ):
        return table
    years = pc.struct_field(pc.extract_regex(table.columns["title"], r"\((?P<year>\d{4})\)$"), 0)
    if years.null_count * 2 > len(table):
        return table
    return replace(table, columns=table.columns | {"year": years.fill_null("")})
