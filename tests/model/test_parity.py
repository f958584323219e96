import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from suchlike_engine.embedding.text_model import TextModel
from suchlike_indexer.embedding.models import DEFAULT_MODEL, prepare_model

pytestmark = pytest.mark.skipif(
    not all(map(find_spec, ("sentence_transformers", "onnxscript"))), reason="needs the sbert extra"
)


@pytest.fixture(scope="module")
def texts(synopses):
    return [
        "Tea",
        "Crème BRÛLÉE, 2 × 125 g 😀",
        "東京 Story",
        *synopses[:2],
        " ".join(synopses[:20]),
    ]


@pytest.fixture(scope="module")
def reference(texts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    (folder / "texts.json").write_text(json.dumps(texts))
    subprocess.run([sys.executable, Path(__file__).with_name("reference.py"), folder], check=True)
    return folder


def assert_same_vectors(model, texts, reference, key):
    with np.load(reference / "vectors.npz") as saved:
        expected = saved[key] / np.linalg.norm(saved[key], axis=2, keepdims=True)
    ours = np.array([model.encode(texts), [model.encode_query(text) for text in texts]])
    of_items, of_queries = (ours * expected).sum(axis=2).min(axis=1)
    assert of_items > 0.9999
    # Only the default models' queries may run in int8.
    assert of_queries > (0.997 if key == "default" else 0.9999)


@pytest.mark.parametrize(
    ("key", "name"), [("default", DEFAULT_MODEL), ("e5", "intfloat/e5-small-v2")]
)
def test_hub_models_match_sentence_transformers(texts, reference, key, name, only_runtime):
    assert_same_vectors(TextModel(prepare_model(name)), texts, reference, key)


def test_an_export_keeps_pooling_dense_layers_and_prompts(texts, reference, cache, monkeypatch):
    if find_spec("openvino"):
        # The exporting process must do without ONNX Runtime, as this platform does not install it.
        (reference / "sitecustomize.py").write_text("import sys; sys.modules['onnxruntime'] = None")
        monkeypatch.setenv("PYTHONPATH", str(reference), prepend=os.pathsep)
    folder = prepare_model(str(reference / "tiny"))
    assert "torch" not in sys.modules
    for precision, hidden in (
        ("bfloat16", None),
        ("float32", "openvino"),
        ("float32", "onnxruntime"),
    ):
        if hidden == "onnxruntime" and find_spec("openvino") is None:
            continue
        with monkeypatch.context() as patch:
            patch.setenv("SUCHLIKE_PRECISION", precision)
            if hidden:
                patch.setitem(sys.modules, hidden, None)
            assert_same_vectors(TextModel(folder), texts, reference, "tiny")
