"""Spelling correction: a noisy channel with fitted weights, which is a conditional random field.

    evidence/            each word's options, with their features
    lattice, network     the query, with a hidden error rate and each sentence's hidden language
    decision, verdicts   the policy, from posteriors to edits

`rescoring` adds a pretrained model's likelihood to the evidence.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from lmkit.channel.context.english import EnglishContext, english_context
from lmkit.channel.corrector import decision, rescoring
from lmkit.channel.corrector.coverage import Unchecked, language_shares, unchecked
from lmkit.channel.corrector.decision import Correction, Finding
from lmkit.channel.corrector.evidence.candidates import Candidates
from lmkit.channel.corrector.evidence.features import Weights, scores, shipped_weights
from lmkit.channel.corrector.evidence.options import cache_of, options_of
from lmkit.channel.corrector.evidence.proposals import Text
from lmkit.channel.corrector.evidence.scanner import Scanned, Scanner
from lmkit.channel.corrector.evidence.second_opinion import add_opinions, contenders
from lmkit.channel.corrector.lattice import lay_out
from lmkit.channel.corrector.list_weights import list_weights
from lmkit.channel.corrector.network import (
    RATES,
    CorrectionQuery,
    Options,
    document_network,
    paragraphs,
)
from lmkit.channel.corrector.verdicts import with_verdicts
from lmkit.channel.lexicon.edit_model import LONGEST_WORD, EditModel
from lmkit.channel.lexicon.english import languages_of_all
from lmkit.channel.lexicon.language import Language, words_and_dictionaries
from lmkit.channel.lexicon.search import code_points
from lmkit.engine.chain.cache import Cache
from lmkit.engine.query import Conditionals, Marginals, Query
from lmkit.models.language_model import Guess
from lmkit.models.neural import Neural, open_neural
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime.errors import LmkitError, require_positive, require_text
from lmkit.text.prose.plain import plain_prose
from lmkit.text.tokens.hunspell import Hunspell
from lmkit.text.tokens.tokenizer import fold

DEFAULT_CONFIDENCE = 0.3


class Corrector:
    """An edit is made if its posterior reaches `confidence` and exceeds that of the typed word.

    With a list of models, each sentence is corrected under the one of its language.
    `words` are the user's own: always right, and offered. `edits` replaces the English edit model.
    `neural` adds a pretrained model's opinion: True, a name on the Hugging Face hub, or a folder.
    """

    margin = 0.0  # see `proposed`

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
            Candidates(
                each, each.personal(words), allow_offensive, dictionaries, self._context(each)
            )
            for each in self.languages
        ]
        self.scanner = Scanner(self.languages)
        self.network = document_network([each.name for each in self.languages])

    def _languages(self, edits: EditModel | None) -> list[Language]:
        return languages_of_all(self.models, edits)

    def _context(self, language: Language) -> EnglishContext | None:
        return english_context() if language.code == "en" else None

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
        query = self.pose_prose(text, prose, project, scanned)
        return self.decide(text, query, query.run())

    def review(self, text: str) -> tuple[Correction, list[Unchecked]]:
        """`correct`, and the stretches that it passed over as foreign or as no prose."""
        query = self.pose(text)
        answer = query.run()
        correction = decision.corrected(text, self.decide(text, query, answer), self.confidence)
        return correction, unchecked(text, query, answer)

    def foreign_share(self, prose: str) -> float:
        """How much of some prose, by its words, is in a language that the model lacks."""
        query = self.pose_prose(prose, prose)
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
        return self.pose_prose(text, _prose(text, markdown))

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
        self,
        text: str,
        prose: str,
        project: Cache | None = None,
        scanned: Scanned | None = None,
    ) -> CorrectionQuery:
        scanned = scanned or self.scanner.scan(prose)
        seen = cache_of([scanned]) if project is None else project
        characters = code_points(fold(prose)), code_points(text)
        queries, options, by_model = [], [], {}
        for source in self.sources:
            typed = Text(
                scanned.tokens,
                scanned.first_token,
                *source.of_all(self.scanner.pieces_for(source.language.model, scanned)),
                *characters,
                seen.counts,
            )
            weights = self.weights[source.language.column]
            found = self._options(source, typed, weights.vector)
            lattices, places, foreign = lay_out(typed, found, weights.vector, RATES)
            by_model[id(source.language.model)] = foreign
            queries.append(Query(source.language.model.chain, lattices, Conditionals()))
            options.append(Options(found, places, source, weights))
        foreign = reduce(np.maximum, by_model.values())  # one may know the language's loans better
        network = self.network.in_runs(paragraphs(prose, scanned))
        query = CorrectionQuery(network, [*queries, foreign], Marginals(), prose, scanned, options)
        if len(self.models) > 1:  # a heading is too short to tell its language, but its text is not
            names, shares = [it.name for it in self.languages], language_shares(query, query.run())
            query.network = document_network(names, shares=shares).in_runs(network.firsts)
        return self.rescorer.weighed(query) if self.rescorer else query

    def _options(self, source: Candidates, text: Text, weights: np.ndarray) -> np.ndarray:
        options, windows, ceiling = options_of(source.knowledge, text, weights, self.margin)
        if source.context:
            network = source.context.network
            add_opinions(options, network.embeddings, network.read(windows))
        return contenders(options, weights, ceiling, self.margin)


def _prose(text: str, markdown: bool) -> str:
    if markdown:
        from lmkit.text.prose.markdown import markdown_prose

        return markdown_prose(require_text(text), embedded=False).text
    return plain_prose(require_text(text)).text
