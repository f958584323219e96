"""Each fused kernel of `similar` gives what its plain form in NumPy does."""

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.contenders import nearest_with_contenders
from suchlike_engine.content.kernels import ItemVectors, add_row, new_table
from suchlike_engine.similar.terms import add_live_gains, link_targets, summed, term_values

BUILT = 300


def random_matrix(rng, columns, density):
    matrix = csr_array(random_array((BUILT, columns), density=density, rng=rng, dtype=np.float32))
    matrix.sort_indices()
    return matrix


@pytest.mark.parametrize("seed", range(20))
def test_contenders_hold_the_nearest_of_all_items(seed):
    rng = np.random.default_rng(seed)
    dense = rng.normal(size=(BUILT, 8)).astype(np.float32)
    dense /= np.linalg.norm(dense, axis=1, keepdims=True)
    scale = rng.random(BUILT, np.float32)
    sparse = random_matrix(rng, 40, 0.1)
    vectors = ItemVectors(dense, scale, np.ones(BUILT, np.float32), Csr.of(sparse))
    table = new_table(40)
    add_row(table, vectors.sparse, seed, np.float32(1))
    mask = rng.random(BUILT) < 0.7
    skip = np.array([seed])
    by_dense = np.argsort(-(dense @ dense[seed]))
    proposed = by_dense[mask[by_dense]][:15]

    postings = Csr.of(sparse.tocsc())
    found = nearest_with_contenders(
        vectors, postings, dense[seed], table, 0.0, proposed, mask, skip, 10, BUILT, 0.0
    )

    cosines = scale * (dense @ dense[seed]) + sparse @ sparse.toarray()[seed]
    cosines[~mask] = -np.inf
    cosines[skip] = -np.inf
    assert sorted(found) == sorted(np.argsort(-cosines)[:10])


@pytest.mark.parametrize("has_content", [True, False])
def test_terms_and_scores_are_those_of_dense_matrices(has_content):
    rng = np.random.default_rng(0)
    matrices = [random_matrix(rng, BUILT, 0.3) for _ in range(3)]
    links = [Csr.of(matrix) for matrix in matrices]
    # Forty items have moved to live rows, and one is new. A padded column stands for its row of -1.
    moved = rng.permutation(BUILT)[:40]
    origin = np.concatenate([np.arange(BUILT), moved, [-1]]).astype(np.int32)
    current = np.arange(BUILT, dtype=np.int32)
    current[moved] = BUILT + np.arange(len(moved))
    padded = np.pad([matrix.toarray() for matrix in matrices], ((0, 0), (0, 1), (0, 1)))
    rows = np.arange(len(origin))
    cosines = rng.uniform(-1, 1, len(rows)).astype(np.float32)
    losses = rng.choice(np.float32([0, 0.1, np.inf]), len(rows))
    overexposure = rng.random(BUILT + 1, np.float32)

    for seed in 7, BUILT + 3, len(rows) - 1:
        source = int(origin[seed])
        behaviour, people, works = padded[:, source][:, origin]
        targets = np.nonzero(padded[:, source])[1]
        assert link_targets(*links, source).tolist() == targets.tolist()

        if has_content:
            behaviour = behaviour * np.maximum(cosines, 0)
        plain = np.array([behaviour, people, works, -losses, -overexposure[origin]])
        terms = term_values(*links, overexposure, origin, seed, has_content, rows, cosines, losses)
        np.testing.assert_allclose(terms, plain, atol=1e-6)

        is_result = np.isfinite(losses) & (has_content | (behaviour > 0))
        results, scores, _ = summed(rows, cosines, terms, has_content)
        assert results.tolist() == rows[is_result].tolist()
        np.testing.assert_allclose(scores, (cosines + plain.sum(axis=0))[is_result], atol=1e-6)

        bounds = cosines[BUILT:].copy()
        add_live_gains(*links, source, has_content, current, bounds)
        np.testing.assert_allclose(bounds, (cosines + plain[:3].sum(axis=0))[BUILT:], atol=1e-6)
