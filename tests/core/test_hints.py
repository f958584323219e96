import pytest

from suchlike_schemas.errors import suggest

NAMES = [
    "cursor",
    "year",
    "id",
    "likes",
    "filter",
    "Variant Price",
    "Option1 Value",
    "Option2 Value",
]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("yaer", "year"),
        ("di", "id"),
        ("like", "likes"),
        ("FILTERS", "filter"),
        ("price", "Variant Price"),
    ],
)
def test_a_slip_gets_the_name_that_was_meant(typed, meant):
    assert suggest(typed, NAMES) == f"Did you mean {meant!r}?"


@pytest.mark.parametrize("typed", ["sort", "limit", "fields", "value", "", "?"])
def test_another_word_gets_the_list(typed):
    assert suggest(typed, NAMES).startswith("Choose from: cursor, year")
