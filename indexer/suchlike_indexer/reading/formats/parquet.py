"""Read Parquet files."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from suchlike_indexer.reading.formats.file_limits import CELL_BYTES, Allowance
from suchlike_indexer.reading.formats.frames import table_of_columns
from suchlike_indexer.reading.table import FileOptions, TextTable
from suchlike_schemas.errors import InvalidInput

# Strings that are stored as changes to the one before are measured a few at a time, since they have
# no dictionary.
_DELTA_BATCH_ROWS = 256
_BATCH_ROWS = 2**20


def read_parquet(data: bytes, allowance: Allowance, options: FileOptions) -> TextTable:
    """Read a Parquet file, once it is known that its cells are within the allowance."""
    name = allowance.name
    try:
        # Spark's timestamps would be read in nanoseconds, which wrap around outside the years 1677
        # to 2262.
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
        _check_size(data, file.metadata, allowance)
        table = file.read()
    except MemoryError:
        raise  # Arrow's is an ArrowException too, but the file is not damaged
    except (pa.ArrowException, OSError) as problem:
        raise InvalidInput(
            f"{name} is a damaged Parquet file ({problem}). Export it again."
        ) from None
    return table_of_columns(
        name, zip(table.column_names, table.columns, strict=True), len(table), options
    )


def _check_size(data: bytes, metadata: Any, allowance: Allowance) -> None:
    """Add up what the cells would take in memory, without expanding them."""
    size = 0
    pages = 0
    strings = []  # the row group and the metadata of each chunk of a column of strings
    for group in range(metadata.num_row_groups):
        for position in range(metadata.num_columns):
            chunk = metadata.row_group(group).column(position)
            size += chunk.num_values * max(CELL_BYTES, metadata.schema.column(position).length)
            pages += chunk.total_uncompressed_size
            if chunk.physical_type == "BYTE_ARRAY":
                strings.append((group, chunk))
    allowance.check_table(max(size, pages))
    for group, chunk in strings:
        path = chunk.path_in_schema
        delta = any(encoding.startswith("DELTA") for encoding in chunk.encodings)
        file = pyarrow.parquet.ParquetFile(
            pa.BufferReader(data), metadata=metadata, read_dictionary=None if delta else [path]
        )
        batch_rows = _DELTA_BATCH_ROWS if delta else _BATCH_ROWS
        for batch in file.iter_batches(batch_rows, row_groups=[group], columns=[path]):
            size += sum(map(_text_bytes, batch.columns))
            allowance.check_table(size)


def _text_bytes(array: Any) -> int:
    """Measure an array's strings, with each of a dictionary's counted as often as it is used."""
    if isinstance(array, pa.ExtensionArray):
        return _text_bytes(array.storage)
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    if pa.types.is_nested(array.type):
        return _text_bytes(array.values)
    if pa.types.is_dictionary(array.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    return int(array.nbytes)
