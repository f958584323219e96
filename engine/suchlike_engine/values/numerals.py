"""Parse numbers as people write them: with decimal commas, grouped thousands and currencies."""

import math
import re
import unicodedata

_CODES = (
    "AED|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|IDR|INR|JPY|KRW|MXN|NOK|NZD|PLN|RMB|RUB|SEK|SGD|TRY|USD|ZAR|"
    r"[Kk]r\.?|Rs\.?|Rp|zł|Kč|Ft|руб\.?|円|元"
)
_CURRENCY = rf"(?:[A-Z]{{0,3}}\$|[¢£¥₹€₩₪₫₱₴₺₽฿]|{_CODES})"
# A number with its signs and currency. A minus may stand before either, or at the end.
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
# A text with more characters is no number.
_LONGEST = 64
# From here on, a float cannot hold every whole number.
_INEXACT = 2**53


def read_number(text: str, decimal: str) -> int | float | None:
    """Return the number that the text spells with this decimal mark, or None if it spells none."""
    if len(text) > _LONGEST:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    text = text.strip()
    if text.isdecimal():
        return int(text)
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1]
    amount = _AMOUNT.fullmatch(text)
    if not amount:
        return None
    digits = _DIGITS[decimal].fullmatch(amount["digits"])
    if not digits:
        return None
    grouped, fraction = digits.groups()
    sign = "-" if "-" in (amount["sign"], amount["inner"], amount["after"]) else ""
    whole = sign + ("".join(filter(str.isdecimal, grouped)) or "0")
    if not fraction and not amount["power"]:
        return int(whole)
    number = float(f"{whole}.{fraction or 0}{amount['power'] or ''}")
    return simplest(number) if math.isfinite(number) else None


def simplest(number: float) -> int | float:
    """Return 7.0 as 7, since spreadsheets and DataFrames do not keep the two apart."""
    return int(number) if number.is_integer() and abs(number) < _INEXACT else number
