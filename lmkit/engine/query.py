"""A query is a network, evidence and what is asked (`wish`). The network makes a plan to run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from lmkit.display.drawing import Drawing
from lmkit.display.tables import if_possible
from lmkit.runtime.errors import LmkitError, require_positive, require_seed

Answer = TypeVar("Answer", covariant=True)
Given = TypeVar("Given")  # the type of a query's evidence
Accepted = TypeVar("Accepted", contravariant=True)  # that of the evidence that a network takes

# By variable name: a state's name or number, or a likelihood with one weight for each state.
Evidence = Mapping[str, str | int | np.ndarray]


class Wish(Generic[Answer]):
    """What a query asks for."""


@dataclass(frozen=True)
class Probability(Wish[Any]):
    """log10 P(evidence), -inf if it is impossible. A batch of evidence gets an array."""


@dataclass(frozen=True)
class Marginals(Wish[dict[str, np.ndarray]]):
    """The posterior of each named variable; with no names, of each one without an observed value."""

    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Joint(Wish[np.ndarray]):
    """The posterior of the named variables together, with an axis for each."""

    names: tuple[str, ...]


class Estimate(NamedTuple):
    """A posterior found by sampling."""

    probabilities: np.ndarray
    errors: np.ndarray  # the standard error of each
    effective_samples: float  # how many draws from the posterior itself would be worth as much


@dataclass(frozen=True)
class Estimates(Wish[list[Estimate]]):
    """The joint posterior of each group of names, from `count` weighted samples."""

    groups: tuple[tuple[str, ...], ...]
    count: int = 100_000
    seed: int = 0


class States(dict[str, int]):
    """A state number for each variable, shown by the state's name."""

    __slots__ = ("_labels",)
    _labels: tuple[Sequence[str], Sequence[Sequence[str]]]

    @classmethod
    def of(
        cls, names: Sequence[str], numbers: Iterable[int], labels: Sequence[Sequence[str]]
    ) -> "States":
        """`labels` has the names of each variable's states."""
        states = cls(zip(names, numbers, strict=True))
        states._labels = names, labels
        return states

    def __repr__(self) -> str:
        labels = dict(zip(*self._labels, strict=True))
        shown = (f"{k}={labels[k][i] if k in labels else i!r}" for k, i in self.items())
        return f"<{', '.join(shown)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Assignment(NamedTuple):
    """A state number for each variable without an observed value, and its posterior."""

    states: dict[str, int]
    probability: float


@dataclass(frozen=True)
class Best(Wish[list[Assignment]]):
    """The k likeliest assignments, likeliest first. Impossible ones are left out."""

    k: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", require_positive("k", self.k))


@dataclass(frozen=True)
class Samples(Wish[dict[str, np.ndarray]]):
    """`count` draws from the posterior: the state numbers of each variable that is not observed."""

    count: int = 1
    seed: "int | np.random.Generator | None" = None

    def __post_init__(self) -> None:
        require_positive("count", self.count)
        if not (self.seed is None or isinstance(self.seed, np.random.Generator)):
            require_seed(self.seed)


class Batch(NamedTuple):
    """Evidence for many queries at once: the i-th observes values[offsets[i] : offsets[i + 1]]."""

    values: np.ndarray
    offsets: np.ndarray


class Conditional(NamedTuple):
    """The answer to `Conditionals`. The first axis of each array is the parent's state."""

    log10: np.ndarray  # P(evidence) of each item
    posteriors: Batch  # of each item's options


@dataclass(frozen=True)
class Conditionals(Wish[Conditional]):
    """P(evidence) and the posteriors of a batch, given each state of a parent; see `Mixture`."""


class Plan(Protocol[Answer]):
    """How a query will be answered, known before its factors are allocated. `str` describes it."""

    def run(self) -> Answer: ...


class Plannable(Protocol[Accepted]):
    """A network of any kind, by the type of its evidence."""

    def plan(self, evidence: Accepted, wish: Wish[Answer]) -> Plan[Answer]: ...


@dataclass(slots=True, repr=False)
class Query(Generic[Given, Answer]):
    """A question for the engine, to inspect (`print(query.plan())`) or to run."""

    network: Plannable[Given]
    evidence: Given
    wish: Wish[Answer]

    def plan(self) -> Plan[Answer]:
        return self.network.plan(self.evidence, self.wish)

    def run(self) -> Answer:
        return self.network.plan(self.evidence, self.wish).run()

    def draw(self) -> Drawing:
        """The network with its evidence, and the posterior of each variable that is asked about."""
        if not hasattr(self.network, "draw"):
            raise LmkitError(f"a query on a {type(self.network).__name__} cannot be drawn")
        return self.network.draw(self.evidence, getattr(self.wish, "names", ()))

    def __repr__(self) -> str:
        describe = getattr(self.network, "describe", None)
        words = if_possible(lambda: describe(self.evidence)) if describe else None
        given = f", given {words!r}" if words else ""
        return f"<Query for {self.wish} on a {type(self.network).__name__}{given}>"

    def _repr_svg_(self) -> str | None:
        return if_possible(lambda: self.draw().svg)
