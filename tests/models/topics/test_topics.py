import itertools
import lzma
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from damage import damaged_copies

from lmkit.counts.bags import Bags
from lmkit.models.topics import sampler as topic_sampler
from lmkit.models.topics.model import KIND, TopicModel
from lmkit.models.topics.sampler import Sampler, SweepSettings
from lmkit.runtime.errors import LmkitError

NOTES = [
    "The cat and the dog sleep by the fire.",
    "A dog barks at the cat.",
    "The cat purrs and the dog barks.",
    "Bake the bread with flour and butter.",
    "Butter and flour make a cake.",
    "Bake a cake, or bread with butter.",
]
BARS = [[f"{row}{column}" for column in "vwxyz"] for row in "jklmn"]
BARS += [list(column) for column in zip(*BARS, strict=True)]


def bars(seed, documents):
    """Each topic is a row or a column of a grid of words (Griffiths and Steyvers)."""
    random = np.random.default_rng(seed)
    shares = random.dirichlet([0.1] * 10, documents)
    topics = [random.choice(10, 60, p=each) for each in shares]
    return [[BARS[topic][random.integers(5)] for topic in each] for each in topics], shares


@pytest.fixture(scope="module")
def notes():
    return TopicModel.train(NOTES)


def test_two_subjects_part(notes):
    tops = [{word.text.lower() for word in topic.words} for topic in notes.topics(3)]
    assert {"cat", "dog", "barks"} in tops
    baking = notes.infer("Is there any BUTTER for my bread?")[0]
    assert "flour" in baking.text
    assert baking.probability > 0.9
    assert notes.infer("zebra") == []
    assert notes.word_probabilities.sum(axis=1) == pytest.approx(1)


def test_planted_topics_and_shares_are_recovered():
    model = TopicModel.train(bars(0, 300)[0], topics=10, sweeps=150)
    found = [{word.text for word in topic.words} for topic in model.topics(5)]
    order = [found.index(set(bar)) for bar in BARS]
    unseen, shares = bars(1, 40)
    assert abs(model.mixtures(unseen)[:, order] - shares).mean() < 0.02
    ideal = [
        sum(share / 5 for share, bar in zip(each, BARS, strict=True) if word in bar)
        for document, each in zip(unseen, shares, strict=True)
        for word in document
    ]
    assert 1 < model.perplexity(unseen) / math.exp(-np.log(ideal).mean()) < 1.2


def test_sweeps_draw_from_the_posterior():
    words, documents, alpha, eta = [0, 1, 1, 2], [0, 0, 1, 1], 0.5, 0.2

    def probability(topics):
        """By the urn scheme: each token given those before it."""
        product, seen = 1, Counter()
        for document, word, topic in zip(documents, words, topics, strict=True):
            product *= (seen["d", document, topic] + alpha) / (seen["d", document] + 2 * alpha)
            product *= (seen["t", topic, word] + eta) / (seen["t", topic] + 3 * eta)
            seen.update([("d", document, topic), ("d", document), ("t", topic, word), ("t", topic)])
        return product

    sampler = Sampler(Bags(np.int32(words), np.int64([0, 2, 4]), np.zeros(4, bool)), 3, 2, seed=0)
    order, visits = np.lexsort([sampler.tokens.words, sampler.tokens.documents]), Counter()
    for _ in sampler.sweeps([SweepSettings(alpha, eta)] * 6000):
        visits[state := tuple(sampler.tokens.topics[order])] += 1
    assert sampler.log_likelihood(alpha, eta) == pytest.approx(math.log(probability(state)))
    exact = {topics: probability(topics) for topics in itertools.product(range(2), repeat=4)}
    for topics, weight in exact.items():
        assert visits[topics] / 6000 == pytest.approx(weight / sum(exact.values()), abs=0.025)


def test_the_seed_alone_decides_the_result(monkeypatch):
    monkeypatch.setattr(topic_sampler, "SMALLEST_CELL", 200)
    documents = bars(0, 100)[0]

    def counts(threads, seed):
        monkeypatch.setenv("LMKIT_THREADS", str(threads))
        return TopicModel.train(documents, topics=17, sweeps=20, seed=seed).counts

    assert np.array_equal(counts(1, 5), counts(3, 5))
    assert not np.array_equal(counts(1, 5), counts(1, 6))
    plain = Counter(itertools.chain(*documents))
    assert counts(3, 5).sum(axis=1).tolist() == [plain[word] for word in sorted(plain)]


def test_coherence_equals_a_plain_count():
    documents = [set(document[:6]) for document in bars(2, 150)[0]]
    model = TopicModel.train(map(sorted, documents), topics=4, sweeps=20)

    def npmi(a, b):
        first, second, both = (
            sum(words <= document for document in documents) / 150 for words in ({a}, {b}, {a, b})
        )
        return math.log(both / first / second) / -math.log(both) if both else -1

    for topic in model.topics():
        pairs = itertools.combinations([word.text for word in topic.words], 2)
        assert topic.coherence == pytest.approx(np.mean(list(itertools.starmap(npmi, pairs))))
    assert model.coherence(map(sorted, documents)) == pytest.approx(model.coherence())


def test_more_topics_than_words():
    model = TopicModel.train(["cat", "dog"], topics=40)
    assert [len(topic.words) for topic in model.topics()][:3] == [1, 1, 0]
    assert 1 < model.perplexity(["cat dog"]) < 10


def test_saved_models_answer_alike(notes, tmp_path):
    notes.save(tmp_path / "notes.topics")
    loaded = TopicModel.load(tmp_path / "notes.topics")
    assert (loaded.info(), loaded.topics()) == (notes.info(), notes.topics())
    assert loaded.infer(" ".join(NOTES)) == notes.infer(" ".join(NOTES))
    first = TopicModel.load(Path(__file__).with_name("version-1.topics"))
    assert "dog" in first.infer("my cat")[0].text


def test_damaged_contents_are_refused_or_harmless(notes, tmp_path):
    refused = 0
    for path in damaged_copies(notes, KIND, tmp_path / "notes.topics"):
        try:
            model = TopicModel.load(path)
        except LmkitError:
            refused += 1
        else:
            assert model.mixtures([" ".join(NOTES), "cat"]).sum(axis=1) == pytest.approx(1)
            assert model.topics()
    assert refused > 20


@pytest.mark.parametrize(
    ("corpus", "settings", "message"),
    [
        ([], {}, "empty"),
        (["one lonely document", ""], {}, "only one has words"),
        (NOTES, {"topics": 0}, "topics must be"),
        (NOTES, {"topics": 5000}, "may have 4,096 topics"),
        (NOTES, {"alpha": 0}, "alpha must be"),
        (NOTES, {"eta": math.nan}, "eta must be"),
        (NOTES, {"seed": -1}, "seed must be"),
    ],
)
def test_mistakes_in_training(corpus, settings, message):
    with pytest.raises(LmkitError, match=message):
        TopicModel.train(corpus, **settings)


def test_mistakes_in_asking(notes):
    with pytest.raises(LmkitError, match="numbered from 0 to 1"):
        notes.words(2)
    with pytest.raises(LmkitError, match="no word that the model knows"):
        notes.perplexity(["zebra"])


def test_reuters_reaches_a_peers_quality(data):
    """tomotopy's best of six runs of 100 sweeps has 0.235 and -7.21."""
    with lzma.open(data / "topics" / "reuters.txt.xz", "rt") as file:
        facts = TopicModel.train(file.readlines()).info()
    assert (facts["topics"], facts["words"], facts["tokens"]) == (
        50,
        8326,
        760064,
    )  # without `said`
    assert facts["coherence"] > 0.23
    assert facts["log_likelihood"] > -7.2


def test_words_that_most_documents_have_do_not_lead():
    chance = np.random.default_rng(0)
    reviews = [
        ["film"] * 9 * (number % 4 > 0)
        + [f"w{number % 3}x{n}" for n in chance.integers(900, size=60)]
        for number in range(120)
    ]
    assert "film" not in TopicModel.train(reviews, topics=3, sweeps=5).vocabulary
    kept = TopicModel.train(reviews, topics=3, sweeps=5, stop_words=None)
    assert kept.words(0, k=1)[0].text == "film"


def test_stop_words_are_read_in_the_named_encoding(tmp_path):
    (tmp_path / "stop.txt").write_bytes("café".encode("latin-1"))
    settings = {"stop_words": tmp_path / "stop.txt", "encoding": "latin-1"}
    assert TopicModel.train(["café tea", "café milk"], **settings).vocabulary == [
        "milk",
        "tea",
    ]
