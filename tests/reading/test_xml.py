"""Feeds, WordPress exports and plain XML lists."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suchlike_indexer.reading.formats.files import read_table
from suchlike_indexer.reading.formats.xml_documents import read_xml
from suchlike_indexer.reading.table import FileOptions
from suchlike_schemas.errors import InvalidInput


@pytest.fixture
def cells(save):
    """Reads a file's columns, as text."""

    def cells(content, name="feed.xml", **options):
        table = read_table(save(content, name), "The catalog", FileOptions([], **options))
        return {column: texts.to_pylist() for column, texts in table.columns.items()}

    return cells


MERCHANT = 'xmlns:g="http://base.google.com/ns/1.0"'
MUG = """<g:id>007</g:id><title>Café mug</title><g:item_group_id>m</g:item_group_id><g:price>9.00 USD</g:price>
<g:product_type>Home</g:product_type><g:product_type>Gifts</g:product_type>
<g:shipping><g:country>US</g:country><g:price>4.95 USD</g:price></g:shipping>"""
TIN = "<g:id>b</g:id><title>Old</title><g:title>Tin &amp; lid</g:title><g:product_type>Home</g:product_type>"
MERCHANT_RSS = f"""<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" {MERCHANT}><channel><title>Shop</title>
<item>{MUG}<description>Holds tea.</description><link>https://x.test/m</link></item><item>{TIN}</item>
</channel></rss>"""
MERCHANT_FEEDS = {
    "rss": MERCHANT_RSS,
    "atom": f"""<feed xmlns="http://www.w3.org/2005/Atom" {MERCHANT}><title>Shop</title>
        <entry>{MUG}<summary>Holds tea.</summary><link href="https://x.test/m"/></entry><entry>{TIN}</entry></feed>""",
    "blank lines first": "\n\n" + MERCHANT_RSS,
    "saved as utf-16": MERCHANT_RSS.encode("utf-16"),
    "declared code page": MERCHANT_RSS.replace("UTF-8", "ISO-8859-15").encode("iso-8859-15"),
    "falsely declared code page": MERCHANT_RSS.replace("UTF-8", "windows-1251"),
    "control code": MERCHANT_RSS.replace("tea.", "tea.\x0b"),
    "gzip": gzip.compress(MERCHANT_RSS.encode()),
}


@pytest.mark.parametrize("kind", MERCHANT_FEEDS)
def test_a_merchant_feed_has_the_columns_of_its_csv_form(cells, kind):
    assert cells(MERCHANT_FEEDS[kind], name="feed") == {
        "id": ["007", "b"],
        "title": ["Café mug", "Tin & lid"],
        "description": ["Holds tea.", ""],
        "link": ["https://x.test/m", ""],
        "item_group_id": ["m", ""],
        "price": ["9.00 USD", ""],
        "product_type": ['["Home", "Gifts"]', '["Home"]'],
        "shipping": ["US:4.95 USD", ""],
    }


BLOGS = {
    "rss": """<rss xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel><item>
        <title>Rye &amp;amp; spelt</title><guid>p1</guid><link>https://x.test/rye</link><category>Bread</category>
        <category>Tips</category><author>ann@x.test (Ann)</author><pubDate>Tue, 02 Jan 2024 09:30:00 +0100</pubDate>
        <content:encoded><![CDATA[<p>Mix and <b>bake</b>.</p>]]></content:encoded></item></channel></rss>""",
    "atom": """<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>p1</id>
        <title type="html">Rye &amp;amp; spelt</title>
        <link rel="replies" href="https://x.test/c"/><link href="https://x.test/rye"/><category term="Bread"/>
        <category term="t" label="Tips"/><author><name>Ann</name><email>ann@x.test</email></author>
        <published>2024-01-02T08:30:00Z</published><content type="xhtml">
        <div xmlns="http://www.w3.org/1999/xhtml">Mix and <b>bake</b>.</div></content></entry></feed>""",
}


@pytest.mark.parametrize("kind", BLOGS)
def test_rss_and_atom_read_alike(load, kind):
    assert load(BLOGS[kind], name="feed.xml").catalog.values == {
        "id": ["p1"],
        "title": ["Rye & spelt"],
        "body": ["Mix and bake."],
        "categories": [["Bread", "Tips"]],
        "author": ["Ann"],
        "date": ["2024-01-02T08:30:00Z"],
        "link": ["https://x.test/rye"],
    }


def test_a_feed_keeps_the_fields_that_its_publisher_added(cells):
    feed = "<rss><channel><item><id>1</id><title>Mug</title><price>9</price></item></channel></rss>"
    assert cells(feed) == {"id": ["1"], "title": ["Mug"], "price": ["9"]}


def post(number, kind="post", status="publish", more=""):
    return f"""<item><title>Title {number}</title><wp:post_id>{number}</wp:post_id><dc:creator>ann1</dc:creator>
        <wp:post_type>{kind}</wp:post_type><wp:status>{status}</wp:status>{more}</item>"""


def meta(key, value):
    return f"<wp:postmeta><wp:meta_key>{key}</wp:meta_key><wp:meta_value>{value}</wp:meta_value></wp:postmeta>"


FIRST_POST = """<content:encoded><![CDATA[[caption id="1"]Rye[/caption] is dense [sic].]]></content:encoded>
    <category domain="category">Bread</category><category domain="post_tag">rye</category>
    <wp:comment><wp:comment_author>SECRET</wp:comment_author><wp:comment_content>SECRET</wp:comment_content></wp:comment>
"""
POSTS = [
    post(1, more=FIRST_POST + meta("_thumbnail_id", 5) + meta("_api_key", "SECRET")),
    post(2, "page", "draft"),
    post(3, more="<wp:post_password>SECRET</wp:post_password>"),
    post(
        4,
        "product",
        more=meta("_sku", "M-1") + meta("_price", 9) + '<category domain="pa_color">Red</category>',
    ),
    post(5, "attachment", "inherit", "<wp:attachment_url>https://x.test/a.jpg</wp:attachment_url>"),
    post(6, "nav_menu_item"),
    post(7, "revision", "inherit"),
    post(8, "recipe"),
]
WORDPRESS = f"""<rss xmlns:wp="http://wordpress.org/export/1.2/" xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel><wp:author><wp:author_login>ann1</wp:author_login>
    <wp:author_email>SECRET</wp:author_email><wp:author_display_name>Ann</wp:author_display_name></wp:author>
    {"".join(POSTS)}</channel></rss>"""


def test_a_wordpress_export_gives_posts_pages_and_products(cells):
    read = cells(WORDPRESS)
    assert read["id"] == ["1", "2", "3", "4"]
    assert read["status"] == ["publish", "draft", "private", "publish"]
    first = {column: texts[0] for column, texts in read.items()}
    assert (first["categories"], first["tags"], first["author"]) == ('["Bread"]', '["rye"]', "Ann")
    assert first["image"] == "https://x.test/a.jpg"
    assert (read["sku"][3], read["price"][3], read["color"][3]) == ("M-1", "9", '["Red"]')
    assert "SECRET" not in str(read)


def test_wordpress_shortcodes_and_other_post_types(load):
    dataset = load(WORDPRESS, name="site.xml")
    assert dataset.catalog.values["body"][0] == "Rye is dense [sic]."
    assert "1 recipe" in dataset.notes[0]
    assert load(WORDPRESS, name="site.xml", sheet="recipe").catalog.ids == ["8"]


def test_woocommerce_variations_in_a_wordpress_export_fold(load):
    variations = [
        post(
            number,
            "product_variation",
            more="<wp:post_parent>4</wp:post_parent>" + meta("_sku", f"M-{number}"),
        )
        for number in (20, 21)
    ]
    catalog = load(
        WORDPRESS.replace("</channel>", "".join(variations) + "</channel>"), name="site.xml"
    ).catalog
    assert catalog.ids == ["1", "2", "3", "4"]
    assert {"M-20", "M-21"} <= {code for variant in catalog.variants["4"] for code in variant.codes}


FIRST = "<id>1</id><title>Mug</title><price>9</price>"
SECOND = "<id>2</id><title>Tin</title><price>4</price>"
PLAIN_LISTS = {
    "elements": f"<products><product>{FIRST}</product><product>{SECOND}</product></products>",
    "attributes": '<rows><row id="1" title="Mug" price="9"/><row id="2" title="Tin" price="4"/></rows>',
    "wrapped": f"""<export><shop><name>S</name><currencies><currency id="EUR" rate="1"/></currencies>
        <offers><offer>{FIRST}</offer><offer>{SECOND}</offer></offers></shop></export>""",
    "grouped": f'<shop><group name="a"><item>{FIRST}</item><item>{SECOND}</item></group></shop>',
    "named fields": """<table><row><f name="id">1</f><f name="title">Mug</f><f name="price">9</f></row>
        <row><f name="id">2</f><f name="title">Tin</f><f name="price">4</f></row></table>""",
}


@pytest.mark.parametrize("kind", PLAIN_LISTS)
def test_a_plain_list(cells, kind):
    assert cells(PLAIN_LISTS[kind]) == {
        "id": ["1", "2"],
        "title": ["Mug", "Tin"],
        "price": ["9", "4"],
    }


def test_the_fields_of_a_plain_record(cells):
    read = cells("""<books><book id="1"><title>Ash</title><genre>A</genre><genre>B</genre><tags><tag>x</tag></tags>
        <price currency="EUR">9</price><maker><name>Kite</name></maker><text>A <b>fine</b> one</text></book>
        <book id="2"><title>Moss</title><genre>A</genre></book></books>""")
    assert read == {
        "id": ["1", "2"],
        "title": ["Ash", "Moss"],
        "genre": ['["A", "B"]', '["A"]'],
        "tags": ['["x"]', ""],
        "price": ["9", ""],
        "price.currency": ["EUR", ""],
        "maker.name": ["Kite", ""],
        "text": ["A <b>fine</b> one", ""],
    }


def test_a_record_is_told_from_what_wraps_it_and_from_its_parts(cells):
    item = f"<item>{FIRST}</item>"
    assert (
        len(
            cells(f'<shop><group name="a">{item * 2}</group><group name="b">{item}</group></shop>')[
                "id"
            ]
        )
        == 3
    )
    parts = "".join(f'<item sku="{sku}"><details>{FIRST}</details></item>' for sku in "ab")
    assert cells(f"<shop>{parts}</shop>")["sku"] == ["a", "b"]
    assert cells(f"<shop><item>{FIRST}<maker><name>Kite</name></maker></item></shop>")["title"] == [
        "Mug"
    ]


def test_the_sheet_picks_one_of_several_lists(cells):
    assert cells(PLAIN_LISTS["wrapped"], sheet="export.shop.currencies.currency") == {
        "id": ["EUR"],
        "rate": ["1"],
    }


def test_entities_and_external_references_are_off(cells, save):
    items = "<items><item><title>&secret;</title></item></items>"
    with pytest.raises(InvalidInput, match="defines XML entities"):
        cells(
            f'<!DOCTYPE items [<!ENTITY secret SYSTEM "{save("SECRET", "a.txt").as_uri()}">]>{items}'
        )
    definitions = save('<!ENTITY secret "SECRET">', "a.dtd")
    assert cells(f'<!DOCTYPE items SYSTEM "{definitions.as_uri()}">{items}') == {
        "title": ["&secret;"]
    }


REFUSED = {
    "line 3, column": "<items>\n<item>\n<title>Fish & chips</title></item></items>",
    "no items": "<rss><channel><title>Empty</title></channel></rss>",
    "holds no items": "<error>Not found</error>",
    "Excel 2003": "<Workbook><Worksheet/></Workbook>",
    "that it declares is not known": '<?xml version="1.0" encoding="klingon"?><a/>',
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(cells, message):
    with pytest.raises(InvalidInput, match=message):
        cells(REFUSED[message])


TAGS = st.sampled_from(
    ["item", "items", "title", "link", "author", "category", "post_type", "p", "g:id", "g:tax"]
)
ELEMENTS = st.recursive(
    st.sampled_from(["", "x", "post"]),
    lambda inner: st.builds(
        "<{0}{1}>{2}</{0}>".format,
        TAGS,
        st.sampled_from(["", ' name="a"']),
        st.lists(inner, max_size=3).map("".join),
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.sampled_from(["rss", "list"]), ELEMENTS, ELEMENTS)
def test_any_document_is_read_or_refused(root, first, second):
    document = (
        f"<{root} {MERCHANT}><channel><item>{first}</item><item>{second}</item></channel></{root}>"
    )
    try:
        table = read_xml(document.encode(), "a.xml", FileOptions([]))
    except InvalidInput:
        return
    assert all(len(texts) == len(table) for texts in table.columns.values())
