"""Find what is on order lines besides products: postage, fees, discounts and samples."""

import re
from collections import Counter
from typing import Any

import numpy as np

from suchlike_engine.values.folding import fold
from suchlike_indexer.reading.names import vocabulary
from suchlike_indexer.reading.table import Mask

# A name made of these words, with any of the qualifiers, is that of a charge.
_CHARGES = vocabulary("""
    postage shipping shipment delivery freight carriage courier handling fee fees charge charges surcharge commission
    discount discounts coupon rebate refund adjustment adjustments adjust correction rounding tax taxes vat duty tip
    gratuity amount versand versandkosten porto rabatt gebuhr livraison frais remise envio descuento spedizione
""")
_QUALIFIERS = vocabulary("""
    standard express expedited priority economy overnight next same day local international domestic free flat rate
    extra additional bank card credit payment processing service transaction order sales stock price manual cash on
    custom and of de cost costs code packing packaging protection insurance
""")
# These are as often in a product's name ("Tea Sample", "Manual Grinder"), so they need other
# evidence.
_HINTS = _CHARGES | vocabulary(
    "manual sample samples packing misc miscellaneous debt deposit insurance test"
)
_WORD = re.compile(r"[^\W\d_]+")
_LONGEST_NAME = 4  # words; a charge is named briefly
# A form of code is odd if no more than this share of the ordinary products have it.
_RARE_FORM = 0.02
_LINES_FOR_A_PRICE = 5  # with fewer, prices that all differ prove nothing
# A product has its usual price on at least this share of its lines. A charge is worked out anew for
# each order.
_USUAL_PRICE_SHARE = 1 / 3


def find_charges(products: Any) -> Mask:
    """Mark the rows that are no products.

    `products` has a row for each thing on the order lines, with its `code` and `name`, its number
    of `lines`, and how many of those are `at_usual_price`, are `priced` above 0, and are `sold`:
    priced, and not sent back.
    """
    names = [set(_WORD.findall(fold(name))) for name in products["name"]]
    plainly = np.array([bool(name & _CHARGES) and name <= _CHARGES | _QUALIFIERS for name in names])
    hinted = np.array([bool(name & _HINTS) and len(name) <= _LONGEST_NAME for name in names])
    odd_code = _have_odd_codes(products["code"].tolist(), ~hinted)
    has_no_price = products["at_usual_price"] < _USUAL_PRICE_SHARE * products["lines"]
    priced_anew = (has_no_price & (products["lines"] >= _LINES_FOR_A_PRICE)).to_numpy()
    never_sold = (products["sold"] == 0).to_numpy()
    never_priced = (products["priced"] == 0).to_numpy()
    if never_priced.mean() > 0.5:  # the shop gives things away, or the file has no prices
        return np.asarray(plainly | (hinted & odd_code))
    return np.asarray(plainly | never_priced | (hinted & (odd_code | priced_anew | never_sold)))


def _have_odd_codes(codes: list[str], ordinary: Mask) -> Mask:
    """Mark the codes of an unusual form, such as "POST" among numbers, or none at all."""
    # A code's form is whether it exists, starts with a digit, and has any digit.
    forms = [(bool(code), code[:1].isdigit(), any(map(str.isdigit, code))) for code in codes]
    usual = Counter(form for form, is_ordinary in zip(forms, ordinary, strict=True) if is_ordinary)
    rare = max(1, _RARE_FORM * usual.total())
    has_usual_form = max(usual.values(), default=0) > 2 * rare
    return np.array([has_usual_form and usual[form] <= rare for form in forms])
