"""A log's times into epoch seconds, without a Python call for each of millions of events."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from suchlike_engine.values.cells import MISSING
from suchlike_engine.values.dates import (
    SPREADSHEET_EPOCH,
    AmbiguousDate,
    ticks_per_second,
    to_seconds,
)
from suchlike_engine.values.numerals import read_number
from suchlike_indexer.reading.inference.conventions import day_orders
from suchlike_indexer.reading.table import TEXT, Cells, Table, Texts
from suchlike_indexer.reading.values import report_unread
from suchlike_schemas.errors import InvalidInput, shown

Floats = NDArray[np.float64]

_UNREAD = np.inf
_DAY_AND_CLOCK = r"^(?P<day>.+?)[ T,]+(?P<clock>\d\d?:\d\d(?::\d\d)?)(?P<fraction>\.\d+|)(?P<zone> ?[-+A-Za-z].*|)$"


def read_times(
    table: Table, name: str, texts: Texts, day_first: bool | None, notes: list[str]
) -> Floats:
    """NaN where there is none."""
    present = pc.if_else(pc.equal(texts, ""), None, texts)
    seconds = _machine_written(present)
    if seconds is None:
        seconds = _spelled_out(table, name, texts, day_first)
    if (unread := np.isinf(seconds)).any():
        example = f"{shown(texts[int(unread.argmax())].as_py())} is not a time. Write it like 2024-01-31T09:30:00Z."
        report_unread(table, name, unread, ~np.isnan(seconds), example, notes)
    return np.where(unread, np.nan, seconds)


def _machine_written(texts: Texts) -> Floats | None:
    """Epoch numbers or ISO 8601, if every time is."""
    for kind in (pa.float64(), pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        with suppress(pa.ArrowInvalid):
            texts[:100].cast(kind)  # a cast that fails still works through the whole column
            values = texts.cast(kind)
            if kind == pa.float64():
                return _from_numbers(values.to_numpy())
            return np.asarray(pc.divide(values.cast(pa.int64()), 1_000).to_numpy() / 1e6)
    return None


def _from_numbers(numbers: Floats) -> Floats:
    known = numbers[np.isfinite(numbers)]
    if len(known) and (19_000_101 <= known.min() <= known.max() <= 21_001_231):
        distinct, codes = np.unique(numbers, return_inverse=True)
        return np.array([_seconds(f"{day:.0f}", None) for day in distinct])[codes]  # 20240131
    if len(known) and 30_000 < known.min() <= known.max() < 60_000:
        return ((numbers - SPREADSHEET_EPOCH) * 86_400).round()
    # Seconds and milliseconds may be mixed, as when two systems wrote one log.
    magnitudes = np.array([ticks_per_second(10.0**power) for power in range(20)])
    powers = np.log10(np.nan_to_num(np.abs(numbers)).clip(1, 1e19)).astype(np.int8)
    seconds = numbers / magnitudes[powers]
    return np.where(np.abs(seconds) > 1e11, _UNREAD, seconds)


def _spelled_out(table: Table, name: str, texts: Texts, day_first: bool | None) -> Floats:
    """Days and times of day are few even when their combinations are many, so each is parsed by itself."""
    parts = pc.extract_regex(texts, _DAY_AND_CLOCK)
    day, clock, fraction, zone = (pc.struct_field(parts, place) for place in range(4))
    days = Cells.of(pc.coalesce(day, texts))
    clocks = Cells.of(pc.binary_join_element_wise(clock, zone, pa.scalar("", TEXT)).fill_null(""))
    order = day_orders(table, {name: days}, day_first)[name]
    try:
        seconds = np.array([_seconds(text, order) for text in days.texts])[days.codes]
    except AmbiguousDate as problem:
        raise InvalidInput(f"{table.name}, in {shown(name)}: {problem}") from None
    seconds += np.array([_seconds(f"1970-01-01 {text}", None) for text in clocks.texts])[
        clocks.codes
    ]
    seconds += (
        pc.if_else(pc.equal(fraction, ""), None, fraction)
        .cast(pa.float64())
        .fill_null(0)
        .to_numpy()
    )
    for row in np.flatnonzero(
        np.isinf(seconds) & np.asarray(day.is_valid())
    ):  # "Mon Jan 1 09:30:00 UTC 2024"
        seconds[row] = _seconds(texts[row].as_py(), order)
    return np.asarray(seconds)


def _seconds(text: str, day_first: bool | None) -> float:
    if text.casefold() in MISSING:
        return np.nan
    try:
        return to_seconds(text, day_first)
    except AmbiguousDate:
        raise
    except InvalidInput:
        grouped = read_number(text, ".") or read_number(
            text, ","
        )  # as a spreadsheet shows an epoch
        return grouped / ticks_per_second(grouped) if grouped and 1e8 < grouped < 1e19 else _UNREAD
