"""What several markup languages share: front matter, and the directives that hold prose.

What any other directive or field holds is not rewritten. The names are those of Docutils and
Sphinx, which MyST, MkDocs, Docusaurus and Quarto took over.
"""

import re

# Their prose may start on the directive's own line.
ADMONITIONS = frozenset(
    "admonition attention caution danger error hint important info note rubric seealso sidebar "
    "tip todo topic warning".split()
)
CHANGES = frozenset("deprecated versionadded versionchanged versionremoved".split())
CONTAINERS = frozenset(
    "attribute card class classmethod cmdoption compound confval container data decorator "
    "describe details dropdown envvar epigraph exception figure function glossary grid "
    "grid-item-card group-tab highlights hlist list-table macro member method module object only "
    "option property pull-quote staticmethod struct tab tab-item tab-set table tabs type var "
    "autoclass autofunction automethod".split()
)
WITH_PROSE = ADMONITIONS | CHANGES | CONTAINERS
FIELD = r":(?:param|parameter|arg|argument|key|keyword|kwarg|[ic]?var|(?:return|raise|yield)s?)\b"
# Lines of `Name: value` that open a file, as in mail, PEPs and some blogs.
HEADER = re.compile(r"\A\n?(?:[\w-]++:(?: .*)?\n(?:[ \t]++\S.*\n)*+){3,}")
FRONT_MATTER = re.compile(
    r"""\A\n?(?: ---[ ]*\n(?=\s*+(?:["'\#{-]|[\w. -]+:)).*?^(?:---|\.\.\.) | ---[a-z]++[ ]*\n.*?^---
    | \+\+\+[ ]*\n.*?^\+\+\+ | ;;;[ ]*\n.*?^;;; | \{\s*+"[^"\n]*+"\s*+:(?:[^\n]*\}|.*?^\}))[ ]*$""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
