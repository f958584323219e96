import csv
import json
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import suchlike
from suchlike_engine.embedding.text_model import TextModel
from suchlike_indexer.embedding.models import DEFAULT_MODEL, prepare_model


@pytest.fixture(scope="session")
def default_folder():
    return prepare_model(DEFAULT_MODEL)


@pytest.fixture(scope="session")
def model(default_folder):
    """The default model, already loaded, so that no test's settings decide how it runs."""
    loaded = TextModel(default_folder, threads=2)
    loaded.encode_query("tea")
    return loaded


@pytest.fixture(params=[("openvino", "onnxruntime"), ("onnxruntime", "openvino")], ids="-not-".join)
def only_runtime(request, monkeypatch):
    """Hides one runtime, as each platform installs only one. Gives the names of both."""
    present, absent = request.param
    if find_spec(present) is None:
        pytest.skip(f"needs {present}")
    monkeypatch.setitem(sys.modules, absent, None)
    return present, absent


@pytest.fixture(scope="session")
def demo():
    return Path(suchlike.__file__).parent / "demo"


@pytest.fixture(scope="session")
def films(demo):
    with (demo / "films.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="session")
def synopses(films):
    return [film["synopsis"] for film in films]


@pytest.fixture
def cache(default_folder, tmp_path, monkeypatch):
    """An empty cache, once the default model is safely in the real one."""
    monkeypatch.setenv("SUCHLIKE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "models"


@pytest.fixture
def ready_model(default_folder, cache, tmp_path):
    """Lays out the default model as sentence-transformers does, with its ONNX file."""

    def make(name="mine", pooling="mean_tokens", steps=("Transformer", "Pooling"), **config):
        folder = tmp_path / name
        files = {
            "modules.json": [{"type": f"sentence_transformers.models.{step}"} for step in steps],
            "sentence_bert_config.json": {"max_seq_length": 64, "do_lower_case": False},
            "1_Pooling/config.json": {
                "word_embedding_dimension": 384,
                f"pooling_mode_{pooling}": True,
            },
            "config_sentence_transformers.json": config,
        }
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(json.dumps(content))
        if not (folder / "onnx").exists():
            (folder / "onnx").mkdir()
            (folder / "onnx" / "model.onnx").symlink_to(default_folder / "model.onnx")
            (folder / "tokenizer.json").symlink_to(default_folder / "tokenizer.json")
        return str(folder)

    return make
