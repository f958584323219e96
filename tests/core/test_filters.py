import operator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import suchlike
from catalogs import ids

TODAY = datetime.now(UTC)
ITEMS = [
    {
        "id": "a",
        "genres": ["Action", "Science Fiction"],
        "year": 1999,
        "Sale price": 9.5,
        "new": True,
        "day": "2020-01-31",
    },
    {
        "id": "b",
        "genres": ["Children's"],
        "year": 2005,
        "Sale price": None,
        "new": False,
        "day": "2020-02-01T15:00:00",
    },
    {"id": "c", "genres": None, "year": None, "Sale price": 20, "new": None, "day": None},
    {
        "id": "d",
        "genres": ["Action", "IN"],
        "year": 2010,
        "Sale price": 0,
        "new": True,
        "day": (TODAY - timedelta(3)).date().isoformat(),
    },
]


@pytest.fixture(scope="module")
def matching():
    index = suchlike.build(
        pd.DataFrame(ITEMS), encoder="onehot", use="genres", number=["year", "Sale price"]
    )
    return lambda text: "".join(sorted(ids(index.recommend(filter=text))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("genres = action", "ad"),
        ("genres != Action", "b"),
        ("NOT genres = Action", "bc"),
        ('genres = "science  fiction"', "a"),
        ("genres = Children's", "b"),
        ("genres = IN", "d"),
        ("genres in [Children's, 'Science Fiction',]", "ab"),
        ("genres NOT IN (IN, Western)", "ab"),
        ("genres IN []", ""),
        ("year>=2005", "bd"),
        ("Year == 1999.0", "a"),
        ("year != 1999", "bd"),
        ('"Sale price" < 10', "ad"),
        ("`Sale price` EXISTS", "acd"),
        ("year NOT EXISTS", "c"),
        ("NOT EXISTS year", "c"),
        ("new = true", "ad"),
        ("new != true", "b"),
        ("year = 1999 OR year = 2005 AND new = true", "a"),
        ("(year = 1999 OR year = 2005) AND NOT(new = true)", "b"),
        ("day = 2020-02-01", "b"),
        ("day <= 2020-02-01", "ab"),
        ("day > 2020-01", "bd"),
        ("day IN [2020, 1990]", "ab"),
        ("day < now", "abd"),
        ("day > now - 7d", "d"),
        ("day > now-2d", ""),
        ("id IN [a, B]", "a"),
        ("  ", "abcd"),
    ],
)
def test_meaning(matching, text, expected):
    assert matching(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("genres = Science Fiction", "character 18, 'Fiction'.*Quote"),
        ("year >", "ends too soon"),
        ("year > soon", "'soon'. Give a number"),
        ("year > nan", "Give a number"),
        ("new = maybe", "true or false"),
        ("day > 2020-13", "Give a date"),
        ("genres > Action", "numbers and dates"),
        ("NOT " * 40 + "year EXISTS", "32 levels"),
        (" OR ".join(["year = 1"] * 201), "200 tests"),
    ],
)
def test_mistakes(matching, text, message):
    with pytest.raises(suchlike.InvalidRequest, match=message):
        matching(text)


OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def comparison(sign, year):
    return f"year {sign} {year}", {
        i["id"] for i in ITEMS if i["year"] is not None and OPERATORS[sign](i["year"], year)
    }


def combined(members):
    return st.one_of(
        members.map(lambda a: (f"NOT ({a[0]})", set("abcd") - a[1])),
        st.builds(lambda a, b: (f"({a[0]}) and ({b[0]})", a[1] & b[1]), members, members),
        st.builds(lambda a, b: (f"({a[0]}) OR ({b[0]})", a[1] | b[1]), members, members),
    )


@settings(derandomize=True, deadline=None)
@given(
    st.recursive(
        st.builds(
            comparison, st.sampled_from(list(OPERATORS)), st.sampled_from([1999, 2000, 2010])
        ),
        combined,
        max_leaves=8,
    )
)
def test_agrees_with_sets(matching, case):
    assert set(matching(case[0])) == case[1]


PIECES = [
    "year",
    "day",
    "new",
    "genres",
    "AND",
    "NOT",
    "IN",
    "EXISTS",
    "now",
    "1e999",
    *"()[],=<'\"`\\ ",
    "!=",
    "0000",
]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=7).map(" ".join))
def test_any_text_is_answered_or_refused(matching, text):
    with suppress(suchlike.InvalidRequest):
        assert set(matching(text)) <= set("abcd")
