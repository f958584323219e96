"""Array types, and how a component saves itself as named arrays and loads again.

A component is a dataclass or a NamedTuple. The type of each field says how it is stored:

    an array                   NAME, which is the file NAME.npy
    FaissFile, JsonFile        NAME.faiss, NAME.json
    a msgspec Struct           NAME.json
    another component          its arrays, under NAME.
    a list of components       theirs, under NAME.0., NAME.1. and so on
    any of these, or None      nothing at all, when it is None

Loaded arrays are mapped from disk, so workers share them and nobody may write to them.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec
import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

Array = NDArray[Any]
Rows = NDArray[np.int64]  # positions of items in a catalog, unless a docstring says otherwise
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
FaissFile = Annotated[NDArray[np.uint8], ".faiss"]  # the bytes of a serialised FAISS index
JsonFile = Annotated[NDArray[np.uint8], ".json"]  # JSON that its reader decodes for itself
Arrays = Mapping[str, Array]  # by name, as a generation stores them

# An array whose name ends in one of these holds the bytes of that file.
RAW_SUFFIXES = (".json", ".faiss")

NO_ROWS: Rows = np.zeros(0, np.int64)
NO_FLOATS: Floats = np.zeros(0, np.float32)


def save(component: Any) -> dict[str, Array]:
    """Return a component's arrays by name."""
    arrays: dict[str, Array] = {}
    for name, (kind, _) in _fields(type(component)).items():
        value = getattr(component, name)
        if value is None:
            continue
        if isinstance(value, np.ndarray):
            arrays[name + _suffix(kind)] = value
        elif isinstance(value, msgspec.Struct):
            arrays[f"{name}.json"] = to_json_array(value)
        elif isinstance(value, list):
            for position, member in enumerate(value):
                arrays |= prefixed(f"{name}.{position}", save(member))
        else:
            arrays |= prefixed(name, save(value))
    return arrays


def load(kind: type[T], arrays: Arrays) -> T:
    """Return the component of this class that `save` made these arrays of."""
    values: dict[str, Any] = {}
    for name, (field_kind, is_optional) in _fields(kind).items():
        is_stored = name in arrays or under(name, arrays)
        values[name] = (
            None if is_optional and not is_stored else _load_field(name, field_kind, arrays)
        )
    return kind(**values)


def _load_field(name: str, kind: Any, arrays: Arrays) -> Any:
    if get_origin(kind) is list:
        members: dict[int, dict[str, Array]] = defaultdict(dict)
        for stored_name, array in under(name, arrays).items():
            position, _, inner_name = stored_name.partition(".")
            members[int(position)][inner_name] = array
        return [load(get_args(kind)[0], members[position]) for position in sorted(members)]
    if get_origin(kind) is not None:  # every array type has parameters, and no component has
        return arrays[name + _suffix(kind)]
    if issubclass(kind, msgspec.Struct):
        return from_json_array(arrays[f"{name}.json"], kind)
    return load(kind, under(name, arrays))


def _fields(kind: type) -> dict[str, tuple[Any, bool]]:
    """Return the type of each field that a component is made from, and whether it may be None."""
    if not dataclasses.is_dataclass(kind) and not hasattr(kind, "_fields"):
        raise TypeError(
            f"A {kind.__name__} cannot be stored. Put it in an array or a msgspec Struct."
        )
    hints = get_type_hints(kind, include_extras=True)
    if dataclasses.is_dataclass(kind):
        hints = {field.name: hints[field.name] for field in dataclasses.fields(kind) if field.init}
    fields = {}
    for name, hint in hints.items():
        is_optional = type(None) in get_args(hint)
        fields[name] = (get_args(hint)[0] if is_optional else hint, is_optional)
    return fields


def _suffix(kind: Any) -> str:
    return str(get_args(kind)[1]) if get_origin(kind) is Annotated else ""


def under(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """Return the arrays whose names start with `prefix.`, without it."""
    return {
        name.removeprefix(f"{prefix}."): arrays[name]
        for name in arrays
        if name.startswith(f"{prefix}.")
    }


def prefixed(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """Return the arrays with `prefix.` before each name."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def to_json_array(value: object) -> Array:
    """Return the bytes of a value's JSON."""
    return np.frombuffer(msgspec.json.encode(value), np.uint8)


def from_json_array(array: Array, schema: type[T]) -> T:
    """Decode what `to_json_array` made."""
    return msgspec.json.decode(array.data, type=schema)
