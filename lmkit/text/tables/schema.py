"""The columns that a kind of table has, and which of them a row of headings names."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from lmkit.runtime.errors import LmkitError
from lmkit.text.tables.rows import DELIMITERS

Choice = str | Sequence[str | int] | None  # columns, by heading or by number from 1
Named = dict[str, list[int]]  # the places whose headings suit each column best

WEIGHT = "weight"
WEIGHTS = "weight weights count value probability strength".split()
COMMON_HEADINGS = frozenset(
    "id key index name title label author url date time timestamp year type note notes".split()
)
_LONGEST_HEADING = 100  # characters
_MOST_WORDS = 3  # of a heading that is known by one of them


def plain(heading: str) -> str:
    """Without what varies among spellings of a heading: case, spaces and punctuation."""
    folded = unicodedata.normalize("NFKC", heading[:_LONGEST_HEADING]).casefold()
    return re.sub(r"[\s_:.#-]", "", folded) or folded


def lookalike(name: str) -> str:
    """What is left of a name without the slips of typing it: case, width and a final stop."""
    return unicodedata.normalize("NFKC", name).lower().rstrip(".")


@dataclass(frozen=True)
class Schema:
    """Each column's headings, the best first. With no header, the columns come in this order."""

    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Whether a header is always there, is there if it names the columns, or may have other words.
    header: Literal["required", "named", "any"] = "any"
    option: str = "--columns"  # by which the user chooses the columns
    delimiters: Sequence[str] = tuple(DELIMITERS)  # the first is that of a lone column
    has_comments: bool = False
    is_chosen: bool = False  # by the user, so that nothing is in doubt
    order: Sequence[int] = ()  # the places that the user chose

    def choose(self, choice: Choice) -> "Schema":
        if choice is None:
            return self
        listed = choice.split(",") if isinstance(choice, str) else choice
        given = [str(each).strip() for each in listed]
        if not len(self.required) <= len(set(given)) == len(given) <= len(self.columns):
            raise LmkitError(f"{self.option} takes {self.example}, by heading or by number")
        if all(re.fullmatch("[1-9][0-9]{0,5}", each) for each in given):
            return replace(self, is_chosen=True, order=[int(each) - 1 for each in given])
        required = {name: [each] for name, each in zip(self.columns, given, strict=False)}
        optional = {name: each for name, each in self.optional.items() if name not in required}
        return replace(
            self, required=required, optional=optional, header="required", is_chosen=True
        )

    @cached_property
    def columns(self) -> Mapping[str, Sequence[str]]:
        return {**self.required, **self.optional}

    @property
    def is_list(self) -> bool:
        """Whether it has a name on each line, perhaps with a weight."""
        return self.header == "any" and len(self.required) == 1

    @property
    def has_short_rows(self) -> bool:
        """Whether one cell is a whole row: a name with no weight, or a case with missing values."""
        return self.is_list or self.header == "named"

    @property
    def example(self) -> str:
        return ",".join(self.required).upper()

    @cached_property
    def _ranks(self) -> dict[str, tuple[int, str]]:
        """How well a heading suits which column. A line break marks one that is spelled exactly."""
        ranks: dict[str, tuple[int, str]] = {}
        for name, headings in self.columns.items():
            for rank, heading in enumerate(headings):
                ranks.setdefault(heading + "\n", (2 * rank, name))
                ranks.setdefault(plain(heading), (2 * rank + 1, name))
        return ranks

    def named(self, cells: Sequence[str], loosely: bool = False) -> Named:
        """The places of the columns that a row of headings names.

        If `loosely`, one word of a heading will do for a required column: `Customer question`.
        """
        found = sorted(
            (*suits, place)
            for place, cell in enumerate(cells)
            if (suits := self._ranks.get(cell + "\n") or self._ranks.get(plain(cell)))
        )
        if loosely:
            found += sorted(
                (self._ranks[word][0] + len(self._ranks), self._ranks[word][1], place)
                for place, cell in enumerate(cells)
                if len(words := re.findall(r"[^\W_]+", cell.casefold())) <= _MOST_WORDS
                for word in words
                if word in self._ranks and self._ranks[word][1] in self.required
            )
        named: Named = {}
        best: dict[str, int] = {}
        taken: set[int] = set()
        for rank, name, place in found:
            if place not in taken and best.setdefault(name, rank) == rank:
                named.setdefault(name, []).append(place)
                taken.add(place)
        return named

    def is_complete(self, named: Named) -> bool:
        return named.keys() >= self.required.keys()

    def known(self, cells: Sequence[str]) -> int:
        """How many of the cells are headings of any kind."""
        return sum(each in self._ranks or each in COMMON_HEADINGS for each in map(plain, cells))

    @property
    def remedy(self) -> str:
        numbers = ",".join(str(number + 1) for number in range(len(self.required)))
        by_number = f", or their numbers, such as {numbers}" * (self.header == "any")
        return f"give {self.option} {self.example} with the headings to use{by_number}"

    def ambiguity(self, place: str, doubt: str) -> LmkitError:
        """The error for a table that can be read in several ways, with the option that decides."""
        return LmkitError(f"{place}: {doubt}; {self.remedy if self.option else 'rename one'}")
