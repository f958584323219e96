"""Numba, for the loops that NumPy cannot express.

Numba checks cached machine code against the kernel's own file alone, though that code also holds
the kernels and constants that it uses from other files. So each kernel's name, by which Numba names
the cache file, gets a digest of those. An upgrade or an edit then recompiles the kernels that it
touches, and no others.

Some kernels cast an index to an unsigned type. That spares Numba's check for a negative index,
which would keep a loop from being vectorised.
"""

import inspect
import sys
from collections.abc import Callable
from enum import Enum
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
import xxhash
from numba.extending import is_jitted

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise; infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract"}


def kernel(function: F) -> F:
    """Compile a function on its first call, and cache the machine code if it can be written."""
    function.__qualname__ += f"_{_digest(function)}"
    compile_ = partial(numba.njit, function, nogil=True, fastmath=_FAST_MATH)
    try:
        return cast(F, compile_(cache=True))
    except RuntimeError:  # neither the package's folder nor the home folder can be written to
        return cast(F, compile_())


def _digest(function: Callable[..., Any]) -> str:
    """Hash what can end up in a kernel's machine code: its file, its imports, and this file."""
    digest = xxhash.xxh3_64(_source(function.__module__) + _source(__name__))
    namespaces = [function.__globals__]
    for value in function.__globals__.values():
        if isinstance(value, ModuleType) and value.__name__.startswith("suchlike"):
            namespaces.append(vars(value))
    for namespace in namespaces:
        for name, value in namespace.items():
            if name.startswith("__"):
                continue
            frozen = _frozen(value)
            if frozen is not None:
                digest.update(f"{name}={frozen};".encode())
    return digest.hexdigest()


@cache
def _source(module: str) -> bytes:
    return Path(inspect.getfile(sys.modules[module])).read_bytes()


def _frozen(value: Any) -> str | None:
    """Describe a global that Numba would compile in, or return None for one that it cannot."""
    if is_jitted(value):
        return str(value.py_func.__qualname__)  # which has that kernel's own digest
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {xxhash.xxh3_64_hexdigest(value.tobytes())}"
    if isinstance(value, tuple):
        return repr([_frozen(member) for member in value])
    if isinstance(value, type) and issubclass(value, Enum):
        return repr(list(value))
    if isinstance(value, type) and issubclass(value, tuple):
        # The fields of a NamedTuple are compiled to positions.
        return repr(getattr(value, "_fields", None))
    if isinstance(value, int | float | complex | str | bytes | np.generic):
        return repr(value)
    return None
