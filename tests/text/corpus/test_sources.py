"""Wherever and however some texts are stored, they give the model of the texts themselves."""

import csv
import functools
import http.server
import io
import json
import random
import tarfile
import threading
import zipfile

import pytest

import lmkit
from lmkit.runtime import outputs
from lmkit.text.corpus import records

TEXTS = ['She said, "go home".\n\nSo we went; slowly.', "Café au lait, please", "It is\tlate."]


def model_of(*corpus, **settings):
    arrays = lmkit.train(*corpus, **settings).to_contents().arrays
    return {name: array.tolist() for name, array in arrays.items()}


def write(path, data):
    path.parent.mkdir(exist_ok=True)
    with outputs.writing(path) as file:
        file.write(data.encode() if isinstance(data, str) else data)
    return path


def json_lines(field="text"):
    return "".join(json.dumps({"id": "x", field: text}) + "\n" for text in TEXTS)


def table(delimiter=",", header="text"):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows([("id", header), *enumerate(TEXTS)])
    return written.getvalue()


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def tarred(members, mode="w"):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


MEMBERS = {f"./in/{number}.txt": text.encode() for number, text in enumerate(TEXTS)}
STORED = {
    "a.jsonl": json_lines(),
    "a.JSONL.zst": "\ufeff\r\n" + json_lines("Content").replace("\n", "\r\n\r\n"),
    "a.json.gz": json_lines(),
    "list.json": json.dumps([{"only": text} for text in TEXTS], indent=1),
    "a.csv": table(),
    "titled.csv": "Export, June\n\n" + table(";", " TEXT ") + ";\n",
    "document.csv": "Document,Q3 export\n" + table(),
    "wide.csv": "Export,June\n" + table().replace("id,", "ref,", 1),
    "text.csv": "Text\n" + table(";", "body"),
    "a.tsv": table("\t"),
    "a.zip": zipped(MEMBERS | {"__MACOSX/._0.txt": b"hidden"}),
    "a.tar.zst": tarred(MEMBERS),
    "a.tgz": tarred({"inner.zip": zipped({"a.csv": table()})}, "w:gz"),
    "a.html": '<script>no()</script><p>She said, "go\n<b>home</b>".<p>So we went; slowly.'
    "<p>Caf&eacute; au lait, please<li>It is late.",
    "a.md": 'She said, "go [home](u)".\n\nSo we *went*; slowly.\n# Café au lait, please\n'
    "```\nno()\n```\n- It is late.",
}


@pytest.mark.parametrize("name", STORED)
def test_every_format_on_disk_and_behind_urls(name, tmp_path):
    import fsspec

    path, expected = write(tmp_path / name, STORED[name]), model_of(TEXTS)
    folder = f"memory://{tmp_path.name}"
    fsspec.filesystem("memory").pipe(f"{folder}/{name}", path.read_bytes())
    for corpus in path, tmp_path, f"{tmp_path}/**", f"file://{path}", folder, f"{folder}/*.*":
        assert model_of(corpus) == expected


def test_a_web_server(tmp_path):
    write(tmp_path / "a.zip", STORED["a.zip"])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        assert model_of(f"{site}/a.zip?download=1") == model_of(TEXTS)
        with pytest.raises(lmkit.LmkitError, match="404"):
            lmkit.train(f"{site}/b.txt")
        server.shutdown()


def test_parquet_and_named_fields(tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(
        pyarrow.table({"a": ["x"] * 4, "b": [*TEXTS, None]}), tmp_path / "a.parquet"
    )
    nested = "".join(json.dumps({"a": {"b": text}}) + "\n" for text in TEXTS)
    assert model_of(tmp_path / "a.parquet", field="b") == model_of(TEXTS)
    assert model_of(write(tmp_path / "a.jsonl", nested), field="a.b") == model_of(TEXTS)
    with pytest.raises(lmkit.LmkitError, match=r"--field.*a, b"):
        lmkit.train(tmp_path / "a.parquet")


def test_a_lone_quotation_mark_between_tabs_is_text(tmp_path):
    path = write(tmp_path / "a.tsv", 'id\ttext\n1\t"Go on\n2\t"No" it is\n')
    assert model_of(path) == model_of(['"Go on', '"No" it is'])


@pytest.mark.parametrize(
    ("text", "texts"),
    [
        ("text,mood\nbody,calm\ndate,\ncontent,\n", ["body", "date", "content"]),
        ("id,content,kind\nx,hi,text\ny,ho,text\n", ["hi", "ho"]),
        ("text,2020\nhi,1\nbody,2\n", ["hi", "body"]),
        ("text\napple\nbody\ntext\n", ["apple", "body", "text"]),
        ('id,text\n1,"Dear Sir,\nHello, there"\n', ["Dear Sir,\nHello, there"]),
    ],
)
def test_rows_that_resemble_a_header_or_each_other_are_kept(text, texts, tmp_path):
    assert model_of(write(tmp_path / "a.csv", text)) == model_of(texts)


def test_stray_files_are_skipped_by_name(tmp_path, caplog):
    noise = random.Random(0).randbytes(500).replace(b"\0", b"")
    strays = {"noise.bin": noise, "a.pdf": b"%PDF-1.4\n%\xe2\xe3", "meta.json": b'{\n"a": 1}'}
    write(tmp_path / "a.zip", zipped(MEMBERS | strays))
    assert model_of(tmp_path) == model_of(TEXTS)
    assert all(f"a.zip/{name}" in caplog.text for name in strays)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b', "line 3: not JSON"),
        ("a.jsonl", '{"text": "a"}\n{"other": "b"}', "line 2: there is no field 'text'"),
        ("a.jsonl", '{"text": "a"}\n[1]', "line 2"),
        ("a.jsonl", '{"text": 3}', "line 1: 'text' is not a string"),
        ("a.jsonl", '{"text": "a"}\n' + "x" * 20_000, "line 2, is longer"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,c,d\n', "line 4: .* found 3 cells"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n', "line 3"),
        ("a.csv", 'id,text\n1,"a\n2,b\n3,c 5"\n', "line 2: a quotation mark"),
        ("a.csv", "Document,Q3\nid,review\n1,a\n", "line 1 or line 2 may be the header.*--field"),
        ("a.csv", "Document\nref;review\nx;a\ny;b\n", "--field.*ref, review"),
        ("a.csv", "Document,Q3\nref,text\nx,a\n", "line 1 or line 2 may be the header.*--field"),
        ("a.csv", "who,kind,said\na,text,b\nc,text,d\n", "line 1: .* title or data.*--field"),
        (
            "a.csv",
            "part,review\nbody,It has a dent\nlens,ok\n",
            "line 1: .* title or data.*--field",
        ),
        ("a.csv", "review\ngood\ntext\nbad\n", "line 1: 'review' may be a title or data"),
        ("a.csv", "title,review\na,b\n", "--field.*title, review"),
        ("a.tar", tarred({"b.txt": b"a\ncaf\xe9 x"}), "a.tar/b.txt, line 2.*--encoding"),
        ("a.tar", tarred({"b.txt": b"word " * 900})[:2000], "cannot unpack"),
        ("a.zip", "text", "cannot unpack"),
        ("a.zip", functools.reduce(lambda z, _: zipped({"a.zip": z}), range(4), b""), "inside 3"),
    ],
    ids=lambda value: value[:10] if isinstance(value, str) else "",  # a zip holds the time
)
def test_faults_are_reported_with_their_place(name, data, message, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "LARGEST_RECORD", 10_000)
    with pytest.raises(lmkit.LmkitError, match=message):
        lmkit.train(write(tmp_path / name, data))


def test_damaged_zstandard(tmp_path):
    (tmp_path / "a.zst").write_text("not compressed")
    with pytest.raises(lmkit.LmkitError, match="cannot read"):
        lmkit.train(tmp_path / "a.zst")


def test_latin_1_members_of_a_real_archive(data):
    archive = data / "text" / "state-of-the-union.tar.xz"
    with pytest.raises(lmkit.LmkitError, match=r"tar\.xz/.*\.txt, line \d+.*--encoding"):
        lmkit.train(archive)
    assert "congress" in lmkit.train(archive, encoding="latin-1", order=1).vocabulary


def test_json_too_deep_for_any_stack_is_refused(tmp_path):
    (path := tmp_path / "a.jsonl").write_text("[" * 1_000_000)
    with pytest.raises(lmkit.LmkitError, match="line 1: nested too deeply"):
        lmkit.train(path)
