"""P(word | context) of the unsmoothed and add-k bigram and trigram, by hand and by NLTK."""

import itertools

import nltk.lm
import pytest

import lmkit

TEXT = ["how can i phone my phone", "i can phone you", "my phone is new"]
WORDS = sorted(set(" ".join(TEXT).split()))
SIZE = len(WORDS) + 2  # with `</s>` and `<unk>`


@pytest.mark.parametrize(
    ("order", "context", "word", "bos", "together", "of_context"),
    [
        (2, "phone", "my", True, 1, 4),
        (2, "phone", "my", False, 1, 4),
        (2, "you you zebra my", "phone", True, 2, 2),
        (2, "", "my", True, 1, 3),
        (2, "", "phone", False, 4, 17),
        (2, "phone", "</s>", True, 1, 4),
        (3, "my phone", "is", True, 1, 2),
        (3, "new new can phone", "you", True, 1, 1),
        (3, "i", "can", True, 1, 1),
        (3, "i", "can", False, 1, 2),
        (3, "phone", "how", False, 0, 4),
        (3, "You.\ni", "can", False, 1, 1),
    ],
)
@pytest.mark.parametrize("k", [0, 1, 0.01])
def test_counts_worked_by_hand(order, context, word, bos, together, of_context, k):
    model = lmkit.train(TEXT, order=order, smoothing=f"add-{k}" if k else "mle")
    expected = pytest.approx((together + k) / (of_context + k * SIZE), rel=1e-5)
    assert model.probability(word, context, bos=bos) == expected
    assert dict(model.predict(context, k=99, bos=bos)).get(word, 0) == expected


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("k", [0, 1, 0.01])
def test_against_nltk(order, k):
    """NLTK would count `<s>` among the words that can follow, so it is left out of its vocabulary."""
    vocabulary = nltk.lm.Vocabulary([*WORDS, "</s>"])
    theirs = nltk.lm.Lidstone(k, order, vocabulary) if k else nltk.lm.MLE(order, vocabulary)
    theirs.fit([nltk.everygrams([*line.split(), "</s>"], max_len=order) for line in TEXT])
    ours = lmkit.train(TEXT, order=order, smoothing=f"add-{k}" if k else "mle")
    for length in range(order):
        for context in itertools.product(WORDS, repeat=length):
            if k or theirs.context_counts(context).N():  # the unsmoothed ratio is otherwise 0 / 0
                row = dict(ours.predict(" ".join(context), k=99, bos=False))
                expected = {word: theirs.score(word, context) for word in [*WORDS, "</s>"]}
                assert {w: row.get(w, 0) for w in expected} == pytest.approx(expected, rel=1e-5)


def test_a_prompt_need_not_be_possible():
    model = lmkit.train(TEXT, order=2, smoothing="mle")
    assert model.generate("is", seed=0) == "is new"
