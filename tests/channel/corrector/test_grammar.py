"""Slips of grammar, and the terms and names that only look like slips."""

import pytest

import lmkit
from lmkit import Corrector

LINE = "When you have read the whole of this letter, please put it in the"
TITLES = """
    Apple iPhone 15 Pro 128GB; Apple iPhone 14 Case Clear; Samsung Galaxy S24 Ultra Phone;
    Nike Air Max Running Shoes; Nike Air Force White; Callaway Golf Driver Right Hand;
    Bosch Cordless Drill Driver; Logitech MX Master Wireless Mouse; Sony Bravia OLED Television;
    Dell XPS Laptop Silver; Philips Hue Smart Bulb; Lego Technic Racing Car;
    Adidas Ultraboost Shoes Black; Canon EOS Mirrorless Camera; Garmin Forerunner Watch
"""


@pytest.mark.parametrize(
    ("typed", "intended"),
    [
        ("Thank you for sending me the the contract.", "Thank you for sending me the contract."),
        ("We need to to go.", "We need to go."),
        ("Give a name that that contains no spaces.", "Give a name that contains no spaces."),
        (f"{LINE}\nthe box.", f"{LINE}\nbox."),
        (f"{LINE}\r\nthe box.", f"{LINE}\r\nbox."),
        ("We waited for a hour.", "We waited for an hour."),
        ("Raise a `AuthError` here.", "Raise an `AuthError` here."),
        ("It is an `bool` here.", "It is a `bool` here."),
        ("Fill in a online form.", "Fill in an online form."),
        ("It is an useful tool.", "It is a useful tool."),
        ("Send a HTTP request.", "Send an HTTP request."),
        ("The samples can stored for a week.", "The samples can be stored for a week."),
        ("This is one the limits.", "This is one of the limits."),
        ("The data were collect over two years.", "The data were collected over two years."),
        ("It does not introduces a new type.", "It does not introduce a new type."),
        ("I was suppose to call.", "I was supposed to call."),
        ("It should of been merged.", "It should have been merged."),
        ("He should of called before he left.", "He should have called before he left."),
        ("I know what your talking about.", "I know what you're talking about."),
        ("I cant wait.", "I can't wait."),
        ("Tomorrow i will send it on monday.", "Tomorrow I will send it on Monday."),
    ],
)
def test_mended(corrector, typed, intended):
    assert corrector.correct(typed).text == intended


@pytest.mark.parametrize(
    "text",
    [
        "She said that that was all.",
        "He had had enough.",
        "We had had a long day, and he had had to leave.",
        "I am confident that that plan will work.",
        "It is very very good.",
        "It is a one-time cost for a user, and takes an hour.",
        "For each index i in the list, add one.",
        "You may march in.",
        "Find the ':' at end",
        "Then check the last byte.",
        "The mice were fed ad libitum.",
        "We had daal and rice.",
        "A merkle trie holds the state. The merkle trie is hashed. Walk the merkle trie.",
        "Run umount first, and then call itoa on the sexp.",
        "Thanks to Jesper Nohr and Wouter Bolsterlee for the patch.",
    ],
)
def test_kept(corrector, text):
    assert corrector.correct(text).edits == []


def test_an_edit_may_put_a_word_in_or_take_one_out(corrector):
    text = "This is one the limits. We need to to go."
    edits = [(e.start, e.end, e.original, e.replacement) for e in corrector.correct(text).edits]
    assert edits == [(12, 12, "", "of "), (35, 38, "to ", "")]


def test_a_shop_s_model_leaves_right_english_and_mends_its_brands():
    corrector = Corrector(lmkit.train([title.strip() for title in TITLES.split(";")] * 3))
    for query in "hair dryer", "dog food":
        correction, unchecked = corrector.review(query)
        assert (correction.edits, unchecked) == ([], [])
    assert corrector.correct("iPhnoe 15").text == "iPhone 15"
    assert corrector.correct("logitec mouse").text == "Logitech mouse"
