"""Read catalogs and logs, as people have them, into typed columns and events.

`dataset.read` takes the files to a `Dataset` in these steps:

1. `formats` reads each file into a `TextTable`, so that what follows is the same for every format.
2. `logs` turns the tables of the log into events, and gives each event its user.
3. `layout` decides how the catalog's table is read. It asks `inference` for each column's role,
   the id and the title, and `variants` for the rows that belong to one product.
4. `catalog` parses the cells with `inference`, and has `variants` fold the rows into items.
5. `logs` matches each event to an item.

Each step appends to `notes` what the user should be told, and `inspection` shows the outcome.

A module imports only from those after it in this order: inspection, dataset, user_lists, logs,
catalog, layout, variants, inference, formats, table, names.
"""

from suchlike_indexer.reading.catalog import ParsedCatalog
from suchlike_indexer.reading.dataset import Dataset, read
from suchlike_indexer.reading.inspection import Inspection, describe

__all__ = ["ParsedCatalog", "Dataset", "Inspection", "describe", "read"]
