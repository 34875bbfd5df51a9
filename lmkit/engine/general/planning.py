"""Plans for queries on a general network: prune, order, schedule, and only then compute."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from lmkit.display.tables import Described, Explanation
from lmkit.engine.general.elimination import LOG_MAX, LOG_SUM, SUM, eliminate
from lmkit.engine.general.graph import Findings, FlatNetwork
from lmkit.engine.general.k_best import best_assignments, decoding_bytes
from lmkit.engine.general.ordering import choose_order
from lmkit.engine.general.plan_text import Step, describe_evidence, describe_pruning, describe_steps
from lmkit.engine.general.pruning import prune
from lmkit.engine.general.schedule import ADJOINT, FACTOR, NONE, Schedule, unread, write_schedule
from lmkit.engine.general.worked import MOST_ROWS, Worksheet, is_small
from lmkit.engine.query import Assignment, States
from lmkit.engine.table import log10
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError, QueryTooLargeError
from lmkit.runtime.memory import require_memory
from lmkit.runtime.parallel.threads import interruptibly

NO_VARIABLES = np.empty(0, np.int64)
BRIEF_WORK = 10**7  # bytes; work on fewer ends before Ctrl-C is missed
MOST_AXES = 64  # of a NumPy array
REMEDY = "observe more, or estimate it by sampling (--samples N, or `estimate` in Python)"


class EliminationPlan(Described, ABC):
    """What the plans for all wishes share. `memory` is the bytes of workspace that a run takes.

    Elimination begins with the variables `first`, in that order, and spares those that are `kept`.
    """

    _verb = "Eliminate"

    def __init__(
        self,
        network: FlatNetwork,
        findings: Findings,
        roles: np.ndarray,
        first: np.ndarray,
        targets: np.ndarray = NO_VARIABLES,
        kept: np.ndarray = NO_VARIABLES,
        keep_all: bool = False,
    ) -> None:
        graph, states = network.graph, findings.states
        # A lone target goes last, which leaves next to nothing for the backward pass.
        last = targets if len(targets) == 1 else kept
        self._asked = [variable for variable in last.tolist() if states[variable] < 0]
        if len(first):
            first = first[~np.isin(first, last)]
        order = choose_order(network, states, roles, first, last)
        tables, scopes, strides, self._answer_starts, room = write_schedule(
            graph,
            network.value_starts,
            states,
            roles,
            order.variables,
            len(order.variables) - len(kept),
            order.width,
            targets,
            keep_all,
        )
        self.memory = 8 * room
        require_memory(self.memory, REMEDY)
        self._network, self._findings, self.roles = network, findings, roles
        self._schedule = Schedule(tables, scopes, strides)

    @abstractmethod
    def goal(self) -> str:
        """The wish, in words."""

    @property
    def largest_factor(self) -> int:
        """The number of entries in the largest table that a run reads or computes."""
        return int(self._schedule.tables["entries"].max())

    def __str__(self) -> str:
        return self._text(step.text for step in self._steps())

    def explain(self) -> Explanation:
        """The plan with the table of each step, if they are few enough to check by hand."""
        steps = self._steps()
        if not is_small(self._network, steps):
            return Explanation(f"{self}\nThe tables are left out: they have over {MOST_ROWS} rows.")
        return Explanation(self._text(self._worked(steps)))

    def _steps(self) -> list[Step]:
        arguments = self._network, self._findings, self._schedule
        return list(describe_steps(*arguments, self._verb, self._asked))

    def _worked(self, steps: list[Step]) -> Iterator[str]:
        sheet = Worksheet(self._network, self._findings, sum)
        for step in steps:
            yield from (step.text, *sheet.table(step))

    def _text(self, steps: Iterable[str]) -> str:
        back = 0 if self._asked else np.count_nonzero(self._schedule.tables["kind"] == ADJOINT)
        lines = [
            f"Find: {self.goal()}",
            f"Evidence: {describe_evidence(self._network, self._findings)}",
            *describe_pruning(self._network, self.roles),
            *steps,
            *([f"Products on the way back, for the marginals: {back}"] if back else []),
            f"Largest factor: {self.largest_factor:,} entries",
            f"Workspace: {self.memory:,.0f} bytes",
        ]
        return "\n".join(lines)

    def _new_workspace(self) -> np.ndarray:
        return np.empty(int(self.memory) // 8)

    def _eliminate(self, workspace: np.ndarray, semiring: int) -> float:
        network, weights = self._network, self._findings.weights
        if len(weights):
            workspace[: len(weights)] = weights if semiring == SUM else log10(weights)
        numbers = network.numbers if semiring == SUM else network.log_numbers
        arguments = self._schedule, network.graph.sizes, numbers, workspace, semiring
        if self.memory < BRIEF_WORK:
            return eliminate(*arguments)
        return interruptibly(partial(eliminate, *arguments))[0]

    def _sum(self, workspace: np.ndarray) -> tuple[float, int]:
        """log10 of the total, and the semiring that the workspace is left in."""
        total = self._eliminate(workspace, SUM)
        return (self._eliminate(workspace, LOG_SUM), LOG_SUM) if math.isnan(total) else (total, SUM)

    def _possible(self, total: float) -> float:
        """The log of a total, for a query that has to divide by it."""
        if total == -math.inf:
            evidence = describe_evidence(self._network, self._findings)
            raise ImpossibleEvidenceError(
                f"the evidence ({evidence}) has probability zero in this network, "
                "so nothing can be concluded from it"
            )
        return total


class ProbabilityPlan(EliminationPlan):
    """log10 of the product of all factors and likelihoods, summed over the unobserved variables."""

    def __init__(self, network: FlatNetwork, findings: Findings, first: np.ndarray) -> None:
        roles = prune(network, findings.states, NO_VARIABLES, False)
        super().__init__(network, findings, roles, first)

    def goal(self) -> str:
        return "the probability of the evidence"

    def run(self) -> float:
        return self._sum(self._new_workspace())[0]


class MarginalsPlan(EliminationPlan):
    """The posterior of each target, from one pass forward and one back."""

    def __init__(
        self, network: FlatNetwork, findings: Findings, first: np.ndarray, targets: Sequence[int]
    ) -> None:
        self._targets = targets
        if len(targets) > 1:  # none is gone for good, as the pass back returns to each
            self._verb = "Pass over"
        numbers = np.array(targets, np.int64)
        roles = prune(network, findings.states, numbers, True)
        super().__init__(network, findings, roles, first, numbers)

    def goal(self) -> str:
        names = [self._network.names[target] for target in self._targets]
        return f"the posterior of {', '.join(names) or 'nothing'}"

    def run(self) -> dict[str, np.ndarray]:
        workspace = self._new_workspace()
        self._possible(self._sum(workspace)[0])
        names, sizes = self._network.names, self._network.graph.sizes
        posteriors = {}
        for target, start in zip(self._targets, self._answer_starts.tolist(), strict=True):
            if start == NONE:  # the target is observed
                posterior = np.zeros(sizes[target])
                posterior[self._findings.states[target]] = 1
            else:
                posterior = workspace[start : start + sizes[target]].copy()
            posteriors[names[target]] = posterior
        return posteriors


class JointPlan(EliminationPlan):
    """The posterior of several variables together: eliminate the others, and multiply what is left."""

    def __init__(
        self, network: FlatNetwork, findings: Findings, first: np.ndarray, targets: Sequence[int]
    ) -> None:
        self._targets = list(targets)
        for target in set(targets).intersection(first.tolist()):
            raise LmkitError(f"{network.names[target]!r} is asked about, so it is not eliminated")
        kept = np.array([target for target in targets if findings.states[target] < 0], np.int64)
        roles = prune(network, findings.states, kept, True)
        super().__init__(network, findings, roles, first, kept=kept)
        self._entries = joint_entries(network, targets)
        require_memory(self.memory + 16 * self._entries, "ask about fewer variables at once")

    def goal(self) -> str:
        names = [self._network.names[target] for target in self._targets]
        return f"the joint posterior of {', '.join(names) or 'nothing'}"

    @property
    def largest_factor(self) -> int:
        return max(super().largest_factor, int(self._entries))

    def run(self) -> np.ndarray:
        workspace = self._new_workspace()
        total, semiring = self._sum(workspace)
        self._possible(total)
        states = self._findings.states[self._targets].tolist()
        joint = np.full(self._network.graph.sizes[self._targets], -np.inf)
        joint[tuple(slice(None) if state < 0 else state for state in states)] = 0
        for index in unread(self._schedule):
            entries = self._view(index, workspace, semiring)
            joint += log10(entries) if semiring == SUM else entries
        joint -= self._possible(joint.max())
        np.power(10, joint, out=joint)
        joint /= joint.sum()
        return joint

    def _view(self, index: int, workspace: np.ndarray, semiring: int) -> np.ndarray:
        """A table with an axis for each target, of length 1 for those that it does not hold."""
        network, (tables, scopes, strides) = self._network, self._schedule
        width = tables[index]["width"]
        steps = dict(zip(scopes[index, :width], strides[index, :width], strict=True))
        numbers = network.numbers if semiring == SUM else network.log_numbers
        home = numbers.values if tables[index]["kind"] == FACTOR else workspace
        return np.lib.stride_tricks.as_strided(
            home[tables[index]["start"] :],
            [network.graph.sizes[target] if target in steps else 1 for target in self._targets],
            [steps.get(target, 0) * home.itemsize for target in self._targets],
        )


def joint_entries(network: FlatNetwork, variables: Sequence[int]) -> float:
    """The size of a table over the variables, each of which must be listed once."""
    for variable, count in Counter(variables).items():
        if count > 1:
            raise LmkitError(f"{network.names[variable]!r} is asked about twice; name it once")
    if len(variables) > MOST_AXES:
        raise QueryTooLargeError(f"a joint may have {MOST_AXES} variables at most; ask about fewer")
    return math.prod(network.graph.sizes[list(variables)].tolist(), start=1.0)


class BestPlan(EliminationPlan):
    """The k likeliest assignments. The same schedule runs twice: to sum, and to maximise."""

    _verb = "Maximize over"

    def __init__(self, network: FlatNetwork, findings: Findings, first: np.ndarray, k: int) -> None:
        self._k = k
        self._hidden = np.flatnonzero(findings.states[: network.visible] < 0)
        roles = prune(network, findings.states, self._hidden, True)
        super().__init__(network, findings, roles, first, keep_all=True)
        self._beam_bytes = decoding_bytes(network.graph.sizes, self._hidden, k)
        require_memory(self.memory + self._beam_bytes, "ask for fewer assignments")

    def goal(self) -> str:
        return "the best assignment" if self._k == 1 else f"the {self._k} best assignments"

    def _worked(self, steps: list[Step]) -> Iterator[str]:
        maxima, sums = (Worksheet(self._network, self._findings, each) for each in (max, sum))
        for step in steps:
            sums.table(step)
            yield from (step.text, *maxima.table(step))
        if sums.total:
            yield (
                "Normalize, by the same steps with sums: "
                f"{maxima.total:.6g} / {sums.total:.6g} = {maxima.total / sums.total:.6g}"
            )

    def run(self) -> list[Assignment]:
        network, workspace = self._network, self._new_workspace()
        total = self._possible(self._sum(workspace)[0])
        best = self._eliminate(workspace, LOG_MAX)
        tables = self._schedule, network.graph.sizes, network.log_numbers.values, workspace
        decode = partial(best_assignments, *tables, self._k)
        beam, losses = decode() if self._beam_bytes < BRIEF_WORK else interruptibly(decode)[0]
        rows = (row.tolist() for row in beam[:, self._hidden])
        names = [network.names[variable] for variable in self._hidden]
        labels = [network.factors[variable].child.states for variable in self._hidden.tolist()]
        return [
            Assignment(States.of(names, states, labels), min(10 ** (best - loss - total), 1.0))
            for states, loss in zip(rows, losses.tolist(), strict=True)
        ]
