"""Models side by side: each one's score and factors, and the posterior of which one wrote a text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.tables import Described, html_table, in_columns
from lmkit.engine.general.network import Network
from lmkit.engine.mixture import Mixture
from lmkit.engine.plate import Plate
from lmkit.engine.query import Marginals, Query
from lmkit.engine.table import TableFactor
from lmkit.engine.variables import Variable
from lmkit.models.language_model import LanguageModel
from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.chunks import START
from lmkit.text.tokens.tokenizer import Text

WRITER = "writer"


class TokenFactor(NamedTuple):
    text: str
    log10: float


@dataclass(frozen=True, repr=False)
class Comparison(Described):
    """Each field is by model's name. A score is the sum of its `factors` and of `absent`."""

    scores: dict[str, float]
    posteriors: dict[str, float]  # of the models that are comparable, if any are
    factors: dict[str, list[TokenFactor]]
    absent: dict[str, float]  # for a set of words: log10 P(no other word is present)

    def __str__(self) -> str:
        return "\n\n".join("\n".join(in_columns(table, 1)) for table in self._tables())

    def _repr_html_(self) -> str:
        return "".join(html_table(rows, headings) for headings, *rows in self._tables())

    def _tables(self) -> Iterator[list[list[Any]]]:
        """One for each way in which the text is cut into tokens."""
        groups: dict[tuple[str, ...], list[str]] = {}
        for name, factors in self.factors.items():
            groups.setdefault(tuple(each.text for each in factors), []).append(name)
        totals = {"absent words": self.absent, "in all": self.scores, "posterior": self.posteriors}
        for tokens, names in groups.items():
            rows: list[list[Any]] = [["log10", *names]]
            for place, token in enumerate(tokens):
                rows.append([token, *(self.factors[name][place].log10 for name in names)])
            for label, values in totals.items():
                if values.keys() & names:
                    rows.append([label, *(values.get(name, "") for name in names)])
            yield rows


def compare(models: Mapping[str, LanguageModel], text: Text) -> Comparison:
    """A text under each of some named models. Each is as likely as any other to have written it."""
    return ComparedModels(models).compare(text)


class ComparedModels:
    """Models that may have written a text. `comparable` names those that get a posterior.

    They are the largest group that gives probabilities to the same things: to sequences of one
    tokenizer's tokens, or sets from one vocabulary.
    """

    def __init__(self, models: Mapping[str, LanguageModel]) -> None:
        is_named = isinstance(models, Mapping) and all(isinstance(name, str) for name in models)
        if not (is_named and models and all(isinstance(m, LanguageModel) for m in models.values())):
            raise LmkitError("give language models by name, as in {'news': news, 'notes': notes}")
        self.models = models
        groups = ([n for n, b in models.items() if _are_comparable(a, b)] for a in models.values())
        largest = max(groups, key=len)
        self.comparable = largest if len(largest) > 1 else []

    def score_lines(self, lines: Sequence[Text]) -> list[tuple[dict[str, float], dict[str, float]]]:
        """The scores and the posteriors of each. A line that no model allows has no posteriors."""
        scores = {name: model.score_lines(lines) for name, model in self.models.items()}
        posteriors = self._posteriors(lines) if self.comparable and lines else {}
        rows = zip(*(column.tolist() for column in scores.values()), strict=True)
        return [
            (dict(zip(scores, row, strict=True)), posteriors.get(place, {}))
            for place, row in enumerate(rows)
        ]

    def compare(self, text: Text) -> Comparison:
        [(scores, posteriors)] = self.score_lines([text])
        factors = {name: _factors(model, text) for name, model in self.models.items()}
        absent = {
            name: scores[name] - sum(each.log10 for each in factors[name])
            for name, model in self.models.items()
            if isinstance(model.network, Plate)
        }
        return Comparison(scores, posteriors, factors, absent)

    def _posteriors(self, lines: Sequence[Text]) -> dict[int, dict[str, float]]:
        """Each model spells the words that it lacks, or a small vocabulary would be favoured."""
        names = self.comparable
        logs = np.array([self.models[name].pose_lines(lines, spelled=True).run() for name in names])
        possible = np.flatnonzero(np.isfinite(logs).any(axis=0))
        if not len(possible):
            return {}
        prior = TableFactor(Variable(WRITER, names), (), np.full(len(names), 1 / len(names)))
        query = Query(Mixture(Network([prior]), WRITER), list(logs[:, possible]), Marginals())
        rows = (dict(zip(names, row, strict=True)) for row in query.run()[WRITER].tolist())
        return dict(zip(possible.tolist(), rows, strict=True))


def _are_comparable(a: LanguageModel, b: LanguageModel) -> bool:
    if isinstance(a.network, Plate) != isinstance(b.network, Plate) or a.tokenizer != b.tokenizer:
        return False
    return not isinstance(a.network, Plate) or a.vocabulary.words.text == b.vocabulary.words.text


def _factors(model: LanguageModel, text: Text) -> list[TokenFactor]:
    factors = [TokenFactor(*each[:2]) for tokens in model.score_tokens(text) for each in tokens]
    if not isinstance(model.network, Plate):
        return factors
    logs: list[float] = []
    for word in model.encode(text).tolist():  # in a set, a word counts once for each sentence
        if word == START:
            seen = set()
        else:
            logs.append(0.0 if word in seen else float(model.network.log_present[word]))
            seen.add(word)
    return [each._replace(log10=log10) for each, log10 in zip(factors, logs, strict=True)]
