from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmkit
from lmkit import Keyboard, keypad
from lmkit.channel.keyboard import recency


def offered(keyboard, text, k=3, **options):
    return [guess.text for guess in keyboard.suggest(text, k, **options)]


@pytest.mark.parametrize(
    ("earlier", "text", "word"),
    [
        ("Ask Siobhán Zorblax. ", "Then thank Zo", "Zorblax"),
        ("Ask Siobhán Zorblax. ", "Then thank Siobhán ", "Zorblax"),
        ("Ask Siobhán Zorblax. ", "Then thank Zirbl", "Zorblax"),
        ("We use ZorbDB. ", "I like zor", "ZorbDB"),
        ("We memoize it. ", "We can memoi", "memoize"),  # which the model has in capitals
        ("We write Rust. ", "I like ru", "Rust"),
        ("Kubectx is slow, but use kubectx. ", "Then run kub", "kubectx"),
        ("We ate quinces. ", "They ate qu", "quinces"),
        ("It is in the borrow checker. " * 9, "Ask the bor", "borrow checker"),
    ],
)
def test_what_stands_earlier_is_offered_and_not_kept(keyboard, earlier, text, word):
    assert word in offered(keyboard, earlier + text, 2)
    assert word not in offered(keyboard, text, 2)


def test_a_new_word_is_found_by_uncertain_keys_and_can_be_excluded(keyboard):
    assert offered(keyboard, "Ask Zorblax. Ask ", keys=keypad("9672"))[0] == "Zorblax"
    assert "Zorblax" not in offered(keyboard, "Ask Zorblax. Ask Zor", exclude=["zorblax"])


@pytest.mark.parametrize("word", ["teh", "recieve", "tomorriw", "fuck", "hunter2", "bob@zorb.org"])
def test_slips_obscenities_and_addresses_are_not_repeated(keyboard, word):
    assert word not in offered(keyboard, f"I say {word} and I say {word[:3]}", 20)


@pytest.mark.parametrize(
    "word", "upsert sharded Kaelen umount recieve k8s utf8 4090 1000xm5 sha256 iPhone15".split()
)
@pytest.mark.parametrize("between", ["", "It is a long day, and we are upset. " * 300])
def test_a_word_that_was_used_twice_is_offered(keyboard, word, between):
    assert word in offered(keyboard, f"{word} is here. I like {word}. {between}Take {word[:-1]}")


def test_a_use_counts_in_backticks_and_beside_a_slash(keyboard):
    assert "upsert" in offered(keyboard, "Call `upsert` to insert/upsert, and so upse")


def test_a_second_use_that_is_deleted_no_longer_counts(keyboard):
    text = "We have a long list, with hunter2 in it. "
    for rest, is_offered in ("hunter2 or ", True), ("or ", False), ("or hunter2 ", True):
        assert ("hunter2" in offered(keyboard, text + rest + "hunte")) == is_offered


def test_use_makes_no_obscenity_fit_to_offer_and_no_secret_fit_to_keep(english):
    keyboard = Keyboard(english, learn=True)
    assert "fuck" not in offered(keyboard, "fuck and fuck and fuc", 20)
    keyboard.learn("hunter2 and hunter2")
    assert set(keyboard.memory.forms) == {"and"}


@pytest.mark.parametrize("word", ["covid", "coxsackie"])
def test_learning_takes_hold_at_once(english, word):
    keyboard = Keyboard(english, learn=True)
    keyboard.learn(f"I tested positive for {word}")
    assert word in map(str.lower, offered(keyboard, "I tested positive for co"))


@pytest.fixture(scope="module")
def model():
    return lmkit.train(["the cat sat", "the dog sat on the cat"])


@pytest.fixture(scope="module")
def twins(model):
    return Keyboard(model), Keyboard(model)


pieces = st.sampled_from([*"  .,-\n(", "the", "cat", "Cat", "zqzq", "Zqzq", "Xyx", "5", "e\u0301"])


@given(edits=st.lists(st.tuples(st.integers(0, 9), st.lists(pieces, max_size=12)), max_size=6))
def test_an_answer_does_not_depend_on_earlier_questions(twins, edits):
    (keyboard, fresh), text = twins, ""
    for deleted, added in edits:
        text = text[: max(len(text) - deleted, 0)] + "".join(added)
        fresh._recall()
        assert keyboard.suggest(text, 9) == fresh.suggest(text, 9)


def test_a_keystroke_reads_only_what_changed(model, monkeypatch):
    keyboard, texts = Keyboard(model), ["the cat sat. " * 500, "the dog sat. " * 500]
    for text in texts:
        keyboard.suggest(text)
    read, words = [], recency._words
    monkeypatch.setattr(recency, "_words", lambda chunk: read.append(chunk) or words(chunk))
    for text in texts:
        for changed in text + "the ", text + "the c", text + "the cat ", text[:-2] + " on ":
            keyboard.suggest(changed)
    assert read == ["the", "cat", "sat", "on"] * 2


def test_only_the_end_of_a_very_long_text_counts(model, monkeypatch):
    monkeypatch.setattr(recency, "LONGEST_TEXT", 100)
    assert "Zqzq" in offered(Keyboard(model), "the Zqzq " + "cat " * 20 + "Zq")
    assert "Zqzq" not in offered(Keyboard(model), "the Zqzq " + "cat " * 30 + "Zq")


def test_threads_do_not_see_each_others_texts(model):
    keyboard, names = Keyboard(model), [f"Zq{a}{b}" for a in "abcde" for b in "abcdefgh"]

    def type_name(name):
        return [
            word for word in offered(keyboard, f"the cat sat on the {name} Zq", 9) if "Zq" in word
        ]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(type_name, names * 5)) == [[name] for name in names * 5]
