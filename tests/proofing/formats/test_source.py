import pytest
from prose_checks import change_by_rewriting, fate, locked_words, sketch

from lmkit.proofing import documents
from lmkit.proofing.formats.languages import LANGUAGES, Lexed, Parsed

DOCSTRING = '''def f(teh):
    """Does a thing
    to ``teh``.

    >>> if teh:
    ...     pass
    outpt

    Like so::

        make instal

    :param teh: A name.
    :type teh: str

    Args:
        teh (str): Another.
    """
'''
CASES = [
    ("python", DOCSTRING, "Does a thing to @. | Like so:: | A name. | Another."),
    ("python", '#!/bin/teh\n# coding: utf-8\n"""Module."""\n"""Not one."""', ""),
    ("python", '# One\n# two.\n"""The module."""\nx = """\n# teh\n"""', "One two. | The module."),
    ("python", 'f(\n    """teh teh"""\n)\ndef g():\n    f"""teh {teh}"""', ""),
    ("python", "é = '😀'  # Why 😀 so\nb = 1  # type: ignore\nc = 2  # noqa: E1", "Why 😀 so"),
    ("python", "# Old:\n# for d in teh:\n#     print(d)\n# import sys\n# x = teh\n", ""),
    ("javascript", "/**\n * One\n * two.\n * @param {Teh} teh A name.\n */", "One two. | A name."),
    ("javascript", "/** A\n * @example\n * teh teh\n */\nx = /[//]teh/ + `// teh`", "A"),
    ("typescript", "// eslint-disable teh\n\n// Why.\nlet a: B<C> = '/* teh */'", "Why."),
    ("tsx", "const a = <p>\n</p> // Why.", "Why."),
    (
        "c",
        '#include <teh.h>\n/* One\n   two. */\nint i; // int teh = 0;\nchar *s = "//";',
        "One two.",
    ),
    ("cpp", '/// \\brief One.\n/// \\param teh Two.\nauto s = R"(// teh)";', "One. | Two."),
    ("rust", "/// One [`Teh`].\n///\n/// ```\n/// teh teh\n/// ```\nfn f<'a>() {}", "One [@]."),
    ("go", '//go:build teh\n\n// Why.\npackage a\n\n// int teh\nimport "C"\n', "Why."),
    ("java", "/** One {@code teh}.\n * <pre>\n * teh\n * </pre> */\nclass A {}", "One @."),
    ("csharp", "/// <summary>\n/// One <c>teh</c>.\n/// </summary>\nclass A {}", "One @."),
    ("ruby", "# frozen_string_literal: true\n# One +teh+.\nx = <<A\n# teh\nA\n", "One @."),
    ("shell", "#!/bin/sh\n# Why.\necho ${#teh} a#teh\ncat <<A\n# teh\nA\n", "Why."),
    ("kotlin", '/** One\n * two. */\nval a = "// teh" + """\n// teh teh\n"""', "One two."),
    ("swift", '/// One\n/// two.\nlet a = "/* teh teh */" /* So it is. */', "One two. | So it is."),
    (
        "php",
        "<p>// teh teh</p><?php\n/** @param int $teh A name. */\n#[Teh] # Why so.",
        "A name. | Why so.",
    ),
    ("lua", "--[[ One\ntwo. ]]\na = [[\n-- teh teh\n]] -- Why so.", "One two. | Why so."),
    ("yaml", "a: |\n  # teh teh\nb: 'c # teh teh' # Why so.\nd: e#teh teh", "Why so."),
    ("toml", 'a = """\n# teh teh\n"""\nb = 1 # Why so.', "Why so."),
    ("makefile", "# One\n# two.\nall:\n\techo '# teh teh'\n", "One two."),
    (
        "perl",
        "$a =~ s#teh teh#b#;\n# Why so.\n\n=head1 NAME\n\nOne C<teh>.\n\n=cut\n",
        "Why so. | One @.",
    ),
    ("sql", "-- name: teh :one\nSELECT '-- teh teh'; -- Why so.", "Why so."),
    ("css", 'a { content: "/* teh teh */" } /* Why so. */', "Why so."),
]


@pytest.mark.parametrize(("language", "text", "expected"), CASES)
def test_what_is_shown(language, text, expected):
    assert sketch(text, language) == expected
    assert sketch("\ufeff" + text.replace("\n", "\r\n"), language) == expected
    assert change_by_rewriting(text, language) is None


def test_every_language_has_a_case():
    parsed = {name for name, language in LANGUAGES.items() if isinstance(language, Parsed)}
    assert {language for language, *_ in CASES} >= parsed


@pytest.mark.parametrize(
    "name", [name for name, each in LANGUAGES.items() if isinstance(each, Lexed)]
)
def test_each_mark_of_a_lexed_language_opens_a_comment(name):
    closings = {"/*": "*/", "(*": "*)", "{-": "-}", "<#": "#>"}
    for mark in set(LANGUAGES[name].marks.split()) - {"="}:
        text = "<?php\n" * (name == "php") + f"{mark} We recieve it. {closings.get(mark, '')}\n"
        assert sketch(text, name) == "We recieve it."
        assert fate(text, name) == "free"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("c", "// TODO: recieve the rest"),
        ("c", "// FIXME(ann): recieve data"),
        ("c", "// Note: we recieve data"),
        ("c", "//recieve the data"),
        ("c", "/* Handle recieve errors */"),
        ("c", "// This line is long enough to have been cut, so clients\n// recieve data"),
        ("c", "// CHECK: a\n// We recieve the data."),
        ("c", "/** \\defgroup a b\n *\n * We recieve the data. */"),
        ("go", "// readFile will recieve data.\npackage a"),
        ("java", "/** @param x the bytes to recieve */"),
        ("javascript", "/**\n * @openapi\n * a:\n *   b: c\n *\n * @returns what we recieve\n */"),
        ("python", '"""Do.\n\nArgs:\n  size: the bytes to recieve\n"""'),
        ("python", "# - we recieve it  # noqa: E501"),
    ],
)
def test_running_prose_may_be_rewritten(language, text):
    assert fate(text, language) == "free"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("c", "// CHECK: failed to recieve the data"),
        (
            "c",
            "// This sentence is long, and it has no stop at its end\n// CHECK-NEXT: to recieve it",
        ),
        (
            "c",
            "// This sentence is long, and it has no stop at its end\n// cppcheck-suppress recieve",
        ),
        ("c", "// expected-error {{cannot recieve it}}"),
        ("c", "/** \\defgroup recieve The group */"),
        ("c", "/** @ingroup recieve */"),
        ("css", "/*\nTheme Name: recieve\n*/"),
        ("go", 'package a\nvar b = 1 // want "cannot recieve the data"'),
        ("go", "package a\nvar b = 1 // want `cannot recieve the data`"),
        ("go", "package a\n//export recieve\nfunc f() {}"),
        ("go", 'package a\n/* We recieve it. */\n// int a;\nimport (\n\t"C"\n)'),
        ("go", 'package a\nimport (\n\t// We recieve it.\n\t"C"\n)'),
        ("go", "package a\n// Output:\n// We recieve it.\n"),
        ("go", "package a\n// @Summary We recieve it\n"),
        ("javascript", "/* eslint-disable\n  no-a,\n  recieve -- as it is\n*/"),
        ("javascript", "/* global a1 recieve */"),
        ("javascript", "/**\n * @openapi\n * /a:\n *   get:\n *     summary: We recieve it\n */"),
        ("javascript", "/**\n * @swagger\n *\n * required:\n *   - recieve\n */"),
        ("perl", "$a = <<END if $b;\n# We recieve it.\nEND\n"),
        ("python", "# noinspection recieve"),
        ("python", "# [START recieve]"),
        ("python", '"""Do it.\n\n:slug: recieve\n"""'),
        ("r", "#| fig-cap: We recieve it"),
        ("rust", "//~ ERROR cannot recieve the data"),
        ("shell", "#SBATCH -A recieve"),
        ("shell", "#$ -N a recieve"),
        ("shell", "# Provides: recieve"),
        ("sql", "-- +goose recieve it"),
        ("yaml", "# command: make it recieve"),
        ("yaml", "a: [b\n}\n# We recieve it."),
    ],
)
def test_what_a_program_may_read_is_not(language, text):
    assert fate(text, language) != "free"


def test_a_macros_string_holds_no_comment():
    assert sketch('#define A "teh://teh teh"\nchar c = \'"\'; // Why.', "c") == "Why."


def test_what_is_locked():
    text = "def f():\n    'we dont'\ndef g():\n    '''Free.\n\n    Title\n    -----\n    '''"
    assert locked_words(text, "python") == "we dont Title"


@pytest.mark.parametrize(("coding", "word"), [("latin-1", "café"), ("koi8-r", "кафе")])
def test_python_is_read_and_written_in_the_encoding_that_it_declares(tmp_path, coding, word):
    text = f"#!/usr/bin/python\n# -*- coding: {coding} -*-\n# At the {word}.\n"
    (path := tmp_path / "a.py").write_bytes(text.encode(coding))
    file = documents.read(documents.Source(str(path)), None, None).file
    assert file.text == text
    assert file.encode(file.text) == path.read_bytes()
