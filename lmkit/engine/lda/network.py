"""An admixture: shares of some causes, drawn from a Dirichlet, and a cause of its own for each item.

With topics for causes and words for items, that is one document of latent Dirichlet allocation.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.lda import sampling
from lmkit.engine.query import Batch, Marginals, Plan, Probability, Wish
from lmkit.engine.variables import Variable, require_items
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.kernels import kernel, read_only
from lmkit.runtime.memory import require_memory
from lmkit.runtime.parallel.threads import in_order, thread_count
from lmkit.runtime.progress import progress

LONGEST_EXACT = 10  # items; the time triples with each


class Admixture:
    """`emissions[item, cause]` is P(item | cause), never 0. `alpha` is each cause's prior count.

    Evidence is the items that were observed, or a `Batch` of such cases. `cause` is that of one more
    item, so its marginal is the posterior mean of the shares.
    """

    def __init__(
        self,
        cause: Variable,
        emissions: np.ndarray,
        alpha: float,
        longest_exact: int = LONGEST_EXACT,
        seed: int = 0,
    ) -> None:
        self.cause, self.alpha, self.longest_exact = cause, float(alpha), longest_exact
        self.emissions = read_only(emissions.astype(np.float32, copy=False))
        self.seed = seed
        if self.emissions.shape[1:] != (len(cause),) or not self.emissions.min(initial=1) > 0:
            raise LmkitError(f"give each item a probability above 0 for each {cause.name}")

    def plan(self, evidence: Sequence[int] | np.ndarray | Batch, wish: Wish[Any]) -> Plan[Any]:
        match wish:
            case Probability():
                pass
            case Marginals(names) if set(names) <= {self.cause.name}:
                pass
            case _:
                raise LmkitError(
                    f"ask for the Marginals of {self.cause.name!r} or the Probability, not {wish!r}"
                )
        is_batch = isinstance(evidence, Batch)
        items, offsets = map(np.asarray, evidence if is_batch else (evidence, [0, len(evidence)]))
        require_items(items, len(self.emissions))
        if not len(offsets) or np.diff(offsets, prepend=0, append=len(items)).min() < 0:
            raise LmkitError("the offsets of a batch must rise, and lie within its values")
        cases = Batch(items.astype(np.int32, copy=False), offsets)
        plan = AdmixturePlan(self, cases, is_batch, isinstance(wish, Marginals))
        require_memory(plan.size, "ask about fewer or shorter documents at a time")
        return plan

    @cached_property
    def uniforms(self) -> np.ndarray:
        """Every case draws from these, so its answer is the same whenever it is asked for."""
        return np.random.default_rng(self.seed).random(1 << 16, np.float32)


@dataclass(slots=True, repr=False)
class AdmixturePlan(Described):
    """Sum exactly over the short cases, and sample the long ones."""

    network: Admixture
    cases: Batch
    is_batch: bool
    wants_shares: bool

    @property
    def size(self) -> float:
        """The bytes of memory that a run needs."""
        lengths, causes = np.diff(self.cases.offsets), len(self.network.cause)
        longest = int(lengths.max(initial=0))
        subsets = 2.0 ** min(longest, self.network.longest_exact)
        at_once = min(thread_count(), len(lengths))
        working = at_once * (8 * causes * subsets + 2 * sampling.CHAINS * longest)
        return working + 8 * len(lengths) * (causes if self.wants_shares else 1)

    def run(self) -> Any:
        (items, offsets), cause = self.cases, self.network.cause
        count = len(offsets) - 1
        answers = np.empty((count, len(cause)) if self.wants_shares else count)

        def answer(cases: range) -> int:
            for case in cases:
                answers[case] = self._answer(read_only(items[offsets[case] : offsets[case + 1]]))
            return len(cases)

        blocks = [range(count)[start : start + 64] for start in range(0, count, 64)]
        with progress("Inferring", count, " documents") as advance:
            for done in (in_order if len(blocks) > 1 else map)(answer, blocks):
                advance(done)
        if self.wants_shares:
            return {cause.name: answers if self.is_batch else answers[0]}
        answers /= math.log(10)
        return answers if self.is_batch else float(answers[0])

    def _answer(self, items: np.ndarray) -> Any:
        network = self.network
        if len(items) <= network.longest_exact:
            log_probability, shares = _sum_over_groupings(network.emissions, network.alpha, items)
            return shares if self.wants_shares else log_probability
        estimate = sampling.shares if self.wants_shares else sampling.log_probability
        return estimate(network.emissions, network.alpha, items, network.uniforms)

    def __str__(self) -> str:
        network, lengths = self.network, np.diff(self.cases.offsets)
        name, short = network.cause.name, lengths <= network.longest_exact
        sampled = (
            f"estimate by Gibbs sampling, with {sampling.CHAINS} chains of "
            f"{2 * sampling.SWEEPS} sweeps"
            if self.wants_shares
            else f"estimate from left to right, with {sampling.PARTICLES} particles"
        )
        lines = [
            f"Network: an admixture. Each observed item, one of {len(network.emissions):,}, has a "
            f"hidden {name}, one of {len(network.cause):,}."
        ]
        for which, how in (short, "sum exactly over their groupings"), (~short, sampled):
            if which.any():
                cases = f" in {which.sum():,} cases" if len(lengths) > 1 else ""
                lines.append(f"Plan for {lengths[which].sum():,} items{cases}: {how}.")
        return "\n".join(lines)


@kernel
def _sum_over_groupings(
    emissions: np.ndarray, alpha: float, items: np.ndarray
) -> tuple[float, np.ndarray]:
    """ln P(items) and the mean shares, in time 3^n + 2^n causes rather than causes^n.

    Under a Dirichlet, items fall into groups that each draw one cause, and a group of m has the
    weight (m - 1)! alpha. So a set's total is that of its last item's group times that of the rest.
    """
    causes, everything = emissions.shape[1], (1 << len(items)) - 1
    products = np.ones((everything + 1, causes))  # by set: m! times P(its items | cause), scaled
    members = np.zeros(everything + 1, np.int64)
    as_group, total = np.zeros(everything + 1), np.zeros(everything + 1)
    total[0], log_scale = 1, 0.0
    for i, item in enumerate(items):
        scale = 0.0
        for cause in range(causes):
            scale += emissions[item, cause]
        log_scale += math.log(scale / (causes * alpha + i))
        for earlier in range(1 << i):
            both = earlier | 1 << i
            members[both] = members[earlier] + 1
            for cause in range(causes):
                joined = products[earlier, cause] * (emissions[item, cause] / scale)
                products[both, cause] = members[both] * joined
                as_group[both] += alpha * joined
            rest = earlier
            while True:  # over all that the newest item's group may leave
                total[both] += as_group[both ^ rest] * total[rest]
                if not rest:
                    break
                rest = (rest - 1) & earlier

    shares = np.zeros(causes)
    for group in range(everything + 1):  # that one more item joins
        weight = alpha * total[everything ^ group] / total[everything]
        for cause in range(causes):
            shares[cause] += weight * products[group, cause] / (causes * alpha + len(items))
    return math.log(total[everything]) + log_scale, shares
