import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special

import suchlike
from serving import eventually
from suchlike_explorer import maps, projection, tsne
from suchlike_service.jobs import Jobs
from suchlike_service.problems import JobFailed


def nearest_share_a_label(points, labels):
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * len(points))
    return (labels[distances.argmin(axis=1)] == labels).all()


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_topics_lie_apart_in_both_spaces(folder, method):
    with suchlike.open(folder) as index:
        drawn = index.map(method)
    [topics] = drawn.tags
    assert topics.values[topics.bits[drawn.ids.index("bread-3")].bit_length() - 1] == "Cooking"
    for space in (drawn.content, drawn.behaviour):
        points = np.column_stack([space.x, space.y])
        assert (points.min(), points.max()) == (0, 1)
        assert nearest_share_a_label(points, np.array(topics.bits))


@pytest.mark.parametrize("full_svd_side", [0, 500])
def test_variance_explained_is_a_share_of_the_whole(monkeypatch, full_svd_side):
    monkeypatch.setattr(projection, "_FULL_SVD_SIDE", full_svd_side)
    vectors = sparse.random_array((110, 120), density=0.2, rng=0, format="csr")
    spectrum = np.linalg.svd(vectors.toarray() - vectors.mean(axis=0), compute_uv=False) ** 2
    assert projection.principal_components(vectors)[1] == pytest.approx(
        spectrum[:2] / spectrum.sum(), abs=2e-3
    )


def test_points_past_the_landmarks_join_their_cluster(monkeypatch):
    monkeypatch.setattr(projection, "LANDMARKS", 60)
    labels = np.arange(300) % 4
    vectors = 10 * np.eye(4)[labels] + np.random.default_rng(0).normal(size=(300, 4))
    assert nearest_share_a_label(projection.landmark_tsne(vectors), labels)


@pytest.mark.parametrize("tags", [["a"], ["a"] * 12, ["a", "b"], ["a", None, "b"]], ids=str)
def test_tiny_and_uniform_catalogs(tags):
    items = pd.DataFrame({"id": [f"i{n}" for n in range(len(tags))], "kind": tags})
    with suchlike.build(items, encoder="onehot", tags=["kind"]) as index:
        drawn = index.map()
    placed = {id: x is not None for id, x in zip(drawn.ids, drawn.content.x, strict=True)}
    assert placed == {f"i{n}": tag is not None for n, tag in enumerate(tags)}
    assert len(set(zip(drawn.content.x, drawn.content.y, strict=True))) == len(set(tags))
    assert drawn.behaviour is None


def test_a_large_catalog_is_sampled_from_what_is_served(monkeypatch):
    monkeypatch.setattr(maps, "MAP_ITEMS", 5)
    items = pd.DataFrame({"id": [f"i{n}" for n in range(20)], "kind": list("abcd") * 5})
    with suchlike.build(items, encoder="onehot", tags=["kind"], filter="kind IN [a, b]") as index:
        index.delete(["i0"])
        drawn = index.map("pca")
    assert (drawn.items, len(drawn.ids)) == (9, 5)
    assert all(int(id[1:]) % 4 < 2 and id != "i0" for id in drawn.ids)


def test_each_points_affinities_have_the_perplexity():
    distances = np.sort(np.random.default_rng(0).exponential(size=(20, 60)), axis=1)
    scales = np.logspace(-8, 8, 20)[:, None]
    p = tsne._conditional_probabilities(distances * scales, 15)
    assert np.exp(special.entr(p).sum(axis=1)) == pytest.approx(15, rel=1e-4)


def test_the_forces_are_the_gradient_of_the_kl_divergence():
    random = np.random.default_rng(0)
    p = tsne._joint_probabilities(random.normal(size=(30, 5)), 5)
    layout, step = random.normal(size=(2, 2, 30))

    def divergence(layout):
        w = 1 / (1 + ((layout[:, :, None] - layout[:, None]) ** 2).sum(axis=0)) - np.eye(30)
        return special.rel_entr(p.toarray(), w / w.sum()).sum()

    single = layout.astype(np.float32)
    gradient = 4 * (tsne._attraction(single, p.indptr, p.indices, p.data) - tsne._repulsion(single))
    slope = (divergence(layout + 1e-4 * step) - divergence(layout - 1e-4 * step)) / 2e-4
    assert (gradient * step).sum() == pytest.approx(slope, rel=1e-3)


def test_many_items_of_few_kinds_keep_one_point_for_each_kind():
    kinds = np.arange(600) % 12
    vectors = sparse.csr_array(np.random.default_rng(0).random((12, 200))[kinds])
    space = projection.lay_out(vectors, "tsne")
    assert len(set(zip(space.x, space.y, strict=True))) == 12


def test_a_job_runs_once_however_many_workers_ask(tmp_path):
    file, runs, workers = tmp_path / "made.json", tmp_path / "runs", [Jobs({}), Jobs({})]
    script = (
        f"import os; open({str(runs)!r}, 'a').write('x'); os.link({str(runs)!r}, {str(file)!r})"
    )
    command = [sys.executable, "-c", script]
    assert workers[0].result(file, command) is None
    assert (
        eventually(lambda: workers[1].result(file, command) or workers[0].result(file, command))
        == b"x"
    )


def test_a_failed_job_says_why(tmp_path):
    jobs, command = Jobs({}), [sys.executable, "-c", "raise SystemExit('The log is too small.')"]
    with pytest.raises(JobFailed, match="The log is too small"):
        eventually(lambda: jobs.result(tmp_path / "made.json", command))
