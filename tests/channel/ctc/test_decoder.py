"""The decoder against the sum over all alignments, and as people use it."""

import itertools
import math
import pickle
import re
import string
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import lmkit
from lmkit import kenlm
from lmkit.channel.ctc import decoder as decoding
from lmkit.channel.ctc.machine import MIXED_CASE
from lmkit.channel.ctc.tuning import word_errors

TEXT = ["ab a b", "b ab", "a a ba", "abb"]
LABELS = ["<pad>", "|", "a", "b"]
LETTERS = ["<pad>", "|", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ'"]
PRINTED = ["<pad>", "|", *string.ascii_letters, *".,~^é’жук"]
TESTS = Path(__file__).parents[2]


def noise(seed, frames, labels=4):
    return np.random.default_rng(seed).normal(0, 2, (frames, labels)).astype(np.float32)


@pytest.fixture
def no_floor(monkeypatch):
    """New words then cost just what the model scores them."""
    monkeypatch.setattr("lmkit.channel.ctc.characters.LEAST_LETTER", -math.inf)


def enumerated(logs, texts, log_prior):
    """Each text's posterior, by the definition of CTC."""
    likelihoods = Counter()
    for path in itertools.product(range(len(texts)), repeat=len(logs)):
        text = " ".join("".join(texts[label] for label, _ in itertools.groupby(path)).split())
        likelihoods[text] += math.exp(logs[range(len(logs)), path].sum(dtype=float))
    joint = {text: each * math.exp(log_prior(text)) for text, each in likelihoods.items()}
    return {text: each / sum(joint.values()) for text, each in joint.items()}


def prior(model, weight, bonus):
    def log_prior(text):
        log10 = model.pose_lines([text], spelled=True).run()[0] if model else 0
        return weight * math.log(10) * log10 + bonus * len(text.split())

    return log_prior


def assert_exact(decoder, logs, log_prior):
    expected = enumerated(logs, decoder.alphabet.texts, log_prior)
    found = decoder.candidates(logs, k=len(expected) + 1)
    assert {each.text: each.probability for each in found} == pytest.approx(expected, rel=1e-3)
    assert len(found) == len(expected)
    assert decoder.decode(logs).text == found[0].text == max(expected, key=expected.get)


def saved(model, folder, name, **options):
    model.save(folder / name, **options)
    return lmkit.load(folder / name)


MODELS = {
    "none": lambda _: None,
    "trigram": lambda _: lmkit.train(TEXT),
    "bag": lambda _: lmkit.train(TEXT, order=1),
    "limited": lambda _: lmkit.train(TEXT, vocabulary=2),
    "letters": lambda _: lmkit.train(TEXT, unit="letter", order=3),
    "compact": lambda folder: saved(lmkit.train(TEXT), folder, "a.lm", compact=True),
    "arpa": lambda folder: saved(lmkit.train(TEXT, pretokenized=True), folder, "a.arpa"),
    "english": lambda _: lmkit.load("english"),
    "probing": lambda _: lmkit.load(TESTS / "formats/ngram/kenlm/probing.bin"),
    "trie": lambda _: lmkit.load(TESTS / "formats/ngram/kenlm/trie.bin"),
}


@pytest.mark.usefixtures("no_floor")
@pytest.mark.parametrize("name", MODELS)
def test_with_no_beam_it_is_the_sum_over_all_alignments(name, tmp_path):
    model = MODELS[name](tmp_path)
    decoder = lmkit.CtcDecoder(LABELS, model, weight=0.7, bonus=0.4, beam=None)
    for seed, frames in (0, 5), (1, 6), (2, 1):
        assert_exact(decoder, noise(seed, frames), prior(model, 0.7, 0.4))


@pytest.mark.parametrize("name", ["none", "trigram", "letters"])
def test_pieces_that_spell_one_text_are_summed(name, tmp_path):
    model = MODELS[name](tmp_path)
    decoder = lmkit.CtcDecoder(
        ["<pad>", "▁a", "b", "▁ab", "▁"], model, bonus=0.3, weight=1, beam=None
    )
    assert_exact(decoder, noise(3, 5, 5), prior(model, 1, 0.3))


def test_both_cases_and_punctuation():
    model = lmkit.train(["A b, a", "ab, b"])
    decoder = lmkit.CtcDecoder(["", " ", "a", "A", ","], model, weight=1, bonus=0, beam=None)

    def log_prior(text):
        return prior(model, 1, 0)(text) + MIXED_CASE * len(re.findall("(?<=a)A|(?<=AA)a", text))

    assert_exact(decoder, noise(4, 5, 5), log_prior)


def test_a_model_of_the_recognizer_s_own_ids():
    model = lmkit.train([[1, 2, 1], [2, 2], [1, 2]])
    decoder = lmkit.CtcDecoder(["<pad>", "▁x", "▁y"], model, weight=1, bonus=0, beam=None)
    log_prior = lambda text: math.log(10) * model.score([" xy".index(w) for w in text.split()])  # noqa: E731
    assert_exact(decoder, noise(5, 5, 3), log_prior)


def test_a_model_of_the_recognizer_s_own_pieces():
    model = lmkit.train(["▁x y ▁x", "▁x y y", "y"], pretokenized=True)
    decoder = lmkit.CtcDecoder(["<pad>", "▁x", "y"], model, weight=1, bonus=0, beam=None)
    log_prior = lambda text: math.log(10) * model.score(" ".join(text).replace("x", "▁x"))  # noqa: E731
    assert_exact(decoder, noise(6, 5, 3), log_prior)


def test_a_phrase_gains_once_for_each_whole_occurrence():
    phrases = ["a b", "b", "ab a", "bab"]
    decoder = lmkit.CtcDecoder(LABELS, None, words=map(str.upper, phrases), bonus=0, beam=None)

    def log_prior(text):
        tails = [f" {text} "[start:] for start in range(len(text) + 1)]
        return decoding.LEAST_FAVOUR * sum(t.startswith(f" {p} ") for t in tails for p in phrases)

    assert_exact(decoder, noise(7, 7), log_prior)


def spoken(text, doubts=(), labels=LETTERS):
    """Two frames for each letter and then a blank. A doubt is a place, another letter and its odds."""
    logs = np.full((3 * len(text), len(labels)), -20, np.float32)
    logs[2::3, 0] = 0
    for place, letter, odds in [*((i, each, 1) for i, each in enumerate(text)), *doubts]:
        logs[3 * place : 3 * place + 2, labels.index(letter.replace(" ", "|"))] = math.log(odds) / 2
    return logs


@pytest.fixture(scope="module")
def english():
    return lmkit.CtcDecoder(LETTERS)


def test_a_model_in_lower_case_mends_capitals(english):
    frames = spoken("I CAN'T FIND MY PHOME", [(19, "N", 0.05)])
    assert lmkit.CtcDecoder(LETTERS, None).decode(frames).text == "I CAN'T FIND MY PHOME"
    assert english.decode(frames).text == "I CAN'T FIND MY PHONE"


def test_a_model_in_capitals_or_both_cases_mends_lower_case():
    lower = [label.lower() for label in LETTERS]
    for text in "WE MET IN PARIS", "We met in Paris":
        decoder = lmkit.CtcDecoder(lower, lmkit.train([text], pretokenized=True))
        assert (
            decoder.decode(spoken("we mat in paris", [(4, "e", 0.1)], lower)).text == text.lower()
        )


def test_words_have_their_frames_and_posteriors(english):
    found = english.decode(spoken("I SAW A BAT", [(8, "C", 0.03)]))
    assert [word[:3] for word in found.words[:3]] == [("I", 0, 2), ("SAW", 6, 14), ("A", 18, 20)]
    assert found.words[1].probability > 0.9 > found.words[3].probability > 0.3


def test_a_new_word_is_spelled_and_the_user_s_own_is_favoured(english):
    frames = spoken("CALL MISTER KAYLEN NOW", [(14, "E", 0.01)])
    assert english.decode(spoken("CALL ZORBLAT NOW")).text == "CALL ZORBLAT NOW"
    assert english.decode(frames).text == "CALL MISTER KAYLEN NOW"
    favouring = lmkit.CtcDecoder(LETTERS, words=["Kaelen"])
    assert favouring.decode(frames).text == "CALL MISTER KAELEN NOW"
    assert pickle.loads(pickle.dumps(favouring)).decode(frames) == favouring.decode(frames)


@pytest.mark.parametrize(
    ("text", "doubts"),
    [
        ("we go home", [(2, "~", 3), (5, "^", 3)]),
        ("the cat sat", [(1, "H", 3)]),
        ("THE END", [(2, "e", 3)]),
    ],
)
def test_stray_marks_and_changes_of_case_have_a_cost(text, doubts):
    model = lmkit.train(["we go home", "the cat sat", "the end"])
    assert lmkit.CtcDecoder(PRINTED, model).decode(spoken(text, doubts, PRINTED)).text == text


def test_a_skipped_mark_has_its_share():
    decoder = lmkit.CtcDecoder(["", "a", "~"], lmkit.train(["a"]), weight=1, bonus=0)
    marked, plain = sorted(decoder.candidates([[0, 1, 0], [0.5, 0, 0.5]], 2), key=str, reverse=True)
    assert marked.probability / plain.probability == pytest.approx(0.02, rel=1e-3)


@pytest.mark.parametrize(("text", "place"), [("a жук ran", 3), ("a bézique", 3)])
def test_a_clear_character_that_is_foreign_to_the_model_is_kept(text, place):
    frames = spoken(text, [(place, "z", 1e-4)], PRINTED)
    assert lmkit.CtcDecoder(PRINTED).decode(frames).text == text


def test_an_arpa_file_of_letters_serves_pieces(tmp_path):
    model, labels = lmkit.train(TEXT, unit="letter"), ["<pad>", "▁", "a", "b", "▁ab", "ba"]
    decoders = (lmkit.CtcDecoder(labels, lm) for lm in (model, saved(model, tmp_path, "a.arpa")))
    own, read = ({t.text: t.probability for t in d.candidates(noise(0, 6, 6))} for d in decoders)
    assert read == pytest.approx(own, rel=1e-3)


def test_a_model_may_come_through_the_kenlm_interface():
    model = lmkit.train(TEXT)
    assert lmkit.CtcDecoder(LABELS, kenlm.Model(model)).lm is model


def test_an_exact_search_ranks_tens_of_thousands_of_texts():
    logs = noise(0, 3, len(LETTERS))
    expected = enumerated(logs, ["", " ", *LETTERS[2:]], lambda _: 0)
    found = lmkit.CtcDecoder(LETTERS, None, bonus=0, beam=None).candidates(logs, 3)
    assert [each.text for each in found] == sorted(expected, key=expected.get)[:-4:-1]


def test_a_mistake_in_a_batch_names_its_utterance(english):
    many = [spoken("YES"), spoken("NO").T]
    for work in english.decode_batch, lambda many: english.tune(many, ["yes", "no"]):
        with pytest.raises(lmkit.LmkitError, match=r"at index 1: .*transposed"):
            work(many)


def test_with_no_model_a_doubtful_space_is_left_out():
    frames = spoken("AB")
    frames[2, 1] = 0.5
    assert lmkit.CtcDecoder(LETTERS, None).decode(frames).text == "AB"
    assert lmkit.CtcDecoder(LETTERS, None, bonus=0).decode(frames).text == "A B"


def test_thousands_of_labels_with_no_spaces():
    labels = ["", *map(chr, range(0x4E00, 0x4E00 + 3000))]
    logs = np.full((5, len(labels)), -9.0)
    logs[range(5), [1, 0, 2, 4, 0]], logs[2, 3] = 0, -0.5
    wanted = labels[1] + labels[3] + labels[4]
    for model in lmkit.train([wanted] * 3), lmkit.train([wanted] * 3, unit="letter"):
        found = lmkit.CtcDecoder(labels, model).decode(logs)
        assert (found.text, [word.text for word in found.words]) == (wanted, list(wanted))
    assert lmkit.CtcDecoder(labels, None).decode(np.zeros((50, len(labels)))).probability < 0.5


def test_no_frames_give_no_text(english):
    found = english.decode(np.empty((0, len(LETTERS))))
    assert (found.text, found.words, found.probability) == ("", [], 1)
    assert english.decode_batch([]) == english.stream().finish() == []


def test_a_batch_keeps_its_order(english, monkeypatch):
    monkeypatch.setattr(decoding, "FRAMES_PER_TASK", 20)
    texts = ["GOOD MORNING", "", "HOW ARE YOU", "FINE"] * 3
    assert [each.text for each in english.decode_batch(map(spoken, texts))] == texts


def test_a_stream_gives_what_one_call_does(english):
    text = " ".join(["THE CAT SAT ON THE MAT AND THEN WENT HOME"] * 30)
    frames = spoken(text) / 2 + noise(0, 3 * len(text), len(LETTERS))
    whole, stream, words = english.decode(frames), english.stream(), []
    for piece in np.split(frames, np.sort(np.random.default_rng(0).integers(0, len(frames), 40))):
        words += stream.feed(piece)
    assert words
    assert words + stream.pending() == words + stream.finish() == whole.words
    assert whole.text == " ".join(word.text for word in whole.words) == text
    ranked = english.candidates(frames, 3)
    assert ranked[0].text == text
    assert len({each.text for each in ranked}) == 3


def test_a_stream_s_memory_does_not_grow(english):
    piece, stream, peaks = spoken("AND SO IT WENT ON " * 9), english.stream(), []
    for _ in range(3):
        tracemalloc.start()
        for _ in range(40):
            stream.feed(piece)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
    assert len(stream.pending()) < 100


def test_tuning_finds_how_far_to_trust_the_model(english):
    many = [spoken("I LOVE YOO", [(9, "U", 0.002)]), spoken("THANK YOO", [(8, "U", 0.002)])]
    tuned = english.tune(many, ["I love yoo.", "Thank yoo!"])
    assert tuned.weight < english.weight
    assert [each.text for each in tuned.decode_batch(many)] == ["I LOVE YOO", "THANK YOO"]
    assert english.decode(many[0]).text == "I LOVE YOU"


@pytest.mark.parametrize(
    ("found", "wanted", "errors"),
    [("a b c", "A, b c.", 0), ("", "a b", 2), ("a b", "", 2), ("a x c d", "b a c e", 3)],
)
def test_word_errors(found, wanted, errors):
    assert word_errors(found, wanted) == errors


def test_real_speech(data):
    speech = np.load(data / "speech/timit.dev.npz")
    many, texts = np.split(speech["log_probs"], speech["offsets"][1:-1]), speech["texts"].tolist()
    decoders = (lmkit.CtcDecoder(speech["labels"].tolist(), lm) for lm in (None, "english"))
    found = ([each.text for each in decoder.decode_batch(many)] for decoder in decoders)
    plain, modelled = (sum(map(word_errors, each, texts)) for each in found)
    assert modelled < 0.7 * plain


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weight": -1}, "weight"),
        ({"bonus": math.nan}, "bonus"),
        ({"beam": 0}, "beam"),
        ({"words": "one"}, "list of words"),
        ({"lm": lmkit.train(TEXT, model="set")}, "set of words"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(lmkit.LmkitError, match=message):
        lmkit.CtcDecoder(LABELS, **settings)


def test_a_search_with_no_beam_is_refused_when_it_grows_too_large(monkeypatch):
    monkeypatch.setattr("lmkit.engine.sequences.trellis.MOST_ARCS", 100_000)
    with pytest.raises(lmkit.QueryTooLargeError, match="beam"):
        lmkit.CtcDecoder(LETTERS, beam=None).decode(noise(0, 50, len(LETTERS)))
    assert "not exact" in str(lmkit.CtcDecoder(LABELS, None).pose(noise(0, 5)).plan())
