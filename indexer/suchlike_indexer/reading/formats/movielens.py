"""Read MovieLens as it is downloaded.

Its older editions have no headers, and none has a column for the year.
"""

from dataclasses import replace

import pyarrow.compute as pc

from suchlike_indexer.reading.formats.files import File
from suchlike_indexer.reading.table import FileOptions, TextTable

# The file of ratings that goes with each edition's file of films.
RATINGS_OF = {"u.item": "u.data", "movies.dat": "ratings.dat", "movies.csv": "ratings.csv"}

_GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror Musical "
    "Mystery Romance Sci-Fi Thriller War Western"
)
_RATINGS = "user_id item_id rating timestamp"
# The separator and the columns of each file that has no header.
_LAYOUTS = {
    "u.item": ("|", f"item_id title release_date video_release_date url {_GENRES}"),
    "u.data": ("\t", _RATINGS),
    "movies.dat": ("::", "item_id title genres"),
    "ratings.dat": ("::", _RATINGS),
}


def with_layout(file: File, options: FileOptions) -> FileOptions:
    """Supply the separator, header and encoding of a MovieLens file, unless they are given."""
    if file.name not in _LAYOUTS or options.header or options.separator:
        return options
    separator, header = _LAYOUTS[file.name]
    return replace(
        options, separator=separator, header=header.split(), encoding=options.encoding or "latin-1"
    )


def with_year(table: TextTable) -> TextTable:
    """Add the year that ends each title."""
    has_year = "year" in map(str.lower, table.columns)
    if table.name not in RATINGS_OF or "title" not in table.columns or has_year:
        return table
    matches = pc.extract_regex(table.columns["title"], r"\((?P<year>\d{4})\)$")
    years = pc.struct_field(matches, "year")
    if years.null_count * 2 > len(table):
        return table
    return replace(table, columns=table.columns | {"year": years.fill_null("")})
