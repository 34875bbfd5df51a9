"""A Markov chain: where it is after some steps or in the long run, and where it must have been."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lmkit.engine.markov.factor import Transitions
from lmkit.engine.markov.network import STATES, ObservationsPlan, SparseChain
from lmkit.engine.markov.stationary import TOLERANCE, Stationary
from lmkit.engine.markov.trellis import Observations
from lmkit.engine.query import Evidence, Marginals, Probability, Query, Samples
from lmkit.engine.sequences.plan import Paths
from lmkit.models.markov import fitting
from lmkit.models.markov.observed import (
    log_likelihoods_of,
    met_in,
    names_of,
    sequence_of,
    sequences_of,
)
from lmkit.models.markov.states import Distribution, States
from lmkit.models.markov.tables import emissions_of, states_of, transitions_of
from lmkit.runtime.errors import LmkitError, require_positive, require_seed
from lmkit.runtime.kernels import read_only
from lmkit.runtime.memory import require_memory
from lmkit.text.tables import frames


class StatePath(NamedTuple):
    states: list[Any]
    probability: float  # given the observations; for a long path this underflows to 0
    log10: float  # of the path and the observations together


class MarkovChain:
    """Transitions are {state: {next state: probability}}, or a matrix with a row for each state.

    A start is a state, a set of them, a mapping of states to weights, or a list of all weights.
    With `emissions`, as {state: {symbol: probability}} or a matrix, it is a hidden Markov model.

    What is `observed` is a symbol for each step, or a state if there are no emissions, or None.
    Or it is a row for each step with each state's likelihood, or with `log` its natural logarithm.
    """

    def __init__(
        self,
        transitions: Any,
        states: Iterable[Any] | None = None,
        *,
        start: Any = None,
        emissions: Any = None,
        symbols: Iterable[Any] | None = None,
    ) -> None:
        transitions = frames.labelled(transitions)
        self._states = states_of([transitions], states)
        self._adopt(transitions_of(transitions, self._states), start, emissions, symbols)

    @classmethod
    def changing(
        cls,
        steps: Iterable[Any],
        states: Iterable[Any] | None = None,
        *,
        start: Any = None,
        emissions: Any = None,
        symbols: Iterable[Any] | None = None,
    ) -> "MarkovChain":
        """A chain with other transitions for each step, in order."""
        steps = list(map(frames.labelled, steps))
        if not steps:
            raise LmkitError("there are no transitions; give a matrix for each step")
        chain = cls.__new__(cls)
        chain._states = states_of(steps, states)
        dynamics = [transitions_of(step, chain._states) for step in steps]
        chain._adopt(dynamics, start, emissions, symbols)
        return chain

    def _adopt(self, dynamics: Any, start: Any, emissions: Any, symbols: Any) -> None:
        self._dynamics, self._symbols = dynamics, self._states
        self._start = None if start is None else self._states.distribution(start, "the start")
        self._emissions: np.ndarray | None = None
        if emissions is not None:
            self._symbols, self._emissions = emissions_of(emissions, self._states, symbols)
        elif symbols is not None:
            raise LmkitError("symbols name the columns of the emissions; give those too")

    @classmethod
    def fit(
        cls,
        paths: Iterable[Sequence[Any]],
        observed: Iterable[Sequence[Any]] | None = None,
        *,
        prior: float = 1.0,
    ) -> "MarkovChain":
        """By counting, from sequences of states and perhaps of the symbols that they emitted.

        `prior` is added to every count. With none, a state that is never left leads to itself.
        """
        paths = sequences_of(paths)
        states, emitted = met_in(paths, "state"), None
        if any(state is None for path in paths for state in path):
            raise LmkitError("a path has None for a state; learn hidden states with `refit`")
        symbols = States([], "symbol")
        if observed is not None:
            observed = sequences_of(observed)
            if list(map(len, observed)) != list(map(len, paths)):
                raise LmkitError("give one observation for each state of each path")
            symbols = met_in(observed, "symbol")
            emitted = symbols.numbered(list(itertools.chain.from_iterable(observed)))
        size, kinds = len(states.names), len(symbols.names)
        counts = fitting.counted(list(map(states.numbered, paths)), size, emitted, kinds)
        fallback = fitting.Counts(counts.start, sparse.eye_array(size), np.ones((size, kinds)))
        return cls._of(counts.normalised(prior, fallback), states, symbols)

    @classmethod
    def random(
        cls, states: int | Iterable[Any], symbols: int | Iterable[Any], seed: int = 0
    ) -> "MarkovChain":
        """A hidden Markov model to `refit`. Give the states and symbols, or how many there are."""
        own, emitted = names_of(states, "state"), names_of(symbols, "symbol")
        size, kinds = len(own.names), len(emitted.names)
        require_memory(80 * size * (size + kinds), "give fewer states")
        draw = np.random.default_rng(require_seed(seed)).dirichlet
        rows = ((1, size), (size, size), (size, kinds))
        tables = (sparse.csr_array(draw(np.ones(width), count)) for count, width in rows)
        return cls._of(fitting.Counts(*tables), own, emitted)

    def refit(
        self,
        observed: Iterable[Any],
        *,
        rounds: int = 100,
        tolerance: float = 1e-7,
        prior: float = 0.0,
    ) -> "MarkovChain":
        """A chain that makes some sequences of observations likelier, by Baum-Welch from this one.

        It stops once a round moves their log10 probability by at most `tolerance` for each step.
        """
        chain, batch = self, list(map(self._observations, sequences_of(observed)))
        if self.emissions is not None and not all(each.names for each in batch):
            raise LmkitError("emissions are learned from symbols, not from likelihoods")
        kinds = 0 if self.emissions is None else len(self.symbols)
        steps, before = sum(len(each.rows) for each in batch), -math.inf
        for _ in range(require_positive("rounds", rounds)):
            fallback = fitting.Counts(
                chain.network().first()[None], chain.transitions, chain.emissions
            )
            if kinds:
                batch = [each._replace(log_likelihoods=chain._log_emissions) for each in batch]
            counts, log10 = fitting.expected(chain.network(), batch, kinds)
            chain = self._of(counts.normalised(prior, fallback), self._states, self._symbols)
            if abs(log10 - before) <= tolerance * steps:
                break
            before = log10
        return chain

    @classmethod
    def _of(cls, tables: fitting.Counts, states: States, symbols: States) -> "MarkovChain":
        start, transitions, emissions = tables
        names = None if emissions is None else symbols.names
        start = start.toarray()[0]
        return cls(transitions, states.names, start=start, emissions=emissions, symbols=names)

    @property
    def states(self) -> Sequence[Any]:
        return self._states.names

    @property
    def symbols(self) -> Sequence[Any]:
        """What can be observed: the columns of `emissions`, or else the states."""
        return self._symbols.names

    @property
    def start(self) -> np.ndarray | None:
        return None if self._start is None else read_only(self._start)

    @property
    def emissions(self) -> np.ndarray | None:
        return None if self._emissions is None else read_only(self._emissions)

    @property
    def transitions(self) -> sparse.csr_array:
        if not isinstance(self._dynamics, Transitions):
            raise LmkitError("changing dynamics have no one matrix of transitions")
        return self._dynamics.matrix().tocsr()

    def after(
        self, steps: int, start: Any = None, given: Mapping[int, Any] | None = None
    ) -> Distribution:
        """The distribution after some steps, given what was seen at any others: {step: state}."""
        [probabilities] = self.pose(steps, start, given).run().values()
        return Distribution(self._states, probabilities)

    def stationary(self, start: Any = None, tolerance: float = TOLERANCE) -> Distribution:
        """The long-run share of time in each state. A start is needed only where it matters."""
        return Distribution(self._states, *self.pose_stationary(start, tolerance).run())

    def pose(
        self, steps: int, start: Any = None, given: Mapping[int, Any] | None = None
    ) -> Query[Evidence, Any]:
        """The engine query behind `after`."""
        evidence = {
            _variable(step): self._states.weights(seen, f"the evidence on step {step}")
            for step, seen in (given or {}).items()
        }
        return Query(self.network(start), evidence, Marginals((_variable(steps),)))

    def pose_stationary(
        self, start: Any = None, tolerance: float = TOLERANCE
    ) -> Query[Evidence, Any]:
        """The engine query behind `stationary`."""
        return Query(self.network(start), {}, Stationary(tolerance))

    def score(self, observed: Any, *, log: bool = False) -> float:
        """log10 of the probability of the observations, or -inf."""
        return Query(self.network(), self._observations(observed, log), Probability()).run()

    def posteriors(self, observed: Any, *, log: bool = False) -> np.ndarray:
        """A row for each step: the probability of each state, given all the observations."""
        return self.pose_observed(observed, log=log).run()[STATES]

    def decode(self, observed: Any, *, log: bool = False) -> StatePath:
        """The likeliest path of states (Viterbi)."""
        return self.candidates(observed, 1, log=log)[0]

    def candidates(self, observed: Any, k: int = 5, *, log: bool = False) -> list[StatePath]:
        """The k likeliest paths of states, likeliest first."""
        network = self.network()
        plan = ObservationsPlan(network, self._observations(observed, log), Paths(k))
        total, paths = plan.run_with_probability()
        return [
            StatePath(
                self._states.named(network.links.target[links]), min(10**own, 1.0), own + total
            )
            for own, links in paths
        ]

    def sample(
        self, observed: Any, count: int = 1, *, seed: int | None = None, log: bool = False
    ) -> list[list[Any]]:
        """Paths of states, drawn from their posterior given the observations."""
        query = Query(self.network(), self._observations(observed, log), Samples(count, seed))
        return self._states.named(query.run()[STATES].T)

    def generate(self, steps: int, *, seed: int | None = None) -> tuple[list[Any], list[Any]]:
        """A random path of so many states, and what is observed of each."""
        random = np.random.default_rng(None if seed is None else require_seed(seed))
        require_memory(64 * require_positive("steps", steps), "generate fewer steps")
        nothing = Observations(np.zeros((1, len(self.states))), np.zeros(steps, np.int64))
        path = Query(self.network(), nothing, Samples(1, random)).run()[STATES][:, 0]
        emitted = path.copy()
        for state, row in enumerate(() if self.emissions is None else self.emissions):
            emitted[path == state] = random.choice(len(row), (path == state).sum(), p=row)
        return self._states.named(path), self._symbols.named(emitted)

    def pose_observed(self, observed: Any, *, log: bool = False) -> Query[Observations, Any]:
        """The engine query behind `posteriors`."""
        return Query(self.network(), self._observations(observed, log), Marginals())

    def network(self, start: Any = None) -> SparseChain:
        if start is None:
            return self._network
        return SparseChain(
            self._dynamics, self.states, self._states.distribution(start, "the start")
        )

    @cached_property
    def _network(self) -> SparseChain:
        return SparseChain(self._dynamics, self.states, self._start)

    def _observations(self, observed: Any, log: bool = False) -> Observations:
        columns = dict(frames.columns(observed)) if frames.is_frame(observed) else {}
        if columns and all(state in columns for state in self.states):
            observed = np.column_stack([columns[state] for state in self.states])
        observed = sequence_of(observed)
        if isinstance(observed[0], list | np.ndarray):
            table = log_likelihoods_of(observed, len(self.states), log)
            return Observations(table, np.arange(len(table)))
        if log:
            raise LmkitError("`log` is for likelihoods; give a row of them for each step")
        rows = self._symbols.numbered(observed)
        if self.emissions is not None:
            return Observations(self._log_emissions, rows, self._symbol_names)
        seen, rows = np.unique(rows, return_inverse=True)
        require_memory(16 * len(seen) * len(self.states), "give a shorter sequence")
        fits = (seen[:, None] == np.arange(len(self.states))) | (seen[:, None] == len(self.states))
        return Observations(np.where(fits, 0.0, -np.inf), rows)

    @cached_property
    def _log_emissions(self) -> np.ndarray:
        """A row for each symbol, and one for a step at which none was seen."""
        assert self.emissions is not None
        with np.errstate(divide="ignore"):
            return np.log(np.vstack([self.emissions.T, np.ones(len(self.states))]), order="C")

    @cached_property
    def _symbol_names(self) -> list[str]:
        return [*map(str, self.symbols), ""]

    def __repr__(self) -> str:
        emitted = "" if self.emissions is None else f" that emit {len(self.symbols):,} symbols"
        return f"<MarkovChain of {len(self.states):,} states{emitted}>"


def _variable(step: Any) -> str:
    whole = isinstance(step, int | np.integer) or (isinstance(step, float) and step.is_integer())
    if not whole or step < 0:
        raise LmkitError(f"a number of steps is a whole number from 0 up, not {step!r:.60}")
    return f"S{int(step)}"
