"""A lattice composed with a machine, and summed from the left.

A *node* is a state of the machine at a position, and an *arc* is an option that leads from one node
to another. An arc's *share* is its part of all the probability that flows into its target. Read from
the right, the trellis is thus a Markov chain, and a path's posterior is the product of its shares.
"""

from typing import NamedTuple

import numpy as np

from lmkit.runtime.errors import QueryTooLargeError
from lmkit.runtime.kernels import inlined, leaf
from lmkit.runtime.memory import require_memory
from lmkit.runtime.overriding import overridable

MOST_ARCS = 1 << 25
REMEDY = "give a beam, or a narrower one"
ARC = np.dtype(
    [
        ("share", np.float64),
        ("source", np.int32),
        ("target", np.int32),
        ("option", np.int32),
        ("symbol", np.int32),
    ]
)


class Trellis(NamedTuple):
    """The nodes of a position are consecutive, and so are the arcs into them. Node 0 is the start."""

    first_node: np.ndarray  # of each position, and one more
    first_arc: np.ndarray
    states: np.ndarray  # a row for each node
    log_mass: np.ndarray  # of all paths into each node
    arcs: np.ndarray

    @classmethod
    def opening(cls, state: np.ndarray, positions: int, room: int) -> "Trellis":
        bounds = np.zeros((2, positions + 1), np.int64)
        bounds[0, 1] = 1
        return cls(bounds[0], bounds[1], state[None], np.zeros(1), np.empty(0, ARC)).with_room(
            room, 1
        )

    def with_room(self, room: int, positions: int) -> "Trellis":
        """For so many nodes and arcs, with those of the first `positions`."""
        width = self.states.shape[1]
        require_room(room, width)
        nodes, arcs = self.first_node[positions], self.first_arc[positions]
        larger = np.empty((room, width), np.int64), np.empty(room), np.empty(room, ARC)
        for new, old, size in zip(larger, self[2:], (nodes, nodes, arcs), strict=True):
            new[:size] = old[:size]
        return Trellis(self.first_node, self.first_arc, *larger)


def require_room(room: int, width: int) -> None:
    """For so many arcs, and as many nodes whose states have `width` numbers."""
    if room > MOST_ARCS:
        raise QueryTooLargeError(f"this search has over {MOST_ARCS:,} arcs; {REMEDY}")
    require_memory(room * (ARC.itemsize + 8 * width + 32), REMEDY)


@inlined
def arcs_into(trellis: Trellis, position: int, wanted: np.ndarray) -> np.ndarray:
    """At least those into the nodes for which `wanted` is not 0. They last until the next call."""
    first, stop = lay_arcs(trellis, position, wanted)
    return trellis.arcs[first:stop]


@overridable
@leaf
def lay_arcs(trellis: Trellis, position: int, _wanted: np.ndarray) -> tuple[int, int]:
    """Where they lie in `arcs`. A trellis that does not store them writes them there now."""
    return trellis.first_arc[position], trellis.first_arc[position + 1]
