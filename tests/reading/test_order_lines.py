"""A shop's order lines, as a log and as a catalog."""

import tomllib

import pytest

from suchlike_indexer.reading import describe
from suchlike_schemas.errors import InvalidInput

CATALOG = "Handle,Title,Variant SKU\nstar,Star Mug,\nmoon,Moon Mug,\ncake,Cake Tin,S4\ncake,,S5\n"
SHOPIFY = """\
Name,Email,Financial Status,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Billing Name,\
Cancelled at,Vendor,Notes,Id
#1001,a@example.com,paid,23,2024-01-20 10:00:00 +0000,2,Star Mug,9,,Private A,,Kiln,Private note,501
#1001,,,,,1,Cake Tin - Large,5,S5,,,Forge,,
#1002,,refunded,13,2024-01-21 10:00:00 +0000,1,Moon Mug - Blue / L,4,,Private B,,Kiln,,502
#1002,,,,,1,Star Mug,9,,,,Kiln,,
#1003,b@example.com,voided,9,2024-01-22 10:00:00 +0000,1,Star Mug,9,,Private C,,Kiln,,503
#1004,b@example.com,refunded,8,2024-01-23 10:00:00 +0000,1,Star Mug,8,,Private C,2024-01-24,Kiln,,504
#1005,b@example.com,partially_refunded,5,2024-01-25 10:00:00 +0000,1,Cake Tin - Large,5,,Private C,,Forge,,505
"""
WOO = """\
Order Number,Order Status,Order Date,First Name (Billing),Email (Billing),Item #,SKU,Name,Quantity,Item Cost
70,Completed,2024-01-20 10:00,Private,a@example.com,1,S4,Cake Tin,1,5
,,,,,2,S9,Star Mug,1,9
71,wc-cancelled,2024-01-21 10:00,Secret,b@example.com,1,S9,Star Mug,1,9
,,,,,2,S4,Cake Tin,3,5
"""
PRODUCTS = [
    ("10001A", "TIN LANTERN"),
    ("10002", "CARRIAGE CLOCK"),
    ("10003", "TEA SAMPLE"),
    ("10004", "EGG CUP"),
]


def invoices(*extra):
    lines = ["InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country"]
    for n in range(24):
        code, name = PRODUCTS[n % 4]
        price = 1.95 if n < 4 else 2.55
        lines.append(
            f"{5000 + n // 2},{code},{name},{1 + n % 5},2024-01-{1 + n // 2:02},{price},{100 + n // 4},Peru"
        )
    for n, (code, name, quantity, price, customer) in enumerate(extra):
        lines.append(f"{6000 + n},{code},{name},{quantity},2024-02-20,{price},{customer},Peru")
    return "\n".join(lines) + "\n"


def test_a_shopify_export(load):
    log = load(CATALOG, SHOPIFY).log
    assert log[["order", "user", "item", "type", "value"]].values.tolist() == [
        ["#1001", "a@example.com", "star", "purchase", 18],
        ["#1001", "a@example.com", "cake", "purchase", 5],
        ["#1002", "order:#1002", "moon", "refund", 4],
        ["#1002", "order:#1002", "star", "refund", 9],
        ["#1003", "b@example.com", "star", "cancel", 9],
        ["#1004", "b@example.com", "star", "cancel", 8],
        ["#1005", "b@example.com", "cake", "purchase", 5],
    ]
    assert log["time"][1] == log["time"][0] == 1705744800


def test_a_woocommerce_export(load):
    assert load(CATALOG, WOO).log[["order", "user", "item", "type"]].values.tolist() == [
        ["70", "a@example.com", "cake", "purchase"],
        ["70", "a@example.com", "star", "purchase"],
        ["71", "b@example.com", "star", "cancel"],
        ["71", "b@example.com", "cake", "cancel"],
    ]


@pytest.mark.parametrize(
    "lines",
    [
        "line_item_1,line_item_2\n1,u,name:Tin; large|sku:S4|quantity:2|total:10,name:Star Mug|sku:|quantity:1|total:9",
        "line_items\n1,u,id:1|name:Tin; large|sku:S4|quantity:2|total:10;id:2|name:Star Mug|sku:|quantity:1|total:9",
    ],
)
def test_an_order_with_its_lines_packed_into_cells(load, lines):
    log = load(CATALOG, "order_id,customer_id," + lines).log
    assert log[["item", "type", "quantity", "value"]].values.tolist() == [
        ["cake", "purchase", 2, 10],
        ["star", "purchase", 1, 9],
    ]


@pytest.mark.parametrize(
    ("lines", "types"),
    [
        ("customer,sku,status\nu,S4,refunded\nv,S4,paid", ["refund", "purchase"]),
        ("order_id,sku,returned\n1,S4,yes\n1,S5,no\n1,S5,", ["refund", "purchase", "purchase"]),
        ("order_id,sku,refunded\n1,S4,0.00\n2,S4,2.50", ["purchase", "purchase"]),
        ("order_id,sku,return_status\n1,S4,Returned\n2,S4,Not Returned", ["refund", "purchase"]),
        ("order_id,sku,status\n1,S4,returned\n1,S5,\n2,S4,", ["refund", "purchase", "purchase"]),
        ("user,sku,order_id\nu,S4,\nu,S5,\nu,S4,1", ["view", "view", "purchase"]),
        ("member,sku,status,return_date\nu,S4,returned,2024-01-20", []),
    ],
)
def test_what_was_bought_and_what_went_back(load, lines, types):
    assert load(CATALOG, lines).log["type"].dropna().tolist() == types


@pytest.mark.parametrize(
    "lines",
    [
        "Order,Customer,Product,Qty\n1,u,Mug,1\n1,u,Cup,1\n1,u,Shipping,1\n2,v,Mug,1",
        "Date,Transaction,Item\n2024-01-20,1,Mug\n2024-01-20,1,Cup\n2024-01-21,2,Mug",
        "Member_number,Date,itemDescription\n1,2024-01-20,Mug\n2,2024-01-20,Cup\n2,2024-01-21,Mug",
        "user_id,item_id,timestamp\nu,Mug,2024-01-20\nu,Cup,2024-01-20\nv,Mug,2024-01-21",
    ],
)
def test_sparse_order_lines_are_a_catalog_too(load, lines):
    dataset = load(lines)
    assert (dataset.catalog.ids, dataset.log["item"].tolist()) == (
        ["Mug", "Cup"],
        ["Mug", "Cup", "Mug"],
    )


def test_a_name_that_two_items_have_matches_neither(load):
    log = load("id,title\n1,Mug\n2,Mug\n3,Cup\n", "order_id,sku,product_name\n1,,Mug\n1,,CUP\n").log
    assert log["item"].tolist() == ["Mug", "3"]


def test_a_negative_quantity_stays_negative(load):
    log = load(invoices(("10004", "EGG CUP", -2, 2.5, 100))).log
    assert log[["type", "quantity", "value"]].values.tolist()[-1] == ["purchase", -2, -5]


@pytest.mark.parametrize(("totals", "values"), [((4, 6), [4, 6]), ((10, 10), []), ((10, ""), [])])
def test_an_orders_total_is_not_a_lines(load, totals, values):
    log = load(CATALOG, "order_id,sku,total\n1,S4,{}\n1,S5,{}\n".format(*totals)).log
    assert log["value"].dropna().tolist() == values


def test_the_type_of_a_product_is_not_that_of_an_event(load):
    log = load(CATALOG, "order_id,sku,type,weight\n1,S4,Watches,300\n2,S5,Tins,200\n").log
    assert log["type"].tolist() == ["purchase"] * 2
    assert log["quantity"].isna().all()


@pytest.mark.parametrize("as_log_too", [False, True])
def test_order_lines_are_both_catalog_and_log(load, as_log_too):
    dataset = load(invoices(), invoices() if as_log_too else None)
    assert dataset.catalog.values == {
        "StockCode": [code for code, _ in PRODUCTS],
        "Description": [name for _, name in PRODUCTS],
        "UnitPrice": [2.55] * 4,
    }
    assert len(dataset.log) == 24


def test_a_code_typed_in_another_case_is_the_same_product(load):
    dataset = load(
        invoices(
            ("10001a", "TIN LANTERN", 1, 3, 100),
            ("10004X", "JAR", 1, 3, 100),
            ("10004x", "LID", 1, 3, 1),
        )
    )
    assert dataset.log["item"].tolist()[-3:] == ["10001A", "10004X", "10004x"]
    assert len(dataset.catalog.ids) == 6


def test_order_lines_beside_another_log(load):
    dataset = load(invoices(), "user,item\n100,10002\n", log_name="views.csv")
    assert dataset.log["type"].tolist() == ["purchase"] * 24 + ["view"]


def test_a_catalog_from_orders_holds_nothing_of_the_customers(load):
    assert load(SHOPIFY).catalog.values == {
        "Lineitem sku": ["Star Mug", "S5", "Moon Mug - Blue / L"],
        "Lineitem name": ["Star Mug", "Cake Tin - Large", "Moon Mug - Blue / L"],
        "Lineitem price": [9, 5, 4],
        "Vendor": ["Kiln", "Forge", "Kiln"],
    }
    assert load(WOO).catalog.values == {
        "SKU": ["S4", "S9"],
        "Name": ["Cake Tin", "Star Mug"],
        "Item Cost": [5, 9],
    }
    assert load(
        "Order ID,Name,SKU,Qty\n1,Private,A,1\n1,Private,B,1\n2,Secret,A,1\n"
    ).catalog.values == {"SKU": ["A", "B"]}


@pytest.mark.parametrize(
    "lines", [SHOPIFY, WOO, invoices(), "order_id,product,qty\n1,Mug,1\n1,Cup,1\n2,Mug,1\n"]
)
def test_the_toml_reads_order_lines_the_same_way(load, lines):
    first = load(lines)
    again = load(lines, **tomllib.loads(describe(first).to_toml()))
    assert (again.catalog.values, again.log.equals(first.log)) == (first.catalog.values, True)


@pytest.mark.parametrize(
    "catalog",
    [
        "id,title,user_id,quantity,created_at\n1,Mug,u,3,2024-01-20\n2,Mug,v,1,2024-01-21\n3,Mug,w,1,2024-01-22\n",
        "sku,title,order,quantity,created_at\nA,Mug,1,3,2024-01-20\nB,Cup,1,1,2024-01-21\nC,Mug,2,1,2024-01-22\n",
        "id,product_id,title,user_id,created_at\n1,A,Good,u,2024-01-20\n2,A,Bad,v,2024-01-21\n3,A,Fair,w,2024-01-22\n",
        "title,user_id,price,created_at\nMug,u,3,2024-01-20\nMug,v,1,2024-01-21\nCup,w,1,2024-01-22\n",
        "product_id,title,order_no,quantity\nA,Mug,1,3\nA,Mug,2,1\nB,Cup,1,1\nB,Cup,2,4\n",
        "sku,title,invoice_no,quantity,date\nA,Mug,I1,3,2024-01-20\nB,Cup,I1,1,2024-01-20\nC,Jug,I2,1,2024-01-22\n",
        "sku,product_name,order_code,quantity\nA,Mug,M1,3\nB,Cup,C1,1\nC,Mug,M2,1\nD,Cup,C2,1\n",
    ],
)
def test_a_true_catalog_is_not_taken_for_order_lines(load, catalog):
    assert load(catalog).log is None


@pytest.mark.parametrize("line", ["1,u,Postage,1,paid", "1,u,,1,refunded"])
def test_order_lines_with_no_product_are_refused(load, line):
    with pytest.raises(InvalidInput, match="none for a product"):
        load("order_id,customer,product,qty,status\n" + line)


def test_charges_and_corrections_are_no_products(load):
    extra = [
        ("POST", "DOTCOM POSTAGE", 1, 18, 100),  # by its code
        ("M", "Manual", 1, 3, 100),
        ("20001", "Next Day Delivery", 1, 15, 100),  # by its name
        *(("20002", "Marketplace Fee", 1, price, 100) for price in range(1, 7)),  # by its prices
        ("20003", "Loyalty discount", -1, 5, 101),  # it is never sold
        ("20004", "Catalogue", 1, 0, 101),  # it is never paid for
        ("10004", "damaged", -9, 0, ""),
        ("GIFT", "GIFT BOX", 1, 4, ""),
    ]
    dataset = load(invoices(*extra))
    assert dataset.catalog.ids == [code for code, _ in PRODUCTS] + ["GIFT"]
    assert len(dataset.log) == 25
    notes = " ".join(dataset.notes)
    assert (
        "left out 11 lines for postage" in notes and "'Marketplace Fee', 'DOTCOM POSTAGE'" in notes
    )
    assert "left out 1 stock correction" in notes


PHONES = """\
Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem price,Billing Phone,Shipping Phone,Phone
#1,,paid,2024-01-20,0,Cake Tin,5,,,+1 555-010-0123
#1,,,,1,Star Mug,9,,,
#1,,,,1,Moon Mug,4,,,
#2,,paid,2024-01-21,1,Cake Tin,5,1 (555) 010-0123,,
#3,a@example.com,paid,2024-01-22,1,Star Mug,9,+15550100456,,
#4,,paid,2024-01-23,1,Moon Mug,4,,,'+15550100456
#5,b@example.com,paid,2024-01-24,1,Star Mug,9,+15550100789,,
#6,c@example.com,paid,2024-01-25,1,Star Mug,9,+15550100789,,
#7,,paid,2024-01-26,1,Star Mug,9,+15550100789,,
#8,,paid,2024-01-27,1,Star Mug,9,000-000-0000,+15550100123,1.55501E+10
"""


@pytest.mark.parametrize("files", [(CATALOG, PHONES), (PHONES,)])
def test_a_buyer_with_no_email_address_goes_by_phone_number(load, files):
    dataset = load(*files)
    assert dataset.log["user"].tolist() == [
        *["phone:15550100123"] * 3,
        "a@example.com",
        "a@example.com",
        "b@example.com",
        "c@example.com",
        "order:#7",  # two addresses share its number
        "order:#8",  # it has a made-up number, a recipient's and a rounded one
    ]
    assert dataset.log["anonymous"].tolist() == [False] * 7 + [True] * 2
    assert any("by phone number in 3 orders" in note for note in dataset.notes)
    assert "555" not in str(dataset.catalog.values) + str(dataset.notes)


def test_a_phone_number_under_many_names_is_the_shops_own(load):
    header = "Name,Email,Created at,Lineitem quantity,Lineitem name,Billing Name,Billing Phone\n"
    lines = [f"#{n},,2024-01-2{n},1,Star Mug,Private {n},+15550100123\n" for n in range(3)]
    users = load(CATALOG, header + "".join(lines)).log["user"].tolist()
    assert users == ["order:#0", "order:#1", "order:#2"]
