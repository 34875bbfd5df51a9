"""Latent Dirichlet allocation: a document is a mixture of topics, and a topic one of words."""

import math
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from lmkit.counts.bags import Bags, Terms, Text, collect, place_of
from lmkit.display.tables import Results, html_table
from lmkit.engine.lda.network import Admixture
from lmkit.engine.query import Batch, Marginals, Probability, Query
from lmkit.engine.variables import Variable
from lmkit.formats import model_file
from lmkit.formats.model_file import Contents
from lmkit.models.language_model import Guess
from lmkit.models.topics.coherence import coherences
from lmkit.models.topics.sampler import MOST_TOPICS, Sampler
from lmkit.runtime.errors import LmkitError, require_positive, require_seed
from lmkit.runtime.files import Location
from lmkit.runtime.memory import require_memory
from lmkit.runtime.progress import log
from lmkit.runtime.provenance import traced
from lmkit.text.corpus.documents import read_texts
from lmkit.text.corpus.reader import Source
from lmkit.text.tokens.stop_words import AUTOMATIC, StopWords

KIND = model_file.Kind("topic model", 1, "a topic model", "train one with `lmkit topics`")
TOPIC = "topic"
TOP_WORDS = 10  # of a topic, which its coherence is measured on
NAME_WORDS = 5
MAX_SHARE = 0.5  # of the documents; a word that more of them have would lead many topics
LEAST_PRIOR, LARGEST_PRIOR = 1e-6, 1e3


class Topic(NamedTuple):
    number: int  # from 0, the largest first
    share: float  # of the training text's words
    coherence: float  # from -1 to 1
    words: list[Guess]


class Share(NamedTuple):
    """How much of a document a topic accounts for. `text` is the topic's first words."""

    topic: int
    text: str
    probability: float


class TrainingRecord(NamedTuple):
    """How a model was trained, and how well it fitted its corpus."""

    documents: int
    alpha: float
    eta: float
    sweeps: int
    seed: int
    log_likelihood: float  # ln P(words, their topics), per word


class TopicModel:
    """Made by `train` or `load`. `counts[word, topic]` is how often training gave one the other."""

    def __init__(
        self, terms: Terms, counts: np.ndarray, record: TrainingRecord, coherences: np.ndarray
    ) -> None:
        self.terms, self.counts, self.record, self._coherences = terms, counts, record, coherences
        self._sizes = counts.sum(axis=0)

    @classmethod
    @traced
    def train(
        cls,
        *corpus: Source,
        topics: int | None = None,
        alpha: float = 0.1,
        eta: float = 0.01,
        sweeps: int | None = None,
        seed: int = 0,
        stop_words: StopWords = AUTOMATIC,
        min_documents: int | None = None,
        pretokenized: bool = False,
        lines: bool | None = None,
        encoding: str | None = None,
        field: str | None = None,
        format: str | None = None,
    ) -> "TopicModel":
        """From files, folders, or iterables of texts or token lists.

        By default there are as many `topics` as the square root of the documents, up to 50. A small
        `alpha` expects few topics in a document, and a small `eta` few words in a topic.
        """
        alpha, eta, seed = _prior("alpha", alpha), _prior("eta", eta), require_seed(seed)
        if topics is not None and (topics := require_positive("topics", topics)) > MOST_TOPICS:
            raise LmkitError(f"a model may have {MOST_TOPICS:,} topics, not {topics:,}")
        sweeps = None if sweeps is None else require_positive("sweeps", sweeps)
        texts = read_texts(corpus, lines=lines, encoding=encoding, field=field, format=format)
        terms, bags = collect(
            texts,
            stop_words=stop_words,
            min_documents=min_documents,
            pretokenized=pretokenized,
            place=place_of(corpus),
            encoding=encoding,
            max_share=MAX_SHARE,
        )
        documents, tokens = int(np.count_nonzero(bags.lengths)), len(bags.words)
        if documents < 2:
            raise LmkitError(
                "topics show in how documents differ, and only one has words; give several files, "
                "or one with a document on each line"
            )
        topics = topics or min(max(math.isqrt(documents), 2), 50)
        sweeps = sweeps or usual_sweeps(tokens)
        sampler = Sampler(bags, len(terms), topics, seed)
        sampler.anneal(sweeps, alpha, eta)

        fit = sampler.log_likelihood(alpha, eta) / tokens
        counts = sampler.by_word.take(np.argsort(-sampler.sizes[0, :topics], kind="stable"), axis=1)
        record = TrainingRecord(documents, alpha, eta, sweeps, seed, fit)
        model = cls(terms, counts, record, _coherences(counts, bags))
        if unused := int((model._sizes == 0).sum()):
            log.info(f"{unused:,} of the {topics:,} topics have no words; fewer would do.")
        return model

    def __len__(self) -> int:
        return self.counts.shape[1]

    @property
    def vocabulary(self) -> list[str]:
        return self.terms.words

    @cached_property
    def word_probabilities(self) -> np.ndarray:
        """P(word | topic): a row for each topic, and a column for each word of `vocabulary`."""
        smoothed = np.add(self.counts, self.record.eta, dtype=np.float32)
        smoothed /= self._sizes + len(self.terms) * self.record.eta
        return smoothed.T

    @cached_property
    def network(self) -> Admixture:
        topic = Variable(TOPIC, list(map(str, range(len(self)))))
        return Admixture(topic, self.word_probabilities.T, self.record.alpha)

    def words(self, topic: int, k: int = TOP_WORDS) -> list[Guess]:
        """A topic's likeliest words."""
        if not isinstance(topic, int | np.integer) or not 0 <= topic < len(self):
            raise LmkitError(f"the topics are numbered from 0 to {len(self) - 1}, not {topic!r}")
        best = _commonest(self.counts[:, topic], require_positive("k", k))
        return Results(
            Guess(self.vocabulary[w], float(self.word_probabilities[topic, w])) for w in best
        )

    def topics(self, k: int = TOP_WORDS) -> list[Topic]:
        """Every topic, with its k likeliest words."""
        facts = zip((self._sizes / self._sizes.sum()).tolist(), self._coherences, strict=True)
        return Results(
            Topic(i, share, float(c), self.words(i, k)) for i, (share, c) in enumerate(facts)
        )

    def infer(self, text: Text, k: int = 5) -> list[Share]:
        """The k largest topics of a new document; none if no word of it is known."""
        k = require_positive("k", k)
        posed = self.pose(text)
        if not len(posed.evidence):
            return []
        shares = posed.run()[TOPIC]
        best = np.argsort(-shares, kind="stable")[:k].tolist()
        return Results(Share(topic, self._names[topic], float(shares[topic])) for topic in best)

    def pose(self, text: Text) -> Query[np.ndarray, dict[str, np.ndarray]]:
        """The engine query behind `infer`, to inspect or run."""
        return Query(self.network, self.terms.read([text]).words, Marginals((TOPIC,)))

    def mixtures(self, *corpus: Source, **reading: Any) -> np.ndarray:
        """A row for each document, with each topic's share of it. It is read as by `train`."""
        words, offsets, _ = self.terms.read(read_texts(corpus, **reading))
        return Query(self.network, Batch(words, offsets), Marginals((TOPIC,))).run()[TOPIC]

    def perplexity(self, *corpus: Source, **reading: Any) -> float:
        """Of held-out documents, per word of the vocabulary; other words are passed over."""
        return self._perplexity(self.terms.held_out(corpus, **reading))

    def coherence(self, *corpus: Source, **reading: Any) -> float:
        """The mean NPMI of the topics' first ten words, in a corpus or else in that of training."""
        if not corpus:
            return float(self._coherences.mean())
        return float(_coherences(self.counts, self.terms.held_out(corpus, **reading)).mean())

    def evaluate(self, *corpus: Source, **reading: Any) -> dict[str, Any]:
        """The perplexity and coherence on held-out documents, and how much they rest on."""
        bags = self.terms.held_out(corpus, **reading)
        return {
            "documents": int(np.count_nonzero(bags.lengths)),
            "tokens": len(bags.words),
            "perplexity": self._perplexity(bags),
            "coherence": float(_coherences(self.counts, bags).mean()),
        }

    def info(self) -> dict[str, Any]:
        sizes = {"topics": len(self), "words": len(self.terms), "tokens": int(self._sizes.sum())}
        return {"model": KIND.name, **sizes, **self.record._asdict(), "coherence": self.coherence()}

    @traced
    def save(self, location: Location) -> None:
        places = np.flatnonzero(self.counts)
        arrays = {
            "places": places,
            "counts": self.counts.take(places),
            "coherences": self._coherences,
        }
        own = Contents(self.record._asdict(), arrays)
        KIND.write(location, Contents.join(topics=own, terms=self.terms.to_contents()))

    @classmethod
    def load(cls, location: Location) -> "TopicModel":
        return KIND.read(location, cls.from_contents)

    @classmethod
    def from_contents(cls, contents: Contents) -> "TopicModel":
        """Raises ValueError, KeyError, TypeError or IndexError if they do not make a model."""
        terms = Terms.from_contents(contents.part("terms"))
        facts, arrays = contents.part("topics")
        record, scores = TrainingRecord(**facts), arrays["coherences"]
        if not (
            all(LEAST_PRIOR <= prior <= LARGEST_PRIOR for prior in (record.alpha, record.eta))
            and scores.shape == (len(scores),)
            and len(scores) <= MOST_TOPICS
            and arrays["counts"].dtype == np.int32
            and arrays["counts"].min() > 0
            and arrays["places"].min() >= 0
        ):
            raise ValueError
        require_memory(8 * len(terms) * len(scores), "train a model with fewer topics or words")
        counts = np.zeros((len(terms), len(scores)), np.int32)
        counts.reshape(-1)[arrays["places"]] = arrays["counts"]
        return cls(terms, counts, record, scores)

    def __repr__(self) -> str:
        return f"<TopicModel of {len(self):,} topics over {len(self.terms):,} words>"

    def _repr_html_(self) -> str:
        return html_table(self.topics(), Topic._fields)

    def _perplexity(self, bags: Bags) -> float:
        scores = Query(self.network, Batch(bags.words, bags.offsets), Probability()).run()
        return float(10 ** (-scores.sum() / len(bags.words)))

    @cached_property
    def _names(self) -> list[str]:
        return [" ".join(word.text for word in topic.words) for topic in self.topics(NAME_WORDS)]


def usual_sweeps(tokens: int) -> int:
    """A small corpus can afford more."""
    return min(max(50_000_000 // tokens, 130), 1000)


def _prior(name: str, value: float) -> float:
    if not isinstance(value, Real) or not LEAST_PRIOR <= value <= LARGEST_PRIOR:
        raise LmkitError(
            f"{name} must be a number from {LEAST_PRIOR:f} to {LARGEST_PRIOR:g}, not {value!r}"
        )
    return float(value)


def _commonest(counts: np.ndarray, k: int) -> np.ndarray:
    """The numbers of up to k words that occur at all. Equals are in the vocabulary's order."""
    present = np.flatnonzero(counts)
    return present[np.argsort(-counts[present], kind="stable")[:k]]


def _coherences(counts: np.ndarray, bags: Bags) -> np.ndarray:
    return coherences([_commonest(column, TOP_WORDS) for column in counts.T], bags, len(counts))
