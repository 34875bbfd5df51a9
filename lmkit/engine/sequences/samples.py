"""Draws paths from a trellis: forward filtering, backward sampling."""

import numpy as np

from lmkit.engine.sequences.trellis import Trellis, arcs_into
from lmkit.runtime.kernels import kernel

NONE = -1


@kernel
def draw(trellis: Trellis, nodes: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The option by which each path enters each position, or NONE where it passes that by.

    Paths end at the given `nodes`, which are used up. `chances` are uniform, by position and path.
    """
    options = np.full(chances.shape, NONE)
    # The paths at each node, as linked lists of their numbers plus one.
    heads, following = np.zeros(trellis.first_node[-1], np.int64), np.empty(len(nodes), np.int64)
    for position in range(len(chances) - 1, 0, -1):
        for path, node in enumerate(nodes):
            if node >= trellis.first_node[position]:
                following[path], heads[node] = heads[node], path + 1
        for arc in arcs_into(trellis, position, heads):
            path = heads[arc.target] - 1
            while path != NONE:
                # The last arc with a share is taken if rounding leaves some chance over.
                if chances[position, path] >= 0 and arc.share:
                    chances[position, path] -= arc.share
                    options[position, path], nodes[path] = arc.option, arc.source
                path = following[path] - 1
    return options
