"""Composition through likelihoods: other networks' P(evidence) as a factor in a general network.

Each item of evidence comes from one of several networks, which the item's own copy of a *switch*
variable chooses. The switch may have a parent in the general network, which all items share:

    parent ──▶ switch ──▶ item      for each item
       └───────────────────▲

A *run* of consecutive items may stray from the others, and share a state of the parent of its own.
"""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.general.network import Network
from lmkit.engine.query import Conditional, Marginals, Plan, Probability, Query, Wish
from lmkit.engine.table import TableFactor, log10
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError
from lmkit.runtime.kernels import kernel, leaf

# For one state of the switch: a query for `Probability`, of one item or a `Batch`, or for
# `Conditionals`; or log10 P(item) itself, by item or by the parent's state and item.
Component = Query[Any, Any] | np.ndarray


class Mixture:
    """Its evidence is a `Component` for each state of the switch.

    `Marginals` gives the parent's posterior, a row of the switch's for each item and, under the
    name of each state whose query is for `Conditionals`, the posteriors of that query's options.

    `strays` has, for each state of the parent, the chance that a run strays and takes that state.
    """

    def __init__(self, network: Network, switch: str, strays: np.ndarray | None = None) -> None:
        self.switch = network.variable(switch)
        [factor] = (each for each in network.factors if each.child == self.switch)
        if not isinstance(factor, TableFactor) or len(factor.parents) > 1:
            raise LmkitError(f"{switch} needs a table with one parent at most, to be a switch")
        self.parent = next((each.name for each in factor.parents), None)
        self.log_table = log10(np.reshape(factor.values, (-1, len(self.switch.states))))
        # Only the parent ever has evidence, so the rest of the network is eliminated once.
        self.log_total = network.plan({}, Probability()).run()
        self.prior = np.ones(1)
        if self.parent:
            self.prior = network.plan({}, Marginals((self.parent,))).run()[self.parent]
        self.strays = np.zeros(len(self.prior)) if strays is None else strays
        self.firsts = np.zeros(1, np.int64)

    def in_runs(self, firsts: np.ndarray) -> "Mixture":
        """For items whose runs start at these places, from 0 up. Otherwise all are one run."""
        twin = copy.copy(self)
        twin.firsts = firsts
        return twin

    def plan(self, evidence: Sequence[Component], wish: Wish[Any]) -> Plan[Any]:
        if not isinstance(wish, (Probability, Marginals)):
            raise LmkitError("a mixture answers Probability and Marginals")
        if len(evidence) != len(self.switch.states):
            raise LmkitError(f"give a query for each of {', '.join(self.switch.states)}")
        parts = [each.plan() if isinstance(each, Query) else each for each in evidence]
        return MixturePlan(self, parts, wish)


class MixturePlan(Described):
    def __init__(
        self, mixture: Mixture, components: list[Plan[Any] | np.ndarray], wish: Wish[Any]
    ) -> None:
        self.mixture, self.components, self.wish = mixture, components, wish

    def run(self) -> Any:
        mixture, parent = self.mixture, self.mixture.parent
        answers = [each if isinstance(each, np.ndarray) else each.run() for each in self.components]
        logs = [each.log10 if isinstance(each, Conditional) else each for each in answers]
        items = np.atleast_1d(logs[0]).shape[-1]
        shares = np.empty((len(logs), len(mixture.log_table), items))
        for state, each in enumerate(logs):
            shares[state] = each
        posterior, log_evidence = _sum_out(
            shares, mixture.log_table, mixture.prior, mixture.strays, mixture.firsts
        )
        if isinstance(self.wish, Probability):
            return mixture.log_total + log_evidence
        if log_evidence == -np.inf:
            raise ImpossibleEvidenceError("every network gives the evidence probability zero")
        marginals = {parent: posterior} if parent else {}
        marginals[mixture.switch.name] = np.add.reduce(shares, 1).T
        for name, weights, answer in zip(mixture.switch.states, shares, answers, strict=True):
            if isinstance(answer, Conditional):
                marginals[name] = _weighted(*answer.posteriors, weights)
        return marginals

    def __str__(self) -> str:
        switch, parent = self.mixture.switch, self.mixture.parent
        lines = [f"Network: each item comes from the network that its {switch.name} chooses."]
        for state, each in zip(switch.states, self.components, strict=True):
            text = "a given likelihood." if isinstance(each, np.ndarray) else str(each)
            lines.append(f"  {switch.name} = {state}: " + text.replace("\n", "\n    "))
        then = f", and take their product as the likelihood of {parent}" if parent else ""
        return "\n".join([*lines, f"Plan: sum out each item's {switch.name}{then}."])


@kernel
def _sum_out(
    shares: np.ndarray,
    log_table: np.ndarray,
    prior: np.ndarray,
    strays: np.ndarray,
    firsts: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Turn log10 P(item | switch, its run's state) into P(switch, that | all items), in place.

    Returns the parent's posterior, and log10 P(all items).
    """
    switches, states, items = shares.shape
    # P(run | its own state) and P(run | the parent's), both divided by the run's `scale`
    own, shared = np.zeros((len(firsts), states)), np.empty((len(firsts), states))
    logs, stays = np.empty(states), 1.0
    for state in range(states):
        logs[state], stays = np.log10(prior[state]), stays - strays[state]
    for run in range(len(firsts)):
        for state in range(states):
            for item in range(firsts[run], _end(firsts, run, items)):
                for switch in range(switches):
                    shares[switch, state, item] += log_table[state, switch]
                own[run, state] += _normalise(shares[:, state, item])
        scale, strayed = _normalise(own[run]), 0.0
        for state in range(states):
            strayed += strays[state] * own[run, state]
        for state in range(states):
            shared[run, state] = stays * own[run, state] + strayed
            logs[state] += scale + np.log10(shared[run, state])
    log_evidence = _normalise(logs)

    for run in range(len(firsts)):
        total = 0.0
        for state in range(states):  # which becomes the parent's posterior without this run
            shared[run, state] = logs[state] / shared[run, state] if logs[state] else 0.0
            total += shared[run, state]
        for state in range(states):
            posterior = own[run, state] * (stays * shared[run, state] + strays[state] * total)
            for switch in range(switches):
                for item in range(firsts[run], _end(firsts, run, items)):
                    shares[switch, state, item] *= posterior
    return logs, log_evidence


@leaf
def _end(firsts: np.ndarray, run: int, items: int) -> int:
    return firsts[run + 1] if run + 1 < len(firsts) else items


@leaf
def _normalise(logs: np.ndarray) -> float:
    """Turn log10 weights into shares of their total, in place, and return its log10."""
    top, total = -np.inf, 0.0
    for log in logs:
        top = max(top, log)
    for i in range(len(logs)):
        logs[i] = 10 ** (logs[i] - top) if top > -np.inf else 0.0
        total += logs[i]
    for i in range(len(logs)):
        logs[i] /= max(total, 1.0)
    return top + np.log10(total)


@kernel
def _weighted(posteriors: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each option's posterior, summed over the parent's states with its item's weights."""
    total = np.zeros(offsets[-1])
    for parent in range(len(weights)):
        for item in range(len(offsets) - 1):
            for option in range(offsets[item], offsets[item + 1]):
                total[option] += weights[parent, item] * posteriors[parent, option]
    return total
