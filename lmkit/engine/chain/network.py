"""A network of one repeated slice: each of W1, W2, ... depends on the few before it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.drawing import Drawing
from lmkit.display.tables import Described
from lmkit.engine.chain import backoff, best_next
from lmkit.engine.chain.automaton import Contexts
from lmkit.engine.chain.backoff import BackoffFactor, BackoffTable
from lmkit.engine.chain.cards import observed_cards, step_cards
from lmkit.engine.chain.elimination import Elimination, StepsPlan
from lmkit.engine.chain.endings import EndingsPlan, Openings
from lmkit.engine.chain.joint import ConditioningPlan
from lmkit.engine.chain.separation import MOST_COMBINED, SeparatedPlan, independent_parts
from lmkit.engine.query import (
    Assignment,
    Batch,
    Best,
    Joint,
    Marginals,
    Plan,
    Probability,
    Samples,
    Wish,
)
from lmkit.engine.sequences.lattice import Lattice, Lattices, require_likelihood
from lmkit.engine.sequences.network import LatticePlan, Transducer, Unfolding
from lmkit.engine.sequences.plan import BatchPlan
from lmkit.engine.sequences.unfolding import NO_BEAM, Beam
from lmkit.engine.table import log10
from lmkit.engine.top_k import largest
from lmkit.engine.variables import Variable
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError, require_positive
from lmkit.runtime.kernels import bound, specialized
from lmkit.runtime.memory import require_memory
from lmkit.runtime.parallel.threads import pieces

MANY_WORDS = 5000  # with fewer, neither `best_next` nor a `SeparatedPlan` saves time


class Slice(NamedTuple):
    """One variable, with its parents set and not observed: how likely they are has no bearing."""

    parents: Sequence[int]  # fewer than order - 1 give what the factor backs off to
    step: range | np.ndarray


class Chain:
    """All slices share one backoff table, so a plan serves every length. Evidence is one of:

    - an int32 array of observed sequences, each opened by the mark `start`, or a `Batch` of those;
    - a list with a `Step` for each of W1..Wn: a value, a range of values, or a likelihood;
    - a `Slice`;
    - `Openings`, for the best whole sequences;
    - a `Lattice`, whose marginals are those of its "options";
    - a list of lattices or of lists of steps, which gets a list of answers;
    - `Lattices`, for a `Mixture`.

    Variables after the last evidence are barren, and so are never made.
    """

    def __init__(
        self, table: BackoffTable, states: Sequence[str], start: int, beam: Beam = NO_BEAM
    ) -> None:
        self.table, self.states, self.start, self.beam = table, states, start, beam
        self.order, self.word_count = table.trie.order, table.trie.word_count

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.table, self.states, self.start, self.beam)

    def with_beam(self, width: int, margin: float = 20.0) -> "Chain":
        """The same, but a lattice or several hidden words keep only the best paths; see `Beam`."""
        if not 0 < margin < math.inf:
            raise LmkitError(f"a beam's margin is a positive number of nats, not {margin!r}")
        beam = Beam(min(require_positive("width", width), NO_BEAM.width), float(margin))
        return type(self)(self.table, self.states, self.start, beam)

    def plan(
        self, evidence: np.ndarray | Batch | Sequence[Any] | Lattice | Lattices, wish: Wish[Any]
    ) -> Plan[Any]:
        if isinstance(wish, Samples):
            require_memory(8 * min(wish.count, 10**30), "draw fewer samples")
        if isinstance(evidence, (np.ndarray, Batch)):
            if not isinstance(wish, Probability):
                raise LmkitError("every variable is observed, so only Probability can be asked")
            return ProductPlan(self, evidence)
        if isinstance(evidence, Slice):
            if not isinstance(wish, (Best, Marginals, Samples)):
                raise LmkitError(f"a slice of a chain cannot answer {type(wish).__name__}")
            parents = [self._checked(parent) for parent in evidence.parents[-self.order :]]
            return SlicePlan(self, parents, self._checked(evidence.step), [], wish, is_set=True)
        if isinstance(evidence, Openings):
            return self._endings(evidence, wish)
        if isinstance(evidence, Lattice):
            lattice = evidence.checked(self.word_count)
            is_fast = self._eliminates and Elimination.takes(lattice)
            unfolding = Elimination(self.table, self.start) if is_fast else self.transducer
            return LatticePlan(unfolding, lattice, wish)
        if isinstance(evidence, Lattices):
            return self.transducer.plan(evidence, wish)
        if _is_list_of_queries(evidence):
            return BatchPlan([self.plan(each, wish) for each in evidence])
        size = self.word_count  # most steps are plain values, and need no call
        steps: list[Any] = [
            s if type(s) is int and 0 <= s < size else self._checked(s) for s in evidence
        ]
        hidden = [i for i, step in enumerate(steps) if not isinstance(step, int)]
        if not hidden and isinstance(wish, Probability):
            return ProductPlan(self, np.array([self.start, *steps], np.int32))
        if len(hidden) == 1:
            [place] = hidden
            if isinstance(wish, (Best, Samples)) or (
                isinstance(wish, Marginals) and set(wish.names) <= {f"W{place + 1}"}
            ):
                history = [self.start, *steps[:place]]
                return SlicePlan(self, history, steps[place], steps[place + 1 :], wish)
        if isinstance(wish, Joint):
            return ConditioningPlan(self, self.word_count, steps, wish.names)
        if isinstance(wish, Best) and wish.k <= MOST_COMBINED and size >= MANY_WORDS:
            parts = independent_parts(steps, hidden, self.order - 1, self._can_open)
            if len(parts) > 1:
                return SeparatedPlan(self, steps, parts, wish)
        return StepsPlan(self._unfolding_of, size, steps, wish)

    def _endings(self, evidence: Openings, wish: Wish[Any]) -> Plan[Any]:
        return EndingsPlan(self.table, self.start, evidence, wish)

    @property
    def _eliminates(self) -> bool:
        return self.beam == NO_BEAM

    def _unfolding_of(self, values: list[range | np.ndarray]) -> Unfolding:
        if self._eliminates and all(map(len, values)):
            return Elimination.of_steps(self.table, self.start, values)
        return self.transducer

    @cached_property
    def transducer(self) -> Transducer:
        machine = Contexts(self.table)
        return Transducer.of(machine, machine.after(self.start), self.beam)

    def _can_open(self, words: list[int]) -> bool:
        return self.plan(words, Probability()).run() > -math.inf

    def describe(self, evidence: Any) -> str:
        """The observed words, with `_` for each hidden one."""
        if _is_compound(evidence):
            return type(evidence).__name__
        steps = map(self._checked, evidence)
        return " ".join(self.states[step] if isinstance(step, int) else "_" for step in steps)

    def draw(self, evidence: Any, names: tuple[str, ...] = ()) -> Drawing:
        """The words in a row, with the posteriors of the named ones, or of all that are hidden."""
        if _is_compound(evidence):
            raise LmkitError("a batch, a slice or a lattice cannot be drawn; pose one text")
        if not isinstance(evidence, np.ndarray):
            steps = list(map(self._checked, evidence))
            if not all(isinstance(step, int) for step in steps):
                posteriors = self.plan(steps, Marginals(names)).run()
                return Drawing(step_cards(self.states, self.order, steps, posteriors), True)
            evidence = np.array([self.start, *steps], np.int32)
        factors = self.values(evidence)
        return Drawing(observed_cards(self.states, self.order, self.start, evidence, factors), True)

    def unroll(self, length: int) -> list[BackoffFactor]:
        """The factors of W1..Wn, to build a general network from."""
        words = [Variable(f"W{i + 1}", self.states) for i in range(length)]
        return [
            BackoffFactor(
                word,
                tuple(words[max(i - self.order + 1, 0) : i]),
                self.table,
                opening=(self.start,) if i < self.order - 1 else (),
            )
            for i, word in enumerate(words)
        ]

    def _checked(self, step: Any) -> Any:
        size = self.word_count
        if isinstance(step, range):
            fits = step.step == 1 and 0 <= step.start <= step.stop <= size
        elif isinstance(step, np.ndarray):
            fits = step.shape == (size,)
        else:
            step = int(step)
            fits = 0 <= step < size
        if not fits:
            raise LmkitError(f"the evidence {step!r} does not fit a variable of {size:,} states")
        return step

    @cached_property
    def log_probability(self) -> Any:
        return specialized(backoff.log_probability, self.table, np.empty(0, np.int32), self.start)

    # What the plans with at most one hidden variable ask of the factor, and so of another kind too.

    def log_probabilities(self, batch: Batch) -> np.ndarray:
        return backoff.log_probabilities(self.table, *batch, self.start)

    def values(self, words: np.ndarray) -> np.ndarray:
        return backoff.factor_values(self.table, words, self.start)[0]

    def factors(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, nodes = backoff.factor_values(self.table, words, self.start)
        return values, self.table.trie.lengths(nodes)

    def next_row(self, history: np.ndarray) -> np.ndarray:
        return backoff.next_row(self.table, history)

    def best_next(self, history: np.ndarray, k: int) -> list[tuple[int, float]]:
        """The largest of `next_row`, as shares of it; or none, if that takes the whole row."""
        is_quicker = k <= best_next.MOST_WORDS and self.word_count >= MANY_WORDS
        return self._best_next(history, k) if is_quicker else []

    @cached_property
    def _best_next(self) -> Any:
        return bound(
            best_next.best_next, best_next.Summaries.of(self.table), np.empty(0, np.int32), 0
        )

    def likelihoods(
        self, history: np.ndarray, following: np.ndarray, baseline: np.ndarray
    ) -> np.ndarray:
        return backoff.likelihoods(self.table, history, following, baseline)


def _is_list_of_queries(evidence: Sequence[Any]) -> bool:
    return len(evidence) > 0 and isinstance(evidence[0], (list, Lattice))


def _is_compound(evidence: Any) -> bool:
    return isinstance(
        evidence, Batch | Slice | Openings | Lattice | Lattices
    ) or _is_list_of_queries(evidence)


@dataclass(slots=True, repr=False)
class ProductPlan(Described):
    """With every variable observed, each factor is a number, and the answer is their product."""

    chain: Chain
    evidence: np.ndarray | Batch

    def run(self) -> Any:
        chain, evidence = self.chain, self.evidence
        if not isinstance(evidence, Batch):
            return chain.log_probability(chain.table, evidence, chain.start)
        return chain.log_probabilities(evidence)

    @property
    def words(self) -> np.ndarray:
        return self.evidence.values if isinstance(self.evidence, Batch) else self.evidence

    def factors(self) -> tuple[np.ndarray, np.ndarray]:
        """The factor of each observed value, and the length of the stored n-gram behind it."""
        return self.chain.factors(self.words)

    def shares(self) -> np.ndarray:
        """log10 of the factor of each observed value; 0 for a start mark."""
        return log10(self.chain.values(self.words))

    def lengths(self) -> np.ndarray:
        """The length of the stored n-gram behind each factor."""
        return self.factors()[1]

    def __str__(self) -> str:
        chain, words, lengths = self.chain, self.words, self.lengths()
        parents = f"each depends on the {chain.order - 1} before it"
        lines = [
            f"Network: a chain W1, W2, ... over {len(chain.states):,} values; "
            f"{parents if chain.order > 1 else 'all are independent'}.",
            "Plan: every variable is observed, so multiply the factors.",
            f"  {'log10':>9}  {'stored':<8} factor",
        ]
        seen: list[str] = []
        for word, share, length in zip(words.tolist(), self.shares(), lengths, strict=True):
            if word == chain.start:
                seen = [chain.states[word]]
                continue
            context = seen[max(len(seen) - chain.order + 1, 0) :]
            given = f" | {' '.join(context)}" if context else ""
            factor = f"P(W{len(seen)} = {chain.states[word]}{given})"
            lines.append(f"  {share:9.4f}  {f'{length}-gram':<8} {factor}")
            seen.append(chain.states[word])
        return "\n".join(lines)


@dataclass(slots=True, repr=False)
class SlicePlan(Described):
    """With one variable hidden, its posterior is the product of slices of the factors that hold it.

    The other factors are constants, and are pruned. The few best last words need no whole slice.
    """

    chain: Chain
    history: list[int]
    hidden: range | np.ndarray
    following: list[int]
    wish: Best | Marginals | Samples
    is_set: bool = False  # whether the history is taken as it is, though it may be impossible

    def _weights(self, history: np.ndarray, possible: bool) -> np.ndarray:
        weights = self.chain.next_row(history)
        if self.following:
            following = np.array(self.following, np.int32)
            baseline = self.chain.values(following)
            weights = weights * self.chain.likelihoods(history, following, baseline)
            possible &= bool(baseline[self.chain.order - 1 :].all())
        if not possible:
            raise ImpossibleEvidenceError("the model gives the evidence probability zero")
        if isinstance(self.hidden, np.ndarray):
            in_place = weights.dtype == self.hidden.dtype
            return np.multiply(weights, self.hidden, out=weights if in_place else None)
        weights[: self.hidden.start] = weights[self.hidden.stop :] = 0
        return weights

    def run(self) -> Any:
        chain, name = self.chain, f"W{len(self.history)}"
        history = np.array(self.history, np.int32)
        possible = (
            self.is_set or chain.log_probability(chain.table, history, chain.start) > -math.inf
        )
        is_free = isinstance(self.hidden, range) and len(self.hidden) == chain.word_count
        is_next = possible and is_free and not self.following
        if is_next and isinstance(self.wish, Best):
            ranked = chain.best_next(history, self.wish.k)
            if ranked:
                return [Assignment({name: word}, share) for word, share in ranked]
        return answer_from(self._weights(history, possible), name, self.wish)

    def __str__(self) -> str:
        hidden, order = len(self.history), self.chain.order
        factors = [
            f"P(W{i} | {', '.join(f'W{j}' for j in range(max(i - order + 1, 1), i))})"
            for i in range(hidden, hidden + min(len(self.following) + 1, order))
        ]
        return (
            f"Plan: only W{hidden} is hidden, so prune the factors that do not hold it, and multiply "
            f"the evidence on it by {' '.join(factors).replace(' | )', ')')}.\n"
            f"Largest factor: {len(self.chain.states):,} entries."
        )


def answer_from(weights: np.ndarray, name: str, wish: Best | Marginals | Samples) -> Any:
    """From the product of all the factors that hold the one hidden variable."""
    total = float(weights.sum())
    require_likelihood(0 <= total < math.inf)
    if not total:
        raise ImpossibleEvidenceError(f"no value of {name} fits the evidence")
    match wish:
        case Best(k):
            best = largest(weights, k)
            return [Assignment({name: word}, float(weights[word]) / total) for word in best]
        case Marginals():
            return {name: weights / np.float64(total)}
        case Samples(count, seed):
            bounds = np.cumsum(weights, dtype=np.float64)
            random, drawn = np.random.default_rng(seed), np.empty(count, np.int64)
            for some in pieces(0, count, 1 << 20):  # Ctrl-C is seen between them
                draws = random.random(some.stop - some.start) * bounds[-1]
                drawn[some] = np.searchsorted(bounds, draws, "right")
            return {name: drawn}
