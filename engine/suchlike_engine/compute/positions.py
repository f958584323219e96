"""Look values up in an array, and read a table at the positions that were found."""

import numpy as np

from suchlike_engine.arrays import Array, Floats, Rows
from suchlike_engine.compute.jit import kernel


@kernel
def positions_in(ordered: Rows, wanted: Rows) -> Rows:
    """Return where a sorted array has each wanted value, or -1."""
    positions = np.searchsorted(ordered, wanted)
    for at, position in enumerate(positions):
        if position == len(ordered) or ordered[position] != wanted[at]:
            positions[at] = -1
    return positions


@kernel
def places_of(wanted: Rows, values: Array) -> Rows:
    """Return where a short array, in any order, first has each wanted value, or -1."""
    places = np.full(len(wanted), -1)
    for at, value in enumerate(wanted):
        for place in range(len(values)):
            if values[place] == value:
                places[at] = place
                break
    return places


@kernel
def take_or_zeros(table: Floats, positions: Rows) -> Floats:
    """Return these rows of a table, with zeros for a position of -1."""
    taken = np.zeros((len(positions), table.shape[1]), np.float32)
    for at, position in enumerate(positions):
        if position >= 0:
            for column in range(table.shape[1]):
                taken[at, column] = table[position, column]
    return taken
