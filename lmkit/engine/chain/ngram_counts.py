"""The n-gram counts of a text that may still change, in a hash table. States are any integers."""

from typing import NamedTuple

import numpy as np

from lmkit.engine.sequences.machine import mixed
from lmkit.runtime.kernels import kernel, leaf, signed

UNSEEN, ROOT = 0, 1  # the nodes of any n-gram that was never counted, and of the empty one
FIRST_CAPACITY = 256  # nodes

NODE = np.dtype(
    [
        ("state", np.int64),  # the n-gram's last
        ("count", np.int64),
        ("total", np.int64),  # of its children's counts
        ("types", np.int32),  # how many of those are not 0
        ("parent", np.int32),
        ("child", np.int32),  # the first of a list that goes on by `sibling`, and ends in UNSEEN
        ("sibling", np.int32),
    ]
)


class NgramCounts(NamedTuple):
    """A trie whose edges are hashed. A node stays when its count is taken back."""

    nodes: np.ndarray
    slots: np.ndarray  # twice as many, a power of two; each holds a node or UNSEEN
    size: np.ndarray  # its one number is that of the nodes in use

    @classmethod
    def empty(cls, capacity: int = FIRST_CAPACITY) -> "NgramCounts":
        return cls(np.zeros(capacity, NODE), np.zeros(2 * capacity, np.int32), np.array([ROOT + 1]))

    def added(self, states: np.ndarray, times: np.ndarray, order: int) -> "NgramCounts":
        """Count the n-grams that end at each place so many `times`, which may be 0 or negative.

        As with a list that has grown, only the result is to be used afterwards.
        """
        counts, done = self, 0
        while (done := _add(counts, states, times, order, done)) < len(states):
            counts = counts._doubled()
        return counts

    def _doubled(self) -> "NgramCounts":
        larger = self.empty(2 * len(self.nodes))._replace(size=self.size)
        _copy(self.nodes, larger)
        return larger


@leaf
def _slot(counts: NgramCounts, parent: int, state: int) -> int:
    """Where an edge is, or else would go."""
    mask = len(counts.slots) - 1
    slot = mixed(mixed(0, parent), state) & mask
    while counts.slots[slot] != UNSEEN:
        node = counts.nodes[counts.slots[slot]]
        if node.state == state and node.parent == parent:
            break
        slot = (slot + 1) & mask
    return slot


@leaf
def child(counts: NgramCounts, parent: int, state: int) -> int:
    return signed(counts.slots[_slot(counts, parent, state)])


@leaf
def count(counts: NgramCounts, context: int, state: int) -> int:
    return counts.nodes[child(counts, context, state)].count


@leaf
def made_child(counts: NgramCounts, parent: int, state: int) -> int:
    """A new node takes the next number. There must be room for it."""
    slot = _slot(counts, parent, state)
    if counts.slots[slot] == UNSEEN:
        node = counts.nodes[counts.size[0]]
        node.state, node.parent, node.sibling = state, parent, counts.nodes[parent].child
        counts.slots[slot] = counts.nodes[parent].child = counts.size[0]
        counts.size[0] += 1
    return signed(counts.slots[slot])


@kernel
def _add(counts: NgramCounts, states: np.ndarray, times: np.ndarray, order: int, first: int) -> int:
    """From the place `first` on, while there is room. Returns the place that it reached."""
    for place in range(first, len(states)):
        if counts.size[0] + order * order > len(counts.nodes):
            return place
        for length in range(min(order, place + 1) if times[place] else 0):
            parent = signed(ROOT)
            for state in states[place - length : place]:
                parent = made_child(counts, parent, state)
            context, node = counts.nodes[parent], made_child(counts, parent, states[place])
            before = counts.nodes[node].count
            counts.nodes[node].count = before + times[place]
            context.total += times[place]
            context.types += signed(before + times[place] != 0) - signed(before != 0)
    return len(states)


@kernel
def _copy(nodes: np.ndarray, larger: NgramCounts) -> None:
    for i in range(ROOT, larger.size[0]):
        larger.nodes[i] = nodes[i]
        if i > ROOT:
            larger.slots[_slot(larger, nodes[i].parent, nodes[i].state)] = i
