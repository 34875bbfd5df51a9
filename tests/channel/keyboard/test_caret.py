import pytest
from typing_places import SENTENCES, assert_kept, places

import lmkit


def edited(before, after, offer):
    assert before.endswith(offer.begun)
    assert after.startswith(offer.rest)
    return f"{before.removesuffix(offer.begun)}{offer.insertion}|{after.removeprefix(offer.rest)}"


def taken(keyboard, text):
    """`|` is the caret, and `^` where the typing began. Without that, nothing was typed yet."""
    began, _, typed = text.partition("|")[0].partition("^")
    before, after = began + typed, text.partition("|")[2]
    return edited(before, after, *keyboard.offer(before, after, k=1, began=began))


@pytest.mark.parametrize("is_told", [True, False])
def test_no_offer_loses_a_word_at_any_place(keyboard, is_told):
    for before, after, typed in places():
        offers = keyboard.offer(before + typed, after, 5, began=before if is_told else None)
        assert offers
        for offer in offers:
            assert_kept(before, after, edited(before + typed, after, offer).replace("|", ""))


def test_untold_it_keeps_all_that_follows_any_caret(keyboard):
    for sentence in SENTENCES:
        for place in range(len(sentence)):
            assert {each.rest for each in keyboard.offer(sentence[:place], sentence[place:])} <= {
                "",
                " ",
            }


def test_a_word_that_only_touches_the_begun_one_stays_even_so(keyboard):
    assert keyboard.suggest("It is a yocall")
    assert keyboard.offer("It is a yo", "call", began="It is a yo") == []


def test_deleting_back_into_a_word_does_not_join_it_to_the_next(keyboard):
    assert {each.rest for each in keyboard.offer("I said a", "go", began="I said al ")} == {""}


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("I will ^prob|call you", "I will probably |call you"),
        ("I will prob| call you", "I will probably |call you"),
        ("thank ^yo|Zorblax", "thank you |Zorblax"),
        ("He will call us ^aga|in", "He will call us again |in"),
        ("see you some^ tomor|day", "see you some tomorrow |day"),
        ("see you tomor^r|ow", "see you tomorrow |"),
        ("I rec|ieved it", "I received |it"),
        ("It is ^abo|20 dollars", "It is about |20 dollars"),
        ("Run ^th|kubectl", "Run the |kubectl"),
        ("Copy ^th|.env file", "Copy the |.env file"),
        ("Talk ^wit|@ann", "Talk with |@ann"),
        ("Thanks ❤️|", "Thanks ❤️ for |"),
        ("Bread |& butter", "Bread and |& butter"),
        ("Bread ^an|- butter", "Bread and |- butter"),
        ("My ^moth|'s car", "My mother|'s car"),
        ("Thanks 😀|", "Thanks 😀 for |"),
        ('She looked up. "|', 'She looked up. "I |'),
        ("She looked up. (th|", "She looked up. (The |"),
        ("I do|n't", "I don't |"),
        ("see you tomor|row.", "see you tomorrow|."),
        ("I have some|thing", "I have something |"),
        ('"see you tomor|"', '"see you tomorrow|"'),
        ("it is wel|-known", "it is well|-known"),
        ('thank yo|"Ann"', 'thank you |"Ann"'),
        ("(thank yo|)", "(thank you|)"),
        ("thank yo|\nAnn", "thank you |\nAnn"),
        ("thank you very |for it", "thank you very much |for it"),
        ("Hello. th|", "Hello. The |"),
        ("Hello.|", "Hello. I |"),
        ("pens, ink, etc. and th|", "pens, ink, etc. and the |"),
        ("pens, ink, etc. shoul|", "pens, ink, etc. should |"),
    ],
)
def test_taking_the_first_offer(keyboard, text, result):
    assert taken(keyboard, text) == result


@pytest.mark.parametrize(
    "text",
    [
        *("at 5|", "$20|", "at 5:3|", "the 2n|", "Hi Zoë|", "Hi Zoe\u0308|", "Hi Zo|ë"),
        *(
            "ann@exam|",
            "ann@|",
            "an|@example.org",
            "https://example.org/ab|",
            "www.exa|",
            "my_va|",
            "say 'hello'|",
        ),
    ],
)
def test_what_is_no_word_is_not_replaced(keyboard, text):
    before, after = text.split("|")
    assert {offer.text for offer in keyboard.offer(before, after, began=before)} <= {"Zoë"}


def test_a_quotation_mark_takes_the_space_only_if_it_closes(keyboard):
    assert keyboard.offer('He said "thank yo')[0].then['"'] == '" '
    assert '"' not in keyboard.offer('"Hi," he sai')[0].then
    assert not keyboard.offer("thank yo", ".")[0].then


def test_suggest_keeps_the_case_that_was_typed(keyboard):
    assert keyboard.suggest("Hello. th")[0].text == "the"


def test_a_sentence_opens_after_a_quotation_mark_that_the_model_counts():
    keyboard = lmkit.Keyboard(lmkit.train(['She looked up. "Come in," she said.'] * 3))
    assert taken(keyboard, 'He sat. "|').startswith('He sat. "Come')


def test_a_joining_sign_takes_the_place_of_the_space(keyboard):
    then = keyboard.offer("My moth")[0].then
    assert [then[sign] for sign in "'’-/,"] == ["'", "’", "-", "/", ", "]
