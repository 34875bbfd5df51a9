import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmkit
from lmkit.engine.chain.automaton import Automaton
from lmkit.engine.chain.backoff import to_log10
from lmkit.engine.chain.compact import sequences
from lmkit.engine.chain.compact.pages import Pages
from lmkit.engine.chain.compact.quantization import quantize


def stored(sections):
    pages, starts = Pages.join(sections)
    return pages, sequences.Sequence(*starts)


@given(st.integers(0, 2**32), st.integers(1, 700), st.integers(0, 32))
def test_numbers_and_rows_come_back(seed, size, bits):
    random = np.random.default_rng(seed)
    numbers = random.integers(0, 1 << random.integers(0, bits + 1, size))
    packed = stored(sequences.pack_numbers(numbers))
    assert [sequences.number_at(*packed, i) for i in range(size)] == numbers.tolist()
    bounds = np.cumsum([7, *numbers % (2**32 // 701)]).astype(np.uint32)
    packed = stored(sequences.pack_rows(bounds))
    rows = [sequences.bounds_at(*packed, i) for i in range(size)]
    assert rows == list(zip(bounds.tolist(), bounds[1:].tolist(), strict=False))


def test_rounding_is_close_and_unbiased_and_spares_what_must_be_exact():
    logs = -np.random.default_rng(0).gamma(2, 0.8, 100_000)
    weights = np.concatenate([[0, 1, -99], 10**logs]).astype(np.float32)
    codes = np.empty(len(weights), np.uint8)
    rounded = quantize(weights, codes)[codes]
    assert rounded[:3].tolist() == [0, 1, -99]
    errors = to_log10(rounded[3:]) - logs
    even_steps = np.ptp(logs) / 256 / 12**0.5
    assert errors.std() < 0.7 * even_steps
    assert abs(errors.mean()) < 1e-4


@pytest.fixture(scope="module", params=[1, 2, 6])
def layouts(request):
    """A model with wide rows, its compact form, and that form's plain twin."""
    random = np.random.RandomState(0)  # whose `zipf` is the same in every NumPy
    lines = [" ".join(f"w{n}" for n in random.zipf(1.2, 12) % 3000) for _ in range(9000)]
    model = lmkit.train(lines[500:], order=request.param, pretokenized=True)
    compact = model.in_layout(True)
    return model, compact, compact.in_layout(False), lines[:1000]


def test_the_ngrams_are_all_there_and_only_weights_are_rounded(layouts):
    model, compact, twin, lines = layouts
    for ours, theirs in zip(twin.table.trie, model.table.trie, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    np.testing.assert_array_equal(compact.table.unigrams, model.table.unigrams)
    for ours, theirs in zip(twin.table[1:], model.table[1:], strict=True):
        # Codes go where weights are dense, so a lone one may move as far as the manual says.
        assert np.count_nonzero(~np.isclose(ours, theirs, rtol=0.1, atol=0)) <= len(ours) / 50_000
        np.testing.assert_allclose(ours, theirs, rtol=10**0.11 - 1)
    assert compact.summarize(lines).perplexity == pytest.approx(
        model.summarize(lines).perplexity, rel=0.003
    )


def test_queries_in_place_equal_those_on_the_unpacked_model(layouts):
    _, compact, twin, lines = layouts
    np.testing.assert_array_equal(compact.score_lines(lines), twin.score_lines(lines))
    for line in lines[490:510]:
        first, second, third, fourth, *_ = line.split()
        assert compact.score_tokens(line) == twin.score_tokens(line)
        for blanks in f"{first} {second} _ {fourth}", f"_ _ {third} {fourth}":
            assert compact.fill(blanks) == twin.fill(blanks)
        assert compact.predict(f"{first} {second} {third}") == twin.predict(
            f"{first} {second} {third}"
        )
    assert compact.generate(seed=1) == twin.generate(seed=1)
    assert list(compact.ngrams(compact.order)) == list(twin.ngrams(twin.order))


def test_states_in_place_equal_those_of_the_unpacked_model(layouts):
    _, compact, twin, lines = layouts
    words = twin.encode("\n".join(lines))
    ours, theirs = Automaton.of(compact.table), Automaton.of(twin.table)
    states = ours.states_before(words, 1)
    np.testing.assert_array_equal(states, theirs.states_before(words, 1))
    np.testing.assert_array_equal(ours.advance(states, words), theirs.advance(states, words))
    assert compact.decoder.words(int(states.max())) == twin.decoder.words(int(states.max()))
