"""The stated limits on how far a file may expand.

A file is refused before memory is spent on it.
"""

from dataclasses import dataclass

from suchlike_schemas.errors import InvalidInput

# Bytes of content for each byte on disk. Real exports shrink 3 to 50 times when they are packed.
MAX_EXPANSION = 200
# Any packed file may hold this much, which fits in memory even when every row is a single letter.
MIN_UNPACKED_BYTES = 10_000_000
# Parquet and workbooks store a repeated value once, so a small real file expands much further than
# packed text.
MIN_TABLE_BYTES = 100_000_000
# What a cell takes in memory apart from its text.
CELL_BYTES = 8
# How many times its written size a post's front matter may be, once its YAML aliases are expanded.
MAX_ALIAS_EXPANSION = 10


@dataclass(frozen=True)
class Allowance:
    """What one file may expand to.

    It is set by the size on disk, so layers of packing do not multiply it.
    """

    name: str
    disk_bytes: int

    @property
    def unpacked_bytes(self) -> int:
        """The most that the file may unpack to."""
        return max(MIN_UNPACKED_BYTES, self.disk_bytes * MAX_EXPANSION)

    def check_unpacked(self, size: int) -> None:
        """Refuse an archive or a packed file whose content is `size` bytes, if that is too many."""
        if size > self.unpacked_bytes:
            raise self._refusal("unpacks", MIN_UNPACKED_BYTES, "Unpack it yourself.")

    def check_table(self, size: int) -> None:
        """Refuse a Parquet file or a workbook whose cells take `size` bytes, if that is too many."""
        if size > max(MIN_TABLE_BYTES, self.unpacked_bytes):
            raise self._refusal(
                "expands", MIN_TABLE_BYTES, "Export it as CSV, or with fewer rows or columns."
            )

    def _refusal(self, verb: str, least: int, fix: str) -> InvalidInput:
        return InvalidInput(
            f"{self.name} {verb} to over {least // 10**6} MB and over {MAX_EXPANSION} times its size, "
            f"which is the limit. {fix}"
        )
