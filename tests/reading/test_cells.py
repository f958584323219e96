import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suchlike_engine.values.cells import flatten, parse_cell, parse_id, to_seconds
from suchlike_schemas import limits
from suchlike_schemas.columns import Column
from suchlike_schemas.errors import InvalidInput

NUMBER, DATE, TEXT = Column("n", "number"), Column("d", "date"), Column("t", "text")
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


@pytest.mark.parametrize("raw", ["cheap", "1,2,3", "inf", "1e999", float("inf"), 10**400, True, [1]])
def test_what_is_no_number_is_refused(raw):
    with pytest.raises(InvalidInput, match="In 'n'"):
        parse_cell(NUMBER, raw)


@pytest.mark.parametrize(
    "raw",
    [
        *("2021-09-25", "2021/9/25", "20210925", "25/09/2021", "9/25/21", "25.09.2021", "25-Sep-21", "2021年9月25日"),
        *("September 25, 2021", "25 septembre 2021", "25th Sept 2021", "2021-09-25T02:00:00+02:00", "44464"),
        *("Sat Sep 25 2021 01:00:00 GMT+0100 (BST)", "9/24/2021 7:00 PM EST", 1632528000, "1632528000000"),
    ],
)
def test_dates(raw):
    assert parse_cell(DATE, raw) == "2021-09-25"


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
        *(" Sci-Fi ,War,, war", '["Sci-Fi", "War"]', "['Sci-Fi', 'War']", "['Sci-Fi' 'War']", '{Sci-Fi,"War"}'),
        *('[{"id": 1, "name": "Sci-Fi"}, {"id": 2, "name": "War"}]', [["Sci-Fi"], {"name": "War"}, None]),
    ],
)
def test_lists(raw):
    assert parse_cell(TAGS, raw) == ["Sci-Fi", "War"]


def test_commas_inside_a_name_do_not_split_it():
    assert parse_cell(TAGS, "Sam Ray, Jr., Sets (red, blue)") == ["Sam Ray, Jr.", "Sets (red, blue)"]


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ('<p class="a">Fish &amp; <b>chip</b>s</p><p>Hot</p>', "Fish & chips Hot"),
        ("<style>p {}</style><!-- x -->Hi<script>go()</script>", "Hi"),
        ("&lt;p&gt;It&amp;#39;s&nbsp;on&lt;/p&gt;", "It's on"),
        ("vector<int>, a <b and c> d, R&D&notes", "vector<int>, a <b and c> d, R&D&notes"),
        ("Cafe\u0301\x00\ud800\n\x1b[1mnow", "Café now"),
        ("<br>", None),
    ],
)
def test_text(raw, text):
    assert parse_cell(TEXT, raw) == text


def test_ids():
    assert [parse_id(raw) for raw in (7, 7.0, "007", "NA", 2**53 + 1)] == ["7", "7", "007", "NA", "9007199254740993"]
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


FRAGMENTS = st.lists(st.sampled_from([*"012,.-/:[]{}'\" <>&;aé", "2024", "&amp;", "<b>", "May"])).map("".join)
RAW = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | FRAGMENTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.sampled_from([NUMBER, DATE, TAGS, Column("t", "title"), Column("f", "flag"), Column("c", "code")]), RAW)
def test_any_value_is_refused_or_parsed_once_and_for_all(column, raw):
    try:
        value = parse_cell(column, raw)
    except InvalidInput:
        return
    assert parse_cell(column, value) == value
