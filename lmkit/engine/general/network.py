"""A belief network of any shape: a factor for each variable, given its parents."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np

from lmkit.display.drawing import Drawing
from lmkit.display.tables import Explanation, if_possible
from lmkit.engine.general.cards import cards
from lmkit.engine.general.decisions import Choice, Decision, Utility, choose
from lmkit.engine.general.graph import (
    NARROWED,
    UNKNOWN,
    WEIGHTED,
    Findings,
    FlatNetwork,
    parents_first,
)
from lmkit.engine.general.plan_text import describe_evidence
from lmkit.engine.general.planning import (
    NO_VARIABLES,
    BestPlan,
    EliminationPlan,
    JointPlan,
    MarginalsPlan,
    ProbabilityPlan,
)
from lmkit.engine.general.pruning import NEEDED
from lmkit.engine.general.sampling import SamplingPlan
from lmkit.engine.noisy_or.factor import NoisyOr, sweep
from lmkit.engine.query import (
    Answer,
    Best,
    Estimates,
    Evidence,
    Joint,
    Marginals,
    Plan,
    Probability,
    Wish,
)
from lmkit.engine.table import TableFactor, as_weights, entries
from lmkit.engine.variables import Factor, Variable, listing
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.memory import require_memory

NO_WEIGHTS = np.empty(0)


class Network:
    """The product of its factors, which may come in any order and need not be normalised.

    Among the nodes may also be `Decision`s, which count as factors, and `Utility` tables.
    """

    def __init__(self, nodes: Iterable[Factor | Utility]) -> None:
        nodes = tuple(nodes)
        self.factors = tuple([node for node in nodes if not isinstance(node, Utility)])
        self.utilities = tuple([node for node in nodes if isinstance(node, Utility)])
        self.variables = _variables(self.factors, self.utilities)
        self._numbers = {name: number for number, name in enumerate(self.variables)}
        for factor in self.factors:
            self._check_parents(factor.child.name, factor.parents)
        for utility in self.utilities:
            self._check_parents(utility.name, utility.parents)
        if any(not isinstance(factor, TableFactor) for factor in self.factors):
            parents_first(self.parents)  # their tables may have other arrows, and hide a cycle
        self._flat, self._links = _flatten(self.factors)
        self._no_findings = np.array([UNKNOWN] * len(self._flat.names), np.int64)

    @property
    def parents(self) -> dict[str, list[str]]:
        """The names of each variable's parents."""
        return {f.child.name: [parent.name for parent in f.parents] for f in self.factors}

    @property
    def unnormalised(self) -> list[str]:
        """The variables with a row that does not sum to 1."""
        flags = self._flat.properties.normalised.tolist()
        return [
            name for name, normalised in zip(self.variables, flags, strict=False) if not normalised
        ]

    def variable(self, name: str) -> Variable:
        return self.factors[self._number(name)].child

    def query(self, name: str, given: Evidence | None = None) -> dict[str, float]:
        """The probability of each state of one variable, given the evidence."""
        findings = self._findings(given or {})
        plan = MarginalsPlan(self._flat, findings, NO_VARIABLES, [self._number(name)])
        return self._by_state(name, plan.run()[name].tolist())

    def marginals(self, given: Evidence | None = None) -> dict[str, dict[str, float]]:
        """The posterior of every variable that is not observed, from one two-way pass."""
        posteriors = self.plan(given or {}, Marginals()).run()
        return {name: self._by_state(name, each.tolist()) for name, each in posteriors.items()}

    def joint(
        self, names: Sequence[str], given: Evidence | None = None
    ) -> dict[tuple[str, ...], float]:
        """The probability of each combination of the variables' states."""
        names = _listed(names)
        table = self.plan(given or {}, Joint(names)).run()
        require_memory(table.size * (150.0 + 8 * len(names)), "ask about fewer variables at once")
        combinations = itertools.product(*(self.variables[name].states for name in names))
        return dict(zip(combinations, table.ravel().tolist(), strict=True))

    def most_probable(self, given: Evidence | None = None) -> tuple[dict[str, str], float]:
        """The likeliest states of all unobserved variables together, and their posterior."""
        [(states, probability)] = self.plan(given or {}, Best()).run()
        return {name: self.variables[name].states[i] for name, i in states.items()}, probability

    def estimate(
        self, name: str, given: Evidence | None = None, samples: int = 100_000, seed: int = 0
    ) -> dict[str, tuple[float, float]]:
        """Each state's probability and its standard error, by sampling."""
        [found] = self.plan(given or {}, Estimates(((name,),), samples, seed)).run()
        pairs = zip(found.probabilities.tolist(), found.errors.tolist(), strict=True)
        return self._by_state(name, pairs)

    def decide(self, given: Evidence | None = None) -> Choice:
        """The action of highest expected utility, for the earliest decision that is not given."""

        def joint(variables: Sequence[Variable], evidence: Evidence) -> np.ndarray:
            return self.plan(evidence, Joint(tuple(each.name for each in variables))).run()

        return choose(self.factors, self.utilities, joint, given or {})

    def explain(
        self, names: Sequence[str], given: Evidence | None = None, eliminate: Sequence[str] = ()
    ) -> Explanation:
        """The steps to the posterior of one variable or the joint of several, with their tables.

        The variables of `eliminate` are eliminated first, in that order.
        """
        names = _listed(names)
        wish: Wish[Any] = Joint(names) if len(names) > 1 else Marginals(names)
        return cast("EliminationPlan", self.plan(given or {}, wish, _listed(eliminate))).explain()

    def describe(self, evidence: Evidence) -> str:
        return describe_evidence(self._flat, self._findings(evidence))

    def draw(self, given: Evidence | None = None, names: Sequence[str] = ()) -> Drawing:
        """With the posteriors of the named variables, or of all, and what that query prunes."""
        plan = cast("MarginalsPlan", self.plan(given or {}, Marginals(_listed(names))))
        roles = plan.roles if names else np.full_like(plan.roles, NEEDED)
        states = self._findings(given or {}).states
        return Drawing(cards(self.factors, self.utilities, states, roles, plan.run()))

    def outline(self) -> Drawing:
        """The variables and arrows alone, which takes no inference."""
        roles = np.full(len(self.factors), NEEDED)
        return Drawing(cards(self.factors, self.utilities, self._no_findings, roles, {}))

    def plan(
        self, evidence: Evidence, wish: Wish[Answer], eliminate: Sequence[str] = ()
    ) -> Plan[Answer]:
        """How to fulfil the wish, eliminating the named variables first and in that order.

        Refuses a plan that would not fit in memory.
        """
        findings = self._findings(evidence)
        first = np.array([self._number(name) for name in eliminate], np.int64)
        for name, number in zip(eliminate, first, strict=True):
            if findings.states[number] >= 0:
                raise LmkitError(f"{name!r} is observed, so it is not eliminated; leave it out")
        plan: object
        match wish:
            case Probability():
                plan = ProbabilityPlan(self._flat, findings, first)
            case Marginals(names):
                hidden = np.flatnonzero(findings.states[: len(self.factors)] < 0)
                targets = [self._number(name) for name in names] or hidden.tolist()
                plan = MarginalsPlan(self._flat, findings, first, targets)
            case Joint(names):
                plan = JointPlan(self._flat, findings, first, list(map(self._number, names)))
            case Best(k):
                plan = BestPlan(*self._without_open_links(findings), first, k)
            case Estimates(groups, count, seed):
                numbers = [list(map(self._number, group)) for group in groups]
                plan = SamplingPlan(self._flat, self.factors, findings, numbers, count, seed)
            case _:
                raise LmkitError(
                    "a network answers Probability, Marginals, Joint, Best or Estimates, "
                    f"not {wish!r}"
                )
        return cast("Plan[Answer]", plan)

    def __repr__(self) -> str:
        return f"<Network of {listing(self.variables)}>"

    def _repr_svg_(self) -> str | None:
        return if_possible(lambda: self.outline().svg)

    def _number(self, name: str) -> int:
        try:
            return self._numbers[name]
        except (KeyError, TypeError):
            raise LmkitError(
                f"there is no variable {name!r}; the network has {listing(self.variables)}"
            ) from None

    def _by_state(self, name: str, values: Iterable[Any]) -> dict[str, Any]:
        return dict(zip(self.variables[name].states, values, strict=True))

    def _check_parents(self, child: str, parents: Sequence[Variable]) -> None:
        seen = set()
        for parent in parents:
            known = self.variables.get(parent.name)
            if known is None:
                raise LmkitError(
                    f"{parent.name!r}, a parent of {child!r}, has no factor; "
                    f"there are factors for {listing(self.variables)}"
                )
            if known.states is not parent.states and list(known.states) != list(parent.states):
                raise LmkitError(
                    f"{parent.name!r} has the states {listing(known.states)}, "
                    f"but as a parent of {child!r} it has {listing(parent.states)}"
                )
            if parent.name in seen:
                raise LmkitError(f"{child!r} has the parent {parent.name!r} twice; list it once")
            seen.add(parent.name)

    def _findings(self, evidence: Evidence) -> Findings:
        if not hasattr(evidence, "items"):
            raise LmkitError(f"evidence maps variables to their states, unlike {evidence!r:.60}")
        states, likelihoods = self._no_findings.copy(), {}
        for name, finding in evidence.items():
            number, variable = self._number(name), self.variables[name]
            if isinstance(finding, str) or not np.iterable(finding):
                states[number] = variable.number(finding)
            else:
                weights = as_weights(finding, [variable], f"the likelihood of {name!r}")
                states[number] = WEIGHTED if weights.all() else NARROWED
                likelihoods[number] = weights
        # A false noisy-OR has every link false, which leaves its causes independent.
        for number, (false_state, links) in self._links.items():
            if states[number] == false_state:
                states[links] = 0
        if not likelihoods:
            return Findings(states, NO_WEIGHTS)
        return Findings(states, np.concatenate([likelihoods[n] for n in sorted(likelihoods)]))

    def _without_open_links(self, findings: Findings) -> tuple[FlatNetwork, Findings]:
        """Links must be summed, not maximised, so the best assignment needs their whole table."""
        whole = [n for n, (false, _) in self._links.items() if findings.states[n] != false]
        if not whole:
            return self._flat, findings
        flat, _ = _flatten(self.factors, whole)
        states = np.zeros(len(flat.names), np.int64)
        states[: flat.visible] = findings.states[: flat.visible]
        return flat, findings._replace(states=states)


def _listed(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _variables(factors: Iterable[Factor], utilities: Iterable[Utility]) -> Mapping[str, Variable]:
    variables = {}
    for factor in factors:
        name, states = factor.child.name, factor.child.states
        if name in variables:
            raise LmkitError(f"{name!r} has two factors; a variable has exactly one")
        if len(states) == 0:
            raise LmkitError(f"{name!r} has no states; a variable needs at least one")
        if len(set(states)) < len(states):
            raise LmkitError(f"{name!r} has a state twice among {listing(states)}; rename one")
        variables[name] = factor.child
    names = set(variables)
    for utility in utilities:
        if utility.name in names:
            raise LmkitError(f"two nodes are called {utility.name!r}; rename one")
        names.add(utility.name)
    return variables


def _flatten(
    factors: Sequence[Factor], whole: Collection[int] = ()
) -> tuple[FlatNetwork, dict[int, tuple[int, slice]]]:
    """The factors as tables, and each chained noisy-OR's false state and the numbers of its links."""
    tables: list[TableFactor] = []
    links: list[TableFactor] = []
    chains: list[list[TableFactor]] = []
    places = {}
    for number, factor in enumerate(factors):
        if isinstance(factor, TableFactor):
            table = factor
        elif isinstance(factor, Decision):
            table = TableFactor(factor.child, (), Decision(factor.child).dense())
        elif isinstance(factor, NoisyOr) and number not in whole:
            start = len(factors) + len(links)
            chains.append(factor.chain())
            *between, table = chains[-1]
            links += between
            places[number] = factor.false_state, slice(start, start + len(between))
        else:
            name = factor.child.name
            remedy = (
                f"the best assignment needs the noisy-OR of {name!r} in full, so ask for marginals"
                if number in whole
                else f"give {name!r} fewer parents or states"
            )
            # Three copies at the peak: as the factor gives it, as checked, and end to end.
            require_memory(3 * 8 * entries(factor), remedy)
            table = TableFactor(factor.child, factor.parents, factor.dense())
        tables.append(table)
    return FlatNetwork(tables + links, len(factors), sweep(chains)), places
