"""The fast unfolding of a backoff table, by which wide blanks are exact; and the plan for steps."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lmkit.engine.chain import forward_backward
from lmkit.engine.chain.backoff import BackoffTable
from lmkit.engine.chain.trellis import Trellis, unfold
from lmkit.engine.chain.trie import MISSING, ROOT, Trie, child
from lmkit.engine.query import Best, Wish
from lmkit.engine.sequences.lattice import EMPTY, Lattice, require_likelihood
from lmkit.engine.sequences.network import LatticePlan, Unfolding
from lmkit.engine.sequences.plan import Passes, Path, Paths
from lmkit.runtime.compiler.tiering import compiled
from lmkit.runtime.errors import LmkitError, QueryTooLargeError
from lmkit.runtime.memory import require_memory
from lmkit.runtime.parallel.threads import interruptibly

Step = int | range | np.ndarray

WORTH_A_THREAD = 100_000  # cells
BYTES_PER_CELL = 80  # the cell, its arcs, and the messages of two passes
MOST_PATHS = 100_000
BRIEF_PATHS = 100  # so many are traced before Ctrl-C is missed
BYTES_PER_PATH_STEP = 150
REMEDY = "leave fewer words hidden, above all next to each other, or use a smaller model"


class Elimination:
    """Unfolds a message for each stored context. A machine would take an arc for each of those
    and each word, which for two blanks is the square of the vocabulary."""

    def __init__(self, table: BackoffTable, start: int, messages: list[int] | None = None) -> None:
        """`messages` has their number at each position, if that can be foreseen."""
        self.table, self.start, self.messages = table, start, messages
        require_memory(sum(messages or ()) * BYTES_PER_CELL, REMEDY)

    @classmethod
    def of_steps(
        cls, table: BackoffTable, start: int, values: list[range | np.ndarray]
    ) -> "Elimination":
        return cls(table, start, _message_sizes(table.trie, [values_of(start), *values])[1:])

    @staticmethod
    def takes(lattice: Lattice) -> bool:
        """Whether each span has words, and they ascend."""
        descents = np.flatnonzero(np.diff(lattice.word) <= 0) + 1
        is_full = np.diff(lattice.first_option).all() and EMPTY not in lattice.word
        return bool(is_full and np.isin(descents, lattice.first_option).all())

    def summed(self, lattice: Lattice, wish: Wish[Any]) -> Passes:
        ranks = wish.k if isinstance(wish, Best | Paths) else 0
        if ranks > BRIEF_PATHS:
            _require_few_paths(lattice, ranks)
        cells = sum(self.messages or ())
        capacity = (cells + cells // 2 or 16 * len(lattice.word)) + 256 * len(lattice.end) + 8
        # How many contexts narrow evidence leaves shows only now, so the room may have to grow.
        while True:
            require_memory(capacity * BYTES_PER_CELL, REMEDY)
            if capacity >= 2**31:
                raise QueryTooLargeError(f"an exact answer needs {capacity:,} messages; {REMEDY}")
            trellis = Trellis.empty(lattice, capacity)
            unfolding = partial(unfold, self.table.trie, lattice, self.start, trellis)
            if _heeding(capacity > WORTH_A_THREAD, unfolding):
                return _CellPasses(self.table, lattice, trellis, ranks > 0)
            capacity *= 2

    def describe_method(self, passes: str) -> str:
        text = f"Plan: eliminate from left to right, with a message per stored context; {passes}."
        if self.messages:
            megabytes = sum(self.messages) * BYTES_PER_CELL / 1e6
            text += f"\nLargest factor: {max(self.messages):,} entries; {megabytes:,.1f} MB in all."
        return text


class _CellPasses:
    def __init__(
        self, table: BackoffTable, lattice: Lattice, trellis: Trellis, ranks: bool
    ) -> None:
        """If paths are to be ranked, the maxima are found beside the sums, on a second thread."""
        self.arrays, cells = (table, lattice, trellis), trellis.first_cell[-1]
        self.is_wide = cells > WORTH_A_THREAD
        forward = compiled(forward_backward.forward) if self.is_wide else forward_backward.forward
        passes = [
            partial(forward, *self.arrays, np.empty((forward_backward.ROWS, cells)), maximize)
            for maximize in [False, True][: 1 + ranks]
        ]
        done = interruptibly(*passes) if self.is_wide else [each() for each in passes]
        self.sums, self.maxima = done[0], done[-1]
        total = self.sums.total
        self.log10 = self.sums.log_scale + math.log10(total) if total else -math.inf

    def posteriors(self, _options: int) -> np.ndarray:
        return _heeding(self.is_wide, partial(forward_backward.posteriors, *self.arrays, self.sums))

    def best(self, k: int) -> list[Path]:
        trace = partial(forward_backward.best_paths, *self.arrays, self.maxima, min(k, MOST_PATHS))
        weights, paths = _heeding(self.is_wide or k > BRIEF_PATHS, trace)
        return [
            Path(math.log10(weight) + self.maxima.log_scale - self.log10, np.array(path))
            for weight, path in zip(weights[::-1], paths[::-1], strict=True)
        ]

    def draw(self, count: int, random: "np.random.Generator") -> np.ndarray:
        first_cell = self.arrays[2].first_cell
        last = np.maximum(self.sums.mass[first_cell[-2] :], 0)
        ends = first_cell[-2] + random.choice(len(last), count, p=last / last.sum())
        chances = random.random((len(first_cell) - 2, count))
        work = partial(forward_backward.draw, *self.arrays, self.sums, ends, chances)
        return _heeding(self.is_wide or count > BRIEF_PATHS, work)


def _heeding(is_long: bool, work: Callable[[], Any]) -> Any:
    """A long call to a kernel would be deaf to Ctrl-C, and a short one is not worth a thread."""
    return interruptibly(work)[0] if is_long else work()


def _require_few_paths(lattice: Lattice, k: int) -> None:
    start, end, first_option, *_ = lattice
    paths = [1] + [0] * end[-1]  # that reach each position, up to k
    for source, target, width in zip(start, end, np.diff(first_option).tolist(), strict=True):
        paths[target] = min(paths[target] + paths[source] * width, k)
    if paths[-1] > MOST_PATHS:
        raise QueryTooLargeError(
            f"at most {MOST_PATHS:,} answers are ranked for several hidden words; ask for fewer"
        )
    require_memory(paths[-1] * len(paths) * BYTES_PER_PATH_STEP, "ask for fewer answers")


class StepsPlan(LatticePlan):
    """Evidence on W1..Wn is a lattice of a single path, and the answer is about the variables."""

    def __init__(
        self,
        unfolding_of: Callable[[list[range | np.ndarray]], Unfolding],
        word_count: int,
        steps: list[Step],
        wish: Wish[Any],
    ) -> None:
        if not steps:
            raise LmkitError("a query on a chain needs at least one variable")
        self.steps, self.word_count, values = steps, word_count, list(map(values_of, steps))
        self.hidden = {f"W{i + 1}": i for i, step in enumerate(steps) if not isinstance(step, int)}
        unfolding = unfolding_of(values)
        require_memory(16 * sum(map(len, values)), REMEDY)
        super().__init__(unfolding, _single_path(steps, values), wish)

    def _require_variables(self, names: tuple[str, ...]) -> None:
        for name in names:
            place_of(name, self.steps)

    def _marginals(self, passes: Passes, names: tuple[str, ...]) -> dict[str, np.ndarray]:
        posterior, marginals = passes.posteriors(len(self.lattice.word)), {}
        for name in names or self.hidden:
            place = self.hidden[name] if name in self.hidden else place_of(name, self.steps)
            options = slice(*self.lattice.first_option[place : place + 2])
            marginals[name] = np.zeros(self.word_count)
            marginals[name][self.lattice.word[options]] = posterior[options]
        return marginals

    def _states(self, options: np.ndarray) -> dict[str, int]:
        words = self.lattice.word[options].tolist()
        return {name: words[place] for name, place in self.hidden.items()}

    def _samples(self, options: np.ndarray) -> dict[str, np.ndarray]:
        words = self.lattice.word[options[-len(self.steps) :]]
        return {name: words[place] for name, place in self.hidden.items()}

    def __str__(self) -> str:
        method, *rest = self.unfolding.describe_method(self._passes()).splitlines()
        widths = np.diff(self.lattice.first_option)
        lines = [f"  {name}: {widths[place]:,} values" for name, place in self.hidden.items()]
        return "\n".join([method, *lines, *rest])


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
