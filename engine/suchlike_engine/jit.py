"""Numba, for the loops that NumPy cannot express."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    # Sums may be reordered, so that they vectorise; infinities and NaN keep their meaning.
    return cast(F, numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})(function))
