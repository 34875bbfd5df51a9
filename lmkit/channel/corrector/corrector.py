"""Spelling correction: the likeliest intended words, by P(words) P(typed | words).

    prose ─▶ scanner ─▶ candidates ─▶ options ─▶ lattice ─▶ engine query ─▶ decision ─▶ edits

The network has a hidden error rate for the whole text, and a hidden language for each sentence.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import accumulate
from typing import Any

import numpy as np

from lmkit.channel.corrector import decision, rescoring
from lmkit.channel.corrector.candidates import Candidates
from lmkit.channel.corrector.coverage import Unchecked, language_shares, unchecked
from lmkit.channel.corrector.decision import Correction, Finding
from lmkit.channel.corrector.features import OPTION, Weights, shipped_weights
from lmkit.channel.corrector.lattice import lay_out
from lmkit.channel.corrector.list_weights import list_weights
from lmkit.channel.corrector.network import (
    RATES,
    CorrectionQuery,
    Options,
    document_network,
    paragraphs,
)
from lmkit.channel.corrector.options import Context, cache_of, options_of, scores
from lmkit.channel.corrector.scanner import Scanned, Scanner
from lmkit.channel.corrector.verdicts import with_verdicts
from lmkit.channel.lexicon.edit_model import LONGEST_WORD, EditModel
from lmkit.channel.lexicon.english import languages_of_all
from lmkit.channel.lexicon.language import Language, words_and_dictionaries
from lmkit.channel.lexicon.search import code_points
from lmkit.engine.chain.cache import Cache
from lmkit.engine.chain.network import ProductPlan
from lmkit.engine.query import Conditionals, Marginals, Query
from lmkit.formats.cache import shipped
from lmkit.models.language_model import Guess
from lmkit.models.neural import Neural, open_neural
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime.errors import LmkitError, require_positive, require_text
from lmkit.text.prose.plain import plain_prose
from lmkit.text.tokens.chunks import END, UNKNOWN
from lmkit.text.tokens.hunspell import Hunspell
from lmkit.text.tokens.tokenizer import fold

CLOSING_WORDS = "english-closing-words.gz"
DEFAULT_CONFIDENCE = 0.3


class Corrector:
    """An edit is made if its posterior reaches `confidence` and exceeds that of the typed word.

    With a list of models, each sentence is corrected under the one of its language.
    `words` are the user's own: always right, and offered. `edits` replaces the English edit model.
    `neural` adds a pretrained model's opinion: True, a name on the Hugging Face hub, or a folder.
    """

    margin = 0.5  # see `options_of`

    def __init__(
        self,
        model: NgramModel | Sequence[NgramModel],
        *,
        confidence: float = DEFAULT_CONFIDENCE,
        words: Iterable[str | Hunspell] = (),
        edits: EditModel | None = None,
        allow_offensive: bool = False,
        neural: Neural = False,
        weights: Mapping[str, Weights] | None = None,
    ) -> None:
        if not (isinstance(confidence, int | float) and 0 <= confidence <= 1):
            raise LmkitError(f"the confidence is a probability, from 0 to 1, not {confidence!r}")
        given: Any = model if isinstance(model, list | tuple) and model else [model]
        self.models: list[NgramModel] = list(given)
        self.model = self.models[0]
        self.confidence, self.weights = (
            confidence,
            list_weights() | dict(weights or shipped_weights()),
        )
        self.languages = self._languages(edits)
        words, dictionaries = words_and_dictionaries(words)
        self._settings = {
            "words": [*words, *dictionaries],
            "edits": edits,
            "allow_offensive": allow_offensive,
        }
        self.neural, self.rescorer = open_neural(neural), None
        if self.neural:
            self.rescorer = rescoring.Rescorer(self.neural, rescoring.shipped_weights())
            self.margin = rescoring.MARGIN
        self.sources = [
            Candidates(each, each.personal(words), allow_offensive, dictionaries)
            for each in self.languages
        ]
        self._pause_odds = cache(pause_odds)
        self.scanner = Scanner(self.languages)
        self.network = document_network([each.name for each in self.languages])

    def _languages(self, edits: EditModel | None) -> list[Language]:
        return languages_of_all(self.models, edits)

    def __reduce__(self) -> tuple[Any, ...]:
        settings: dict[str, Any] = self._settings | {
            "confidence": self.confidence,
            "weights": self.weights,
            "neural": self.neural,
        }
        return partial(Corrector, **settings), (self.models,)

    def correct(self, text: str, *, markdown: bool = False) -> Correction:
        """Only the edited spans change. With `markdown`, only the prose of that format is read."""
        findings = self.findings(text, _prose(text, markdown))
        return decision.corrected(text, findings, self.confidence)

    def findings(
        self,
        text: str,
        prose: str,
        project: Cache | None = None,
        scanned: Scanned | None = None,
    ) -> list[Finding]:
        """The doubtful words in the prose of a text. `project` is the `cache_of` its project."""
        query = self.pose_prose(prose, project, scanned)
        return self.decide(text, query, query.run())

    def review(self, text: str) -> tuple[Correction, list[Unchecked]]:
        """`correct`, and the stretches that it passed over as foreign or as no prose."""
        query = self.pose(text)
        answer = query.run()
        correction = decision.corrected(text, self.decide(text, query, answer), self.confidence)
        return correction, unchecked(text, query, answer)

    def foreign_share(self, prose: str) -> float:
        """How much of some prose, by its words, is in a language that the model lacks."""
        query = self.pose_prose(prose)
        return float(language_shares(query, query.run())[-1])

    def decide(
        self, text: str, query: CorrectionQuery, answer: dict[str, np.ndarray]
    ) -> list[Finding]:
        """The findings that follow from a query's answer."""
        findings = with_verdicts(decision.findings(text, query, answer), text, query, answer)
        if len(findings) == 1 and query.scanned.tokens["is_word"].sum() == 1:
            return [self._alone(*findings)]
        return findings

    def pose(self, text: str, *, markdown: bool = False) -> CorrectionQuery:
        """The engine query behind `correct`, to inspect or run."""
        return self.pose_prose(_prose(text, markdown))

    def candidates(self, word: str, k: int = 5) -> list[Guess]:
        """The likeliest other words for one that is taken to be wrong, with no context."""
        typed, k = require_text(word).strip(), require_positive("k", k)
        if not typed or len(typed) > LONGEST_WORD or not typed.isprintable():
            return []
        weights, texts, logs = self.weights["alone"], list[str](), list[float]()
        for source in self.sources:
            options = source.alone(typed, min(k, 1000) + 10)
            heads = np.flatnonzero(options["words"])
            joint = scores(options, weights.vector) - options["surprisal_of_token"]
            texts += [source.text(options, head, typed) for head in heads.tolist()]
            logs += np.add.reduceat(joint, heads).tolist() if len(heads) else []
        chances = [10 ** (weights.inverse_temperature * (each - max(logs))) for each in logs]
        return decision.ranked(zip(texts, chances, strict=True), sum(chances), typed)[:k]

    def _alone(self, finding: Finding) -> Finding:
        """A lone word is no sentence, so it is wrong for what `candidates` would give."""
        if not finding.guesses or " " in finding.guesses[0].text:
            return finding
        guesses = [Guess(text, p * finding.doubt) for text, p in self.candidates(finding.original)]
        return finding._replace(guesses=guesses or finding.guesses)

    def pose_prose(
        self, prose: str, project: Cache | None = None, scanned: Scanned | None = None
    ) -> CorrectionQuery:
        scanned, letters = scanned or self.scanner.scan(prose), code_points(fold(prose))
        seen = cache_of([scanned]) if project is None else project
        queries, options = [], []
        for source in self.sources:
            text = self._context(source, scanned, letters, seen)
            weights = self.weights[source.language.column]
            found = options_of(
                text, source.lexicon.arrays, source.barred, weights.vector, self.margin
            )
            lattices, places, foreign = lay_out(text, found, weights.vector, RATES)
            queries.append(Query(source.language.model.chain, lattices, Conditionals()))
            options.append(Options(found, places, source, weights))
        network = self.network.in_runs(paragraphs(prose, scanned))
        query = CorrectionQuery(network, [*queries, foreign], Marginals(), prose, scanned, options)
        if len(self.models) > 1:  # a heading is too short to tell its language, but its text is not
            names, shares = [it.name for it in self.languages], language_shares(query, query.run())
            query.network = document_network(names, shares=shares).in_runs(network.firsts)
        return self.rescorer.weighed(query) if self.rescorer else query

    def _context(
        self, source: Candidates, scanned: Scanned, letters: np.ndarray, seen: Cache
    ) -> Context:
        model = source.language.model
        sets = list(map(source.of, self.scanner.pieces_for(model, scanned)))
        rows = np.frombuffer(b"".join(sets), OPTION)
        first_row = np.fromiter(accumulate(map(len, sets), initial=0), np.int64) // OPTION.itemsize
        typed = rows["token"][first_row[scanned.tokens["piece"]]]
        factors = ProductPlan(model.chain, typed).factors()
        return Context(
            scanned.tokens,
            scanned.first_token,
            rows,
            first_row,
            letters,
            *factors,
            seen.counts,
            self._pause_odds(source.language),
        )


def pause_odds(language: Language) -> np.ndarray:
    """For a model that skips commas, one is still evidence: it is somewhat like a full stop.

    By token: log10 of how much likelier it is at a sentence's start, and at its end.
    """
    model = language.model
    if not model.tokenizer.skips_punctuation or model.order == 1:
        return np.empty((0, 0))
    opening = Query(model.chain, [range(len(model.vocabulary))], Marginals()).run()["W1"]
    closing = shipped(CLOSING_WORDS).arrays["words"] if model.is_built_in else closing_words(model)
    return np.log10(np.array([opening, closing]) + 1e-30) + language.surprisal


def closing_words(model: NgramModel) -> np.ndarray:
    """P(word | it ends a sentence). That of the built-in model ships, as it would need compiling."""
    return Query(model.chain, [UNKNOWN, range(len(model.vocabulary)), END], Marginals()).run()["W2"]


def _prose(text: str, markdown: bool) -> str:
    if markdown:
        from lmkit.text.prose.markdown import markdown_prose

        return markdown_prose(require_text(text), embedded=False).text
    return plain_prose(require_text(text)).text
