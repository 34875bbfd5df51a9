from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmkit
from lmkit import Keyboard, LmkitError

LOG = {
    "iphone 15": 21500,
    "car charger": 20000,
    "iphone 15 pro max": 9000,
    "iphone": 5000,
    "iphone 14": 4000,
    "iphone charger": 3000,
    "sony wh-1000xm5": 800,
    "rtx 4090": 700,
    "fuck it": 500,
    "rtx 4080 super": 310,
    "sony wh-1000xm4": 300,
    "dog food": 100,
    "men's shoes": 50,
    "usb 3.0 hub": 40,
    "ipad case": 12,
    "cat food": 9,
    "iphnoe 15": 3,
}


def trained(**options):
    return lmkit.train([{"text": text, "count": count} for text, count in LOG.items()], **options)


@pytest.fixture(scope="module")
def shop():
    return Keyboard(trained(order=5))


def completed(keyboard, text, k=5):
    return [guess.text for guess in keyboard.complete(text, k)]


@pytest.mark.parametrize(
    "make",
    [
        trained,
        lambda: trained(order=5, pretokenized=True),
        lambda: trained(order=5, smoothing="mle"),
        lambda: trained(order=5).in_layout(compact=True),
    ],
)
def test_every_prefix_gets_the_entries_of_the_log_by_their_counts(make):
    keyboard, entries = Keyboard(make()), [each for each in LOG if each[0] != "f"][:-1]
    for prefix in {entry[:end] for entry in entries for end in range(len(entry) + 1)}:
        expected = [each for each in entries if each.startswith(prefix)][:5]
        fitting = [each for each in completed(keyboard, prefix) if each in expected]
        assert fitting == expected, prefix
        assert completed(keyboard, prefix, 1) == expected[:1]


def test_a_probability_is_the_share_of_the_entries_that_begin_so(shop):
    assert dict(shop.complete("rtx 4")) == pytest.approx(
        {"rtx 4090": 700 / 1010, "rtx 4080 super": 310 / 1010}, abs=0.01
    )


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("ipohne 15 p", "iphone 15 pro max"),
        ("iphnoe 1", "iphone 15"),  # though the log has it so too
        ("iphone chrag", "iphone charger"),
        ("snoy wh-10", "sony wh-1000xm5"),
        ("iphone14", "iphone 14"),
        ("i phone c", "iphone charger"),
        ("  IPHONE \t1", "iphone 15"),
        ("dog food ", "dog food"),
        ("red cat f", "red cat food"),
    ],
)
def test_what_is_typed_need_not_be_in_the_log(shop, text, entry):
    assert completed(shop, text)[0] == entry


@pytest.mark.parametrize("text", ["toaster", "zorb ", "iphone 16", "😀", "<s> ", "ноутбук"])
def test_nothing_is_better_than_noise(shop, text):
    assert completed(shop, text) == []


@pytest.mark.parametrize("pretokenized", [False, True])
@pytest.mark.parametrize("text", ["sony wh 10", "sony wh 1000xm5"])
def test_a_space_may_stand_for_a_hyphen(text, pretokenized):
    keyboard = Keyboard(trained(order=5, pretokenized=pretokenized))
    assert completed(keyboard, text)[0] == "sony wh-1000xm5"


def test_a_short_word_is_not_taken_for_any_other():
    assert completed(Keyboard(lmkit.train(["red shoes 42"] * 5)), "ist") == []


def test_a_model_of_single_words_completes_only_the_begun_one():
    assert completed(Keyboard(trained(order=1)), "iphone cha") == ["iphone charger"]


def test_obscenities_are_left_out_unless_allowed(shop):
    assert "fuck it" not in completed(shop, "fuc") + completed(shop, "", 30)
    assert completed(Keyboard(trained(), allow_offensive=True), "fuc") == ["fuck it"]


@pytest.mark.parametrize(
    ("text", "word"),
    [("iphone ", "15"), ("iphone 1", "15"), ("rtx 4", "4090"), ("sony wh-10", "1000xm5")],
)
def test_single_words_may_be_the_numbers_of_the_log_too(shop, text, word):
    assert shop.suggest(text)[0].text == shop.offer(text)[0].text == word


def test_english_keeps_what_was_typed_and_offers_no_shape(keyboard):
    assert completed(keyboard, "hello, how a")[0] == "hello, how are you"
    assert all(each.startswith("in 1987 we") for each in completed(keyboard, "in 1987 we w"))
    assert "0" not in "".join(completed(keyboard, "he was born in ", 30))


@given(text=st.text(st.sampled_from("iphone 15-.'é\n<>s/\ud800İ") | st.characters(), max_size=20))
def test_any_text_gets_distinct_entries_likeliest_first(shop, text):
    guesses = shop.complete(text, 4)
    chances = [guess.probability for guess in guesses]
    assert len(set(guesses)) == len(guesses) <= 4
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) <= 1.001


@pytest.mark.parametrize("arguments", [(None,), ("a", 0), ("a" * 1001,), ("a", 10**12)])
def test_mistakes(shop, arguments):
    with pytest.raises(LmkitError):
        shop.complete(*arguments)


def test_threads_get_what_one_alone_gets(shop):
    texts = [entry[:end] for entry in LOG for end in (2, 5, 8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shop.complete, texts * 3)) == list(map(shop.complete, texts)) * 3
