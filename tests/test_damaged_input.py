"""Whatever has happened to a file, its reader gives an answer or an LmkitError, and never crashes."""

import contextlib
import gzip
import io
import json
import os
import random
import re
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest

import lmkit
from lmkit.formats import model_file
from lmkit.runtime import files
from lmkit.text.tokens.word_list import read_words

pytestmark = pytest.mark.slow

TRIALS = int(os.environ.get("DAMAGE_TRIALS", "40"))
TESTS = Path(__file__).parent
PROSE = "The cat sat. It’s 3.14 o'clock, Zoë!\n\nThe dog sat down.\n"
RECORDS = [{"text": "The cat sat.", "date": "1999-03-24"}, {"text": "A dog.", "date": "2001"}]
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)
ODDITIES = [
    *"nan inf -1 0 1e999 99999999999999999999 null <s> </s> é \u2028 \ufeff".encode().split(),
    *(bytes([byte]) for byte in b"\0\xff\n\r\t ,;\"'()[]{}<>&\\#*"),
    b"[" * 2000,
    b"(a " * 2000,
    b"<b>" * 300,
]


def parquet():
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), packed := io.BytesIO())
    return packed.getvalue()


def zipped():
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.txt"), PROSE)
        archive.writestr(zipfile.ZipInfo("b.jsonl"), JSONL, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def tarred():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        (member := tarfile.TarInfo("a.txt")).size = len(PROSE.encode())
        archive.addfile(member, io.BytesIO(PROSE.encode()))
    return packed.getvalue()[:2048]


def train(path):
    lmkit.train(path).score("the cat")


def query(path):
    model = lmkit.load(path)
    model.score("the cat sat")
    model.predict("the")
    model.fill("the _ _")


def correct(path):
    query(path)
    lmkit.Corrector(lmkit.load(path)).correct("teh cat")


def ask(path):
    lmkit.read_network(path).marginals()


def chart(path):
    str(lmkit.Trends.read(path).frequencies("cat", "the *"))


ARPA = """\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n-1\t<unk>\t0\n-99\t<s>\t-0.3\n-0.5\t</s>\t0
-0.4\tthe\t-0.2\n\n\\2-grams:\n-0.1\t<s> the\n-0.2\tthe </s>\n\n\\end\\\n"""
TREES = "( (S (NP-SBJ (N dogs)) (VP (V bark) (NP (-NONE- *)))))\n(S (N cats)\n  (V sleep))\n"
READERS = {
    "a.txt": (PROSE, train),
    "a.txt.gz": (gzip.compress(PROSE.encode(), mtime=0), train),
    "a.jsonl": (JSONL, train),
    "a.json": (json.dumps(RECORDS), train),
    "a.csv": ('id,text\n1,"The cat, it sat."\n2,A dog.\n', train),
    "a.html": ("<html><title>A</title><p>The cat &amp; <b>dog</b><script>x</script></p>", train),
    "a.md": ("---\na: b\n---\n# Cats\n\n- The *cat* [sat](x).\n\n```\ncode\n```\n", train),
    "a.parquet": (parquet(), train),
    "a.zip": (zipped(), train),
    "a.tar": (tarred(), train),
    "a.counts": ("the\t3\ncat\t2\n<s> the\t2\nthe cat\t2\ncat </s>\t2\n", train),
    "a.arpa": (ARPA, correct),
    "scored.jsonl": (JSONL, lambda path: lmkit.score_dataset(lmkit.load(), path, io.BytesIO())),
    "a.bif": (files.shipped("networks/flu.bif").read_bytes(), ask),
    "a.xml": (files.shipped("help/spreadsheet-user.xml").read_bytes(), ask),
    "cases.csv": ("a,b\nx,y\nx,?\nz,y\n", lambda path: lmkit.learn_network({"a": ["b"]}, path)),
    "links.csv": ("from,to,weight\na,b,1\nb,c,2.5\nc,a,1\n", lmkit.pagerank),
    "help.tsv": ("a\tprint it\nb\tsave it\n", lambda path: lmkit.HelpFinder.train(path).find("it")),
    "pairs.tsv": ("teh\tthe\nrecieve\treceive\n", lmkit.EditModel.train),
    "a.edits": ((TESTS / "channel/lexicon/version-1.edits").read_bytes(), lmkit.EditModel.load),
    "words.txt": ("# mine\nkubectl, wifi\n", read_words),
    "a.mrg": (TREES, lambda path: lmkit.Grammar.train(path, members=1, states=1).parse("a cat")),
    "dated.jsonl": (JSONL, chart),
    "google-1gram": ("cat\t1990,15,9\t1991,30,11\nthe\t1990,15,9\n", chart),
}
STORED = {
    "formats/version-1.lm": query,
    "assist/version-1.finder": lambda path: lmkit.HelpFinder.load(path).find("pirnt a chart"),
    "models/topics/version-1.topics": lambda path: lmkit.TopicModel.load(path).topics(),
    "models/concepts/version-1.concepts": lambda path: lmkit.ConceptModel.load(path).concepts(),
    "models/grammar/version-1.grammar": lambda path: lmkit.Grammar.load(path).parse(
        "dogs chase cats"
    ),
    "models/version-1.trends": lambda path: str(lmkit.Trends.load(path).frequencies("*")),
}


def damaged(data, chance):
    """With a few pieces dropped, repeated or replaced, and now and then cut off."""
    pieces = re.findall(rb"(?s)\w{1,8}|.", data)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(pieces))
        others = b"", pieces[at] * 2, chance.choice(pieces), chance.choice(ODDITIES)
        pieces[at] = chance.choice([*others, chance.randbytes(len(pieces[at]))])
    return b"".join(pieces[: chance.randrange(len(pieces)) if chance.random() < 0.1 else None])


def resealed(contents, chance):
    """With one array changed, so that the file's checksum holds and only its sense is lost."""
    name = chance.choice(sorted(contents.arrays))
    array = contents.arrays[name].copy()
    if array.size and chance.random() < 0.7:
        odd = [0, 1, 255, 2**31 - 1, -1] + [np.nan, np.inf] * (array.dtype.kind == "f")
        array.flat[chance.randrange(array.size)] = np.array(chance.choice(odd)).astype(array.dtype)
    else:
        array = chance.choice(
            [array[:-1], array[:0], array[::-1], array[None], np.ones(array.shape)]
        )
    return contents._replace(arrays=contents.arrays | {name: array})


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file(name, tmp_path):
    (sound, read), path = READERS[name], tmp_path / name
    sound = sound.encode() if isinstance(sound, str) else sound
    path.write_bytes(sound)
    read(path)
    for seed in range(TRIALS):
        path.unlink()
        path.write_bytes(damaged(sound, random.Random(seed)))
        with contextlib.suppress(lmkit.LmkitError):
            read(path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # as for arithmetic on a planted NaN
@pytest.mark.parametrize("name", STORED)
def test_a_damaged_model(name, tmp_path):
    sound, path = (TESTS / name).read_bytes(), tmp_path / "model"
    STORED[name](TESTS / name)
    for seed in range(TRIALS):
        chance = random.Random(seed)
        if (data := damaged(sound, chance)) != sound:
            (tmp_path / str(seed)).write_bytes(data)
            with pytest.raises(lmkit.LmkitError):
                STORED[name](tmp_path / str(seed))
        model_file.write(path, resealed(model_file.parse(sound, name), chance))
        with contextlib.suppress(lmkit.LmkitError):
            STORED[name](path)
