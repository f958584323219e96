"""The scale of a log's ratings."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suchlike_indexer.reading.logs.ratings import rating_scale
from suchlike_schemas.manifest import RatingScale
from suchlike_schemas.settings import Settings

STARS = [5, 4, 4, 3, 5, 2, 4, 1, 5, 3]


def scale_of(*files):
    return rating_scale([np.array(ratings, float) for ratings in files], Settings(), [])


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        ([5, 1], (1, 5)),
        ([10, 3], (1, 10)),
        ([0, 1], (0, 1)),
        ([-1, 1, 1], (-1, 1)),
        ([-9.5, -2, 3, 8, 10], (-10, 10)),
        ([0.5, 4.5, 5, 3], (0.5, 5)),
        ([90, 75, 100, 20], (1, 100)),
        pytest.param([0, 0, 8, 0, 7, 0, 10, 0, 5, 0, 9, 0, 1] * 10, (1, 10), id="0 is unrated"),
        pytest.param([0] * 5_000 + STARS, (1, 5), id="nearly all unrated"),
        pytest.param([0] * 30, (1, 5), id="all unrated"),
        pytest.param([-1, -1, 8, 7, 10, 9, 2] * 9, (1, 10), id="-1 is unrated"),
        pytest.param([*STARS, 99, 99, 99] * 9, (1, 5), id="99 is unrated"),
        pytest.param([*STARS, 6], (1, 5), id="a stray just above"),
        pytest.param(STARS * 50 + [55, 10, 2019, -3], (1, 5), id="several strays"),
        pytest.param([1, 1, 2, 3, 8, 40, 950] * 10, (1, 950, "counts"), id="plays"),
        pytest.param([1] * 30 + [2] * 9 + [3] * 4 + [5, 7], (1, 7, "counts"), id="small counts"),
        pytest.param([1] * 30 + [2] * 9 + [3, 4, 5], (1, 5, "likes"), id="counts or harsh stars"),
        pytest.param([3, 3, 2, 1], (1, 5, "likes"), id="1 to 3"),
        pytest.param([7, 6, 5, 5, 2], (1, 10, "likes"), id="1 to 7"),
        pytest.param([0.1, 0.4, 0.9], (0, 1, "likes"), id="share watched"),
        pytest.param([0, 0, 0, 1] * 5, (0, 1, "likes"), id="mostly not liked"),
    ],
)
def test_the_scale_is_that_of_nearly_all_rows(ratings, scale):
    assert scale_of(ratings) == RatingScale(*scale)


def test_files_with_different_scales_have_no_dislikes():
    assert scale_of(STARS, [10, 8, 3]) == RatingScale(1, 10, "likes")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from([5, 10]), st.integers(1, 30), st.floats(-1e6, 1e6))
def test_no_stray_value_moves_a_scale(top, repeats, stray):
    ratings = [rating * top / 5 for rating in STARS] * repeats
    found = scale_of([*ratings, stray])
    assert (found.high, found.meaning) == (top, "opinions")
    assert 0 < found.low <= 1


@pytest.mark.parametrize("header", ["rating", "liked", "is_recommended"])
def test_true_and_false_are_thumbs(load, header):
    dataset = load("id,title\nA,Mug\n", f"user,item,{header}\nu,A,TRUE\nv,A,false\nw,A,\n")
    np.testing.assert_array_equal(dataset.log["rating"], [1, 0, np.nan])
    assert dataset.rating_scale == RatingScale(0, 1)


def test_what_is_off_the_scale_is_reported(load):
    dataset = load("id,title\nA,Mug\n", "user,item,rating\nu,A,0\nv,A,0\nw,A,9\n")
    assert "Read 2 ratings off the scale, such as 0, as no rating." in dataset.notes


def test_counts_without_a_header(load):
    dataset = load(
        "id,title\n51,Mug\n", "".join(f"{user}\t51\t{user**3}\n" for user in range(1, 40))
    )
    assert dataset.rating_scale.meaning == "counts"
