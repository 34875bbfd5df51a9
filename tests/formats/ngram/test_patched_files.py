"""Files with repeated entries, stray bytes or impossible weights, beside KenLM's own module."""

import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

import lmkit
import lmkit.kenlm

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parent / "kenlm"
NAMES = ["model.arpa", "probing.bin", "trie.bin"]
LATIN = [b"caf\xe9", b"\xffs"]
QUERIES = [*(FOLDER / "queries.txt").read_bytes().splitlines(), b"the caf\xe9 sat on the \xffs"]


def repeated(arpa, length, row, copy):
    """With a copy after a row, and the header's count raised."""
    arpa = re.sub(rb"(?<=ngram %d=)\d+" % length, lambda count: b"%d" % (int(count[0]) + 1), arpa)
    return arpa.replace(b"\n%s\n" % row, b"\n%s\n%s\n" % (row, copy), 1)


def as_speech_recipes_patch(arpa):
    row = re.search(rb".*<s>.*", arpa)[0]
    return repeated(arpa, 1, row, row.replace(b"<s>", b"</s>"))


def assert_scores_as_kenlm(path, queries=QUERIES):
    theirs, ours = pytest.importorskip("kenlm").Model(str(path)), lmkit.kenlm.Model(path)
    expected = pytest.approx(list(map(theirs.score, queries)), abs=1e-4)
    assert list(map(ours.score, queries)) == expected
    assert ours.lm.score_lines(q.decode(errors="surrogateescape") for q in queries) == expected


def test_a_second_end_as_speech_recipes_add_it(tmp_path, caplog):
    (path := tmp_path / "model.arpa").write_bytes(
        as_speech_recipes_patch((FOLDER / "model.arpa").read_bytes())
    )
    assert lmkit.load(path).sizes == lmkit.load(FOLDER / "model.arpa").sizes
    assert "repeats '</s>'; as in KenLM" in caplog.text
    assert_scores_as_kenlm(path)


@pytest.mark.parametrize("name", NAMES)
def test_repeats_of_each_kind_score_as_in_kenlm(name):
    assert_scores_as_kenlm(FOLDER / "patched" / name)


def test_a_probing_decoder_passes_over_a_repeated_word():
    model = lmkit.load(FOLDER / "patched/probing.bin")
    for word in model.vocabulary[3:]:
        log10, state = model.decoder.advance(model.decoder.start, word)
        assert model.decoder.words(state)[-1] == word
        assert log10 + model.decoder.finish(state) == pytest.approx(model.score(word), abs=1e-5)


@pytest.mark.skipif(not shutil.which("build_binary"), reason="needs KenLM's build_binary")
@pytest.mark.parametrize("options", ["probing", "-S 20M trie", "-S 20M -q 8 -a 22 trie"])
def test_many_repeats_score_as_in_kenlm(options, tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "model.arpa"
    lines = [" ".join(row) for row in (random.zipf(1.3, (900, 6)) % 300).astype(str)]
    lmkit.train(lines[:600], order=3, pretokenized=True).save(path)
    arpa = as_speech_recipes_patch(path.read_bytes())
    for row in re.findall(rb"(?m)^-.*", arpa)[::3] * 2:
        length = row.count(b" ") + 1
        if length != 2 or "trie" not in options:  # or KenLM loses longer n-grams
            copy = b"%.3f\t%s" % (-random.random(), row.partition(b"\t")[2])
            arpa = repeated(arpa, length, row, copy)
    path.write_bytes(arpa)
    command = ["build_binary", *options.split(), path, tmp_path / "model.bin"]
    subprocess.run(command, check=True, capture_output=True)
    for each in path, tmp_path / "model.bin":
        assert_scores_as_kenlm(each, list(map(str.encode, lines)))


@pytest.mark.parametrize("name", NAMES)
def test_a_word_in_latin_1_is_found_by_its_bytes(name, caplog):
    model = lmkit.kenlm.Model(FOLDER / "patched" / name)
    assert "not UTF-8, such as b'caf\\xe9'" in caplog.text
    assert all(word in model for word in LATIN)
    assert not any(word in model for word in ["café", "caf\\xe9", b"caf\xe8"])
    assert [unknown for *_, unknown in model.full_scores(b"caf\xe9 caf\xe8")] == [0, 1, 0]


@pytest.mark.parametrize("name", ["copy.arpa", "copy.lm"])
def test_stray_bytes_survive_saving(name, tmp_path):
    lmkit.load(FOLDER / "patched/model.arpa").save(tmp_path / name)
    assert all(word in lmkit.kenlm.Model(tmp_path / name) for word in LATIN)
    if name == "copy.arpa":
        assert set(LATIN) < set((tmp_path / name).read_bytes().split())


@pytest.mark.parametrize("log10", [25, 0.5, np.nan])
@pytest.mark.parametrize(
    ("name", "ngram"),
    [("trie.bin", "<unk>"), ("quantized.bin", "<unk>"), ("probing.bin", "<s> the cat sat")],
)
def test_a_probability_above_1_is_refused(name, ngram, log10, tmp_path):
    listed = re.search(f"(?m)^(.*)\t{ngram}[\t\n]", (FOLDER / "model.arpa").read_text("utf-8"))[1]
    old, new = struct.pack("<f", float(listed)), struct.pack("<f", log10)
    before, _, after = (FOLDER / name).read_bytes().rpartition(old)
    (tmp_path / name).write_bytes(before + new + after)
    with pytest.raises(lmkit.LmkitError, match="probability that is above 1"):
        lmkit.load(tmp_path / name)
