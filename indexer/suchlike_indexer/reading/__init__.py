"""Catalogs and logs, as people have them, into typed columns and events.

Every format first becomes a `Table` of text, so all that follows is the same whatever the file was.
"""

from suchlike_indexer.reading.catalog import ParsedCatalog
from suchlike_indexer.reading.dataset import Dataset, read
from suchlike_indexer.reading.inspection import Inspection, describe

__all__ = ["ParsedCatalog", "Dataset", "Inspection", "describe", "read"]
