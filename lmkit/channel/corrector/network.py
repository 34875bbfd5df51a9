"""The network of a text, and the query that the engine answers.

    rate ──▶ language ──▶ words ──▶ typed      for each sentence
      └───────────────────────────────▲

Learners' essays have one wrong word in twenty, and published pages one in five thousand. So the
rate is inferred from the text itself, mostly from its plain non-words. A short text stays near the
prior. In the last state of `rate` the text is largely in other languages, and seldom wrong.
A few paragraphs have a rate of their own, so a careless one casts no doubt on the rest.
"""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lmkit.channel.corrector.evidence.candidates import Candidates
from lmkit.channel.corrector.evidence.features import KEPT, NAMES, Weights
from lmkit.channel.corrector.evidence.scanner import Scanned
from lmkit.engine.general.network import Network
from lmkit.engine.mixture import Mixture
from lmkit.engine.query import Query
from lmkit.engine.table import TableFactor
from lmkit.engine.variables import Variable
from lmkit.text.prose.mask import BREAK

RATE, LANGUAGE, FOREIGN = "rate", "language", "foreign"
# For each state of `rate`: the share of words that are wrong, its prior, and P(foreign sentence).
STATES = {
    "published": (0.0002, 0.3, 0.005),
    "careful": (0.004, 0.3, 0.005),
    "casual": (0.03, 0.3, 0.005),
    "learner": (0.15, 0.09, 0.005),
    "foreign": (0.002, 0.01, 0.7),
}
RATES, _PRIOR, _FOREIGN = np.array(list(STATES.values())).T.copy()
QUOTED = 0.005  # the chance of a sentence in a language that the rest of its text is not in
STRAY = 0.02  # the chance that a paragraph has its own rate
# It starts with a set of characters, which `re` finds fast.
_PARAGRAPH_END = re.compile(rf"[{BREAK}\n](?:(?<={BREAK}){BREAK}*|[ \t\r]*\n)")


def document_network(
    languages: list[str], prior: np.ndarray = _PRIOR, shares: np.ndarray | None = None
) -> Mixture:
    """`shares` are those of `language_shares`, if it is known which languages the text is in."""
    rate, language = Variable(RATE, list(STATES)), Variable(LANGUAGE, [*languages, FOREIGN])
    usual = np.ones(len(languages)) if shares is None else shares[:-1] + QUOTED
    table = np.column_stack([np.outer(1 - _FOREIGN, usual / usual.sum()), _FOREIGN])
    factors = TableFactor(rate, [], prior), TableFactor(language, [rate], table)
    return Mixture(Network(factors), LANGUAGE, STRAY * _PRIOR)


def paragraphs(prose: str, scanned: Scanned) -> np.ndarray:
    """The number of each one's first sentence."""
    if not (ends := [found.end() for found in _PARAGRAPH_END.finditer(prose)]):
        return np.zeros(1, np.int64)
    starts = scanned.tokens["start"][scanned.first_token[:-1] + 1]
    return np.unique(np.searchsorted(starts, [0, *ends]))


class Options(NamedTuple):
    """Those of the words in doubt, in one language."""

    rows: np.ndarray  # of OPTION
    places: np.ndarray  # of each in the lattices, and so in the query's answer
    source: Candidates
    weights: Weights


class Option(NamedTuple):
    """One reading of prose[start:end]. Its posterior is answer[language][place]."""

    start: int
    end: int
    text: str
    features: dict[str, float]
    language: str
    place: int


@dataclass(slots=True, repr=False)
class CorrectionQuery(Query[Any, dict[str, np.ndarray]]):
    """Its answer has the posteriors of `rate`, of each sentence's `language`, and of the options."""

    prose: str
    scanned: Scanned
    by_language: list[Options]

    def options(self) -> list[Option]:
        """Every reading of the words in doubt, the typed one among them."""
        found = []
        for options in self.by_language:
            rows, places, source, _ = options
            for i in np.flatnonzero(rows["words"]).tolist():
                row, text = rows[i], self.text_of(options, i)
                features = {name: float(row[name]) for name in NAMES if row[name]}
                found.append(
                    Option(*self.span_of(row), text, features, source.language.name, int(places[i]))
                )
        return found

    def span_of(self, row: np.void) -> tuple[int, int]:
        tokens = self.scanned.tokens
        return int(tokens[row["first"]]["start"]), int(tokens[row["last"]]["end"])

    def text_of(self, options: Options, i: int) -> str:
        row = options.rows[i]
        typed = self.prose[slice(*self.span_of(row))]
        return typed if row["entry"] == KEPT else options.source.text(options.rows, i, typed)
