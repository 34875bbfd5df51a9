import pytest

from lmkit import LmkitError
from lmkit.formats.pairs import read_pairs


@pytest.fixture
def read(tmp_path):
    def read(text, columns=None):
        (tmp_path / "pairs").write_bytes(text.encode())
        return list(map(list, read_pairs(tmp_path / "pairs", columns)))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "teh\tthe\nalot\ta lot",
        "\ufeffteh;the\r\n\r\nalot;a lot;\r\n",
        'My typos\nteh, the\n"alot","a lot"\n',
        "Intended\tCount\tTyped\nthe\t3\tteh\na lot\t1\talot\n",
        "Correct,Misspelling\nthe,teh\na lot,alot\n",
        "Correct word;Wrong word\nthe;teh\na lot;alot\n",
        "Typos of June,\nright,wrong\nthe,teh\na lot,alot\n",
        "sep=;\n# Exported: May 4, 2020\nteh;the\nalot;a lot\n",
        'typed,intended\n"teh" ,"the" \ntyped,intended\nalot,a lot\n',
        "| typed | intended |\n| --- | --- |\n| teh | the |\n| alot | a lot |\n",
    ],
)
def test_tables_as_people_save_them(read, text):
    assert read(text) == [["teh", "the"], ["alot", "a lot"]]


@pytest.mark.parametrize("first", ["corect,correct", "rite,right", "Teh,The"])
def test_data_that_resembles_a_header(read, first):
    assert read(f"{first}\nalot,a lot\nAdn,And\n")[0] == first.split(",")


@pytest.mark.parametrize("header", ["Richtig,Falsch", "richtig,falsch", "Correct,Écrit"])
def test_a_header_in_unknown_words_is_settled_by_the_option(read, header):
    text = f"{header}\nthe,teh\na lot,alot\n"
    with pytest.raises(LmkitError, match=r"line 1: .* may be .*--columns TYPED,INTENDED"):
        read(text)
    assert read(text, header.split(",")[::-1]) == [["teh", "the"], ["alot", "a lot"]]
    assert read(text, "2,1")[1:] == [["teh", "the"], ["alot", "a lot"]]


@pytest.mark.parametrize("row", ['"say ""hi"" , ok",say hi\n', 'say "hi" , ok\tsay hi\n'])
def test_spaces_inside_a_cell_stay(read, row):
    assert read(row) == [['say "hi" , ok', "say hi"]]


def test_lone_quotation_marks_between_tabs_take_no_rows(read):
    assert len(read('teh\t"the\nalot\ta lot\nadn\tand"\n')) == 3


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("teh\tthe\n\nalot\n", None, "line 3: the intended text is missing"),
        ('teh,the\nalot,"a lot\nadn,and\n', None, "line 2: a quotation mark"),
        ('teh,the\nalot,"a lot\nadn,"and"\n', None, "line 2: a quotation mark"),
        ("typed,typed,intended\na,b,c\n", None, "several columns"),
        ("a,b\nteh,the\n", "a,c", "expected one column 'c', but the header has a, b"),
        ("teh,the\nwrong,right\nadn,and\n", None, "line 1: .* may be a title or data"),
        ("Exported,May\nWrong word,Right word\nteh,the\n", None, "line 1: .* title or data"),
        ("teh,the\n", "1", "--columns takes"),
    ],
)
def test_mistakes(read, text, columns, message):
    with pytest.raises(LmkitError, match=message):
        read(text, columns)
