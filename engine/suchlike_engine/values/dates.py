"""Parse dates and times in their usual spellings. A time with no zone is in UTC."""

import re
from datetime import UTC, datetime, time, timedelta

from suchlike_schemas.errors import InvalidInput, shown

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SPREADSHEET_EPOCH = 25_569  # the same day, as a spreadsheet counts days

SECONDS_PER_DAY = 86_400
_SECONDS_PER_HOUR = 3_600
_MONTHS_PER_YEAR = 12
# An epoch time this large is in a finer unit: it is 5138 in seconds, and 1973 in milliseconds.
MAX_EPOCH_SECONDS = 1e11
# A year of two digits is at most this many years ahead.
_YEARS_AHEAD = 5
# dateutil fills in from this date what a text leaves out. Its year is a leap year.
_DEFAULT_DATE = datetime(2000, 1, 1)
_FIRST_SECOND = -62_135_596_800  # 0001-01-01T00:00:00Z
_LAST_DAY = 253_402_214_400  # 9999-12-31T00:00:00Z, which databases write for "never"
_END = _LAST_DAY + SECONDS_PER_DAY
# Further from 1970 than this, a float holds milliseconds but not microseconds.
_MICROSECONDS_EXACT = 2**33

# A text with more characters is no date.
_LONGEST = 100
# Digits that are a date and not an epoch time: 2024, 20240131, and the likes of 99991231 and
# 00010101.
_COMPACT = re.compile(r"\d{4}|(?:1\d|2[01])\d{6}|\d{4}(?:1231|0101)")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_YEAR_FIRST = re.compile(
    r"([12]\d{3}|\d{4}(?=[-/.年] ?\d\d?[-/.月] ?\d))(?:[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)日?|月)?|年)?"
)
_YEAR_LAST = re.compile(
    r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{4}|\d\d)(?![\d.])"
)
# A day and a month's name, before a year of two digits: 13-Jul-23, or eBay's Jul-13-23.
_SHORT_YEAR = re.compile(r"^(\d\d?[- /][^\W\d]{3,9}[- /]|[^\W\d]{3,9}[-/]\d\d?[-/])(\d\d)\b")
_HAS_YEAR = re.compile(rf"(?<![\d:])[12]\d{{3}}(?![\d:])|{_SHORT_YEAR.pattern}")
# Any other four digits are a year only after a day and a month's name, and before any time of day.
_DAY_THEN_MONTH = r"\b\d\d?\w{0,2}[- /.]+[^\W\d]{3,9}"
_MONTH_THEN_DAY = r"[^\W\d]{3,9}\.? \d\d?\w{0,2}"
_FAR_YEAR = re.compile(
    rf"[^:]*?(?:{_DAY_THEN_MONTH}|{_MONTH_THEN_DAY})(?:[-/.]|[.,]? +)(\d{{4}})(?![\d:])"
)
_WEEKDAY = re.compile(r"^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun), ")  # as feeds begin their dates
_HOURS_FROM_UTC = {
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "IST": 5.5, "JST": 9, "AEST": 10, "AEDT": 11,
}  # fmt: skip
# Each month's names in other languages, and under "" the words that are skipped.
_MONTHS = {
    "jan": "janvier janv januar enero ene gennaio janeiro januari",
    "feb": "février fevrier févr februar febrero febbraio fevereiro februari",
    "mar": "mars märz marzo março maart",
    "apr": "avril avr abril abr aprile",
    "may": "mai mayo maggio maio mei",
    "jun": "juin juni junio giugno junho",
    "jul": "juillet juil juli julio luglio julho",
    "aug": "août aout agosto augustus",
    "sep": "septembre septiembre settembre setembro",
    "oct": "octobre oktober okt octubre ottobre outubro",
    "nov": "novembre noviembre novembro",
    "dec": "décembre decembre déc dezember dez diciembre dic dicembre dezembro",
    "": "de er",
}
_IN_ENGLISH = {name: month for month, names in _MONTHS.items() for name in names.split()}


class AmbiguousDate(InvalidInput):
    """A date such as 01/02/2024, when nothing says whether the day or the month comes first."""


def to_seconds(raw: str | float, day_first: bool | None = None) -> float:
    """Return the epoch seconds of a date, a time, or an epoch time in any unit down to ns."""
    try:
        if isinstance(raw, str):
            return _text_seconds(raw.strip(), day_first)
        return _epoch_seconds(raw)
    except (ValueError, ArithmeticError):
        raise InvalidInput(
            f"{shown(raw)} is not a date. Write it like 2024-01-31 or 2024-01-31T09:30:00Z."
        ) from None


def to_iso(seconds: float) -> str:
    """Write epoch seconds in ISO 8601: as a date at midnight, and otherwise as a time in UTC."""
    if abs(seconds) < _MICROSECONDS_EXACT:
        elapsed = timedelta(seconds=seconds)
    else:
        elapsed = timedelta(milliseconds=round(_within_calendar(seconds) * 1_000))
    moment = (EPOCH + elapsed).replace(tzinfo=None)
    return moment.date().isoformat() if moment.time() == time.min else moment.isoformat() + "Z"


def ticks_per_second(epoch: float) -> int:
    """Tell the unit of an epoch time by its size: 1 for seconds, 1,000 for ms, and so on."""
    for ticks in (1, 10**3, 10**6):
        if abs(epoch) < ticks * MAX_EPOCH_SECONDS or _LAST_DAY * ticks <= epoch <= _END * ticks:
            return ticks
    return 10**9


def proves_day_first(text: str) -> bool | None:
    """Return True for 31/01/2024, False for 01/31/2024, and None where the order is open."""
    match = _YEAR_LAST.match(text.strip())
    if not match:
        return None
    first_is_day = int(match["first"]) > _MONTHS_PER_YEAR
    second_is_day = int(match["second"]) > _MONTHS_PER_YEAR
    return None if first_is_day == second_is_day else first_is_day


def _epoch_seconds(epoch: float) -> float:
    seconds = epoch / ticks_per_second(epoch)
    if not (_FIRST_SECOND <= seconds < MAX_EPOCH_SECONDS or _LAST_DAY <= seconds <= _END):
        raise ValueError
    return _within_calendar(seconds)


def _within_calendar(seconds: float) -> float:
    """Keep a time within the years 1 to 9999, which its zone or rounding may just overstep."""
    return float(min(max(seconds, _FIRST_SECOND), _END - 0.001))


def _text_seconds(text: str, day_first: bool | None) -> float:
    """Parse an epoch time, ISO 8601 or a spelled-out date, or raise ValueError."""
    if len(text) > _LONGEST:
        raise ValueError
    if _NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text):
        return _epoch_seconds(float(text))
    if len(text) == 4 and text.isdecimal():
        text += "-01-01"
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _spelled_out(text, day_first)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return _within_calendar(moment.timestamp())


def _spelled_out(text: str, day_first: bool | None) -> datetime:
    """Parse a date that is not in ISO 8601. It has to have a year."""
    text = _WEEKDAY.sub("", text)
    match = _YEAR_LAST.match(text)
    if match:
        month, day = _month_and_day(match, day_first)
        return _with_clock(datetime(_full_year(match["year"]), month, day), text[match.end() :])

    match = _YEAR_FIRST.match(text)
    if match:
        year, month_digits, day_digits = match.groups()
        if day_digits or match.end() == len(text):
            date = datetime(int(year), int(month_digits or 1), int(day_digits or 1))
            return _with_clock(date, text[match.end() :])

    match = _FAR_YEAR.match(text)
    if match:
        # dateutil would take the year 0033 for 2033, so it is given a leap year that it cannot
        # mistake.
        with_leap_year = f"{text[: match.start(1)]}{_DEFAULT_DATE.year}{text[match.end(1) :]}"
        return _with_names(with_leap_year, _DEFAULT_DATE).replace(year=int(match[1]))
    if _HAS_YEAR.search(text):
        return _with_names(text, _DEFAULT_DATE)
    raise ValueError


def _with_clock(date: datetime, rest: str) -> datetime:
    """Add to a date the time of day in the rest of its text, if there is any."""
    clock = rest.lstrip(", T")
    if not clock:
        return date
    text = f"{date.date().isoformat()} {clock}"
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _with_names(text, date).replace(year=date.year)


def _month_and_day(match: re.Match[str], day_first: bool | None) -> tuple[int, int]:
    """Order the two numbers before a year, and refuse them if either order would do."""
    first = int(match["first"])
    second = int(match["second"])
    if day_first is None:
        # Those who write dates with dots all put the day first.
        day_first = second <= _MONTHS_PER_YEAR and (
            first > _MONTHS_PER_YEAR or match["mark"] == "."
        )
        both_may_be_months = 0 < first <= _MONTHS_PER_YEAR and 0 < second <= _MONTHS_PER_YEAR
        if not day_first and first != second and both_may_be_months:
            raise AmbiguousDate(
                f"{shown(match.string)} may have the day or the month first. Write it like 2024-01-31, "
                "or build with --day-first or --no-day-first."
            )
    return (second, first) if day_first else (first, second)


def _full_year(year: str) -> int:
    """Read a year. One of two digits is the latest such year that is not far in the future."""
    if len(year) > 2:
        return int(year)
    latest = datetime.now(UTC).year + _YEARS_AHEAD
    return latest - (latest - int(year)) % 100


def _with_names(text: str, default: datetime) -> datetime:
    """Parse, with dateutil, a date that has names of months or zones in it."""
    from dateutil import parser

    text = re.sub(r"[^\W\d]+", lambda word: _IN_ENGLISH.get(word[0].lower(), word[0]), text)
    text = _SHORT_YEAR.sub(lambda date: f"{date[1]}{_full_year(date[2])}", text)
    # dateutil reads JavaScript's "GMT+0100" with the sign reversed.
    text = re.sub(r"(?:GMT|UTC|[A-Z]{1,2}[SD]T)(?=[-+]\d)| \([\w ]+\)$", "", text)
    moment: datetime = parser.parse(text, default=default, tzinfos=_zone_offset)
    return moment


def _zone_offset(name: str | None, offset: int | None) -> int:
    """Return a zone's seconds east of UTC. dateutil would ignore a name that it does not know."""
    if offset is not None or name is None:
        return offset or 0
    if name not in _HOURS_FROM_UTC:
        raise ValueError
    return int(_HOURS_FROM_UTC[name] * _SECONDS_PER_HOUR)
