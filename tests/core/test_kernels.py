"""Each kernel that the rankers share gives what its plain form in NumPy does."""

from types import SimpleNamespace

import numpy as np
import pytest
from numba import TypingError
from scipy.sparse import csr_array, random_array

from suchlike_engine.compute.bundles import bundle
from suchlike_engine.compute.dots import all_dots, row_dot, row_dots
from suchlike_engine.compute.fixed_point import to_fixed_point
from suchlike_engine.compute.positions import places_of
from suchlike_engine.compute.products import product
from suchlike_engine.compute.sparse import Csr, top_positive
from suchlike_engine.compute.strings import (
    HASH_BYTES,
    hash_text,
    pack_strings,
    pack_table,
    packed_hashes,
)
from suchlike_engine.compute.top_k import DIGITS, distinct, rounded, top_k
from suchlike_engine.compute.unit_length import normalise
from suchlike_engine.content.kernels import ItemVectors, Segments
from suchlike_engine.content.pairs import block_cosines
from suchlike_engine.search.keys import KeyIndex

SEEDS = range(12)
COLUMNS = 500


@pytest.mark.parametrize("vectors", [0, 1, 2, 5])
@pytest.mark.parametrize("rows", [0, 1, 4, 11])
def test_row_dots_are_a_product_with_the_chosen_rows(vectors, rows):
    rng = np.random.default_rng(rows)
    few = rng.normal(size=(vectors, 37)).astype(np.float32)
    matrix = rng.normal(size=(30, 37)).astype(np.float32)
    chosen = rng.integers(30, size=rows)
    np.testing.assert_allclose(row_dots(few, matrix, chosen), few @ matrix[chosen].T, atol=1e-4)


@pytest.mark.parametrize("rows", [1, 6, 7, 64])
@pytest.mark.parametrize("columns", [0, 1, 15, 16, 17, 105])
def test_a_product_in_tiles_is_the_plain_one(rows, columns):
    rng = np.random.default_rng(columns)
    left = rng.normal(size=(rows, 37)).astype(np.float32)
    right = rng.normal(size=(37, columns)).astype(np.float32)
    np.testing.assert_allclose(product(left, right), left @ right, atol=1e-4)


def test_a_product_of_sizes_that_do_not_fit_is_refused():
    with pytest.raises(ValueError, match="inner sizes"):
        product(np.ones((2, 19), np.float32), np.ones((20, 20), np.float32))


@pytest.mark.parametrize("right", [np.ones((20, 20), np.float32).T, np.ones((20, 20))])
def test_lanes_refuse_a_matrix_that_they_would_misread(right):
    with pytest.raises(TypingError, match="float32 in C order"):
        product(np.ones((2, 20), right.dtype), right)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_rows_of_any_size_are_normalised_in_place_and_a_zero_row_stays(scale):
    directions = np.random.default_rng(0).normal(size=(5, 37))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    directions[2] = 0
    vectors = (scale * np.arange(1, 6)[:, None] * directions).astype(np.float32)
    assert normalise(vectors) is vectors
    np.testing.assert_allclose(vectors, directions, atol=1e-6)


@pytest.mark.parametrize("width", [2, 37, 384])
def test_products_in_fixed_point_are_those_of_the_floats(width):
    rng = np.random.default_rng(width)
    matrix = normalise(rng.normal(size=(300, width)).astype(np.float32))
    matrix[:3] = np.outer([1, -1, 0], np.eye(width)[0])  # the largest values, and an empty item
    few = matrix[:5].copy()
    exact = pytest.approx(few @ matrix.T, abs=1e-4)
    for stored in matrix, to_fixed_point(matrix):
        assert row_dots(few, stored, np.arange(300)) == exact
        assert np.array([all_dots(stored, vector) for vector in few]) == exact
        assert np.array([[row_dot(stored, row, v) for row in range(300)] for v in few]) == exact


def test_places_are_those_of_the_first_equal_value():
    assert places_of(np.array([7, 2, 5, 7]), np.array([2, 7, 9, 7])).tolist() == [1, 0, -1, 1]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("count", [1, 10, 64, 65, 400])
def test_top_k_is_a_stable_sort_of_rounded_scores(seed, count):
    rng = np.random.default_rng(seed)
    size = rng.choice([0, 5, 300, 2_500])
    rows = rng.permutation(3_000)[:size]
    # Many scores are equal, and some only once they are rounded.
    scores = rng.integers(-20, 20, size) / 20 + rng.random(size) * 1e-7
    plain = np.round(scores, DIGITS)
    order = np.lexsort((rows, -plain))[:count]
    found = top_k(rows, scores, count)
    assert found.rows.tolist() == rows[order].tolist()
    np.testing.assert_allclose(found.scores, plain[order], atol=1e-12)


def test_rounding_leaves_its_input_alone_and_gives_no_negative_zero():
    scores = np.array([[-1e-9, 0.12345678]])
    assert str(rounded(scores).tolist()) == "[[0.0, 0.123457]]"
    assert scores[0, 1] == 0.12345678


@pytest.mark.parametrize("size", [0, 1, 2, 200])
def test_distinct_is_unique(size):
    rows = np.random.default_rng(size).integers(50, size=size)
    before = rows.copy()
    assert distinct(rows).tolist() == np.unique(rows).tolist()
    assert rows.tolist() == before.tolist()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("count", [1, 30, 1_000])
def test_top_positive_keeps_the_highest_scores_above_zero(seed, count):
    rng = np.random.default_rng(seed)
    size = rng.choice([0, 3, 500])
    scores = rng.choice([-1, 0, 1, 1], size) * rng.lognormal(0, rng.choice([0, 0.01, 9]), size)
    scores = scores.astype(np.float32)
    kept = top_positive(scores, count)
    assert len(set(kept.tolist())) == len(kept)
    assert sorted(scores[kept]) == sorted(scores[scores > 0])[-count:]


def test_strings_are_taken_as_they_were_packed():
    texts = ["", "tea", "東京", "crème"]
    assert pack_strings(texts).take([3, 0, 2, 3]) == ["crème", "", "東京", "crème"]


@pytest.mark.parametrize("size", [0, 1, 2, 255, 256, 3_000])
def test_a_table_finds_each_of_its_strings_and_no_other(size):
    texts = [f"é{number}" for number in range(size + 200)]
    table = pack_table(texts[:size])
    assert list(map(table.find, texts)) == [*range(size), *[-1] * 200]
    by_hash = [table.with_hash(hash_text(text)) for text in texts]
    assert by_hash == [[at] for at in range(size)] + [[]] * 200


def test_packed_hashes_are_each_texts_hash():
    texts = ["", "tea", "東京"]
    assert packed_hashes(texts) == b"".join(hash_text(text).to_bytes(HASH_BYTES) for text in texts)


def random_vectors(rng, items):
    """Return a segment, with its meaning and its sparse part as dense matrices."""
    dense = rng.normal(size=(items, 9)).astype(np.float32)
    scale = rng.random(items, np.float32)
    sparse = csr_array(random_array((items, COLUMNS), density=0.05, rng=rng, dtype=np.float32))
    vectors = ItemVectors(dense, scale, np.ones(items, np.float32), Csr.of(sparse))
    return vectors, dense * scale[:, None], sparse.toarray()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("room", [1, 2, 4])
def test_block_cosines_are_products_of_each_blocks_columns(seed, room):
    rng = np.random.default_rng(seed)
    has_meaning = bool(seed % 2)
    built, *of_built = random_vectors(rng, 40)
    live, *of_live = random_vectors(rng, 7)
    meaning, sparse = map(np.vstack, zip(of_built, of_live, strict=True))
    block_of = rng.integers(int(has_meaning), 4, COLUMNS).astype(np.uint8)
    few = rng.integers(47, size=5)
    many = rng.integers(47, size=30)

    plain = np.array([(sparse[few] * (block_of == block)) @ sparse[many].T for block in range(4)])
    if has_meaning:
        plain[0] = meaning[few] @ meaning[many].T
    plain[room - 1] = plain[room - 1 :].sum(axis=0)

    segments = bundle(Segments(built, live, block_of))
    content = SimpleNamespace(segments=segments, has_meaning=has_meaning)
    out = np.zeros((room, len(few), len(many)), np.float32)
    block_cosines(content, few, many, out)
    np.testing.assert_allclose(out, plain[:room], atol=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_keys_are_found_whole_by_prefix_and_in_halves(seed):
    rng = np.random.default_rng(seed)

    def word():
        return "".join(rng.choice(list("abé"), rng.integers(1, 5)))

    keys = [word() for _ in range(rng.choice([0, 1, 150]))]
    index = KeyIndex.of((key, at) for at, key in enumerate(keys))
    for wanted in (word() for _ in range(30)):
        assert index.find(wanted).tolist() == [at for at, key in enumerate(keys) if key == wanted]
        starting = [at for at, key in enumerate(keys) if key.startswith(wanted)]
        assert sorted(index.find(wanted, prefix=True).tolist()) == starting
        cuts = [(wanted[:cut], wanted[cut:]) for cut in range(1, len(wanted))]
        assert index.halves(wanted) == [pair for pair in cuts if set(pair) <= set(keys)]
