"""Parse a log's times into epoch seconds, without a Python call for each of millions of events."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from suchlike_engine.values.cells import MISSING
from suchlike_engine.values.dates import (
    MAX_EPOCH_SECONDS,
    SECONDS_PER_DAY,
    SPREADSHEET_EPOCH,
    AmbiguousDate,
    ticks_per_second,
    to_seconds,
)
from suchlike_engine.values.numerals import read_number
from suchlike_indexer.reading.inference.conventions import day_orders
from suchlike_indexer.reading.inference.parsing import report_unread
from suchlike_indexer.reading.inference.roles import MIN_EPOCH
from suchlike_indexer.reading.table import TEXT, Cells, Texts, TextTable
from suchlike_schemas.errors import InvalidInput, shown

Floats = NDArray[np.float64]

# Stands for a time that cannot be read, where NaN stands for none.
_UNREAD = np.inf
_DAY_AND_CLOCK = r"^(?P<day>.+?)[ T,]+(?P<clock>\d\d?:\d\d(?::\d\d)?)(?P<fraction>\.\d+|)(?P<zone> ?[-+A-Za-z].*|)$"
# A cast is tried on this many rows first, since one that fails still works through the column.
_TRIAL_ROWS = 100
# The ranges within which numbers are dates written like 20240131, or a spreadsheet's days.
_FIRST_COMPACT_DATE = 19_000_101
_LAST_COMPACT_DATE = 21_001_231
_FIRST_SPREADSHEET_DAY = 30_000
_LAST_SPREADSHEET_DAY = 60_000
# Even in nanoseconds, an epoch time is below 10 to this power.
_MAX_EPOCH_POWER = 19


def read_times(
    table: TextTable, name: str, texts: Texts, day_first: bool | None, notes: list[str]
) -> Floats:
    """Return each row's epoch seconds, with NaN where there is no time. Shape (rows,)."""
    present = pc.if_else(pc.equal(texts, ""), None, texts)
    seconds = _machine_written(present)
    if seconds is None:
        seconds = _spelled_out(table, name, texts, day_first)
    unread = np.isinf(seconds)
    if unread.any():
        example = f"{shown(texts[int(unread.argmax())].as_py())} is not a time. Write it like 2024-01-31T09:30:00Z."
        report_unread(table, name, unread, ~np.isnan(seconds), example, notes)
    return np.where(unread, np.nan, seconds)


def _machine_written(texts: Texts) -> Floats | None:
    """Parse the whole column in Arrow, if every time is an epoch number or in ISO 8601."""
    for kind in (pa.float64(), pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        with suppress(pa.ArrowInvalid):
            texts[:_TRIAL_ROWS].cast(kind)
            values = texts.cast(kind)
            if kind == pa.float64():
                return _from_numbers(values.to_numpy())
            microseconds = pc.divide(values.cast(pa.int64()), 1_000)
            return np.asarray(microseconds.to_numpy() / 1e6)
    return None


def _from_numbers(numbers: Floats) -> Floats:
    """Read numbers as compact dates, a spreadsheet's days or epoch times, by their range."""
    known = numbers[np.isfinite(numbers)]
    if len(known) and _FIRST_COMPACT_DATE <= known.min() <= known.max() <= _LAST_COMPACT_DATE:
        distinct, codes = np.unique(numbers, return_inverse=True)
        return np.array([_seconds(f"{day:.0f}", None) for day in distinct])[codes]
    if len(known) and _FIRST_SPREADSHEET_DAY < known.min() <= known.max() < _LAST_SPREADSHEET_DAY:
        return ((numbers - SPREADSHEET_EPOCH) * SECONDS_PER_DAY).round()
    # Seconds and milliseconds may be mixed, as when two systems wrote one log.
    ticks_by_power = np.array(
        [ticks_per_second(10.0**power) for power in range(_MAX_EPOCH_POWER + 1)]
    )
    powers = np.log10(np.nan_to_num(np.abs(numbers)).clip(1, 10.0**_MAX_EPOCH_POWER)).astype(
        np.int8
    )
    seconds = numbers / ticks_by_power[powers]
    return np.where(np.abs(seconds) > MAX_EPOCH_SECONDS, _UNREAD, seconds)


def _spelled_out(table: TextTable, name: str, texts: Texts, day_first: bool | None) -> Floats:
    """Parse the days and the times of day apart, since each are few and their combinations many."""
    matches = pc.extract_regex(texts, _DAY_AND_CLOCK)
    day = pc.struct_field(matches, "day")
    clock = pc.struct_field(matches, "clock")
    fraction = pc.struct_field(matches, "fraction")
    zone = pc.struct_field(matches, "zone")

    days = Cells.of(pc.coalesce(day, texts))
    day_first = day_orders(table, {name: days}, day_first)[name]
    try:
        day_seconds = np.array([_seconds(text, day_first) for text in days.texts])
    except AmbiguousDate as problem:
        raise InvalidInput(f"{table.name}, in {shown(name)}: {problem}") from None
    clocks = Cells.of(pc.binary_join_element_wise(clock, zone, pa.scalar("", TEXT)).fill_null(""))
    clock_seconds = np.array([_seconds(f"1970-01-01 {text}", None) for text in clocks.texts])
    fractions = pc.if_else(pc.equal(fraction, ""), None, fraction).cast(pa.float64())

    seconds = day_seconds[days.codes]
    seconds += clock_seconds[clocks.codes]
    seconds += fractions.fill_null(0).to_numpy()
    # In "Mon Jan 1 09:30:00 UTC 2024" the year follows the clock, so the text is parsed whole.
    split_wrongly = np.isinf(seconds) & np.asarray(day.is_valid())
    for row in np.flatnonzero(split_wrongly):
        seconds[row] = _seconds(texts[row].as_py(), day_first)
    return np.asarray(seconds)


def _seconds(text: str, day_first: bool | None) -> float:
    """Parse one time. Return NaN if it is missing, and `_UNREAD` if it cannot be read."""
    if text.casefold() in MISSING:
        return np.nan
    try:
        return to_seconds(text, day_first)
    except AmbiguousDate:
        raise
    except InvalidInput:
        # A spreadsheet shows an epoch time with its thousands grouped.
        epoch = read_number(text, ".") or read_number(text, ",")
        if epoch and MIN_EPOCH < epoch < 10.0**_MAX_EPOCH_POWER:
            return epoch / ticks_per_second(epoch)
        return _UNREAD
