"""A network of states S0, S1, ..., each depending on the one before through a sparse factor."""

import itertools
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from lmkit.display.drawing import Drawing
from lmkit.engine.markov.cards import MOST_STEPS, long_run_cards, step_cards
from lmkit.engine.markov.factor import Transitions
from lmkit.engine.markov.stationary import Stationary, StationaryPlan
from lmkit.engine.markov.steps import CALL_COST, Stride, StridesPlan
from lmkit.engine.markov.trellis import BYTES_PER_NODE, LinkPasses, Links, Observations
from lmkit.engine.query import Evidence, Marginals, Plan, Probability, Samples, Wish
from lmkit.engine.sequences.plan import BatchPlan, SequencePlan
from lmkit.engine.table import as_weights
from lmkit.engine.variables import Variable
from lmkit.runtime.errors import LmkitError, QueryTooLargeError
from lmkit.runtime.memory import require_memory

STATES, LINKS = "states", "links"
FEW_TIMES = 16  # for which strides are quicker than laying out a trellis
REMEDY = "give a shorter sequence, or ask about a few named steps"


class SparseChain:
    """The dynamics are one factor for all steps, or a list with one for each step.

    Evidence maps names such as "S3" to a state's number or to a likelihood; paths end with the
    last of those. Or it is `Observations`, or a list of them. Then the answer is one array,
    "states", with a row for each step; and the marginals of "links" count how often each is taken.

    Without a `start`, only the stationary distribution can be asked, and only if it is unique.
    """

    def __init__(
        self,
        dynamics: Transitions | Sequence[Transitions],
        states: Sequence[Any],
        start: np.ndarray | None = None,
    ) -> None:
        self.dynamics, self.states, self.start = dynamics, states, start

    def plan(
        self, evidence: Evidence | Observations | list[Observations], wish: Wish[Any]
    ) -> Plan[Any]:
        if isinstance(wish, Stationary):
            if not isinstance(self.dynamics, Transitions):
                raise LmkitError(
                    "changing dynamics have no stationary distribution; ask about a given step"
                )
            if evidence:
                raise LmkitError("the stationary distribution takes no evidence; give a start")
            return StationaryPlan(self.dynamics, self.start, wish)
        if isinstance(evidence, list):
            return BatchPlan([self.plan(each, wish) for each in evidence])
        if isinstance(evidence, Observations):
            return ObservationsPlan(self, evidence, wish)
        likelihoods = self._likelihoods(evidence)
        asked = set(map(_time, wish.names)) if isinstance(wish, Marginals) else set()
        times = sorted({0, *asked, *likelihoods})
        if (asked or isinstance(wish, Probability)) and self._is_strided(times):
            legs = {stop: self.strides(start, stop) for start, stop in itertools.pairwise(times)}
            return StridesPlan(self.first(), {0: []} | legs, likelihoods, asked)
        if not evidence and not asked:
            raise LmkitError("a Markov chain has no end; name the variables, such as S3")
        observed = {_time(name) for name, each in evidence.items() if np.ndim(each) == 0}
        return NamedStepsPlan(self, likelihoods, observed, times[-1] + 1, wish)

    def _is_strided(self, times: list[int]) -> bool:
        """Whether to go straight from each of some times to the next, and not step by step."""
        factors = self._factors
        work = (times[-1] + 1) * max(each.links.nnz + each.size for each in factors)
        is_far = len(times) <= FEW_TIMES or work > CALL_COST * len(times)
        return is_far or any(each.jumps.any() for each in factors)

    @property
    def _factors(self) -> Sequence[Transitions]:
        return [self.dynamics] if isinstance(self.dynamics, Transitions) else self.dynamics

    @cached_property
    def links(self) -> Links:
        return Links.of(self.first(), [each.matrix() for each in self._factors])

    def draw(self, evidence: Any, names: tuple[str, ...] = ()) -> Drawing:
        """The steps in a row, with the posteriors of the named ones, or of all that are drawn."""
        seen: dict[int, Any]
        if isinstance(evidence, list):
            raise LmkitError("a batch cannot be drawn; pose one sequence")
        if isinstance(evidence, Observations):
            table, rows, emitted = evidence
            times = sorted({*range(min(len(rows), MOST_STEPS)), len(rows) - 1})
            seen = {t: emitted[rows[t]] if emitted else np.exp(table[rows[t]]) for t in times}
            seen = {time: seen[time] for time in times if table[rows[time]].any()}
            every = self.plan(evidence, Marginals()).run()[STATES]
            posteriors = {time: every[time] for time in times}
        elif evidence or names:
            seen = self._likelihoods(evidence)
            times = sorted({0, *seen, *map(_time, names)})
            found = self.plan(evidence, Marginals(tuple(f"S{time}" for time in times))).run()
            posteriors = {_time(name): posterior for name, posterior in found.items()}
        else:
            shares, _ = self.plan({}, Stationary()).run()
            return Drawing(long_run_cards(self.states, shares), True)
        return Drawing(step_cards(self.states, times, seen, posteriors), True)

    def first(self) -> np.ndarray:
        if self.start is None:
            raise LmkitError("the answer depends on where the chain starts; give a start")
        return self.start

    def strides(self, start: int, stop: int) -> list[Stride]:
        """What leads from one time to a later one."""
        if isinstance(self.dynamics, Transitions):
            return [Stride(self.dynamics, stop - start)]
        if stop > len(self.dynamics):
            raise LmkitError(
                f"the dynamics cover {len(self.dynamics):,} steps, not {stop:,}; "
                "give a matrix for each step"
            )
        return [Stride(transitions, 1) for transitions in self.dynamics[start:stop]]

    def _likelihoods(self, evidence: Evidence) -> dict[int, np.ndarray]:
        return {_time(name): self._likelihood(name, each) for name, each in evidence.items()}

    def _likelihood(self, name: str, finding: Any) -> np.ndarray:
        if isinstance(finding, int | np.integer):
            if not 0 <= finding < len(self.states):
                raise LmkitError(f"{name} has states 0 to {len(self.states) - 1}, not {finding}")
            finding = np.arange(len(self.states)) == finding
        return as_weights(finding, [Variable(name, self.states)], f"the likelihood of {name}")


def _time(name: str) -> int:
    if not re.fullmatch("S(0|[1-9][0-9]*)", name):
        raise LmkitError(f"there is no variable {name!r}; a Markov chain has S0, S1, ...")
    return int(name[1:])


class ObservationsPlan(SequencePlan):
    def __init__(self, chain: SparseChain, observations: Observations, wish: Wish[Any]) -> None:
        super().__init__(wish)
        (table, rows, _), size = observations, len(chain.states)
        if not (
            len(rows) and table.shape[1:] == (size,) and 0 <= rows.min() <= rows.max() < len(table)
        ):
            raise LmkitError(f"give one step or more, each with a likelihood for {size:,} states")
        _require_room(chain, len(rows), wish)
        self.chain, self.links, self.observations = chain, chain.links, observations

    def _forward(self) -> LinkPasses:
        return LinkPasses(self.links, self.observations)

    def _marginals(self, passes: LinkPasses, names: tuple[str, ...]) -> dict[str, np.ndarray]:
        if set(names) - {STATES, LINKS}:
            raise LmkitError(f"ask for the marginals of {STATES!r} or {LINKS!r}, not of {names}")
        nodes, links = passes.pass_back(len(self.links.chance) * (LINKS in names))
        found = {STATES: nodes[1:].reshape(-1, len(self.chain.states)), LINKS: links}
        return {name: found[name] for name in names or [STATES]}

    def _states(self, options: np.ndarray) -> dict[str, int]:
        return {f"S{time}": state for time, state in enumerate(self.links.target[options].tolist())}

    def _samples(self, options: np.ndarray) -> dict[str, np.ndarray]:
        return {STATES: self.links.target[options[1:]]}

    def __str__(self) -> str:
        return (
            f"Network: a chain of {len(self.observations.rows):,} steps over "
            f"{len(self.chain.states):,} states.\n"
            f"Plan: pass a message for each state along the links; {self._passes()}."
        )


class NamedStepsPlan(ObservationsPlan):
    """The answer is by name, and leaves out the steps whose state is observed."""

    def __init__(
        self,
        chain: SparseChain,
        likelihoods: dict[int, np.ndarray],
        observed: set[int],
        steps: int,
        wish: Wish[Any],
    ) -> None:
        _require_room(chain, steps, wish)
        rows = np.full(steps, len(likelihoods))
        rows[list(likelihoods)] = range(len(likelihoods))
        with np.errstate(divide="ignore"):
            table = np.log([*likelihoods.values(), np.ones(len(chain.states))])
        super().__init__(chain, Observations(table, rows), wish)
        self.steps, self.observed = steps, observed

    def _hidden(self, by_step: Any) -> dict[str, Any]:
        return {
            f"S{time}": by_step[time] for time in range(self.steps) if time not in self.observed
        }

    def _marginals(self, passes: LinkPasses, names: tuple[str, ...]) -> dict[str, np.ndarray]:
        every = super()._marginals(passes, ())[STATES]
        return {name: every[_time(name)] for name in names} or self._hidden(every)

    def _states(self, options: np.ndarray) -> dict[str, int]:
        return self._hidden(self.links.target[options].tolist())

    def _samples(self, options: np.ndarray) -> dict[str, np.ndarray]:
        return self._hidden(super()._samples(options)[STATES])


def _require_room(chain: SparseChain, steps: int, wish: Wish[Any]) -> None:
    if not isinstance(chain.dynamics, Transitions):
        chain.strides(steps - 1, steps - 1)  # which are refused if the dynamics end sooner
    if (nodes := steps * len(chain.states)) >= 2**31:
        raise QueryTooLargeError(f"the steps times the states must be below 2 billion; {REMEDY}")
    require_memory(nodes * BYTES_PER_NODE, REMEDY)
    if isinstance(wish, Samples):
        require_memory(32 * steps * min(wish.count, 10**30), "draw fewer samples")
