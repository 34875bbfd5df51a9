import time

import pytest

from lmkit.text.corpus.markup import html_text, markdown_text


def test_html_keeps_only_what_is_read_as_prose():
    page = """<!DOCTYPE html><html><head><title>Charts</title><style>p {color: red}</style></head>
    <body><nav><a href="/">Home</a></nav><script>let a = "<p>";</script><!-- draft -->
    <p>Pick <b>In</b>sert &amp;
    then<br>use <code>SUM</code>.<pre>x = 1</pre>Done.<ul><li>One<li>Two</ul>"""
    assert html_text(page) == "Charts\n\nPick Insert & then use SUM.\n\nDone.\n\nOne\n\nTwo"


def test_tags_that_are_never_closed():
    assert html_text("<p>word" * 3000).split("\n\n") == ["word"] * 3000


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_markdown(end):
    page = (
        '---\nlayout: page\ntitle: "Charts"\n---\nSee *the*\n[guide](http://a.b/c).\n\n'
        "```\ncode\n```\n\n    more code\n\n| Key | Use |\n|---|---|\n| F2 | Edit |\n"
    )
    expected = "Charts\n\nSee the guide.\n\nKey\n\nUse\n\nF2\n\nEdit"
    assert markdown_text(page.replace("\n", end)) == expected


def test_a_rule_is_not_front_matter():
    assert markdown_text("---\nFirst words\n\n---\nLast") == "First words\n\nLast"


def test_front_matter_with_trailing_spaces():
    assert markdown_text("--- \ntitle: Charts \nlayout: page\n--- \nText") == "Charts\n\nText"


@pytest.mark.parametrize("depth", [51, 400])
def test_nothing_is_lost_in_a_deep_outline(depth):
    outline = "".join(f"{'  ' * level}- item\n" for level in range(depth))
    assert markdown_text(f"{outline}\nLast").split() == ["item"] * depth + ["Last"]
    assert markdown_text(f"{'>' * depth} Deep\n\nLast").split() == ["Deep", "Last"]


def test_what_a_site_generator_would_take_out():
    page = (
        '+++\ntitle = "Charts"\n+++\n{% if a %}Use {{< ref "b" >}}`{{ c }}`[^1], at $5 or $6.'
        "{% endif %}\n\n:::note\nSo $x^2$ grows.\n:::\n\n[^1]: A note.\n"
    )
    assert markdown_text(page) == "Charts\n\nUse {{ c }}, at $5 or $6.\n\nSo grows.\n\nA note."


@pytest.mark.parametrize(
    "page",
    [
        "<p>{}</p>".format("a<br>" * 130_000),
        "<ul>" + "<li>a" * 130_000,
        "<div>a" * 130_000 + "</p>" * 130_000,
        "a " * 130_000 + "<a " * 130_000,
    ],
    ids=["br", "li", "misnested", "unfinished"],
)
def test_large_pages_take_linear_time(page):
    start = time.process_time()
    assert len(html_text(page).split()) == 130_000
    assert time.process_time() - start < 5  # quadratic time would be minutes


@pytest.mark.parametrize(
    ("page", "prose"),
    [
        ("", ""),
        ('<?xml version="1.0" encoding="koi8-r"?><meta charset="latin-1"><p>Zoë', "Zoë"),
        ("<html><body>In</body></html>After", "In\n\nAfter"),
        ("<iframe><p>No frames</p></iframe>Hy&shy;phen <script/>stays", "Hyphen stays"),
        ("<div><nav><ul><li>Home</div>Text", "Text"),
        ("<ruby>漢<rt>kan</ruby>字", "漢字"),
        ("<a name=x><pre>a</a>b</pre>Text", "Text"),
        ("Press <svg><title>Save</title></svg> now", "Press now"),
    ],
)
def test_odd_pages(page, prose):
    assert html_text(page) == prose


@pytest.mark.parametrize(
    ("page", "prose"),
    [
        ("---\ntitle: The <script> tag\n---\nLast", "The <script> tag\n\nLast"),
        ("Use a <script> or <title>.\n\nLast", "Use a script or title.\n\nLast"),
        ("Use <script>no()</script> it.\n\nLast", "Use it.\n\nLast"),
        ("From $5-$10 a day.", "From $5-$10 a day."),
    ],
)
def test_markdown_that_only_looks_like_markup(page, prose):
    assert markdown_text(page) == prose
