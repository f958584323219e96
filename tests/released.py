"""Indexes of format 1, which commit 9fe1b21 made, and what that commit answered from them."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from suchlike_indexer.embedding.models import DEFAULT_MODEL, prepare_model

FILES = Path(__file__).parent / "migration" / "format_1"
ANSWERS = json.loads((FILES / "answers.json").read_text())


def unpack(name, into):
    """The index "shop" or "frames". The archive lacks the model's large files, which are the hub's own."""
    with tarfile.open(FILES / f"{name}.tar.xz") as archive:
        archive.extractall(into, filter="data")
    for model in (into / name).glob("generations/*/model"):
        for file in ("model.onnx", "tokenizer.json"):
            shutil.copyfile(prepare_model(DEFAULT_MODEL) / file, model / file)
    return into / name


def assert_whole(index, name):
    expected = ANSWERS[name]
    assert {item: index.item(item) for item in index.ids()} == expected["items"]
    for item, vector in zip(index.ids(), index.vectors(), strict=True):
        assert vector[:8].tolist() == pytest.approx(expected["vectors"][item], abs=1e-4)
    for kind in ("likes", "dislikes"):
        found = {
            user: [item.id for item in getattr(index.profile(user), kind)]
            for user in expected[kind]
        }
        assert found == expected[kind]
