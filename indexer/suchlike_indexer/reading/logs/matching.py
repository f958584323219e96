"""Match each event to an item of the catalog: by its id, a variant's code, or its name."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from suchlike_engine.values.cells import tag_key
from suchlike_engine.values.markup import readable
from suchlike_indexer.reading.catalog import ParsedCatalog
from suchlike_indexer.reading.logs.labels import Labels, labelled, replaced, rows_with
from suchlike_indexer.reading.table import count
from suchlike_schemas.errors import InvalidInput, shown

_VARIANT_MARKS = (" - ", " (")  # as in "Jumper - Red / L" and "Jumper (Red)"
_EXAMPLES = 3


def events_by_item(items: Labels) -> dict[str, int]:
    """Count the events that name each item."""
    counts = np.bincount(items.codes[items.codes >= 0], minlength=len(items.categories))
    return {
        item: events
        for item, events in zip(items.categories.tolist(), counts.tolist(), strict=True)
        if events
    }


def matched_items(items: Labels, names: Labels, catalog: ParsedCatalog) -> Labels:
    """Give each row its item's id. A row that matches none keeps its own id, or else its name."""
    finder = _ItemFinder(catalog)
    by_id = [finder.find(item) for item in items.categories.tolist()]
    by_name = [finder.find(name) for name in names.categories.tolist()]
    matched = labelled(
        [found or item for found, item in zip(by_id, items.categories, strict=True)], items.codes
    )
    named = labelled(
        [found or name for found, name in zip(by_name, names.categories, strict=True)], names.codes
    )
    unknown_id = rows_with(items, [found is None for found in by_id])
    known_name = rows_with(names, [found is not None for found in by_name])
    goes_by_name = items.isna() | (unknown_id & known_name)
    return replaced(matched, goes_by_name, named[goes_by_name])


def variant_codes(items: Labels, catalog: ParsedCatalog) -> Labels:
    """Keep only the labels that are the codes of variants."""
    return labelled(
        [item if item in catalog.aliases else None for item in items.categories.tolist()],
        items.codes,
    )


def report_matches(
    rows: Any, files: Sequence[str], catalog: ParsedCatalog, notes: list[str]
) -> None:
    """Say how many of each file's events match an item, and refuse a file of which none does."""
    known = set(catalog.ids)
    for number, name in enumerate(files):
        events = events_by_item(rows["item"].array[(rows["file"] == number).to_numpy()])
        if not events:
            continue
        unknown = [item for item in events if item not in known]
        total = sum(events.values())
        matched = total - sum(events[item] for item in unknown)
        examples = ", ".join(map(shown, unknown[:_EXAMPLES]))
        if not matched:
            raise InvalidInput(
                f"No event in {name} names an item of the catalog. The log has ids like {examples}; the catalog has "
                f"ids like {', '.join(map(shown, catalog.ids[:_EXAMPLES]))}. Name the matching columns with --id and "
                "--log-item."
            )
        share = int(matched / total * 1000) / 10  # in percent, rounded down so that 100 means all
        note = f"{name}: {matched:,} of {count(total, 'event')} ({share:g}%) match an item."
        if unknown:
            note += f" The other {total - matched:,} name {count(len(unknown), 'unknown item')}, such as {examples}."
        notes.append(note)


class _ItemFinder:
    """Finds an item by any text that a log may have for it."""

    def __init__(self, catalog: ParsedCatalog) -> None:
        self._catalog = catalog
        self._ids = set(catalog.ids)

    def find(self, text: str) -> str | None:
        """Return the id of the item that has this id, code or title, if there is one."""
        if text in self._ids:
            return text
        return self._catalog.aliases.get(text) or self._by_title(text)

    def _by_title(self, text: str) -> str | None:
        """Find an item by its title, cutting off the names of variants until one matches."""
        if not any(map(str.isalpha, text)):  # the unknown id 1984 is not the book
            return None
        title = _title_key(text)
        while title not in self._titles:
            cut = max(title.rfind(mark) for mark in _VARIANT_MARKS)
            if cut <= 0:
                return None
            title = title[:cut]
        return self._titles[title]

    @cached_property
    def _titles(self) -> dict[str, str | None]:
        """The item that has each title, or None where several have it."""
        catalog = self._catalog
        column = next((column.name for column in catalog.columns if column.role == "title"), None)
        titles: dict[str, str | None] = {}
        for item, title in zip(catalog.ids, catalog.values[column] if column else [], strict=False):
            if title:
                spelled = _title_key(str(title))
                titles[spelled] = None if spelled in titles else item
        return titles


def _title_key(text: str) -> str:
    return tag_key(readable(text))
