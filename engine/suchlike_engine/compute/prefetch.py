"""Ask the processor for memory before a kernel reads it.

A request reads a few hundred rows that lie far apart in large arrays. Read in turn, each is a wait
for main memory. Asked for at once, the waits overlap. It is only a hint, and changes no result.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from suchlike_engine.arrays import Array
from suchlike_engine.compute.jit import kernel

_CACHE_LINE_BYTES = 64
# The arguments of `llvm.prefetch` after the address: for reading, into the second cache, as data.
_HINTS = (0, 2, 1)


@intrinsic
def _prefetch_address(context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in _HINTS]
        kind = ir.FunctionType(ir.VoidType(), [pointer.type] + [hint.type for hint in hints])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(function, [pointer, *hints])

    return types.void(types.intp), emit


@kernel
def prefetch(array: Array, start: int, end: int) -> None:
    """Start to load array[start:end], from inside a kernel. Bounds outside it do no harm."""
    first = int(array.ctypes.data) + start * array.strides[0]
    last = int(array.ctypes.data) + end * array.strides[0]
    for address in range(first - first % _CACHE_LINE_BYTES, last, _CACHE_LINE_BYTES):
        _prefetch_address(address)  # type: ignore[call-arg]  # Numba passes the context
