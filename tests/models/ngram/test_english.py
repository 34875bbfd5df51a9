import pickle
from pathlib import Path

import numpy as np
import pytest

import lmkit
from lmkit.engine.chain.backoff import next_row


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LMKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        return lmkit.load("english")


def test_it_knows_everyday_english(english):
    assert english.info()["vocabulary"] > 80_000
    assert english.predict("thank", k=1)[0].text == "you"
    assert english.fill("as soon _ possible", k=1)[0].text == "as soon as possible"


def test_it_knows_today_s_words_and_not_their_typos(english):
    ids = english.vocabulary.ids("podcast covid wifi cafe git mutex".split())
    assert all(1e-7 < chance < 1e-4 for chance in english.table.unigrams[ids])
    assert not any(word in english.vocabulary for word in "definately recieve alot dont".split())


def test_it_passes_over_case_and_punctuation_and_reads_numbers_by_their_shapes(english):
    assert english.score('Well, "I" have 25!') == english.score("well i have 25")
    assert english.encode("in 25").tolist() == english.encode("in 37").tolist()
    assert all(token.known for token in english.score_tokens("In 1945, 48,213 paid 3.14.")[0])
    assert english.score("It ended in 1945") > english.score("It ended in 7") + 0.5


def test_its_contexts_sum_to_one(english):
    trie, random = english.table.trie, np.random.default_rng(0)
    for length in 1, 2:
        nodes = np.sort(random.integers(*trie.levels[length : length + 2], 100))
        for history in trie.ngrams(length, nodes).astype(np.int32):
            assert next_row(english.table, history).sum() == pytest.approx(1, abs=1e-4)


def test_a_pickled_copy_is_still_the_built_in_model(english):
    assert pickle.loads(pickle.dumps(english)).is_built_in


def test_a_pickle_of_release_0_2_opens():
    stored = Path(__file__).with_name("english-0.2.pickle").read_bytes()
    assert pickle.loads(stored).score("born in 1987") == lmkit.load("english").score("born in 1987")
