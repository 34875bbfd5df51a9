import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_neural import plain_logs, save_tiny

from lmkit.models.neural import model as module
from lmkit.models.neural import next_word, open_neural

pytestmark = pytest.mark.slow

TEXTS = st.lists(st.sampled_from(["the", " cat", " sat", " é", "<s>", ","]), max_size=6).map(
    "".join
)


@pytest.fixture(scope="module", params=["llama", "gpt2", "mistral", "bloom"])
def model(request, tmp_path_factory):
    return open_neural(save_tiny(tmp_path_factory.mktemp("tiny"), request.param))


@settings(max_examples=20)
@given(st.lists(st.lists(TEXTS, min_size=1, max_size=4), max_size=5), st.sampled_from([4, 256]))
def test_the_tree_gives_what_each_text_gives_alone(model, groups, per_pass):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "PER_PASS", per_pass)
        found = model.compare(groups)
    for texts, logs in zip(map(model.encode, groups), found, strict=True):
        shared = module.shared_length(texts)
        each = [plain_logs(model, pieces)[range(len(pieces)), pieces] for pieces in texts]
        assert logs == pytest.approx([e[shared:].sum() / math.log(10) for e in each], abs=1e-3)


def test_a_shared_prefix_is_read_once(tmp_path):
    model = open_neural(save_tiny(tmp_path))
    before, start = model.positions, "the cat sat on the"
    model.compare([[start + " mat", start + " log"], [start + " mat sat", start + " mat on"]])
    assert model.positions - before == 1 + len(model.encode([start + " mat"])[0])


def test_a_text_past_the_last_position_loses_its_start(model):
    endings = [" the cat" * 100 + " sat", " the cat" * 100 + " on"]
    dog, log = model.compare([[start + each for each in endings] for start in ("dog", "a log")])
    assert dog == pytest.approx(log, abs=1e-3)
    assert dog[0] != dog[1]


def test_marks_and_lone_surrogates_are_only_text(model):
    assert model.start not in model.encode(["a <s> \udcff"])[0]


def test_it_is_shared_and_pickles_as_its_name(model):
    assert pickle.loads(pickle.dumps(model)) is model is open_neural(model.name)


@settings(max_examples=20)
@given(st.lists(TEXTS, max_size=5))
def test_kept_states_give_what_a_new_reading_gives(model, texts):
    following = next_word.Predictor(model, [])
    for text in texts:
        expected = plain_logs(model, model.encode([text])[0])[-1]
        assert following.next_piece(text) == pytest.approx(expected, abs=1e-3)


def test_a_new_word_is_one_step_and_a_long_text_is_seldom_read_again(model):
    following, read = next_word.Predictor(model, []), []
    for count in range(150):
        before = model.positions
        following.next_piece(" cat" * count)
        read.append(model.positions - before)
    assert read.count(1) >= 145


def test_words_share_their_first_piece_as_the_prior_does(model, monkeypatch):
    monkeypatch.setattr(next_word, "WEIGHT", 2)  # one word of context has half of it
    words, prior = ["<unk>", "<s>", "</s>", "cat", "dog"], np.array([0, 0, 0, 0.5, 0.3, 0.2])
    chances = np.exp(plain_logs(model, model.encode(['"The'])[0])[-1])
    cat, capital_cat, dog, capital_dog = (
        chances[pieces[0]] for pieces in model.encode([" cat", " Cat", " dog", " Dog"])
    )
    assert capital_cat == capital_dog  # this tokenizer splits the space from both
    expected = np.array([0, 0, 0, cat * 5 / 7, dog, cat * 2 / 7]) + capital_cat * prior
    found = prior * next_word.Predictor(model, words).likelihood("the ", prior, new=["cats"])
    assert found == pytest.approx(expected / expected.sum(), rel=1e-3)
