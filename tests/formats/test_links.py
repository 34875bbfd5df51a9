import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmkit.formats.links import read_links
from lmkit.formats.page_lists import read_pages, read_weights
from lmkit.runtime.errors import LmkitError
from lmkit.text.tables import cells
from lmkit.text.tables.rows import split

ROWS = [("007", "7", 1.5), ("7", "Éire", 2.0), ("%C3", "007", 0.25)]


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        path = tmp_path / "links.txt.gz"
        path.write_bytes(gzip.compress(text.encode(), 1))
        pages, sources, targets, weights, _ = read_links(path, **settings)
        assert len(pages) == len({*sources, *targets})
        ends = [[pages[i] for i in column] for column in (sources, targets)]
        return list(zip(*ends, *([] if weights is None else [weights]), strict=True))

    return read


@pytest.mark.parametrize("delimiter", ["\t", ",", ";", " ", ", ", "   "])
@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize("opening", ["", "\ufeff", "# a, b\n% c d\n\n", "Links of my own site\n\n"])
@pytest.mark.parametrize("header", [[], [("Source", "Target", "Weight")]])
def test_every_dress(read, delimiter, width, opening, header):
    for quote, end in ("", "\n"), ('"', "\r\n"):
        lines = [delimiter.join(f"{quote}{c}{quote}" for c in row[:width]) for row in header + ROWS]
        assert read(opening + end.join(lines)) == [row[:width] for row in ROWS]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("New York\tParis, Texas\n", [("New York", "Paris, Texas")]),
        ('"a, ""b""",c d\n', [('a, "b"', "c d")]),
        ('"Weird" Al\t"x\n', [('"Weird" Al', '"x')]),
        ("id,to,weight,from,note\n1,b,2,a\n", [("a", "b", 2)]),
        ("from,to,clicks\na,b,2\n", [("a", "b", 2)]),
        ("from,to,anchor\na,b,here\n", [("a", "b")]),
        ("from,to,year\na,b,1999\n", [("a", "b")]),
        (",source,target\n0,a,b\n1,b,c\n", [("a", "b"), ("b", "c")]),
        ('"","from","to","clicks"\n"1","a","b",7\n', [("a", "b", 7)]),
        (",u,v\n0,5,6\n1,6,7\n", [("5", "6"), ("6", "7")]),
        (",u,v,weight\n0,a,b,2\n", [("a", "b", 2)]),
        ("| from | to |\n|:--|---|\n| a | b |\n", [("a", "b")]),
        ("from,to\na,b\nfrom,to\nb,c\n", [("a", "b"), ("b", "c")]),
        ("```csv\nfrom,to\na,b\n```", [("a", "b")]),
        ("followee,follower\nann,bob\n", [("bob", "ann")]),
        ("Links from A to B\na b\nb c\n", [("a", "b"), ("b", "c")]),
        ("src_1,dst_1\nsrc_2,dst_2\n", [("src_1", "dst_1"), ("src_2", "dst_2")]),
        ("Home,About\nAbout,x\n", [("Home", "About"), ("About", "x")]),
        ("e\u0301,é\n", [("é", "é")]),
        ("a,b,1.125\n", [("a", "b", 1.125)]),
        ("a;b;0,5\n", [("a", "b", 0.5)]),
        ("u v\n1 2\n2 1\n", [("1", "2"), ("2", "1")]),
        ("a,b,,\n,,,\nb,c,,\n", [("a", "b"), ("b", "c")]),
        ('#from\tto\n"#a"\t#b\n', [("#a", "#b")]),
    ],
)
def test_awkward_files(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize("above", ["ann,bob\nbob,cy\ncy,ann\n", "ann,bob\n\n", "ann,bob,2\n"])
@pytest.mark.parametrize("columns", [None, "source,target"])
def test_links_above_a_header_are_no_title(read, above, columns):
    text = f"{above}source,target{',weight' * ('2' in above)}\ndan,eve\neve,dan\n"
    with pytest.raises(LmkitError, match=r"line 1: 'ann, bob.* may be a title or data"):
        read(text, columns=columns)


def test_with_columns_by_number_a_late_header_is_a_link(read):
    assert len(read("ann,bob\nsource,target\ndan,eve\n", columns="1,2")) == 3


def test_a_title_gets_a_notice(read, caplog):
    caplog.set_level("INFO", "lmkit")
    assert read("Exported,in,May\nfrom,to,weight\na,b,2\n") == [("a", "b", 2)]
    assert "line 1: passed over as a title" in caplog.text


def test_names_that_differ_only_in_case_get_a_notice(read, caplog):
    assert read("a,b\nb,A\n") == [("a", "b"), ("b", "A")]
    assert "'a' and 'A' are ranked as two pages" in caplog.text


def test_an_unclear_header_can_be_settled(read):
    assert read("x,y\na,b\n", header=True) == [("a", "b")]
    text = "boss,clerk\nann,bob\nbob,cy\ncy,ann\n"
    with pytest.raises(LmkitError, match=r"line 1: .* may be .*--columns"):
        read(text)
    assert read(text, columns="clerk,boss")[0] == ("bob", "ann")
    assert read(text, columns="1,2")[0] == ("boss", "clerk")
    assert read("% asym\n1 2 3 99\n", columns="1,2,3") == [("1", "2", 3)]
    assert read("from,to\n", header=False) == [("from", "to")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no links"),
        ("source,weight\na,1\n", "line 1: .* may be .*--columns SOURCE,TARGET"),
        ("# nothing\nsource,target\n", "no links"),
        ("a,b\n\n# c\nd\ne,f\n", "line 4: .* found 1 cell"),
        ("a,b\nc,d,e\ne,f\n", "line 2: .* found 3 cells"),
        ("a b\nb c 1\nc a 2\n", "line 1: .* found 2 cells"),
        ("a,b\n,c\n", "line 2: a cell is empty"),
        ('a,b\nc,"d\ne,f\n', "line 2: a quotation mark"),
        ("a b 1\nb c -1\n", "line 2: the weight is '-1'"),
        ("a;b;1\nb;c;1,500\n", "line 2: the weight is '1,500'"),
        ("a;b;0,5\nb;c;1.500\n", "line 2: the weight is '1.500', which can be read in two"),
        ("a\tb\n#tag\tb\n", "line 2: .* link or a comment"),
        ("#tag\tb\na\tb\n", "line 1: .* link or a comment"),
        ("target,user\n1,2\n", "line 1: the header lacks"),
        ("% bip unweighted\n1 1\n", "bipartite"),
        ("%%MatrixMarket matrix\n2 2 1\n1 2 1\n", "Matrix Market"),
        pytest.param("a,b\n" * 700_000 + "c\n", "line 700001:", id="a later block"),
        pytest.param("a" * 3_000_000, "line 1: over", id="one long line"),
    ],
)
def test_mistakes(read, text, message):
    with pytest.raises(LmkitError, match=message):
        read(text)


CELL = st.text('aé ,;"\t#', min_size=1).map("x{}y".format) | st.sampled_from(['"', '"a"', ",", "a"])


@pytest.mark.parametrize("delimiter", ",;\t")
@given(st.lists(st.lists(CELL, min_size=1)), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
def test_both_parsers_read_what_csv_wrote(delimiter, rows, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=quoting).writerows(rows)
    table = cells.cut(text.getvalue(), delimiter)
    assert table.widths.tolist() == list(map(len, rows))
    assert table.texts(table.numbers) == [cell for row in rows for cell in row]
    assert [row for _, row in split(text.getvalue().splitlines(True), delimiter, True)] == rows


def test_spaces_inside_a_quoted_name_are_no_padding(tmp_path):
    (tmp_path / "pages").write_text('page,weight\n"a;"" ;b" ,2\n"x;"" ;y",1\n')
    assert read_weights(tmp_path / "pages") == {'a;" ;b': 2, 'x;" ;y': 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("page,weight\na b,2\nc,0.5\n", {"a b": 2, "c": 0.5}),
        ("Apollo 11\nParis, Texas\nc\n", {"Apollo 11": 1, "Paris, Texas": 1, "c": 1}),
        ("My pages\n\nWeight;URL;Note\n2;a;x\n;c\n", {"a": 2, "c": 1}),
        ("a\nb 2\nc 3\n", {"a": 1, "b": 2, "c": 3}),
        ("new york\npage\nsan jose\n", {"new york": 1, "page": 1, "san jose": 1}),
        ("name share\na 2\npage 3\n", {"a": 2, "page": 3}),
    ],
)
def test_lists_of_pages(tmp_path, text, expected):
    (tmp_path / "pages").write_text(text)
    assert read_weights(tmp_path / "pages") == expected


@pytest.mark.parametrize(
    "text",
    ["a\npage\n", "Page\na\npage\n", "id,page\n1,a\n2,page\n", "# My site\npages\na\npage\n"],
)
def test_a_header_is_no_page(tmp_path, text):
    (tmp_path / "pages").write_text(text)
    assert read_pages(tmp_path / "pages") == ["a", "page"]


@pytest.mark.parametrize("row", ['"a\nb",2', "a,NaN"])
def test_a_malformed_row_of_pages(tmp_path, row):
    (tmp_path / "pages").write_text(f"page,weight\n{row}\nc,1\nd,1\n")
    with pytest.raises(LmkitError, match="line 2"):
        read_weights(tmp_path / "pages")


@pytest.mark.parametrize("title", ["My pages", "Sitemap", "Site report\n", "name"])
def test_what_may_be_a_title_above_pages(tmp_path, title):
    path, first = tmp_path / "pages", title.strip()
    path.write_text(f"{title}\na\nb\n")
    with pytest.raises(LmkitError, match=r"line 1: .* may be a title.*--pages-column"):
        read_pages(path)
    assert read_pages(path, column=first) == ["a", "b"]
    assert read_pages(path, column="1") == read_pages(path, linked=[first]) == [first, "a", "b"]
