import pytest
from prose_checks import change_by_rewriting, locked_words, sketch

from lmkit.text.prose.markdown import markdown_prose

CASES = [
    ("# Title\n\nOne\ntwo.\n\n- a b\n- [x] c\n\n> d\n> e", "Title | One two. | a b | c | d e"),
    ("It is *so*, **very** ~~bad~~.", "It is so , very bad ."),
    ("un*believ*able caf&eacute; `Vec`s **Bob**'s a\\_b __init__.py", "@ @ @ @ @ @"),
    ('See [the page](teh "tilte") and ![a cat](teh.png).', "See the page and a cat ."),
    ("See <http://teh.org>, <jo@teh.org> or http://teh.org/a_b_c.", "See @, @ or @."),
    ("A\n\n    teh\n\n```py\nteh\n```\n- b\n\n  ~~~\n  teh\n  ~~~", "A | b"),
    ("---\ntitle: teh\n---\nText", "Text"),
    ("+++\ntoc = true\n+++\nText", "Text"),
    ("A\n\n---\n\nNo front matter\n\n---\n", "A | No front matter"),
    ("{% for a in teh %}\nHello {{ a_b | teh }}.\n{% endfor %}", "Hello @."),
    ("{% highlight ruby %}\nteh\n\nteh\n{% endhighlight %}\n\nText", "Text"),
    ("Use `{% highlight %}` for code.\n\nMore", "Use @ for code. | More"),
    ('See [this]({{< relref "setup" >}}) page.', "See [this page."),
    ("A\n\n{{#include teh.rs}}\n\n{* ../teh.py hl[1] *}\n\n--8<-- 'teh'", "A | @"),
    ("/// tip | Teh\n\nA\n\n///\n\n:::note\nB\n:::\n\nC\n{: .teh}", "A | B | C"),
    ("So $ab + bc$ or \\(ab\\), for $5 or $6.\n\n$$\nab\n\nbc\n$$", "So @ or @, for $5 or $6."),
    ("| a b | c |\n|---|---|\n| d | `e` |", "a b | c | d | @"),
    ("Word[^teh].\n\n[^teh]: The note.", "Word . | The note."),
    ("Hit <kbd>ctl</kbd> <b id=teh>now</b><br>or <!-- teh --> not", "Hit @ now or not"),
    ("<div><pre>\nteh\n\nteh\n</pre></div>\n\nText", "Text"),
    ("import Teh from './teh'\nexport const a = 1\n\nimport duties rose", "import duties rose"),
    ("😀 é `é` and 字 *so* :tada:", "😀 é @ and 字 so @"),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_what_is_shown(text, expected):
    assert sketch(text, "markdown") == expected
    assert sketch("\ufeff" + text.replace("\n", "\r\n"), "markdown") == expected
    assert change_by_rewriting(text, "markdown") is None


def test_an_admonition_is_read_but_not_rewritten():
    text = '!!! note "Tilte"\n\n    Some text.\n\n        teh\n\nAfter.'
    assert sketch(text, "markdown") == "Some text. | After."
    assert locked_words(text, "markdown") == "Some text"


def test_labels_are_locked():
    text = "[calender], [one][], [free][one], [elsewhere].\n\n[calender]: a\n[one]: b#c"
    assert locked_words(text, "markdown") == "calender one elsewhere"
    assert change_by_rewriting(text, "markdown") is None


def test_headings_are_locked_and_listed():
    text = "# Acknowlegements, `etc`\n\n[Up](#acknowlegements-etc)\n\nOwn { #my-id }\n---\n"
    prose = markdown_prose(text)
    assert [heading.slug for heading in prose.headings] == ["acknowlegements-etc", "my-id"]
    assert prose.locked == tuple(heading[:2] for heading in prose.headings)
    assert change_by_rewriting(text, "markdown") is None
