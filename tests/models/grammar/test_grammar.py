import itertools
import math
import pickle
from pathlib import Path

import nltk
import numpy as np
import pytest
from damage import damaged_copies

from lmkit.engine.query import Best
from lmkit.models.grammar.letters import END, LetterModel, backwards
from lmkit.models.grammar.model import KIND, Grammar
from lmkit.models.grammar.training import Trainer
from lmkit.runtime.errors import LmkitError
from lmkit.text.treebank.trees import read_trees

TREES = [
    "(S (NP (D the) (N dog)) (VP (V chased) (NP (D a) (A small) (A grey) (N cat))))",
    "(S (NP (D a) (N cat)) (VP (V slept)))",
    "(S (NP (N rain)) (VP (V soaked) (NP (NP (D the) (N dog)) (PP (P in) (NP (D the) (N yard))))))",
    "(S (VP (V run)))",
]
DICTIONARY = {"Bird": {"N": 1}, "fly": {"N": 0.5, "V": 2}}


@pytest.fixture(scope="module")
def tiny():
    return Grammar.train(TREES, members=2, dictionary=DICTIONARY)


def words_of(tree):
    return nltk.Tree.fromstring(tree).leaves()


def test_it_gives_back_the_trees_it_learned_from(tiny):
    for tree in TREES:
        parsed = tiny.parse(words_of(tree))
        assert parsed.tree == nltk.Tree.fromstring(f"(ROOT {tree})")
        assert parsed.log10 == tiny.score(words_of(tree)) < 0


def test_without_states_it_is_nltks_grammar():
    """So many cases that smoothing adds next to nothing; the phrase can attach in two places."""
    low = "(S (NP (N we)) (VP (V saw) (NP (NP (N men)) (PP (P with) (NP (N hats))))))"
    high = "(S (NP (N we)) (VP (VP (V saw) (NP (N men))) (PP (P with) (NP (N hats)))))"
    treebank = [low] * 400 + [high] * 300
    rules = [rule for tree in treebank for rule in nltk.Tree.fromstring(tree).productions()]
    theirs = nltk.InsideChartParser(nltk.induce_pcfg(nltk.Nonterminal("S"), rules))
    words = "we saw hats with men".split()
    first, second = theirs.parse(words)
    ours = Grammar.train(treebank, states=1)
    assert ours.score(words) == pytest.approx(math.log10(first.prob() + second.prob()), abs=0.01)
    assert ours.parse(words).tree[0] == nltk.Tree.convert(first)
    [best] = ours.pose(words, Best()).run()
    assert best.probability == pytest.approx(
        first.prob() / (first.prob() + second.prob()), abs=0.01
    )


def test_states_learn_what_the_labels_do_not_say():
    treebank = ["(S (N he) (V runs))", "(S (N they) (V run))"] * 50
    plain, split = (Grammar.train(treebank, states=states) for states in (1, 4))
    assert plain.score("he runs") == pytest.approx(plain.score("he run"), abs=0.01)
    assert split.score("he runs") > split.score("he run") + 1


def test_every_state_of_every_symbol_sums_to_one():
    trainer = Trainer(list(read_trees([TREES])), {})
    [counts] = trainer.learn(8, [np.random.default_rng(0)])
    base = trainer.base
    totals = np.zeros((len(base.symbols), 8))
    np.add.at(totals, base.rules[:, 0], base.into_weights(counts.rules).sum(axis=2))
    assert totals[base.tags :] == pytest.approx(1, abs=1e-5)


def test_sentences_share_a_probability_of_at_most_one():
    grammar = Grammar.train(["(S (N he) (V runs))", "(S (N they) (V run))", "(S (V run))"] * 100)
    sentences = [
        list(words)
        for length in (1, 2, 3)
        for words in itertools.product(["he", "they", "runs", "run"], repeat=length)
    ]
    assert 0.98 < sum(10 ** grammar.score(words) for words in sentences) <= 1


def test_a_dictionary_adds_words():
    trees = ["(S (N he))", "(S (V go))"] * 10
    for tag in "NV":
        grammar = Grammar.train(trees, dictionary={"fly": {tag: 1}}, members=1)
        assert grammar.parse("fly").tree.pos() == [("fly", tag)]
        assert grammar.score("fly") == pytest.approx(math.log10(0.5 / 11), abs=0.1)


def test_the_letter_model_knows_endings():
    words = ["walked", "jumped", "talked", "nation", "motion", "station"]
    letters = LetterModel(words, np.repeat(np.eye(2), 3, axis=0))
    assert [letters.spell(word)[0].argmax() for word in ("blorked", "blotion")] == [0, 1]
    assert letters.spell("walkwalked")[1] > letters.spell("qzxqwalked")[1]
    assert backwards("cat").endswith("tac" + END)


@pytest.mark.parametrize(
    "text", ["in in the", "?", "日本語 🙂 x" + "y" * 5000, "slept the " * 75], ids=range(4)
)
def test_anything_gets_a_tree(tiny, text):
    parsed = tiny.parse(text)
    assert parsed.tree.leaves() == parsed.words
    assert "".join(parsed.words) == text.replace(" ", "")
    assert -math.inf < parsed.log10 < 0


def test_a_cycle_of_only_children_loses_its_rarest_step():
    treebank = ["(A (B (x x) (y y)))"] * 2 + ["(B (A (A (y y) (x x))))", "(ROOT (ROOT (x x)))"]
    grammar = Grammar.train(treebank * 5)
    assert str(grammar.parse("x y")) == "(ROOT (A (B (x x) (y y))))"
    assert str(grammar.parse("y x")) == "(ROOT (B (y y) (x x)))"


def test_the_seed_decides_and_saving_changes_nothing(tiny, tmp_path):
    tiny.save(tmp_path / "a.grammar")
    for seed in 0, 1:
        Grammar.train(TREES, members=2, dictionary=DICTIONARY, seed=seed).save(
            tmp_path / f"{seed}.grammar"
        )
    first, same, other = ((tmp_path / f"{name}.grammar").read_bytes() for name in "a01")
    assert first == same != other
    for copy in Grammar.load(tmp_path / "a.grammar"), pickle.loads(pickle.dumps(tiny)):
        assert copy.parse("a dog soaked the bird") == tiny.parse("a dog soaked the bird")


def test_version_1_opens():
    grammar = Grammar.load(Path(__file__).with_name("version-1.grammar"))
    assert grammar.info()["trees"] == len(TREES)
    assert str(grammar.parse("the cat slept")) == "(ROOT (S (NP (D the) (N cat)) (VP (V slept))))"


def test_damaged_contents_are_refused_or_harmless(tiny, tmp_path):
    refused = 0
    for path in damaged_copies(tiny, KIND, tmp_path / "tiny.grammar"):
        try:
            assert Grammar.load(path).score("the dog slept") < 0
        except LmkitError:
            refused += 1
    assert refused > 2 * len(tiny._learned.to_contents().arrays)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda _: Grammar.train([]), "has no trees"),
        (lambda _: Grammar.train([TREES[0], "(S"]), "item 2 of the treebank"),
        (lambda _: Grammar.train(TREES, states=3), "states must be one of"),
        (lambda _: Grammar.train(TREES, members=99), "at most 16 members"),
        (lambda _: Grammar.train(TREES, dictionary={"a": {"Z": 1}}), "tags that the treebank has"),
        (lambda _: Grammar.train([f"(S (T{i} a))" for i in range(2000)]), "2,000 is the most"),
        (lambda _: Grammar.train(TREES, dictionary={"a": "N"}), "a dictionary is written as"),
        (lambda _: Grammar.train(TREES, dictionary={"a": {"N": "1"}}), "a positive number"),
        (lambda _: Grammar.load(__file__), "is not a saved grammar"),
        (lambda grammar: grammar.parse(" "), "is empty"),
        (lambda grammar: grammar.parse(None), "expected a string"),
        (lambda grammar: grammar.parse(["the dog", "slept"]), "is not one word"),
        (lambda grammar: grammar.score("dog " * 5000), "5,000 words .* 150 is the most"),
    ],
)
def test_mistakes(tiny, mistake, message):
    with pytest.raises(LmkitError, match=message):
        mistake(tiny)
