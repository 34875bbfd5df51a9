from collections import Counter

import numpy as np
import pytest
from oracle_ngrams import count, random_sentences

import lmkit
from lmkit.engine.chain.backoff import next_row

NAMES = ["kneser-ney", "witten-bell", "katz", "maximum-likelihood", "add-1", "add-0.01"]
SENTENCES = random_sentences(np.random.default_rng(1), 2500, 150)
COUNTS = count(SENTENCES, 3)
WORDS = sorted({gram[0] for gram in COUNTS} - {"<s>"} | {"<unk>"})
CONTEXTS = [(), ("w1",), ("w1", "w1"), ("w2", "w1"), ("w140", "w3"), ("new", "w2"), ("w5", "new")]


def row(history):
    return {word: COUNTS[*history, word] for word in WORDS}


def witten_bell(history):
    lower = witten_bell(history[1:]) if history else dict.fromkeys(WORDS, 1 / len(WORDS))
    seen = row(history)
    total, kinds = sum(seen.values()), np.count_nonzero(list(seen.values()))
    return {w: (seen[w] + kinds * lower[w]) / (total + kinds) for w in WORDS} if total else lower


def add_k(history, k):
    seen = row(history)
    return {word: (seen[word] + k) / (sum(seen.values()) + k * len(WORDS)) for word in WORDS}


def maximum_likelihood(history):
    seen = row(history)
    if not (total := sum(seen.values())):
        return maximum_likelihood(history[1:])
    return {word: seen[word] / total for word in WORDS}


def predicted(model, context):
    guesses = dict(model.predict(" ".join(context), k=1000))
    return {word: guesses.get(word, 0) for word in WORDS}


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("witten-bell", witten_bell),
        ("maximum-likelihood", maximum_likelihood),
        ("add-1", lambda history: add_k(history, 1)),
        ("add-0.01", lambda history: add_k(history, 0.01)),
    ],
)
def test_smoothers_follow_their_definitions(name, oracle):
    model = lmkit.train(SENTENCES, smoothing=name)
    for context in CONTEXTS[
        : 4 if name == "maximum-likelihood" else None
    ]:  # the rest are impossible
        expected = oracle(("<s>", *context)[-2:])
        assert predicted(model, context) == pytest.approx(expected, rel=1e-4, abs=1e-9)


def test_katz_discounts_by_good_turing_and_backs_off_in_proportion():
    model = lmkit.train(SENTENCES, smoothing="katz")
    n = Counter(times for gram, times in COUNTS.items() if len(gram) == 3)
    common, seen = 6 * n[6] / n[1], row(("w2", "w1"))
    found, lower = predicted(model, ("w2", "w1")), predicted(model, ("new", "w1"))
    assert {1, 2, 0} < set(seen.values())
    for word, c in seen.items():
        if c:
            ratio = ((c + 1) * n[c + 1] / n[c] / c - common) / (1 - common) if c <= 5 else 1
            assert found[word] == pytest.approx(ratio * c / sum(seen.values()), rel=1e-4)
    odds = [found[word] / lower[word] for word, c in seen.items() if not c]
    assert odds == pytest.approx([odds[0]] * len(odds), rel=1e-4)


@pytest.mark.parametrize("prune", [(), (0, 1, 2)])
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("size", [3, 2500])
def test_every_context_sums_to_one(name, prune, size):
    model = lmkit.train(SENTENCES[:size], smoothing=name, prune=prune)
    for context in CONTEXTS:
        history = model.encode(" ".join(context))[:-1].copy()
        assert next_row(model.table, history).sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_model_is_smoothed_again_without_its_corpus(name, tmp_path):
    lmkit.train(SENTENCES).save(tmp_path / "model.lm")
    again = lmkit.smooth_again(lmkit.load(tmp_path / "model.lm"), name)
    lines = [" ".join(words) for words in SENTENCES[:100]]
    assert again.info()["smoothing"] == name
    assert np.array_equal(
        again.score_lines(lines), lmkit.train(SENTENCES, smoothing=name).score_lines(lines)
    )


def test_pruning_by_count_is_lmplzs(data):
    model = lmkit.train(
        data / "arpa/speeches.train.txt", order=4, pretokenized=True, prune=[0, 1, 1]
    )
    lines = (data / "arpa/speeches.test.txt").read_text().splitlines()
    expected = np.loadtxt(data / "arpa/speeches.test.scores.tsv", skiprows=1)[:, 1]
    assert (
        model.info()["ngrams"] == lmkit.load(data / "arpa/lmplz-4-pruned.arpa.gz").info()["ngrams"]
    )
    assert model.score_lines(lines) == pytest.approx(expected, abs=1e-4)


def test_a_limited_vocabulary_equals_replacing_the_other_words():
    commonest = [
        gram[0] for gram, _ in Counter(count(SENTENCES, 1)).most_common(7) if "<" not in gram[0]
    ]
    replaced = [[word if word in commonest else "<unk>" for word in words] for words in SENTENCES]
    lines, classes = ([" ".join(words) for words in each[:100]] for each in (SENTENCES, replaced))
    expected = lmkit.train(replaced).score_lines(classes)
    for vocabulary in 5, commonest:
        model = lmkit.train(SENTENCES, vocabulary=vocabulary)
        assert np.array_equal(model.score_lines(classes), expected)
        # A word that was replaced has only a share of its class.
        assert list(model.score_lines(lines) < expected) == ["<unk>" in each for each in classes]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"smoothing": "add-k"}, "add-1"),
        ({"smoothing": "add-0"}, "k must lie"),
        ({"prune": [1, 1]}, "limit the vocabulary"),
        ({"prune": [0, 2, 1]}, "may not fall"),
        ({"prune": [0, 1, 1, 1]}, "up to 3"),
        ({"vocabulary": 0}, "from 1 up"),
        ({"vocabulary": "words.txt"}, "list of words"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(lmkit.LmkitError, match=message):
        lmkit.train(SENTENCES[:5], **settings)
