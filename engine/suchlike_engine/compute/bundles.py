"""Hand many long-lived arrays to a kernel as one argument.

Numba checks and unpacks every array of every call, which for a dozen takes longer than a small
kernel's own work. A bundle is unpacked once, when it is made.
"""

from typing import Generic, TypeVar

from numba import types
from numba.experimental import structref

from suchlike_engine.compute.jit import kernel

T = TypeVar("T")


class Bundle(structref.StructRefProxy, Generic[T]):
    """Keeps a tuple of arrays alive, and does not copy them. Only kernels can read `contents`."""

    contents: T


@structref.register
class _BundleType(types.StructRef):
    """What Numba calls a `Bundle` inside a kernel."""


structref.define_proxy(Bundle, _BundleType, ["contents"])  # type: ignore[no-untyped-call]


@kernel
def bundle(contents: T) -> Bundle[T]:
    """Return a bundle of a tuple, which may be named and may hold others."""
    return Bundle(contents)  # type: ignore[no-untyped-call]
