import io

import pytest

import lmkit
from lmkit.runtime import outputs
from lmkit.text.corpus.reader import read_corpus

WRAPPED = "This line is wrapped at about forty letters\nand goes on here. Café is open.\n"


def size(*corpus, **settings):
    facts = lmkit.train(*corpus, **settings).info()
    return facts["sentences"], facts["tokens"]


def write(path, data=None):
    path.parent.mkdir(exist_ok=True)
    with outputs.writing(path) as file:
        file.write(data or WRAPPED.encode())
    return path


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.bz2", "a.XZ"])
def test_a_file_however_it_is_named(name, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = write(tmp_path / name)
    for corpus in path, str(path), f"~/{name}", [path], [str(path)], tmp_path:
        assert size(corpus) == (2, 17)


def test_texts_token_lists_and_open_files():
    assert size([WRAPPED]) == size(io.StringIO(WRAPPED)) == (2, 17)
    assert size(line for line in WRAPPED.splitlines()) == (3, 17)
    assert size([["One", ".", "Two"], ("three",)], ["Four. Five."]) == (4, 8)


def test_a_folder_without_what_is_hidden_or_not_text(tmp_path, caplog):
    for name in "a.txt", "inner/b", ".git/c", ".d":
        write(tmp_path / name)
    write(tmp_path / "picture.png", b"\x89PNG\0\0")
    (tmp_path / "inner" / "loop").symlink_to(tmp_path)
    lmkit.train(["a"]).save(tmp_path / "earlier.lm")
    assert size(tmp_path) == (4, 34)
    assert "picture.png" in caplog.text


def test_a_large_file_is_cut_between_sentences(tmp_path):
    path = write(tmp_path / "book.txt", WRAPPED.encode() * 30_000)
    assert len(list(read_corpus([path]))) > 2
    assert size(path) == (2 * 30_000, 17 * 30_000)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ([], "empty"),
        (["", " \n"], "empty"),
        (iter([]), "used up"),
        (io.StringIO(), "used up"),
        ("no-such.txt", "no such file"),
        (["no-such.txt"], "no such file"),
        ("", "name of a file"),
        ("This is the text itself. " * 50, "put it in a list"),
        ("nltk:nonesuch", "no corpus"),
        (None, "not NoneType"),
        (["a", [1, 2]], "item 2"),
    ],
    ids=lambda value: f"{value!s:.12}",
)
def test_mistakes_are_named(corpus, message):
    with pytest.raises(lmkit.LmkitError, match=message):
        lmkit.train(corpus)


@pytest.mark.parametrize("name", ["model.lm", "model.arpa", "model.arpa.gz"])
def test_a_model_is_no_corpus(name, tmp_path):
    lmkit.train(["a"]).save(tmp_path / name)
    with pytest.raises(lmkit.LmkitError, match="model, not text"):
        lmkit.train(tmp_path / name)


def words(*corpus, **settings):
    return " ".join(passage.text for passage in read_corpus(corpus, **settings)).split()


def test_a_web_site_gives_its_prose(tmp_path, caplog):
    others = {
        "site.css": "p { color: red }",
        "app.js": "let a = 1;",
        "logo.svg": "<svg><path/></svg>",
        "robots.txt": "User-agent: *",
        "feed": '<?xml version="1.0"?><rss/>',
        "letter.rtf": r"{\rtf1\ansi Dear}",
    }
    pages = {"about": "<!DOCTYPE html><p>One", "a.php": "<!-- a --><div>Two", "b.html": "<b>Three"}
    for name, text in (others | pages).items():
        write(tmp_path / name, text.encode())
    assert sorted(words(tmp_path)) == ["One", "Three", "Two"]
    assert all(name in caplog.text for name in others)
    assert words(tmp_path / "app.js") == words(f"{tmp_path}/*.js") == ["let", "a", "=", "1;"]
    assert "User-agent:" in words(tmp_path, format="text")
    with pytest.raises(lmkit.LmkitError, match="RTF; save it as plain text"):
        lmkit.train(tmp_path / "letter.rtf")


def test_a_folder_of_several_encodings(tmp_path):
    for encoding in "latin-1", "utf-8-sig", "utf-16":
        write(tmp_path / f"{encoding}.txt", "café".encode(encoding))
    assert words(tmp_path, encoding="latin-1") == ["café"] * 3
    with pytest.raises(lmkit.LmkitError, match=r"latin-1\.txt, line 1.*--encoding"):
        words(tmp_path)


def test_words_are_not_taken_for_sentences():
    running = "The cat sat on the mat , and the dog lay by the door .".split() * 2
    for model in lmkit.train, lmkit.TopicModel.train:
        with pytest.raises(lmkit.LmkitError, match=r"is (one|a single) word"):
            model(iter(running))
    assert size(running, unit="letter")[0] == len(running)
    assert size(sorted(set(running)))[0] == len(set(running))
