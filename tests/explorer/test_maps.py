import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import suchlike
from serving import eventually
from suchlike_service import maps, projection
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


@pytest.mark.parametrize("dense_cells", [0, 10**6])
def test_variance_explained_is_a_share_of_the_whole(monkeypatch, dense_cells):
    monkeypatch.setattr(projection, "_DENSE_CELLS", dense_cells)
    vectors = sparse.random_array((80, 120), density=0.2, rng=0, format="csr")
    spectrum = np.linalg.svd(vectors.toarray() - vectors.mean(axis=0), compute_uv=False) ** 2
    assert projection.principal_components(vectors)[1] == pytest.approx(
        spectrum[:2] / spectrum.sum(), abs=2e-3
    )


def test_points_past_the_landmarks_join_their_cluster(monkeypatch):
    monkeypatch.setattr(projection, "LANDMARKS", 60)
    labels = np.arange(300) % 4
    vectors = 10 * np.eye(4)[labels] + np.random.default_rng(0).normal(size=(300, 4))
    assert nearest_share_a_label(projection.tsne(vectors), labels)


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


def test_faiss_and_scikit_learn_never_share_a_process(folder, tmp_path):
    """On macOS their two OpenMP runtimes clash. Every process here, however it is started, says what it has loaded."""
    (tmp_path / "sitecustomize.py").write_text(
        "import atexit, sys\n"
        "def record():\n"
        f"    with open({str(tmp_path / 'loaded')!r}, 'a') as file:\n"
        "        print(*sorted({'faiss', 'sklearn'} & set(sys.modules)), file=file)\n"
        "atexit.register(record)\n"
    )
    copy = shutil.copytree(folder, tmp_path / "copy.idx", ignore=shutil.ignore_patterns("derived"))
    script = (
        "import sys, suchlike; from suchlike.cli import main\n"
        "with suchlike.open(sys.argv[1]) as index: index.map('pca')\n"
        "sys.argv[1:] = ['report', sys.argv[1], '--out', sys.argv[2]]\n"
        "sys.exit(main())"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-c", script, copy, tmp_path / "report.html"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)
    assert set((tmp_path / "loaded").read_text().splitlines()) - {""} == {"faiss", "sklearn"}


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
