"""A generation is a mapping of names to arrays, whether it is on disk or still in memory.

A name that ends in .json or .faiss holds that file's bytes; every other part is stored as NAME.npy.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

Array = NDArray[Any]
Rows = NDArray[np.int64]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Arrays = Mapping[str, Array]

RAW_SUFFIXES = (".json", ".faiss")
NO_ROWS: Rows = np.zeros(0, np.int64)
NO_FLOATS: Floats = np.zeros(0, np.float32)


def under(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """The parts whose names start with `prefix.`, without it."""
    return {name.removeprefix(f"{prefix}."): arrays[name] for name in arrays if name.startswith(f"{prefix}.")}


def prefixed(prefix: str, arrays: Arrays) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def to_json_array(value: object) -> Array:
    return np.frombuffer(msgspec.json.encode(value), np.uint8)


def from_json_array(part: Array, schema: type[T]) -> T:
    return msgspec.json.decode(part.data, type=schema)
