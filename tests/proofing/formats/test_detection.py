import pytest

from lmkit.proofing.formats import format_of, format_of_language

PROSE = "It was late, and we went home.\nThe others stayed, as they always do.\n"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("docs/A.MD", "", "markdown"),
        ("a.py", "", "python"),
        ("bin/tool", "#!/usr/bin/env python3\n", "python"),
        ("install", "#!/bin/bash\n", "shell"),
        ("install", "#!/usr/bin/perl\n", "perl"),
        ("install", "#!/usr/bin/awk -f\n", None),
        ("README", "Hello\n", "text"),
        ("CHANGELOG.txt", "1.0\n", "text"),
        ("notes.txt", PROSE, "text"),
        ("notes.txt", "Teh end", "text"),
        ("notes.txt", PROSE + "\n.. note:: It is so.\n", "rst"),
        ("requirements-dev.txt", PROSE, None),
        ("requirements/docs.txt", PROSE, None),
        ("CMakeLists.txt", PROSE, "cmake"),
        ("robots.txt", PROSE, None),
        ("words.txt", "scipy\nredis\nnew york\n", None),
        ("out.txt", "2024-01-02 10:00:01 the server has now started up\n" * 3, None),
        ("table.txt", "first name\tlast name\nAnn Marie\tvan Dyke\n", None),
        ("table.txt", "full name,home town\nAnn Marie Dyke,New York City\n", None),
        ("numbers.txt", "1 2 3\n4 5 6\n", None),
        ("Makefile", PROSE, "makefile"),
        ("tool.1", PROSE, None),
        ("ci.yml", PROSE, "yaml"),
        ("report.Rmd", "", "markdown"),
        ("report.qmd", "", "markdown"),
        (".git/COMMIT_EDITMSG", "", "gitcommit"),
    ],
)
def test_format_of(path, text, expected):
    assert format_of(path, text) == expected


@pytest.mark.parametrize(
    ("language_id", "expected"),
    [
        ("python", "python"),
        ("shellscript", "shell"),
        ("typescriptreact", "tsx"),
        ("plaintext", "text"),
        ("restructuredtext", "rst"),
        ("gitcommit", "gitcommit"),
        ("dockerfile", "dockerfile"),
        ("json", None),
        ("", None),
    ],
)
def test_format_of_language(language_id, expected):
    assert format_of_language(language_id) == expected
