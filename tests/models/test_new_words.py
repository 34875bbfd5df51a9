"""A word that shares its token with others gets its own part of that token's probability."""

import math
import pickle

import numpy as np
import pytest
from oracle_worlds import Worlds

import lmkit
from lmkit import kenlm
from lmkit.engine.chain.automaton import Automaton
from lmkit.engine.chain.network import Chain
from lmkit.engine.chain.trie import ROOT
from lmkit.engine.query import Probability, Query
from lmkit.engine.table import TableFactor
from lmkit.engine.variables import Variable
from lmkit.models.new_words import LetterModel
from lmkit.text.tokens.chunks import END, FIRST_WORD, START, UNKNOWN
from lmkit.text.tokens.vocabulary import Lines

NOTES = ["How can I phone my phone?", "I can phone you.", "My phone is new."]
TEXTS = ["I met Zorblat in 1987.", "Qx9 at 10:30, é 𝔷 or 0000 or 123456789", "a <unk> <s> b", ""]


@pytest.fixture(scope="module")
def english():
    return lmkit.load("english")


@pytest.fixture(scope="module", params=["english", "word", "letter", "pretokenized"])
def model(request, english):
    if request.param == "english":
        return english
    cutting = {"pretokenized": True} if request.param == "pretokenized" else {"unit": request.param}
    return lmkit.train(NOTES, vocabulary=6, **cutting)


@pytest.mark.parametrize(
    "texts",
    [
        ["the cat sat", "xqzzv qqq zzkw"],
        ["i met him in denver", "i met him in brandleton", "i met him in xqzzv"],
        ["how can I phone my phone", "how can I xqzzv my phone"],
        ["born in 1987", "born in 1387", "born in 7387"],
        ["born in 1987", "born in 9999"],
        ["it costs 500 dollars", "it costs 473 dollars"],
    ],
)
def test_likelier_first(english, texts):
    assert (np.diff(english.score_lines(texts)) < -0.5).all()


def test_another_language_is_perplexing(english):
    own = english.summarize(["The children went to the market to buy some fruit."])
    other = english.summarize(["Los niños fueron al mercado para comprar algunas frutas."])
    assert other.perplexity > 1000 * own.perplexity


def test_a_perplexity_too_large_for_a_float_is_infinite(english):
    summary = english.summarize(["aGVsbG8gd29ybGQ" * 50])
    assert summary.perplexity == math.inf
    assert math.isfinite(summary.log10)
    assert summary.conventional_perplexity == english.summarize(["<unk>"]).perplexity


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5])
def test_the_numbers_of_a_shape_share_it(english, length):
    numbers = " ".join(f"{number:0{length}}" for number in range(10**length))
    assert np.sum(10 ** english.new_words.shares(numbers)) == pytest.approx(1, abs=1e-5)


def test_the_new_words_share_the_unknown_one():
    """The sum over all strings goes by length, through the states of the letters' automaton."""
    known = ["ab", "abba", "b", "bab", "é"]
    letters = LetterModel.learn(Lines.of(known))
    automaton, ids = Automaton.of(letters.table), np.r_[END, UNKNOWN, FIRST_WORD : FIRST_WORD + 256]
    _, states = automaton.advance(np.array([ROOT]), np.array([START]))
    chances, ended = np.ones(1), []
    for _ in range(200):
        steps, after = automaton.advance(states.repeat(len(ids)), np.tile(ids, len(states)))
        steps, after = steps.reshape(-1, len(ids)) * chances[:, None], after.reshape(-1, len(ids))
        ended.append(steps[:, 0].sum())
        states, merged = np.unique(after[:, 1:].ravel(), return_inverse=True)
        chances = np.bincount(merged, steps[:, 1:].ravel())
    of_known = sum(10 ** letters.score(word) for word in known)
    assert sum(ended[1:]) * 10**letters.log10_gain - of_known == pytest.approx(1, abs=1e-4)


def test_a_share_is_the_probability_of_the_word_s_bytes(english):
    letters = english.new_words.letters
    chain = Chain(letters.table, [""] * (FIRST_WORD + 256), START)
    steps = [FIRST_WORD + byte for byte in "zoë".encode()] + [END]
    spelled = Query(chain, steps, Probability()).run()
    assert letters.score("zoë") == pytest.approx(spelled + letters.log10_gain)
    share = english.score("hello Zoëx") - english.score("hello <unk>")
    assert share == pytest.approx(letters.score("zoëx"))


def test_the_plan_equals_enumeration():
    model = lmkit.train(NOTES, vocabulary=2, order=2)
    query = model.pose("phone zebra")
    factors = model.chain.unroll(3)
    share = 10 ** query.evidence.log10[2]
    seen = np.array([[1 - share, share]] + [[1, 0]] * (len(model.vocabulary) - 1))
    letters = TableFactor(Variable("letters", ("other", "zebra")), [factors[1].child], seen)
    words = {f"W{i}": int(word) for i, word in enumerate(query.evidence.values) if i not in (0, 2)}
    worlds = Worlds([*factors, letters], words | {"letters": 1})
    assert query.run() == pytest.approx(worlds.log_probability(), abs=1e-5)


@pytest.mark.parametrize("text", TEXTS)
def test_every_way_of_asking_agrees(model, text):
    [tokens] = model.score_tokens(text)
    state, total = model.decoder.start, 0.0
    for token in tokens:
        log10, state = model.decoder.advance(state, token.text)
        total += log10
    *rows, in_all = (float(line.split()[0]) for line in model.explain(text).split("\n")[4:])
    answers = [
        model.score_lines(["zorb", text])[1],
        model.pose(text).run(),
        sum(token.log10 for token in tokens),
        total,
        sum(rows),
        in_all,
        lmkit.compare({"a": model, "b": model}, text).scores["a"],
        pickle.loads(pickle.dumps(model)).score(text),
    ]
    assert answers == pytest.approx([model.score(text)] * len(answers), abs=2e-3)


@pytest.mark.parametrize("word", ["Zorblat", "1987", "Denver", "<unk>", "b2b4"])
def test_one_word_s_probability(english, word):
    [[*_, own, _]] = english.score_tokens(f"born in {word}")
    assert math.log10(english.probability(word, "born in")) == pytest.approx(own.log10, abs=0.01)


def test_a_predicted_number_has_its_own_probability(english):
    guesses = english.predict("it happened in", k=40)
    assert any(text.isdigit() for text, _ in guesses)
    expected = [english.probability(text, "it happened in") for text, _ in guesses]
    assert [chance for _, chance in guesses] == pytest.approx(expected, rel=1e-4)
    assert dict(guesses[:5]) == pytest.approx(dict(english.predict("it happened in", k=5)))


def test_the_conventional_perplexity_reads_classes_as_words(english):
    own, classes = (english.summarize([f"I met {word} there"]) for word in ("Zorb", "<unk>"))
    assert own.conventional_perplexity == pytest.approx(classes.perplexity)
    assert own.perplexity > classes.perplexity == classes.conventional_perplexity
    assert own.perplexity_without_unknown == pytest.approx(classes.perplexity_without_unknown)


def test_an_explanation_shows_what_was_typed(english):
    explanation = english.explain("born in 1987 in Zorb")
    assert "Evidence: <s> born in 1987 in Zorb </s>" in explanation
    assert "letters  P(1987 | 0000)" in explanation
    assert "letters  P(Zorb | <unk>)" in explanation


def test_kenlm_s_numbers_are_kept_where_they_are_promised(english, tmp_path):
    lmkit.train(NOTES, vocabulary=6).save(tmp_path / "limited.arpa")
    for model in lmkit.train(NOTES), lmkit.load(tmp_path / "limited.arpa"), kenlm.Model(english):
        assert model.score("my xqzzv") == model.score("my <unk>")
    interface = kenlm.Model(english)
    assert interface.score("in 1987") == interface.score("in 9999")
    steps = [interface.BaseScore(kenlm.State(), word, kenlm.State()) for word in ("xqz", "<unk>")]
    assert steps[0] == steps[1]


def test_a_model_made_from_one_with_classes_has_them(tmp_path):
    limited = lmkit.train(NOTES, vocabulary=6)
    limited.save(tmp_path / "small.lm", compact=True)
    made = [
        lmkit.load(tmp_path / "small.lm"),
        lmkit.prune(limited, 14),
        lmkit.mix(limited, lmkit.train(["a b"])),
        lmkit.add_text(limited, ["my new phone"]),
    ]
    assert all(model.score("my xqzzv") < model.score("my <unk>") - 3 for model in made)


def test_a_vocabulary_of_no_words_or_of_another_script():
    for words in [], ["кот", "кит", "код"], ["猫"]:
        model = lmkit.train(["кот кит 猫 a"], vocabulary=words)
        assert -200 < model.score("кок") < model.score("<unk>")
