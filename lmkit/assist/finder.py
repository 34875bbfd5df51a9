"""Finds the help page for a query, by naive Bayes over Boolean features."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse

from lmkit.assist import features, training
from lmkit.assist.pages import Names, Source, read_pages
from lmkit.assist.training import ONLY_OOV, OOV_FEATURES, Trained
from lmkit.assist.typos import TypoReader
from lmkit.display.tables import Results
from lmkit.engine.naive_bayes import LogOdds, NaiveBayes, Present
from lmkit.engine.query import Marginals, Query
from lmkit.engine.variables import Variable
from lmkit.formats import model_file
from lmkit.formats.model_file import Contents
from lmkit.models.language_model import Guess
from lmkit.models.ngram.model import NgramModel
from lmkit.models.ngram.training import train_auxiliary
from lmkit.runtime.errors import LmkitError, require_positive, require_text
from lmkit.runtime.files import Location
from lmkit.runtime.provenance import traced
from lmkit.text.tables.schema import Choice
from lmkit.text.tokens.tokenizer import Tokenizer
from lmkit.text.tokens.vocabulary import Lines

KIND = model_file.Kind("help finder", 1, "a saved help finder", "train one from your pages")
PAGE, NO_PAGE = "page", "(no page)"
DEFAULT_CONFIDENCE = 0.2
LONGEST_QUERY = 2000  # characters
NEW_FEATURE_LIFT = 0.5  # times its idf
PICKED_ODDS = 3.0  # of a page against all else, for the query that it was just picked for

Prior = Mapping[str, float]


class HelpFinder:
    """Made by `train` or `load`. `language` is a bigram of the help's own words, for typos."""

    def __init__(self, pages: list[str], trained: Trained, language: NgramModel, kind: str) -> None:
        self.pages, self.language, self.tables = pages, language, kind
        self._names = Names(pages)
        self._learned: list[str] = []  # the words that only picks have taught
        self._features = {"fitted": features.extract, "counted": features.stems}[kind]
        self._adopt(trained)

    @classmethod
    @traced
    def train(
        cls,
        *sources: Source,
        tables: Literal["fitted", "counted"] = "fitted",
        encoding: str | None = None,
        columns: Choice = None,
    ) -> "HelpFinder":
        """From folders of pages, tables with a page and a query on each line, or such pairs."""
        if tables not in ("fitted", "counted"):
            raise LmkitError(f"unknown tables {tables!r}; use fitted or counted")
        pages = read_pages(sources, encoding, columns)
        texts = (text for page in pages for text in training.sentences(page.text) + page.queries)
        worded = list(filter(None, map(features.words_of, texts)))
        if not worded:
            raise LmkitError("the pages and queries hold no words; give some that do")
        trained = training.fitted(pages) if tables == "fitted" else training.counted(pages)
        return cls(
            [page.name for page in pages],
            trained,
            train_auxiliary(map(" ".join, worded), Tokenizer(), 2),
            tables,
        )

    def find(
        self,
        query: str,
        k: int = 5,
        *,
        confidence: float = DEFAULT_CONFIDENCE,
        prior: Prior | None = None,
    ) -> list[Guess]:
        """The likeliest pages; none if the probability that any page fits is below `confidence`.

        `prior` weighs pages by other evidence, such as `UserModel.pages`.
        """
        k = require_positive("k", k)
        if not 0 <= confidence <= 1:
            raise LmkitError(f"the confidence is a probability, from 0 to 1, not {confidence}")
        posed = self.pose(query, prior=prior)
        posterior = posed.run()[PAGE][:-1]
        has_no_evidence = not prior and not self._has_known_word(posed.evidence)
        if confidence and (has_no_evidence or posterior.sum() < confidence):
            return []
        best = np.argsort(-posterior, kind="stable")[:k]
        return Results(Guess(self.pages[page], float(posterior[page])) for page in best)

    def pose(
        self, query: str, *, prior: Prior | None = None
    ) -> Query[Present, dict[str, np.ndarray]]:
        """The engine query behind `find`, to inspect or run."""
        evidence = Present(self._items(self._read(query)), self._likelihood(prior or {}))
        return Query(self.network, evidence, Marginals((PAGE,)))

    def learn(self, query: str, page: str) -> None:
        """Learn that a user picked this page for this query. Only `save` stores that.

        New features get a weight for the page. If it does not yet lead, the weights of all the
        query's features rise until it does, in proportion to their squared IDF.
        """
        picked = self._names.number(page)
        words = self._read(query)
        if not words:
            raise LmkitError("the query has no words to learn from")
        new = [
            feature
            for feature in dict.fromkeys(self._features(words))
            if feature not in self._numbers
        ]
        if unknown := [word for word in words if not self._knows(word)]:
            self._learned += unknown
            vars(self).pop("_typos", None)  # to be made anew, with these words
        first = len(self._numbers)
        self._add_features(new)
        idf = self._trained.idf
        self._raise_log_odds(picked, np.arange(first, len(idf)), NEW_FEATURE_LIFT * idf[first:])

        items = np.unique(self._items(words))
        posterior = Query(self.network, Present(items.tolist()), Marginals()).run()[PAGE]
        right, wrong = posterior[picked], np.delete(posterior, picked).sum()
        lacking = math.log(PICKED_ODDS * wrong + 1e-300) - math.log(right + 1e-300)
        if lacking > 0:
            shares = idf[items] ** 2
            self._raise_log_odds(picked, items, lacking * shares / shares.sum())

    def info(self) -> dict[str, Any]:
        sizes = {"pages": len(self.pages), "features": len(self._trained.names)}
        return {"model": KIND.name, "tables": self.tables, **sizes}

    @traced
    def save(self, location: Location) -> None:
        names, (empty, usual, lift), idf = self._trained
        arrays = {
            "names": Lines.of(names).data,
            "salience": idf,
            "empty": empty,
            "usual": usual,
            "starts": lift.indptr.astype(np.int32),
            "states": lift.indices.astype(np.uint16),
            "lift": lift.data,
        }
        facts = {"pages": self.pages, "tables": self.tables, "learned": self._learned}
        network = Contents(facts, arrays)
        KIND.write(location, Contents.join(network=network, language=self.language.to_contents()))

    @classmethod
    def load(cls, location: Location) -> "HelpFinder":
        return KIND.read(location, cls.from_contents)

    @classmethod
    def from_contents(cls, contents: Contents) -> "HelpFinder":
        facts, arrays = contents.part("network")
        language = NgramModel.from_contents(contents.part("language"))
        trained = _checked(arrays, len(facts["pages"]) + 1)
        finder = cls(facts["pages"], trained, language, facts["tables"])
        finder._learned = list(facts["learned"])
        return finder

    def __repr__(self) -> str:
        return f"<HelpFinder of {len(self.pages):,} pages, with {self.tables} tables>"

    def _adopt(self, trained: Trained) -> None:
        self._trained = trained
        self._numbers = {name: number for number, name in enumerate(trained.names)}
        page = Variable(PAGE, [*self.pages, NO_PAGE])
        self.network = NaiveBayes(page, trained.names, trained.tables)

    def _add_features(self, new: list[str]) -> None:
        """Add Booleans that as yet favour no page. They get the highest IDF."""
        names, tables, idf = self._trained
        blank = sparse.csr_array((len(new), len(tables.empty)), dtype=np.float32)
        lift = sparse.vstack([tables.lift, blank], "csr")
        added = idf.max() * np.array(list(map(features.weight, new)))
        self._adopt(Trained(names + new, tables._replace(lift=lift), np.append(idf, added)))

    def _raise_log_odds(self, page: int, items: np.ndarray, steps: np.ndarray) -> None:
        """Raise the log odds of some Booleans, given a page."""
        tables = self._trained.tables
        places = items, np.full(len(items), page)
        lift = tables.lift + sparse.csr_array((steps, places), tables.lift.shape, np.float32)
        self._adopt(self._trained._replace(tables=tables._replace(lift=lift)))

    def _read(self, query: str) -> list[str]:
        """A query's words. If any is unknown, they pass through the noisy channel."""
        if len(require_text(query)) > LONGEST_QUERY:
            raise LmkitError(f"a query may have {LONGEST_QUERY:,} characters; shorten this one")
        words = features.words_of(query)
        return words if all(map(self._knows, words)) else self._typos.read(words)

    def _knows(self, word: str) -> bool:
        return features.stem(word) in self._numbers

    def _has_known_word(self, evidence: Present) -> bool:
        names = self._trained.names
        return any(features.is_word(names[item]) for item in evidence.items)

    def _items(self, words: list[str]) -> list[int]:
        content = set(features.stems(words)) - self._function_words
        unknown = sum(stem not in self._numbers for stem in content)
        present = OOV_FEATURES[:unknown] + [ONLY_OOV] * (unknown == len(content) > 0)
        present += self._features(words)
        return [self._numbers[feature] for feature in present if feature in self._numbers]

    def _likelihood(self, prior: Prior) -> np.ndarray | None:
        """A page that is not listed has the mean weight, as has the state that none fits."""
        if not prior:
            return None
        likelihood = np.full(len(self.pages) + 1, sum(prior.values()) / len(prior))
        likelihood[list(map(self._names.number, prior))] = list(prior.values())
        return likelihood

    @cached_property
    def _function_words(self) -> set[str]:
        return training.function_words(self._trained.names, self._trained.idf)

    @cached_property
    def _typos(self) -> TypoReader:
        return TypoReader(self.language, self._learned)


def _checked(arrays: dict[str, Any], states: int) -> Trained:
    """Raises ValueError or KeyError if the arrays do not make a network."""
    names = list(Lines(arrays["names"]))
    rows = arrays["lift"], arrays["states"], arrays["starts"]
    lift = model_file.sparse_rows(rows, (len(names), states)).copy()
    empty, usual, idf = arrays["empty"], arrays["usual"], arrays["salience"]
    if not empty.shape == usual.shape == (states,) or idf.shape != (len(names),):
        raise ValueError
    return Trained(names, LogOdds(empty, usual, lift), idf)
