"""A component is saved and loaded by the types of its fields."""

from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np
import pytest

from suchlike_engine.arrays import FaissFile, Floats, load, save
from suchlike_engine.compute.strings import StringTable, pack_table


class Tuning(msgspec.Struct):
    depth: int


class Layer(NamedTuple):
    weights: Floats


@dataclass
class Model:
    names: StringTable
    layers: list[Layer]
    tuning: Tuning
    index: FaissFile
    bias: Floats | None
    head: Layer | None


def test_each_kind_of_field_has_its_name_and_comes_back():
    layers = [Layer(np.full(2, number, np.float32)) for number in range(11)]
    model = Model(pack_table(["a", "é"]), layers, Tuning(3), np.ones(4, np.uint8), None, layers[7])
    arrays = save(model)
    assert {name for name in arrays if not name.startswith(("names.", "layers."))} == {
        "tuning.json",
        "index.faiss",
        "head.weights",
    }
    loaded = load(Model, arrays)
    assert (list(loaded.names), loaded.names.find("é")) == (["a", "é"], 1)
    assert [layer.weights[0] for layer in loaded.layers] == list(range(11))
    assert (loaded.tuning, loaded.bias, loaded.head.weights[0]) == (Tuning(3), None, 7)
    assert loaded.index.tolist() == [1] * 4


def test_a_plain_number_is_refused_rather_than_lost():
    class Scaled(NamedTuple):
        scale: float

    with pytest.raises(TypeError, match="A float cannot be stored"):
        save(Scaled(1.0))
