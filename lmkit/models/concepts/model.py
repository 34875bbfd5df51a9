"""Hidden Boolean concepts that switch on words, phrases and other concepts, as in Rephil."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lmkit.counts.bags import Bags, Terms, Text, collect, place_of
from lmkit.engine.noisy_or.network import LEAST_SHARE, Excerpt, LayeredNoisyOr
from lmkit.engine.plate import Plate
from lmkit.engine.query import Batch, Marginals, Probability, Query
from lmkit.formats import model_file
from lmkit.formats.model_file import Contents
from lmkit.models.concepts.layer import as_batch
from lmkit.models.concepts.phrases import find_phrases, phrase_sets, word_sets
from lmkit.models.concepts.training import LearnedNetwork, learn
from lmkit.models.language_model import Guess
from lmkit.runtime.errors import LmkitError, require_positive, require_seed
from lmkit.runtime.files import Location
from lmkit.runtime.provenance import traced
from lmkit.text.corpus.documents import read_texts
from lmkit.text.corpus.reader import Source
from lmkit.text.tokens.stop_words import AUTOMATIC, StopWords

KIND = model_file.Kind("concept model", 1, "a concept model", "train one with `lmkit concepts`")
USUAL_CONCEPTS, MOST_CONCEPTS = 100, 2000
NAME_WORDS = 5
LEAST_ACTIVE = 0.1  # a concept's probability, for it to count as active
LEAST_RAISED = 2.0  # and how many times its usual odds that must be


class Concept(NamedTuple):
    number: int  # from 0: those of layer 2 first, and in each layer the commonest
    layer: int  # 1 switches on words and phrases, and 2 switches on concepts of layer 1
    share: float  # of the training documents, in which it was on
    words: list[Guess]  # with the probability that it switches each on, directly or not
    children: dict[int, float]  # the same for concepts


class Active(NamedTuple):
    """A concept that a text points to. `text` is the concept's first words."""

    concept: int
    layer: int
    text: str
    probability: float


class Interpretation(NamedTuple):
    concepts: list[Active]
    words: list[Guess]  # that the text lacks, with the probability that its concepts add each


class ConceptModel:
    """Made by `train` or `load`. The items of `network` are the `vocabulary`."""

    def __init__(
        self, terms: Terms, phrases: np.ndarray, learned: LearnedNetwork, documents: int
    ) -> None:
        self.terms, self.documents = terms, documents
        self._phrases, self._frequencies = phrases, learned.frequencies
        words, pairs = terms.words, zip(*np.divmod(phrases, len(terms)), strict=True)
        self.vocabulary = words + [f"{words[first]} {words[second]}" for first, second in pairs]
        names = [f"concept {number}" for number in range(learned.strengths.shape[0])]
        self.network = LayeredNoisyOr(names, self.vocabulary, learned.leaks, learned.strengths)
        self._layers = np.where(np.diff(self.network.tables.among.starts), 2, 1)
        self._shares = learned.frequencies[: len(self)] / documents
        self._usual_length = learned.frequencies[len(self) :].sum() / documents

    @classmethod
    @traced
    def train(
        cls,
        *corpus: Source,
        concepts: int | None = None,
        phrases: bool = True,
        seed: int = 0,
        stop_words: StopWords = AUTOMATIC,
        min_documents: int | None = None,
        pretokenized: bool = False,
        **reading: Any,
    ) -> "ConceptModel":
        """From files, folders, or iterables of texts or token lists, read as for `TopicModel`.

        Layer 1 gets as many concepts as the corpus supports, up to `concepts` (by default 100),
        and layer 2 up to half that number.
        """
        most = USUAL_CONCEPTS if concepts is None else require_positive("concepts", concepts)
        seed = require_seed(seed)
        if most > MOST_CONCEPTS:
            raise LmkitError(f"a model may have {MOST_CONCEPTS:,} concepts, not {most:,}")
        terms, bags = collect(
            read_texts(corpus, **reading),
            stop_words=stop_words,
            min_documents=min_documents,
            pretokenized=pretokenized,
            place=place_of(corpus),
            encoding=reading.get("encoding"),
        )
        pairs = find_phrases(bags, len(terms)) if phrases else np.empty(0, np.int64)
        learned = learn(
            word_sets(bags, len(terms)), phrase_sets(bags, len(terms), pairs), most, seed
        )
        if not learned.strengths.nnz:
            raise LmkitError(
                "no words go together more than by chance; concepts need more documents than "
                f"{bags.documents:,} (with --lines, each line of a file is one)"
            )
        return cls(terms, pairs, learned, bags.documents)

    def __len__(self) -> int:
        return len(self.network.causes)

    def concept(self, number: int, k: int = 10) -> Concept:
        """With the k words and phrases that it is likeliest to switch on."""
        if not isinstance(number, int | np.integer) or not 0 <= number < len(self):
            raise LmkitError(f"the concepts are numbered from 0 to {len(self) - 1}, not {number!r}")
        strengths = self.network.strengths
        row = slice(*strengths.indptr[number : number + 2])
        links = zip(strengths.indices[row].tolist(), strengths.data[row].tolist(), strict=True)
        children = dict(sorted((e for e in links if e[0] < len(self)), key=lambda link: -link[1]))
        words = self._effects({number: 1.0, **children}, require_positive("k", k))
        layer, share = int(self._layers[number]), float(self._shares[number])
        return Concept(int(number), layer, share, words, children)

    def concepts(self, k: int = 10) -> list[Concept]:
        return [self.concept(number, k) for number in range(len(self))]

    def interpret(
        self, text: Text, k: int = 5, words: int = 10, *, whole: bool = False
    ) -> Interpretation:
        """Up to k active concepts, likeliest first, and some `words` that those predict.

        A short text is taken for an excerpt of a usual document, unless it is said to be `whole`.
        """
        k, words = require_positive("k", k), require_positive("words", words)
        posed = self.pose(text, whole=whole)
        if not len(posed.evidence.items):
            return Interpretation([], [])
        chances = np.array(list(posed.run().values()))[:, 1]
        usual = self._shares
        raised = chances * (1 - usual) >= LEAST_RAISED * usual * (1 - chances)
        order = np.argsort(-chances, kind="stable").tolist()
        active = {n: float(chances[n]) for n in order if raised[n] and chances[n] >= LEAST_ACTIVE}
        return Interpretation(
            [Active(n, int(self._layers[n]), self._name(n), active[n]) for n in list(active)[:k]],
            self._effects(active, words, posed.evidence.items),
        )

    def infer(self, text: Text, k: int = 5, *, whole: bool = False) -> list[Active]:
        """The active concepts; none if no word of the text is known."""
        return self.interpret(text, k, whole=whole).concepts

    def predict(self, text: Text, k: int = 10, *, whole: bool = False) -> list[Guess]:
        """The words and phrases that the text lacks and its active concepts would switch on."""
        return self.interpret(text, words=require_positive("k", k), whole=whole).words

    def pose(self, text: Text, *, whole: bool = False) -> Query[Excerpt, dict[str, np.ndarray]]:
        """The engine query behind `interpret`, to inspect or run."""
        items = self._items(self.terms.read([text])).values
        share = 1.0 if whole else min(max(len(items) / self._usual_length, LEAST_SHARE), 1.0)
        return Query(self.network, Excerpt(items, share), Marginals())

    def score(self, text: Text) -> float:
        """log10 P(a document holds just these terms of the vocabulary), or a lower bound on it."""
        return Query(self.network, self.pose(text, whole=True).evidence, Probability()).run()

    def evaluate(self, *corpus: Source, **reading: Any) -> dict[str, Any]:
        """The mean score of held-out documents, and that of the set-of-words model, which has the
        same vocabulary and training documents."""
        bags = self.terms.held_out(corpus, **reading)
        items, offsets = held = self._items(bags)
        mark = len(self.vocabulary)
        marked = Batch(np.insert(items, offsets[:-1], mark), offsets + np.arange(len(offsets)))
        return {
            "documents": bags.documents,
            "terms": len(items),
            "score": float(Query(self.network, held, Probability()).run().mean()),
            "set_of_words": float(Query(self._word_set, marked, Probability()).run().mean()),
        }

    def info(self) -> dict[str, Any]:
        return {
            "model": KIND.name,
            "concepts": int(np.sum(self._layers == 1)),
            "upper_concepts": int(np.sum(self._layers == 2)),
            "words": len(self.terms),
            "phrases": len(self._phrases),
            "links": int(self.network.strengths.nnz),
            "documents": self.documents,
        }

    @traced
    def save(self, location: Location) -> None:
        strengths = self.network.strengths
        arrays = {
            "phrases": self._phrases,
            "frequencies": self._frequencies,
            "leaks": self.network.leaks,
            "starts": strengths.indptr.astype(np.int64),
            "children": strengths.indices.astype(np.int32),
            "strengths": strengths.data,
        }
        own = Contents({"documents": self.documents}, arrays)
        KIND.write(location, Contents.join(concepts=own, terms=self.terms.to_contents()))

    @classmethod
    def load(cls, location: Location) -> "ConceptModel":
        return KIND.read(location, cls.from_contents)

    @classmethod
    def from_contents(cls, contents: Contents) -> "ConceptModel":
        """Raises ValueError, KeyError, TypeError or IndexError if they do not make a model."""
        terms = Terms.from_contents(contents.part("terms"))
        facts, arrays = contents.part("concepts")
        phrases, frequencies, leaks = arrays["phrases"], arrays["frequencies"], arrays["leaks"]
        rows = arrays["strengths"], arrays["children"], arrays["starts"]
        strengths = model_file.sparse_rows(rows, (len(rows[2]) - 1, len(leaks)))
        if not (
            strengths.nnz
            and phrases.dtype == frequencies.dtype == np.int64
            and phrases.ndim == 1
            and np.all(np.diff(phrases, prepend=-1) > 0)
            and frequencies.shape == leaks.shape
            and 0 <= frequencies.min() <= frequencies.max() <= facts["documents"] < 2**62
            and frequencies[strengths.shape[0] :].any()
        ):
            raise ValueError
        try:
            return cls(
                terms, phrases, LearnedNetwork(leaks, strengths, frequencies), facts["documents"]
            )
        except LmkitError as error:
            raise ValueError from error

    def __repr__(self) -> str:
        return f"<ConceptModel of {len(self):,} concepts over {len(self.vocabulary):,} terms>"

    @cached_property
    def _word_set(self) -> Plate:
        """With Laplace's rule, as in `WordSet`. Its last item is the mark that opens a document."""
        presence = (self._frequencies[len(self) :] + 1) / (self.documents + 2)
        return Plate(np.append(presence, 1), [*self.vocabulary, "<s>"], len(presence))

    def _items(self, bags: Bags) -> Batch:
        size = len(self.terms)
        return as_batch(
            sparse.hstack([word_sets(bags, size), phrase_sets(bags, size, self._phrases)])
        )

    def _effects(self, causes: dict[int, float], k: int, known: Iterable[int] = ()) -> list[Guess]:
        numbers, chances = np.fromiter(causes, np.int64), np.fromiter(causes.values(), float)
        items, chances = self.network.effects(numbers, chances)
        order = np.argsort(-chances, kind="stable")
        best = order[~np.isin(items[order], list(known))][:k]
        return [Guess(self.vocabulary[items[i]], float(chances[i])) for i in best]

    def _name(self, number: int) -> str:
        return ", ".join(word.text for word in self.concept(number, NAME_WORDS).words)
