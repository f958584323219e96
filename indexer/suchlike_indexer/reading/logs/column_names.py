"""The usual names of a log's columns."""

import re
from collections.abc import Iterable
from typing import Literal

from suchlike_indexer.reading.names import ITEM_WORDS, key, mentions, vocabulary, words

# What a column of a log may hold.
EventField = Literal[
    "user",
    "visitor",
    "session",
    "order",
    "item",
    "name",  # the item's, for a row that has no id for it
    "time",
    "day",  # where the time column holds only the time of day
    "type",
    "status",
    "line_status",  # where a line has one besides its order's
    "cancelled",  # whether or when
    "returned",  # likewise
    "rating",
    "quantity",
    "price",  # of one unit
    "value",
    "id",
]
LogColumns = dict[EventField, str]  # the column that holds each field


def _spellings(stems: str, endings: str) -> list[str]:
    """Return each stem with "id", bare, and with each of the endings, in that order."""
    return [stem + ending for stem in stems.split() for ending in ["id", "", *endings.split()]]


def _listed(names: str) -> list[str]:
    return names.split()


# Every list below is spelled as `spelling` gives it, and an earlier name is preferred.
_PEOPLE = """
    user customer member reviewer account client shopper buyer person profile viewer reader listener player student
    cust contact distinct household utilisateur kunde kunden usuario cliente
"""
_EMAILS = _listed(
    "uid email emailaddress billingemail emailbilling billingemailaddress idclient iduser customeruser"
)

NAMES: dict[EventField, list[str]] = {
    "user": _spellings(_PEOPLE, "key uuid no number nummer code email username name") + _EMAILS,
    "visitor": [
        *_spellings("anonymous userpseudo visitor fullvisitor cookie", "key"),
        *_listed("anonid browserid domainuserid guestid gaclientid clientid deviceid"),
    ],
    "session": _spellings("session gasession usersession visit", "key"),
    "order": [
        *_spellings("order", "no number num name ref reference key code"),
        *_spellings("invoice", "no number num"),
        *_listed("""
            transactionid transactionno transactionnumber receiptid receiptno receiptnumber billno basketid purchaseid
            transaction salesordernumber amazonorderid bestellnummer rechnungsnummer idcommande numerodecommande
            idpedido
        """),
    ],
    "time": _listed("""
        timestamp eventtimestamp eventtime datetime time ts unixreviewtime unixtime epoch occurredat createdat
        eventdate date invoicedate orderdate purchasedate saledate
    """),
    "day": _listed("date eventdate day orderdate"),
    "type": _listed("""
        eventtype event eventname action actiontype interaction interactiontype behavior behaviour behaviortype
        behaviourtype activity feedback feedbacktype verb transactiontype type
    """),
    "status": _listed(
        "financialstatus orderstatus status paymentstatus returnstatus itemstatus poststatus"
    ),
    "line_status": _listed("itemstatus linestatus lineitemstatus orderitemstatus orderlinestatus"),
    "cancelled": _listed(
        "cancelledat canceledat cancelledon canceledon cancelled canceled iscancelled iscanceled"
    ),
    "returned": _listed(
        "returnedat refundedat returndate refunddate returned refunded isreturned isrefunded"
    ),
    "rating": _listed("""
        rating userrating stars starrating score overall reviewscore rate note bewertung liked like isliked
        recommended isrecommended votedup thumbsup
    """),
    "quantity": _listed("""
        quantity qty lineitemquantity itemquantity productquantity quantityordered orderquantity qtyordered
        quantitypurchased quantitysold productqty netquantity units unitssold menge anzahl quantite cantidad quantidade
    """),
    "price": _listed("""
        unitprice lineitemprice itemprice productprice price priceeach priceperunit saleprice itemcost soldfor
        einzelpreis preis prixunitaire prix precio preco
    """),
    "value": _listed("""
        linetotal lineitemtotal orderlinetotal itemrevenue productrevenue itemtotal lineamount linevalue linesubtotal
        productnetrevenue
    """),
    "id": _listed("eventid interactionid insertid messageid eventuuid"),
}
ITEM_IDS = [
    *_spellings("item product", "sku code key no number"),
    *_listed(
        "sku asin parentasin isbn stockcode handle lineitemsku variantsku iid tconst artikelnummer"
    ),
    *_spellings(
        " ".join(sorted(ITEM_WORDS)) + " artist object entity content variant imdb tmdb",
        "code title name",
    ),
    *_listed("ean upc barcode slug title url itemsid productsid contentsid"),
]
ITEM_TITLES = _listed("""
    lineitemname productname itemname producttitle itemtitle lineitemstitle lineitemsname productsname itemsname
    productdescription itemdescription artikelname
""")
# On an order line these name the product. In another log they may name anything.
LINE_TITLES = _listed("product item title description bezeichnung designation")
# How often someone played or used an item. On an order line, "weight" is the parcel's.
COUNTS = _listed("""
    plays playcount listens listencount scrobbles weight count times frequency playtime playtimeforever hours
    hoursplayed playhours playtimehours minutesplayed playduration watchtime
""")
# These may be a line's total or the whole order's.
TOTALS = _listed(
    "value revenue netsales sales salesamount totalprice amount totalamount total subtotal"
)

# A person under one of these names has bought something. A "user" may have listed it, or only
# looked.
BUYERS = vocabulary("customer cust buyer client shopper household member kunde kunden cliente")

# The ids in such columns are those of the shop's advertising accounts, suppliers and staff.
_NOT_THE_CUSTOMER = vocabulary("campaign ads seller vendor supplier employee cashier staff")
_REMARK = re.compile(r"[(\[].*")  # as in "Price (USD)" and "Date [UTC]"
_SEPARATORS = re.compile(r"[.()/:$]")


def spelling(name: str) -> str:
    """Return a spelling that is the same for "Order No.", "order_no" and "Order #"."""
    return _SEPARATORS.sub("", key(name)).replace("#", "no")


def named(columns: Iterable[str], usual: list[str]) -> list[str]:
    """Return the columns that have one of the usual names, the likeliest first."""
    whole = {spelling(name): name for name in columns}
    endings: dict[str, str] = {}
    for name in whole.values():
        for ending in _endings(name):
            endings.setdefault(ending, name)
    found = [whole[wanted] for wanted in usual if wanted in whole]
    found += [endings[wanted] for wanted in usual if wanted in endings]
    return list(dict.fromkeys(found))


def _endings(name: str) -> list[str]:
    """Return the pieces of a longer name that may be a usual one.

    They are its ends, as in "properties.sku" and "shop_customer_id", and the name without its
    remark in brackets.
    """
    if mentions(name, _NOT_THE_CUSTOMER):
        return []
    path = name.split(".")
    endings = [spelling(path[-1]), spelling("".join(path[-2:])), spelling(_REMARK.sub("", name))]
    last_words = "".join(words(name)[-2:])
    if last_words.endswith("id") and last_words != "uid":
        endings.append(last_words)
    return endings
