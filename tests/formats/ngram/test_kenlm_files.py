"""The files in `kenlm/` were made by KenLM's programs; `kenlm/build` shows how."""

import gzip
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from oracle_worlds import Worlds
from three_ways import check_best, made_dense, named_evidence

import lmkit
from lmkit.engine.query import Best, Marginals, Query

FOLDER = Path(__file__).parent / "kenlm"
QUERIES = (FOLDER / "queries.txt").read_text("utf-8").split("\n")[:-1]
NAMES, *ROWS = (line.split("\t") for line in (FOLDER / "scores.tsv").read_text().splitlines())
SCORES = dict(zip(NAMES, np.array(ROWS, float).T, strict=True))


@pytest.fixture(scope="module")
def arpa():
    return lmkit.load(FOLDER / "model.arpa")


@pytest.fixture(scope="module")
def probing():
    return lmkit.load(FOLDER / "probing.bin")


@pytest.mark.parametrize("name", NAMES)
def test_scores_are_kenlms(name, arpa, tmp_path):
    (tmp_path / "packed.gz").write_bytes(gzip.compress((FOLDER / name).read_bytes()))
    model = lmkit.load(FOLDER / name)
    assert model.info() == arpa.info()
    copies = (pickle.loads(pickle.dumps(each)) for each in (model, model.detached()))
    for each in model, lmkit.load(tmp_path / "packed.gz"), *copies:
        assert each.score_lines(QUERIES) == pytest.approx(SCORES[name], abs=1e-4)
        assert list(map(each.score, QUERIES)) == pytest.approx(SCORES[name], abs=1e-4)


@pytest.mark.parametrize("name", ["trie.bin", "compressed.bin"])
def test_a_trie_gives_back_its_ngrams(name, arpa):
    for got, listed in zip(lmkit.load(FOLDER / name).ngrams(), arpa.ngrams(), strict=True):
        assert got.words == listed.words
        assert got[1:3] == pytest.approx(listed[1:3], abs=1e-6)


def test_a_probing_file_answers_as_its_arpa_does(probing, arpa):
    def assert_same(ask):
        assert dict(ask(probing)) == pytest.approx(dict(ask(arpa)), rel=1e-4)

    for text in "", "the", "a zebra", "we sat on the", "the cat sat on the old":
        assert_same(lambda model, text=text: model.predict(text, 100))
    for text in "_", "_ cat sat on the mat", "the dog _ on the rug and we sat", "we sat on the _":
        assert_same(lambda model, text=text: model.fill(text, 100))
    for text in QUERIES:
        assert probing.explain(text) == arpa.explain(text)
    assert probing.generate(seed=3) == arpa.generate(seed=3)
    assert probing.summarize(QUERIES).perplexity == pytest.approx(
        arpa.summarize(QUERIES).perplexity
    )
    expected = lmkit.perplexities(arpa, QUERIES)
    assert lmkit.perplexities(probing, QUERIES) == pytest.approx(expected, rel=1e-4, nan_ok=True)
    assert lmkit.Keyboard(probing).suggest("the c")[0].text == "cat"
    with pytest.raises(lmkit.LmkitError, match="cannot complete whole entries"):
        lmkit.Keyboard(probing).complete("the c")


def test_hashes_answer_several_blanks_and_lattices(probing, arpa, monkeypatch):
    for text in "the _ _ on", "_ cat _ on the _":
        found, expected = probing.fill(text), arpa.fill(text)
        assert [p for _, p in found] == pytest.approx([p for _, p in expected], rel=1e-4)
    for model in probing, arpa:
        corrected = lmkit.Corrector(model).correct("the catt sat on teh mat")
        assert corrected.text == "the cat sat on the mat"
    monkeypatch.setattr("lmkit.engine.sequences.trellis.MOST_ARCS", 50)
    with pytest.raises(lmkit.QueryTooLargeError, match="only hashes"):
        probing.fill("the _ _ on")


@pytest.mark.parametrize("place", range(3))
def test_a_hidden_word_equals_enumeration(probing, arpa, place):
    size, steps = len(arpa.vocabulary), arpa.vocabulary.ids(["the", "dog", "sat"]).tolist()
    steps[place], name = range(2, size), f"W{place + 1}"
    worlds = Worlds(made_dense(arpa.chain.unroll(3)), named_evidence(steps, size))
    marginal = Query(probing.chain, steps, Marginals()).run()[name]
    assert marginal == pytest.approx(worlds.marginal(name), rel=1e-5)
    check_best(Query(probing.chain, steps, Best(3)).run(), worlds.ranking(), 3)


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.ngrams(),
        lambda model: model.save("copy.lm"),
        lambda model: model.save("copy.arpa"),
        lambda model: model.save("copy.lm", compact=True),
        lambda model: lmkit.write_query(model.pose("the _ sat"), "query.bif"),
        lambda model: lmkit.prune(model, 100),
        lambda model: lmkit.mix(model, lmkit.train(["a b"])),
    ],
)
def test_what_hashes_cannot_do(probing, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(lmkit.LmkitError, match="only hashes"):
        call(probing)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", NAMES)
def test_a_damaged_file_is_refused_or_scores_safely(name, tmp_path):
    whole, random = (FOLDER / name).read_bytes(), np.random.default_rng(0)
    for length in [40, 100, 120, len(whole) - 1, *random.integers(34, len(whole), 10)]:
        (path := tmp_path / f"cut-{length}").write_bytes(whole[:length])
        with pytest.raises(lmkit.LmkitError, match=r"cut off|not where"):
            lmkit.load(path)
    for place in [*range(88, 152), *random.integers(0, len(whole) - 4, 80)]:
        changed = whole[:place] + random.bytes(2) + whole[place + 2 :]
        (path := tmp_path / f"changed-{place}").write_bytes(changed)
        try:
            scores = lmkit.load(path).score_lines(QUERIES)
        except lmkit.LmkitError:
            continue
        assert (scores < np.inf).all()


@pytest.mark.parametrize("filler", [b"\0", b"\1"])
def test_an_empty_or_full_hash_table_is_refused(probing, filler, tmp_path):
    data = bytearray((FOLDER / "probing.bin").read_bytes())
    first, buckets, size = probing.table.layout[1].tolist()
    data[first : first + buckets * size] = filler * (buckets * size)
    (tmp_path / "model").write_bytes(data)
    with pytest.raises(lmkit.LmkitError, match="too few or too many"):
        lmkit.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("place", "change", "reason"),
    [(34, b"incomplete\n", "did not finish"), (49, b"4", "version 5"), (100, b"\0", "its words")],
)
def test_other_files_of_kenlm_are_refused_by_name(place, change, reason, tmp_path):
    data = bytearray((FOLDER / "probing.bin").read_bytes())
    data[place : place + len(change)] = change
    (tmp_path / "model").write_bytes(data)
    with pytest.raises(lmkit.LmkitError, match=reason):
        lmkit.load(tmp_path / "model")


@pytest.mark.skipif(not shutil.which("build_binary"), reason="needs KenLM's build_binary")
@pytest.mark.parametrize("options", ["probing", "trie", "-a 3 trie", "-q 8 -b 7 -a 255 trie"])
@pytest.mark.parametrize("order", [2, 5])
def test_larger_files_with_gaps_and_no_unknown_word(order, options, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    words = (np.random.default_rng(order).zipf(1.3, (900, 6)) % 300).astype(str)
    lines = [" ".join(row) for row in words]
    lmkit.train(lines[:600], order=order, pretokenized=True).save(path := tmp_path / "model.arpa")
    rows = path.read_text().split("\n")
    # Without `<unk>`, and without a few 4-grams that only 5-grams end with.
    ends = [row for row in rows if row.count(" ") == 3 and " </s>\t" in row][:20]
    rows = [row for row in rows if "<unk>" not in row and row not in ends]
    for length, dropped in (1, 1), (4, len(ends)):
        if dropped:
            rows[length] = f"ngram {length}={int(rows[length].split('=')[1]) - dropped}"
    path.write_text("\n".join(rows))
    binary = tmp_path / "model.bin"
    command = ["build_binary", "-S", "20M"] if "trie" in options else ["build_binary"]
    subprocess.run([*command, *options.split(), path, binary], check=True, capture_output=True)
    expected = list(map(kenlm.Model(str(binary)).score, lines))
    assert lmkit.load(binary).score_lines(lines) == pytest.approx(expected, abs=1e-4)


def test_a_probing_decoder_goes_as_its_arpas_does(probing, arpa):
    ours, theirs, everything = probing.decoder, arpa.decoder, np.arange(len(arpa.vocabulary))
    for line in QUERIES:
        state, expected = ours.start, theirs.start
        for word in line.split():
            logs, states = ours.advance_many(state, everything)
            assert logs == pytest.approx(theirs.advance_many(expected, everything)[0], abs=1e-5)
            assert ours.row(state) == pytest.approx(logs, abs=1e-5)
            assert theirs.row(expected) == pytest.approx(logs, abs=1e-5)
            (log10, state), expected = ours.advance(state, word), theirs.advance(expected, word)[1]
            [number] = probing.vocabulary.ids([word])
            assert (log10, state) == (pytest.approx(logs[number]), tuple(states[number]))
            assert ours.words(state) == theirs.words(expected)
    for state in 0, (1, 2), (10**6, -1, -1), (-5, 1, 1):
        with pytest.raises(lmkit.LmkitError, match="state"):
            ours.advance(state, "the")
        with pytest.raises(lmkit.LmkitError, match="state"):
            ours.advance_many([state], [3])
