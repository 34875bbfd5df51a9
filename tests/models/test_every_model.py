"""What holds for every kind of model, above all that each answer is an engine query."""

import itertools
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from oracle_worlds import Worlds
from three_ways import CLOSE, check_chain

import lmkit
from lmkit.engine.general.network import Network
from lmkit.engine.query import Probability, Query
from lmkit.models import scorer
from lmkit.text.tokens.chunks import END, START, UNKNOWN

CORPUS = ["a b a", "b c", "a a c b", "c", "a b c"]
SETTINGS = {
    "set": {"model": "set"},
    "bag": {"model": "bag"},
    "bigram": {"order": 2},
    "trigram": {},
    "pretokenized": {"order": 4, "pretokenized": True},
    "letter": {"order": 3, "unit": "letter"},
    "arpa": {},
    "compact": {"order": 4},
    "mixed": {},
    "pruned to a size": {},
}
AWKWARD = [
    *"abcΣİ  \n\r.?。_▁'\0\x1c\x85\xa0\u0301\u200b\u2000\ud800",
    "<s>",
    "</s>",
    "<unk>",
    ". A",
]


@pytest.fixture(scope="module", params=SETTINGS)
def model(request, tmp_path_factory):
    model = lmkit.train(CORPUS, **SETTINGS[request.param])
    if request.param == "mixed":
        return lmkit.mix(model, lmkit.train(["B a", "b b a a"], order=4, pretokenized=True))
    if request.param == "pruned to a size":
        return lmkit.prune(model, 16)
    if request.param not in ("arpa", "compact"):
        return model
    path = tmp_path_factory.mktemp("models") / f"tiny.{request.param}"
    model.save(path, compact=request.param == "compact")
    return lmkit.load(path)


def written(model, tokens):
    return model.tokenizer.join(list(tokens))


def ids(model, tokens):
    return model.vocabulary.ids(tokens).tolist()


@pytest.mark.parametrize("tokens", ["", "a", "abac", "czb"])
def test_a_score_three_ways(model, tokens):
    text = written(model, tokens)
    if model.kind == "set":
        factors, true = model.network.unroll(), {START, END, *ids(model, tokens)}
        evidence = {name: int(i in true) for i, name in enumerate(model.vocabulary)}
        worlds = Worlds(factors, evidence)
        dense = Query(Network(factors), evidence, Probability()).run()
        assert dense == pytest.approx(worlds.log_probability())
    else:
        worlds = check_chain(model.chain, [*ids(model, tokens), END])
    answers = [model.score(text), model.pose(text).run(), *model.score_lines([text])]
    assert answers == pytest.approx([worlds.log_probability()] * 3, abs=1e-5)


@pytest.mark.parametrize("tokens", ["", "a", "ab", "cbaz"])
def test_a_prediction_three_ways(model, tokens):
    worlds = check_chain(model.chain, [*ids(model, tokens), range(len(model.vocabulary))])
    expected = {model.spell(*states.values()): p for states, p in worlds.ranking()}
    guesses = model.predict(written(model, tokens), k=100)
    assert dict(guesses) == pytest.approx(expected, **CLOSE)
    assert [p for _, p in guesses] == pytest.approx(list(expected.values()), **CLOSE)


@pytest.mark.parametrize("tokens", ["_", "a_c", "__b", "_z_", "a___"])
def test_blanks_three_ways(model, tokens):
    text, words = written(model, tokens), model.vocabulary.real_words
    steps = [words if token == "_" else ids(model, token)[0] for token in tokens] + [END]
    assert model.pose(text).evidence == steps
    expected = {
        text.replace("_", "{}").format(*map(model.spell, states.values())): probability
        for states, probability in check_chain(model.chain, steps).ranking()
    }
    assert dict(model.fill(text, k=100)) == pytest.approx(expected, **CLOSE)


def test_a_draw_three_ways(model):
    worlds = check_chain(model.chain, [*ids(model, "a"), range(END, len(model.vocabulary))])
    expected = Counter()
    for states, probability in worlds.ranking():
        [word] = states.values()
        drawn = [] if word == END else [model.vocabulary[word]]
        expected[written(model, ["a", *drawn]).strip()] += probability
    random = np.random.default_rng(0)
    draws = Counter(model.generate("a", random, limit=1) for _ in range(3000))
    assert {text: n / 3000 for text, n in draws.items()} == pytest.approx(dict(expected), abs=0.03)


def test_every_context_sums_to_one(model):
    for tokens in itertools.chain(*(itertools.product("abcz", repeat=n) for n in range(4))):
        history = np.array([START, *ids(model, tokens)], np.int32)
        before = Query(model.chain, history, Probability()).run()
        after = Query(
            model.chain, [*history[1:], range(len(model.vocabulary))], Probability()
        ).run()
        assert after == pytest.approx(before, abs=1e-6)


def test_all_sets_sum_to_one():
    model = lmkit.train(CORPUS, model="set")
    sets = itertools.chain(*(itertools.combinations("abcz", n) for n in range(5)))
    assert sum(10 ** model.score(" ".join(words)) for words in sets) == pytest.approx(1)


def test_a_repeated_word_counts_once_in_a_set_and_twice_in_a_bag():
    text = "how can I phone my phone"
    word_set, bag = (lmkit.train([text, "my cat"], model=kind) for kind in ("set", "bag"))
    assert word_set.score(text) == pytest.approx(word_set.score("how can I phone my"))
    once = math.log10(dict(bag.predict())["phone"])
    assert bag.score(text) == pytest.approx(bag.score("how can I phone my") + once)
    assert word_set.explain(text).count("P(phone = true)") == 1
    assert bag.explain(text).count("= phone)") == 2


def test_the_shares_in_an_explanation_add_up(model):
    *shares, total = (float(line.split()[0]) for line in model.explain("a b z a").split("\n")[4:])
    assert [sum(shares), total] == pytest.approx([model.score("a b z a")] * 2, abs=1e-3)


@settings(max_examples=100)
@given(st.lists(st.lists(st.sampled_from(AWKWARD)).map("".join), max_size=5))
@example(["\x1c a", "a \xa0 b"])
def test_one_at_a_time_and_a_batch_agree(model, lines):
    assert model.score_lines(lines).tolist() == pytest.approx(list(map(model.score, lines)))


def test_batches_keep_their_order(model, monkeypatch):
    monkeypatch.setattr(scorer, "LINES_PER_TASK", 2)
    lines = ["a " * n for n in range(15)]
    assert model.score_lines(iter(lines)).tolist() == pytest.approx(list(map(model.score, lines)))


def test_several_sentences_score_as_their_sum(model):
    assert model.score("a b\n\nc") == pytest.approx(model.score("a b") + model.score("c"))


def test_blanks_in_different_sentences_are_independent(model):
    pairs = itertools.product(model.fill("a _", 9), model.fill("_ _ c", 99))
    expected = {f"{one}\nb\n{other}": p * q for (one, p), (other, q) in pairs}
    guesses = model.fill("a _\nb\n_ _ c", k=7)
    assert [p for _, p in guesses] == pytest.approx(sorted(expected.values(), reverse=True)[:7])
    assert dict(guesses) == pytest.approx({text: expected[text] for text, _ in guesses})


def test_a_summary_leaves_out_blank_lines_and_sets_unknown_words_apart():
    model = lmkit.train(CORPUS, order=1)
    summary = model.summarize(["a z b", " ", "c"])
    log10, unknown = model.score("a z b\nc"), math.log10(model.table.probability[UNKNOWN + 1])
    assert (summary.sentences, summary.tokens, summary.unknown) == (2, 6, 1)
    assert summary.perplexity == pytest.approx(10 ** (-log10 / 6))
    assert summary.perplexity_without_unknown == pytest.approx(10 ** ((unknown - log10) / 5))


def test_a_seed_repeats_a_sentence(model):
    first, again = ([model.generate(seed=seed) for seed in range(9)] for _ in range(2))
    assert first == again
    assert len(set(first)) > 1


def test_saving_and_pickling_change_nothing(model, tmp_path):
    model.score("so that compiled kernels are attached")
    model.save(tmp_path / "saved.lm")
    loaded = lmkit.load(tmp_path / "saved.lm")
    for copy in loaded, pickle.loads(pickle.dumps(model)), pickle.loads(pickle.dumps(loaded)):
        assert copy.info() == model.info()
        assert copy.score("a B z a") == model.score("a B z a")
        assert copy.fill("_ _ c") == model.fill("_ _ c")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda model: model.score(None), "not NoneType"),
        (lambda model: model.score_lines("a b"), "many strings"),
        (lambda model: model.score_lines(None), "many strings"),
        (lambda model: model.score_lines([b"a"]), "not bytes"),
        (lambda model: model.summarize(["a", None]), "not NoneType"),
        (lambda model: model.summarize(["", " "]), "no text"),
        (lambda model: model.predict("a", k=0), "k must be"),
        (lambda model: model.fill("a b"), "no blank"),
        (lambda model: model.pose("_\n_"), "pose_blanks"),
        (lambda model: model.generate(seed=-1), "seed must be"),
    ],
)
def test_mistakes_are_named(model, ask, message):
    with pytest.raises(lmkit.LmkitError, match=message):
        ask(model)
