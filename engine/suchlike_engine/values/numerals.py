"""Numbers as people write them: with decimal commas, thousands separators and currency signs."""

import math
import re
import unicodedata

_CODES = (
    "AED|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|IDR|INR|JPY|KRW|MXN|NOK|NZD|PLN|RMB|RUB|SEK|SGD|TRY|USD|ZAR|"
    r"[Kk]r\.?|Rs\.?|Rp|zł|Kč|Ft|руб\.?|円|元"
)
_CURRENCY = rf"(?:[A-Z]{{0,3}}\$|[¢£¥₹€₩₪₫₱₴₺₽฿]|{_CODES})"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?) ?(?:{_CURRENCY} ?)?(?P<inner>-?)(?P<digits>[.,]?\d[\d.,' ]*?)(?P<power>[eE][-+]?\d{{1,3}})?"
    rf"(?:[.,]-)? ?(?:{_CURRENCY}|%)?(?P<after>-?)"
)
# Thousands come in threes, or in India in twos and then a three.
_DIGITS = {
    decimal: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})(?:{mark}(\d*))?"
    )
    for decimal, mark, group in ((".", r"\.", ","), (",", ",", r"\."))
}
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
_LONGEST = 64


def read_number(text: str, decimal: str) -> int | float | None:
    """The number that the text spells with this decimal mark, or None if it spells none."""
    if len(text) > _LONGEST:
        return None
    text = (
        text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_SIGNS)
    ).strip()
    if text.isdecimal():
        return int(text)
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1]
    amount = _AMOUNT.fullmatch(text)
    digits = amount and _DIGITS[decimal].fullmatch(amount["digits"])
    if not amount or not digits:
        return None
    sign = "-" if "-" in (amount["sign"], amount["inner"], amount["after"]) else ""
    whole = sign + ("".join(filter(str.isdecimal, digits[1])) or "0")
    if not digits[2] and not amount["power"]:
        return int(whole)
    number = float(f"{whole}.{digits[2] or 0}{amount['power'] or ''}")
    return simplest(number) if math.isfinite(number) else None


def simplest(number: float) -> int | float:
    """7.0 as 7, since spreadsheets and DataFrames do not keep the two apart."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
