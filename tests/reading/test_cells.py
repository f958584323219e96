from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suchlike_engine.values.cells import flatten, parse_cell, parse_id, to_seconds
from suchlike_engine.values.folding import single_spaced
from suchlike_engine.values.markup import is_html
from suchlike_schemas import limits
from suchlike_schemas.columns import Column
from suchlike_schemas.errors import InvalidInput

NUMBER, DATE, TEXT = Column("n", "number"), Column("d", "date"), Column("t", "text")
HTML = Column("h", "text", html=True)
TAGS = Column("g", "tags", many=True, separator=",")


@pytest.mark.parametrize(
    ("raw", "decimal", "number"),
    [
        ("$1,234.50", ".", 1234.5),
        ("1.234,50 €", ",", 1234.5),
        ("1\u202f234,5", ",", 1234.5),
        ("CHF 1'234.50", ".", 1234.5),
        ("₹1,23,456", ".", 123456),
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("12.5", ",", 12.5),
        ("(3)", ".", -3),
        ("−0.5", ".", -0.5),
        ("1e3", ".", 1000),
        ("n/a", ".", None),
        (float("nan"), ".", None),
    ],
)
def test_numbers(raw, decimal, number):
    assert parse_cell(Column("n", "number", decimal=decimal), raw) == number


@pytest.mark.parametrize(
    "raw", ["cheap", "1,2,3", "inf", "1e999", float("inf"), 10**400, True, [1]]
)
def test_what_is_no_number_is_refused(raw):
    with pytest.raises(InvalidInput, match="In 'n'"):
        parse_cell(NUMBER, raw)


@pytest.mark.parametrize(
    "raw",
    [
        *(
            "2021-09-25",
            "2021/9/25",
            "20210925",
            "25/09/2021",
            "9/25/21",
            "25.09.2021",
            "25-Sep-21",
            "2021年9月25日",
        ),
        *(
            "September 25, 2021",
            "25 septembre 2021",
            "25th Sept 2021",
            "2021-09-25T02:00:00+02:00",
            "44464",
        ),
        *(
            "Fri, 24 Sep 21 19:00:00 -0500",
            "24 Sep 21 17:00:00 GMT-0700",
            "Sep 24 2021 19:00 EST-0500",
        ),
        *(
            "Sat Sep 25 2021 01:00:00 GMT+0100 (BST)",
            "9/24/2021 7:00 PM EST",
            1632528000,
            "1632528000000",
        ),
    ],
)
def test_dates(raw):
    assert parse_cell(DATE, raw) == "2021-09-25"


@pytest.mark.parametrize(
    "raw",
    [
        *(
            "9999-12-31",
            "9999/12/31",
            "31/12/9999",
            "12/31/9999 12:00 AM",
            "99991231",
            "Dec 31, 9999",
            "31-DEC-9999",
        ),
        *("2958465", 253402214400, 253402214400000, date.max),
    ],
)
def test_the_date_that_means_never(raw):
    assert parse_cell(DATE, raw) == "9999-12-31"


@pytest.mark.parametrize(
    ("raw", "stored"),
    [
        ("9999-12-31 23:59:59.9999999", "9999-12-31T23:59:59.999000Z"),
        ("9999-12-31T23:59:59-05:00", "9999-12-31T23:59:59.999000Z"),
        ("0001-01-01T00:00:00+01:00", "0001-01-01"),
        ("1/1/0001 12:00:00 AM", "0001-01-01"),
        ("9999", "9999-01-01"),
    ],
)
def test_the_ends_of_the_calendar(raw, stored):
    assert parse_cell(DATE, raw) == stored


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.dates() | st.dates(max_value=date(120, 1, 1)))
def test_a_date_of_any_year_is_stored_as_itself(day):
    year = f"{day.year:04}"
    spellings = [
        day,
        f"{year}/{day:%m/%d}",
        f"{day:%d.%m}.{year}",
        f"{day:%d %B} {year}",
        f"{day:%b %d}, {year}",
    ]
    assert {parse_cell(DATE, raw) for raw in spellings} == {day.isoformat()}


def test_a_date_with_two_readings_needs_the_setting():
    with pytest.raises(InvalidInput, match="--day-first"):
        to_seconds("01/02/2024")
    assert to_seconds("01/02/2024", True) == to_seconds("02/01/2024", False) == 1706745600


@pytest.mark.parametrize("raw", ["May", "3 of 4", "2024-13-45", "", float("nan"), 1e300])
def test_what_is_no_date_is_refused(raw):
    with pytest.raises(InvalidInput, match="is not a date"):
        to_seconds(raw)


@pytest.mark.parametrize(
    "raw",
    [
        *(
            " Sci-Fi ,War,, war",
            '["Sci-Fi", "War"]',
            "['Sci-Fi', 'War']",
            "['Sci-Fi' 'War']",
            '{Sci-Fi,"War"}',
        ),
        *(
            '[{"id": 1, "name": "Sci-Fi"}, {"id": 2, "name": "War"}]',
            [["Sci-Fi"], {"name": "War"}, None],
        ),
    ],
)
def test_lists(raw):
    assert parse_cell(TAGS, raw) == ["Sci-Fi", "War"]


def test_commas_inside_a_name_do_not_split_it():
    assert parse_cell(TAGS, "Sam Ray, Jr., Sets (red, blue)") == [
        "Sam Ray, Jr.",
        "Sets (red, blue)",
    ]


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ('<p class="a">Fish &amp; <b>chip</b>s</p><p>Hot</p>', "Fish & chips Hot"),
        ("<style>p {}</style><!-- x -->Hi<script>go()</script>", "Hi"),
        ("&lt;p&gt;It&amp;#39;s&nbsp;on&lt;/p&gt;", "It's on"),
        ("vector<int>, a <b and c> d, R&D&notes", "vector<int>, a <b and c> d, R&D&notes"),
        ("Cafe\u0301\x00\ud800\n\x1b[1mnow", "Café now"),
        ("<br>", None),
        ("<p>Use <code>&lt;select&gt;</code> if x < 3</p>", "Use <select> if x < 3"),
        ("The &lt;select&gt; element", "The <select> element"),
        ('<meta charset="cp1251"><ul><li>Thé<li>Café</ul><a title="a > b">Go</a>', "Thé Café Go"),
        ("<![CDATA[Fish &amp; chips]]>", "Fish & chips"),
    ],
)
def test_html(raw, text):
    assert parse_cell(HTML, raw) == text


def test_html_that_is_nested_too_deep_is_refused():
    with pytest.raises(InvalidInput, match="nested over 2,000"):
        parse_cell(HTML, "<i>" * 100_000 + "</b>" * 100_000)


@pytest.mark.parametrize("role", ["title", "text", "tags"])
@pytest.mark.parametrize(
    "text", ["The <select> and <table> elements", "Write <b>bold</b> or &amp;", "a<br>b"]
)
def test_outside_html_text_comes_back_as_it_was_sent(role, text):
    assert parse_cell(Column("t", role), text) == text


PLAIN = [f"Plain text {number}" for number in range(200)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["<p>A loud bell.</p>", "Fills tyres fast."], True),
        (["Warm.<br>Soft."] * 10 + PLAIN, True),
        (["&lt;p&gt;Warm&lt;/p&gt;"], True),
        (["Fish &amp; chips", "Salt & vinegar", *PLAIN], True),
        (["The <select> and <table> elements", "Tin"], False),
        (
            ["<div> or <span>?", "When to use <br> and <p>", "vector<int>", "a < b > c", "R&D"],
            False,
        ),
        (["Is <b>bold</b> obsolete?", "The <em> element", "The <i> element"], False),
        (["Is <b>bold</b> obsolete?", *PLAIN], False),
        (["What &nbsp; means", "Q&A", "The <em> element", *PLAIN], False),
        (["<ul><li>Oak</li></ul>", *PLAIN], True),
        (["<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "Tin"], False),
        (['<p onclick="zoom()">Oak</p><script>track()</script>'], True),
        ([], False),
    ],
)
def test_html_is_told_from_text_that_mentions_it(cells, expected):
    assert is_html(cells) is expected


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(
            ["<p>", "</p>", "<a href='", "<!--", "-->", "<script>", "&#0;", "&lt;", "é", "\ud800"]
        )
    )
)
def test_any_markup_gives_one_printable_line(pieces):
    assert (parse_cell(HTML, "".join(pieces)) or "").isprintable()


def test_ids():
    assert [parse_id(raw) for raw in (7, 7.0, "007", "NA", 2**53 + 1)] == [
        "7",
        "7",
        "007",
        "NA",
        "9007199254740993",
    ]
    for raw in (None, " ", True, [1], float("nan"), "\ud800", "x" * (limits.ID_LENGTH + 1)):
        with pytest.raises(InvalidInput):
            parse_id(raw)


def test_flatten_and_its_limit():
    record = {"a": {"b": 1, "c": {"d": [2]}}, "_id": {"$oid": "x"}}
    assert flatten(record) == {"a.b": 1, "a.c.d": [2], "_id": "x"}
    for _ in range(limits.NESTING):
        record = {"a": record}
    with pytest.raises(InvalidInput, match="nested"):
        flatten(record)


FRAGMENTS = st.lists(
    st.sampled_from([*"012,.-/:[]{}'\" <>&;aé", "2024", "&amp;", "<b>", "May"])
).map("".join)
RAW = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | FRAGMENTS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(
    st.sampled_from(
        [NUMBER, DATE, TAGS, Column("t", "title"), Column("f", "flag"), Column("c", "code")]
    ),
    RAW,
)
def test_any_value_is_refused_or_parsed_once_and_for_all(column, raw):
    try:
        value = parse_cell(column, raw)
    except InvalidInput:
        return
    assert parse_cell(column, value) == value


@settings(max_examples=300, derandomize=True)
@given(st.text("aé \t\n\x1f\x85\u00a0\u2003\u200b\u3000", max_size=8))
def test_single_spacing_is_what_splitting_and_joining_gives(text):
    assert single_spaced(text) == " ".join(text.split())
