import pytest
from prose_checks import change_by_rewriting, fate, locked_words, sketch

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


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        ("free", "<Aside type={a > 1}>\nWe *recieve* it.\n</Aside>"),
        ("locked", "<Aside>We recieve it.</Aside>"),
        ("free", "::: {.callout-note}\nWe recieve it.\n:::"),
        ("free", ":::{tip}\n:class: a\nWe recieve it.\n:::"),
        ("free", "::: package.module\n\nWe recieve it.\n\n:::note\nA\n:::"),
        ("free", "export const a = {\n\n}\n\nWe recieve it."),
        ("locked", "<Tabs>\n  <TabItem>\n\n    We recieve it.\n\n  </TabItem>\n</Tabs>"),
        ("locked", "<details>\n<summary>We recieve it</summary>\n</details>"),
        ("locked", "```{note}\n:class: a\nWe recieve it.\n```"),
        ("locked", "<Mermaid>\n\ngraph recieve\n\n</Mermaid>"),
        ("locked", ":::{toctree}\nrecieve\n:::"),
        ("locked", "{% plantuml %}\nactor recieve\n{% endplantuml %}"),
        ("locked", "Title: A\nDate: 2020\nSlug: recieve\n\nText"),
        ("hidden", "````{note}\n```\nrecieve\n```\n````"),
        ("hidden", "```{note}\n:name: recieve\n```"),
        ("hidden", "```{python}\nrecieve\n```"),
        ("hidden", "<Aside>\n```\na\n\nrecieve\n```\n</Aside>"),
        ("hidden", "<details>\nCall `recieve` or <code>recieve</code>.\n</details>"),
        ("hidden", '<Card on={() => recieve}\n\ntitle="we recieve it" />'),
        ("hidden", "export function f(a) {\n  b()\n\n  return a instanceof recieve\n}"),
        ("hidden", "export const a = `\n\nwe recieve it\n\n`"),
        ("hidden", "{list.map(a => {\n\nreturn recieve\n})}"),
        ("hidden", "::: package.module\n  options:\n    members:\n      - recieve"),
        ("hidden", ":::{figure} a.png\n:name: we recieve\n:::"),
        ("hidden", ":slug: recieve"),
        ("hidden", '{\n  "title": "We recieve it",\n\n  "a": {"b": "recieve"}\n}\n\nText'),
        ("hidden", "---js\n{ a: recieve }\n\nrecieve\n---\nText"),
    ],
)
def test_what_site_generators_add(expected, text):
    assert fate(text, "markdown") == expected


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
