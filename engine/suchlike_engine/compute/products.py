"""Multiply the small matrices of a network's layers.

BLAS first copies both sides into an order of its own, and the builds that come with NumPy and SciPy
use only half the width of some processors. At these sizes it takes up to twice as long.

Numba vectorises only an innermost loop, so sums over an outer one would go through memory at each
step. Here they are kept as lanes: sixteen floats in one value, which LLVM fits to the processor's
registers. The functions of lanes work only inside a kernel, and check no bounds. Numba passes each
its first argument, `typing`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import TypingError, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from suchlike_engine.arrays import Floats
from suchlike_engine.compute.jit import kernel

# A tile is this many rows of lanes. With AVX2, more sums than that would not fit in the registers.
_TILE_ROWS = 6
_WIDTH = 16

_VECTOR = ir.VectorType(ir.FloatType(), _WIDTH)
_ALL_FROM_FIRST_LANE = ir.VectorType(cgutils.int32_t, _WIDTH)(None)
_FLOAT_BYTES = 4
_FUSED = ("contract",)  # lets a product and a sum be one instruction

# What Numba calls to write a function's instructions.
_Emit = Callable[[Any, Any, Any, Any], Any]


@kernel
def product(left: Floats, right: Floats) -> Floats:
    """Return `left @ right`, for (rows, inner) and (inner, columns). `right` is in C order."""
    if left.shape[1] != len(right):
        raise ValueError("The matrices' inner sizes differ.")
    columns = right.shape[1]
    if columns < _WIDTH:
        return left @ right
    out = np.empty((len(left), columns), np.float32)
    last = len(left) - 1
    for start in range(0, columns, _WIDTH):
        # A tile at the edge overlaps the one before it, or repeats the last row.
        column = min(start, columns - _WIDTH)
        for first in range(0, len(left), _TILE_ROWS):
            row_a = np.uint64(first)
            row_b = np.uint64(min(first + 1, last))
            row_c = np.uint64(min(first + 2, last))
            row_d = np.uint64(min(first + 3, last))
            row_e = np.uint64(min(first + 4, last))
            row_f = np.uint64(min(first + 5, last))
            a = b = c = d = e = f = _zeros()
            for inner in range(len(right)):
                values = _load(right, inner, column)
                a = _add_scaled(a, left[row_a, inner], values)
                b = _add_scaled(b, left[row_b, inner], values)
                c = _add_scaled(c, left[row_c, inner], values)
                d = _add_scaled(d, left[row_d, inner], values)
                e = _add_scaled(e, left[row_e, inner], values)
                f = _add_scaled(f, left[row_f, inner], values)
            _store(out, row_a, column, a)
            _store(out, row_b, column, b)
            _store(out, row_c, column, c)
            _store(out, row_d, column, d)
            _store(out, row_e, column, e)
            _store(out, row_f, column, f)
    return out


class _LanesType(types.Type):
    """What Numba calls _WIDTH values of float32."""


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    """Tells Numba that LLVM holds them as one vector."""

    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, _VECTOR)  # type: ignore[no-untyped-call]


_LANES = _LanesType("lanes")
_intrinsic: Callable[[Any], Callable[..., Any]] = intrinsic


@_intrinsic
def _zeros(typing: Any) -> tuple[Any, _Emit]:
    """Return lanes that are all 0."""
    return _LANES(), lambda *_: _VECTOR(None)


@_intrinsic
def _add_scaled(typing: Any, sums: Any, scale: Any, values: Any) -> tuple[Any, _Emit]:
    """Return `sums + scale * values`, where `scale` is one number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, scale, values = arguments
        in_first_lane = builder.insert_element(_VECTOR(None), scale, cgutils.int32_t(0))
        scales = builder.shuffle_vector(in_first_lane, in_first_lane, _ALL_FROM_FIRST_LANE)
        return builder.fadd(sums, builder.fmul(scales, values, flags=_FUSED), flags=_FUSED)

    return _LANES(_LANES, types.float32, _LANES), emit


@_intrinsic
def _load(typing: Any, matrix: Any, row: Any, column: Any) -> tuple[Any, _Emit]:
    """Return matrix[row, column : column + _WIDTH]."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, matrix, *arguments), align=_FLOAT_BYTES)

    return _LANES(_checked(matrix), types.intp, types.intp), emit


@_intrinsic
def _store(typing: Any, matrix: Any, row: Any, column: Any, values: Any) -> tuple[Any, _Emit]:
    """Set matrix[row, column : column + _WIDTH]."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        *place, stored = arguments
        builder.store(stored, _address(context, builder, matrix, *place), align=_FLOAT_BYTES)

    return types.void(_checked(matrix), types.intp, types.intp, _LANES), emit


def _checked(matrix: Any) -> Any:
    """Return the type of a matrix, or refuse to compile if its rows are not runs of float32."""
    if (matrix.dtype, matrix.ndim, matrix.layout) != (types.float32, 2, "C"):
        raise TypingError(f"Lanes need a matrix of float32 in C order, not {matrix}.")
    return matrix


def _address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, matrix)
    element = cgutils.get_item_pointer(context, builder, kind, array, [row, column])  # type: ignore[no-untyped-call]
    return builder.bitcast(element, _VECTOR.as_pointer())
