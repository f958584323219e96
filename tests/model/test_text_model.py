import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from query_runs import watch_runs
from suchlike_engine.compute import cores
from suchlike_engine.embedding import runtime
from suchlike_engine.embedding.text_model import TextModel
from suchlike_schemas.errors import InvalidInput, ModelUnavailable


def test_texts_on_one_subject_lie_together(model):
    vectors = model.encode(
        ["A book on astrophysics", "A guide to making pasta", "Fixing a bicycle"]
    )
    assert (vectors.shape, vectors.dtype) == ((3, 384), np.float32)
    assert (vectors @ model.encode_query("A guide to baking bread")).argmax() == 1


@pytest.mark.parametrize("text", ["", " \n", "😀🎉", "ᚠᚢᚦ ᚨᚱ", "?!…", "\ud800", "\x00"])
def test_unreadable_text_gives_a_zero_vector(model, text):
    vectors = model.encode(["bread", text, f"bread {text}"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 0, 1], abs=1e-5)
    assert not model.encode_query(text).any()


def test_no_texts(model):
    assert model.encode([]).shape == (0, 384)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.text(st.characters(), max_size=30), max_size=5))
def test_any_text_gives_a_unit_or_zero_vector(model, texts):
    assert set(np.linalg.norm(model.encode(texts), axis=1).round(4)) <= {0, 1}


def test_a_vector_depends_on_neither_its_batch_nor_its_thread(model, synopses):
    texts = synopses[:40] + [f"film {number}" for number in range(60)]
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(model.encode, [[text] for text in texts])))
        queries = np.stack(list(pool.map(model.encode_query, texts)))
    np.testing.assert_allclose(model.encode(texts), alone, atol=1e-6)
    # Backwards, so that what an earlier query left in the padding would show.
    np.testing.assert_allclose([*map(model.encode_query, texts[::-1])], queries[::-1], atol=1e-6)


@pytest.mark.parametrize("words", [1, 4, 5, 10, 14])
def test_a_query_is_the_same_whichever_came_before_it(model, default_folder, words):
    """A process's first query compiles one fixed length, and later ones a model with them all."""
    text = " ".join(["tea", "cup"][at % 2] for at in range(words))
    first = TextModel(default_folder, threads=1).encode_query(text)
    for other in ("tea", "tea " * 12):
        model.encode_query(other)
    np.testing.assert_allclose(model.encode_query(text), first, atol=1e-6)
    assert first @ model.encode([text])[0] > 0.997


@contextmanager
def waiting(model, texts):
    with ExitStack() as stack:
        for text in texts:
            stack.enter_context(model.waiting.holding(text))
        yield


def test_waiting_queries_share_batches_and_get_the_vectors_that_they_would_alone(
    model, synopses, monkeypatch
):
    texts = [*short_queries(synopses), "", "😀", "tea", "tea"]
    alone = {text: model.encode_query(text) for text in texts}
    runs = watch_runs(model, monkeypatch)
    random = np.random.default_rng(0)
    for size in random.integers(1, 7, 300):
        queue = random.choice(texts, size).tolist()
        with waiting(model, queue):
            for text in queue:
                np.testing.assert_array_equal(model.encode_query(text), alone[text])
    assert set(runs) == {1, 2, 3, 4}


def test_a_waiting_text_is_encoded_once_and_is_dropped_when_its_search_ends(model, monkeypatch):
    runs = watch_runs(model, monkeypatch)
    texts = [f"tea {number}" for number in range(7)]
    with waiting(model, texts):
        for text in texts:
            model.encode_query(text)
    assert runs == [4, 3]
    assert all(model.waiting.claim(text) is None for text in texts)


def test_a_text_that_would_overfill_a_batch_runs_in_the_next(model, monkeypatch):
    runs = watch_runs(model, monkeypatch)
    texts = ["red " * 13, "blue " * 13, "green " * 13, "tea", "black " * 30]
    with waiting(model, texts):
        vectors = [model.encode_query(text) for text in texts]
    assert runs == [3, 1, 1]
    np.testing.assert_array_equal(vectors, [model.encode_query(text) for text in texts])


def test_padding_changes_no_vector(model, default_folder, synopses, monkeypatch):
    words = " ".join(synopses).split()
    texts = [" ".join(words[count : 2 * count]) for count in range(1, 260, 3)]
    padded = model.encode(texts)
    monkeypatch.setenv("SUCHLIKE_PRECISION", "float32")  # in which nothing is padded
    assert (padded * TextModel(default_folder).encode(texts)).sum(axis=1).min() > 0.9999


def short_queries(synopses):
    return [" ".join(text.split()[: 1 + at % 20]) for at, text in enumerate(synopses[:100])]


def assert_they_find_the_same(fast, exact, items):
    assert (fast * exact).sum(axis=1).min() > 0.997
    ours, theirs = (np.argsort(-vectors @ items.T)[:, :10] for vectors in (fast, exact))
    assert np.mean([len(set(a) & set(b)) for a, b in zip(ours, theirs, strict=True)]) >= 9.6


def test_a_query_finds_what_it_does_in_float32(model, default_folder, synopses, monkeypatch):
    queries = short_queries(synopses)
    fast = np.array([model.encode_query(query) for query in queries])
    monkeypatch.setenv("SUCHLIKE_PRECISION", "float32")
    exact = TextModel(default_folder).encode(queries)
    assert_they_find_the_same(fast, exact, model.encode(synopses))


WITHOUT_BFLOAT16 = """
import json, sys
from pathlib import Path
from suchlike_engine.embedding import runtime
from suchlike_engine.embedding.text_model import TextModel
runtime._has_bfloat16 = lambda core: False
model = TextModel(Path(sys.argv[1]), threads=1)
print(json.dumps([model.encode_query(text).tolist() for text in json.load(sys.stdin)]))
"""


@pytest.mark.skipif(find_spec("openvino") is None, reason="needs openvino")
@pytest.mark.parametrize(
    "instructions", ["ALL", "AVX2"]
)  # only AVX2 adds bytes' products in 16 bits
def test_without_bfloat16_a_query_is_still_encoded_in_bytes(
    model, default_folder, synopses, instructions, monkeypatch
):
    queries = short_queries(synopses)
    printed = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_BFLOAT16, default_folder],
        input=json.dumps(queries),
        env=os.environ | {"ONEDNN_MAX_CPU_ISA": instructions},
        text=True,
    )
    fast = np.array(json.loads(printed))
    monkeypatch.setenv("SUCHLIKE_PRECISION", "float32")
    exact = TextModel(default_folder).encode(queries)
    assert fast[0] @ exact[0] < 0.9999
    assert_they_find_the_same(fast, exact, model.encode(synopses))


def test_progress_counts_every_text(model):
    done = []
    model.encode(["tea", ""] * 20, done.append)
    assert sum(done) == 40 and len(done) > 1


def test_exactly_256_tokens_are_read(model):
    # Two of the tokens mark the start and the end.
    last_read, first_unread = (
        model.encode([f"{'sea ' * n}{word}" for word in ("cat", "war")]) for n in (253, 254)
    )
    assert np.abs(last_read[0] - last_read[1]).max() > 1e-3
    np.testing.assert_allclose(first_unread[0], first_unread[1], atol=1e-6)


def test_a_huge_text_is_cut_before_it_is_copied(model):
    expected, huge = model.encode_query("the calm sea " * 100), "the calm sea " * 999_999 + "end"
    tracemalloc.start()
    vector = model.encode_query(huge)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(vector, expected, atol=1e-6)
    assert peak < len(huge) / 4


def test_the_fastest_runtime_keeps_the_neighbours_of_float32(
    model, default_folder, synopses, monkeypatch
):
    fast = model.encode(synopses)
    monkeypatch.setenv("SUCHLIKE_PRECISION", "float32")
    plain = TextModel(default_folder)
    exact = plain.encode(synopses)
    assert plain.runtime.endswith("float32")
    assert (fast * exact).sum(axis=1).min() > 0.9999
    ours, theirs = (np.argsort(-vectors @ vectors.T)[:, 1:11] for vectors in (fast, exact))
    assert np.mean([len(set(a) & set(b)) for a, b in zip(ours, theirs, strict=True)]) >= 9.8


def test_either_runtime_alone_gives_the_same_vectors(
    model, default_folder, synopses, only_runtime, monkeypatch
):
    present, _ = only_runtime
    monkeypatch.setenv("SUCHLIKE_PRECISION", "float32")
    alone = TextModel(default_folder, threads=2)
    assert alone.runtime.lower().replace(" ", "") == f"{present},float32"
    texts = ["tea", "green tea", *synopses[:6]]
    vectors = alone.encode(texts)
    assert (vectors * model.encode(texts)).sum(axis=1).min() > 0.9999
    np.testing.assert_allclose([alone.encode_query(text) for text in texts], vectors, atol=1e-6)


WITHOUT_ONNX_RUNTIME = """
import sys
from pathlib import Path
sys.modules["onnxruntime"] = None
from suchlike_engine.embedding.text_model import TextModel
model = TextModel(Path(sys.argv[1]), threads=1)
print(model.runtime, round(float(model.encode_query("tea") @ model.encode(["tea"])[0]), 5))
"""


@pytest.mark.skipif(find_spec("openvino") is None, reason="needs openvino")
def test_without_bfloat16_kernels_openvino_runs_in_float32(default_folder):
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "SUCHLIKE_PRECISION": "bfloat16"}
    command = [sys.executable, "-c", WITHOUT_ONNX_RUNTIME, default_folder]
    printed = subprocess.check_output(command, env=environment, text=True)
    assert printed.strip() == "OpenVINO, float32 1.0"


def test_onnx_runtime_takes_over_a_model_that_openvino_cannot_run(default_folder, monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("unsupported operator")

    monkeypatch.setattr(runtime, "OpenVinoNetwork", refuse)
    assert TextModel(default_folder).runtime == "ONNX Runtime, float32"
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ModelUnavailable, match="pip install onnxruntime"):
        TextModel(default_folder).encode_query("tea")


def test_an_unknown_precision_is_refused(default_folder, monkeypatch):
    monkeypatch.setenv("SUCHLIKE_PRECISION", "int8")
    with pytest.raises(InvalidInput, match="'int8'.*auto, float32 or bfloat16"):
        TextModel(default_folder).encode_query("tea")


def test_a_damaged_model_is_named(default_folder, tmp_path, only_runtime):
    with pytest.raises(ModelUnavailable, match="build again"):
        TextModel(tmp_path)
    for name in ("model.json", "tokenizer.json"):
        shutil.copy(default_folder / name, tmp_path)
    (tmp_path / "model.onnx").write_bytes(b"not a network")
    lazy = TextModel(tmp_path)
    with pytest.raises(ModelUnavailable, match=tmp_path.name):
        lazy.encode(["tea"])


FORKED_CHILD = """
import os, signal, sys
sys.modules[sys.argv[2]] = None
from pathlib import Path
from suchlike_engine.embedding.text_model import TextModel
model = TextModel(Path(sys.argv[1]), threads=2)
before = model.encode(["tea"] * 8)
if os.fork() == 0:
    signal.alarm(60)
    os._exit(int((model.encode(["tea"] * 8) != before).any()))
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork")
def test_a_forked_child_can_use_its_parents_model(default_folder, only_runtime):
    _, absent = only_runtime
    subprocess.run([sys.executable, "-c", FORKED_CHILD, default_folder, absent], check=True)


FRESH_PROCESS = """
import sys
from pathlib import Path
sys.modules[sys.argv[2]] = None
sys.addaudithook(lambda event, _: event.startswith(("socket.", "subprocess.", "os.fork")) and print(event))
from suchlike_engine.embedding.text_model import TextModel
assert TextModel(Path(sys.argv[1]), threads=4).encode(["tea"] * 16).any()
print(*[name for name in sys.modules if "telemetry" in name or name in ("torch", "pandas", "huggingface_hub")])
"""


def test_a_fresh_process_encodes_on_many_threads_with_no_telemetry(
    default_folder, tmp_path, only_runtime
):
    """Telemetry keeps an id in the home folder. CI's variables would switch it off for us."""
    _, absent = only_runtime
    environment = {
        "HOME": str(tmp_path),
        "PATH": os.defpath,
        "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
    }
    command = [sys.executable, "-c", FRESH_PROCESS, str(default_folder), absent]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, "", "")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("quota", "expected"), [("150000 100000", 2), ("10000 100000", 1), ("max 100000", 8)]
)
def test_a_cpu_quota_limits_the_cores(tmp_path, monkeypatch, quota, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(cores, "QUOTA_FILE", tmp_path / "cpu.max")
    cores.QUOTA_FILE.write_text(quota)
    assert cores.usable_cores() == expected
