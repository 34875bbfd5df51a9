"""Composition through likelihoods: other networks' P(evidence) as a factor in a general network.

Each item of evidence comes from one of several networks, which the item's own copy of a *switch*
variable chooses. The switch may have a parent in the general network, which all items share:

    parent ──▶ switch ──▶ item      for each item
       └───────────────────▲
"""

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
    """

    def __init__(self, network: Network, switch: str) -> None:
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
        posterior, log_evidence = _sum_out(shares, mixture.log_table, mixture.prior)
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
    shares: np.ndarray, log_table: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, float]:
    """Turn log10 P(item | switch, parent) into P(switch, parent | all items), in place.

    Returns the parent's posterior, and log10 P(all items).
    """
    switches, parents, items = shares.shape
    logs = np.empty(parents)
    for parent in range(parents):
        logs[parent] = np.log10(prior[parent])
        for item in range(items):
            for switch in range(switches):
                shares[switch, parent, item] += log_table[parent, switch]
            logs[parent] += _normalise(shares[:, parent, item])
    log_evidence = _normalise(logs)
    for switch in range(switches):
        for parent in range(parents):
            for item in range(items):
                shares[switch, parent, item] *= logs[parent]
    return logs, log_evidence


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
