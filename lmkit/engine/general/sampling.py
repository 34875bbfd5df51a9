"""Likelihood weighting, for queries too large to be exact.

Each sample draws the unobserved variables, parents first, and is weighed by the evidence.
"""

from collections.abc import Sequence

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.general.graph import UNKNOWN, Findings, FlatNetwork
from lmkit.engine.general.plan_text import describe_evidence, describe_pruning
from lmkit.engine.general.planning import joint_entries
from lmkit.engine.general.pruning import NEEDED, prune
from lmkit.engine.noisy_or.factor import NoisyOr
from lmkit.engine.query import Estimate
from lmkit.engine.table import log10
from lmkit.engine.variables import Factor
from lmkit.runtime.errors import LmkitError, require_seed
from lmkit.runtime.memory import require_memory
from lmkit.runtime.parallel.threads import pieces
from lmkit.runtime.progress import log

MOST_SAMPLES = 10**9
BLOCK_ENTRIES = 1 << 22  # states and rows held at a time
FEW_SAMPLES = 100


class SamplingPlan(Described):
    """Estimates the joint posterior of each group of variables. `factors` are the visible ones."""

    def __init__(
        self,
        network: FlatNetwork,
        factors: Sequence[Factor],
        findings: Findings,
        groups: Sequence[Sequence[int]],
        count: int,
        seed: int,
    ) -> None:
        if not isinstance(count, int | np.integer) or not 1 <= count <= MOST_SAMPLES:
            raise LmkitError(f"cannot draw {count!r} samples; ask for 1 to {MOST_SAMPLES:,}")
        require_seed(seed)
        entries = sum(joint_entries(network, group) for group in groups)
        require_memory(64 * entries, "ask about fewer variables at once")
        targets = np.array([target for group in groups for target in group], np.int64)
        self._roles = prune(network, findings.states, targets, False)
        downward = network.properties.upward[::-1].tolist()
        self._drawn = [v for v in downward if v < network.visible and self._roles[v] == NEEDED]
        weighted = np.flatnonzero(findings.states < UNKNOWN)
        likelihoods = np.split(findings.weights, np.cumsum(network.graph.sizes[weighted]))
        self._likelihoods = dict(zip(weighted.tolist(), likelihoods, strict=False))
        self._network, self._factors, self._findings = network, factors, findings
        self._groups, self._count, self._seed = groups, int(count), seed

    def __str__(self) -> str:
        lines = [
            f"Find: estimates from {self._count:,} weighted samples, with seed {self._seed}",
            f"Evidence: {describe_evidence(self._network, self._findings)}",
            *describe_pruning(self._network, self._roles),
            f"Draw or weigh, in turn: {', '.join(self._network.names[v] for v in self._drawn)}",
        ]
        return "\n".join(lines)

    def run(self) -> list[Estimate]:
        names, sizes = self._network.names, self._network.graph.sizes
        random = np.random.default_rng(self._seed)
        # For each group and cell: the sums of the weights and of their squares, relative to `peak`.
        tallies = [np.zeros((2, *sizes[list(group)])) for group in self._groups]
        peak = -np.inf
        block = max(BLOCK_ENTRIES // (len(self._drawn) + 4 * int(sizes.max(initial=1))), 1)
        for piece in pieces(0, self._count, block):
            states, logs = self._draw(piece.stop - piece.start, random)
            if logs.max() == -np.inf:
                continue
            earlier, peak = peak, max(peak, logs.max())
            weights = 10 ** (logs - peak)
            for group, tally in zip(self._groups, tallies, strict=True):
                cells = tuple(states[names[variable]] for variable in group)
                for power in (1, 2):
                    tally[power - 1] *= 10 ** (power * (earlier - peak))
                    np.add.at(tally[power - 1], cells, weights**power)
        if peak == -np.inf:
            raise LmkitError(
                f"none of {self._count:,} samples fits the evidence, which is impossible or too "
                "unlikely; draw more, or observe less"
            )
        estimates = [_estimate(*tally) for tally in tallies]
        if estimates and estimates[0].effective_samples < FEW_SAMPLES:
            log.warning(
                "The samples are worth only %.0f, so even the errors are rough; draw more.",
                estimates[0].effective_samples,
            )
        return estimates

    def _draw(
        self, count: int, random: np.random.Generator
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The states of each variable in `count` samples, and log10 of each sample's weight."""
        states: dict[str, np.ndarray] = {}
        logs = np.zeros(count)
        for variable in self._drawn:
            name, observed = self._network.names[variable], self._findings.states[variable]
            rows = self._rows(variable, states)
            if observed >= 0:
                states[name] = np.broadcast_to(observed, count)
                logs += log10(rows[..., observed])
            else:
                bounds = np.cumsum(rows * self._likelihoods.get(variable, 1), axis=-1)
                draws = random.random(count) * bounds[..., -1]
                states[name] = (bounds[..., :-1] <= draws[:, None]).sum(axis=1)
                logs += log10(bounds[..., -1])
        return states, logs

    def _rows(self, variable: int, states: dict[str, np.ndarray]) -> np.ndarray:
        """A noisy-OR is read whole: drawing the links of its chain would only add noise."""
        factor, table = self._factors[variable], self._network.factors[variable]
        if isinstance(factor, NoisyOr):
            return factor.rows([states[parent.name] for parent in factor.parents])
        return table.values[tuple(states[parent.name] for parent in table.parents)]


def _estimate(weights: np.ndarray, squares: np.ndarray) -> Estimate:
    total, spread = weights.sum(), squares.sum()
    probabilities, effective = weights / total, total**2 / spread
    variances = squares * (1 - probabilities) ** 2 + (spread - squares) * probabilities**2
    # The delta method calls a state that was never drawn certain; one more sample might not agree.
    errors = np.maximum(np.sqrt(variances) / total, 1 / (effective + 1))
    return Estimate(probabilities, errors, float(effective))
