"""Plans that eliminate a chain's hidden variables from left to right."""

import math
from functools import partial
from typing import Any

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.chain import forward_backward
from lmkit.engine.chain.backoff import BackoffTable
from lmkit.engine.chain.trellis import Lattice, Trellis, unfold
from lmkit.engine.chain.trie import MISSING, ROOT, Trie, child
from lmkit.engine.query import Assignment, Best, Marginals, Probability, Wish
from lmkit.runtime.compiler.tiering import compiled
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError, QueryTooLargeError
from lmkit.runtime.kernels import interruptibly
from lmkit.runtime.memory import require_memory

Step = int | range | np.ndarray

WORTH_A_THREAD = 100_000  # cells
BYTES_PER_CELL = 80  # the cell, its arcs, and the messages of two passes
MOST_PATHS = 100_000
BRIEF_PATHS = 100  # so many are traced before Ctrl-C is missed
BYTES_PER_PATH_STEP = 150
REMEDY = "leave fewer words hidden, above all next to each other, or use a smaller model"


class LatticePlan(Described):
    """The answer is about options: their posteriors, or the words W1, W2, ... of the best paths."""

    def __init__(
        self, table: BackoffTable, start: int, lattice: Lattice, wish: Wish[Any], cells: int = 0
    ) -> None:
        if not isinstance(wish, (Probability, Marginals, Best)):
            raise LmkitError(
                f"a chain cannot answer {wish!r} of this evidence; ask for Probability, Marginals "
                "or Best, or for Samples of a single hidden variable"
            )
        self.table, self.start, self.lattice, self.wish = table, start, lattice, wish
        self.capacity = (cells + cells // 2 or 16 * len(lattice.word)) + 256 * len(lattice.end) + 8
        self._require_memory()
        if isinstance(wish, Best) and wish.k > BRIEF_PATHS:
            self._require_few_paths(wish.k)

    def _require_few_paths(self, k: int) -> None:
        start, end, first_option, *_ = self.lattice
        paths = [1] + [0] * end[-1]  # that reach each position, up to k
        for source, target, width in zip(start, end, np.diff(first_option).tolist(), strict=True):
            paths[target] = min(paths[target] + paths[source] * width, k)
        if paths[-1] > MOST_PATHS:
            raise QueryTooLargeError(
                f"at most {MOST_PATHS:,} answers are ranked for several hidden words; ask for fewer"
            )
        require_memory(paths[-1] * len(paths) * BYTES_PER_PATH_STEP, "ask for fewer answers")

    def _require_memory(self) -> None:
        require_memory(self.capacity * BYTES_PER_CELL, REMEDY)
        if self.capacity >= 2**31:
            raise QueryTooLargeError(f"an exact answer needs {self.capacity:,} messages; {REMEDY}")

    def _unfold(self) -> Trellis:
        """How many contexts narrow evidence leaves shows only now, so the room may have to grow."""
        while True:
            trellis = Trellis.empty(self.lattice, self.capacity)
            if unfold(self.table.trie, self.lattice, self.start, trellis):
                return trellis
            self.capacity *= 2
            self._require_memory()

    def run(self) -> Any:
        is_wide = self.capacity > WORTH_A_THREAD
        if is_wide or (isinstance(self.wish, Best) and self.wish.k > BRIEF_PATHS):
            return interruptibly(self._answer)[0]
        return self._answer()

    def _answer(self) -> Any:
        trellis = self._unfold()
        arrays, cells = (self.table, self.lattice, trellis), trellis.first_cell[-1]
        is_wide = cells > WORTH_A_THREAD
        forward = compiled(forward_backward.forward) if is_wide else forward_backward.forward
        passes = [
            partial(forward, *arrays, np.empty((forward_backward.ROWS, cells)), maximize)
            for maximize in ([False, True] if isinstance(self.wish, Best) else [False])
        ]
        sums, *others = interruptibly(*passes) if is_wide else (each() for each in passes)
        if isinstance(self.wish, Probability):
            return sums.log_scale + math.log10(sums.total) if sums.total else -math.inf
        if not sums.total:
            raise ImpossibleEvidenceError("the model gives the evidence probability zero")
        if not isinstance(self.wish, Best):
            return self._marginals(forward_backward.posteriors(*arrays, sums))
        [maxima] = others
        unit = 10.0 ** (maxima.log_scale - sums.log_scale) / sums.total
        weights, paths = forward_backward.best_paths(*arrays, maxima, self.wish.k)
        return [
            Assignment(self._states(self.lattice.word[path].tolist()), weight * unit)
            for weight, path in zip(weights[::-1], paths[::-1], strict=True)
        ]

    def _marginals(self, posterior: np.ndarray) -> dict[str, np.ndarray]:
        assert isinstance(self.wish, Marginals)
        if set(self.wish.names) - {"options"}:
            raise LmkitError("a lattice has no fixed variables; ask for the marginals of 'options'")
        return {"options": posterior}

    def _states(self, words: list[int]) -> dict[str, int]:
        return {f"W{i + 1}": word for i, word in enumerate(words)}

    def _method(self) -> str:
        passes = {
            Probability: "sum forwards",
            Marginals: "sum forwards, then backwards",
            Best: "sum and maximize forwards, then trace the best paths back",
        }[type(self.wish)]
        return f"Plan: eliminate from left to right, with a message per stored context; {passes}."

    def __str__(self) -> str:
        return (
            f"Evidence: a lattice of {len(self.lattice.end):,} spans with "
            f"{len(self.lattice.word):,} options.\n{self._method()}"
        )


class StepsPlan(LatticePlan):
    """Evidence on W1..Wn is a lattice of a single path, and the answer is about the variables."""

    def __init__(self, table: BackoffTable, start: int, steps: list[Step], wish: Wish[Any]) -> None:
        if not steps:
            raise LmkitError("a query on a chain needs at least one variable")
        self.steps = steps
        self.hidden = [i for i, step in enumerate(steps) if not isinstance(step, int)]
        values = list(map(values_of, steps))
        self.messages = _message_sizes(table.trie, [values_of(start), *values])[1:]
        require_memory(sum(self.messages) * BYTES_PER_CELL, REMEDY)
        super().__init__(table, start, _single_path(steps, values), wish, sum(self.messages))

    def _marginals(self, posterior: np.ndarray) -> dict[str, np.ndarray]:
        assert isinstance(self.wish, Marginals)
        marginals = {}
        for name in self.wish.names or [f"W{i + 1}" for i in self.hidden]:
            place = place_of(name, self.steps)
            options = slice(*self.lattice.first_option[place : place + 2])
            marginals[name] = np.zeros(self.table.trie.word_count)
            marginals[name][self.lattice.word[options]] = posterior[options]
        return marginals

    def _states(self, words: list[int]) -> dict[str, int]:
        return {f"W{i + 1}": words[i] for i in self.hidden}

    def __str__(self) -> str:
        widths = np.diff(self.lattice.first_option)
        lines = [
            f"  W{i + 1}: {widths[i]:,} values, about {self.messages[i]:,} stored contexts"
            for i in self.hidden
        ]
        megabytes = sum(self.messages) * BYTES_PER_CELL / 1e6
        size = f"Largest factor: {max(self.messages):,} entries; {megabytes:,.1f} MB in all."
        return "\n".join([self._method(), *lines, size])


def require_likelihood(is_sound: bool) -> None:
    if not is_sound:
        raise LmkitError("a likelihood must be finite, and not negative")


def place_of(name: str, steps: list[Step]) -> int:
    for place in range(len(steps)):
        if name == f"W{place + 1}":
            return place
    raise LmkitError(f"there is no variable {name!r}; use W1 to W{len(steps)}")


def values_of(step: Step) -> range | np.ndarray:
    """Those that a step allows. A few gaps are filled, as a run of values needs no search."""
    if not isinstance(step, np.ndarray):
        return step if isinstance(step, range) else range(step, step + 1)
    require_likelihood(0 <= step.min() <= step.max() < math.inf)
    allowed = np.flatnonzero(step)
    is_dense = len(allowed) > 0.9 * len(step)
    return range(allowed[0], allowed[-1] + 1) if is_dense else allowed


def _single_path(steps: list[Step], values: list[range | np.ndarray]) -> Lattice:
    first_option = np.cumsum([0, *map(len, values)])
    word, likelihood = np.empty(first_option[-1], np.int64), np.ones(first_option[-1])
    for step, some, first, last in zip(steps, values, first_option, first_option[1:], strict=False):
        word[first:last] = np.arange(some.start, some.stop) if isinstance(some, range) else some
        if isinstance(step, np.ndarray):
            likelihood[first:last] = step[word[first:last]]
    positions = np.arange(len(steps) + 1)
    return Lattice(positions[:-1], positions[1:], first_option, word, likelihood)


def _message_sizes(trie: Trie, steps: list[range | np.ndarray]) -> list[int]:
    """How many stored contexts can end at each step, from the trie's pointers alone.

    The nodes that follow some observed words by some hidden ones are one range, so they are counted
    exactly. Those that go on with an observed word are a small part of them, and are not counted.
    """
    sizes = []
    windows: list[tuple[int, int, int]] = []  # a range of nodes, and how many of them can occur
    for step in steps:
        windows = [(low, high, n) for low, high, n in windows if low < high <= trie.context_count]
        windows.append((ROOT, ROOT + 1, 1))
        if len(step) == 1:
            found = (child(trie, low, int(step[0])) for low, high, _ in windows if high - low == 1)
            windows = [(node, node + 1, 1) for node in found if node != MISSING]
        else:
            rows = [(trie.rows(slice(low, high)), n * len(step)) for low, high, n in windows]
            windows = [(r.start, r.stop, min(r.stop - r.start, most)) for r, most in rows]
        sizes.append(1 + sum(count for _, _, count in windows))
    return sizes
