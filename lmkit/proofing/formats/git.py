"""The prose of a message that Git has opened in an editor."""

import re

from lmkit.text.prose.code import hide_examples
from lmkit.text.prose.mask import BLOCK, SHOWN, Mask, Prose

# The sign of a comment is a setting. Git's own lines show which it is.
_OWN_LINE = re.compile(r"^([#;@!$%^&|:]) (?:-++ >8 -++ *$|.*'\1')", re.MULTILINE)
_DIFF = re.compile(r"^(?:\S -++ >8 -++ *$|diff --(?:git|cc) )", re.MULTILINE)
_FOR_PROGRAMS = re.compile(
    r"""^(?:(?:fixup|squash|amend)![ ] | (?:Revert|Reapply)[ ]" | Merge[ ]
        | [A-Z]\w*+(?:-\w++)++:[ ] | \w++:[ ]\S++[ ]*+$).* | \A\w++\(.*?\)!?:""",
    re.VERBOSE | re.MULTILINE,
)


def git_prose(text: str) -> Prose:
    """Only the message. Trailers, and subjects that name another commit, are locked."""
    mask = Mask(text, SHOWN)
    diff, own = _DIFF.search(mask.source), _OWN_LINE.search(mask.source)
    message = mask.source[: diff.start() if diff else None]
    comment = re.compile(rf"^{re.escape(own[1] if own else '#')}.*", re.MULTILINE)
    mask.skipped += [found.span() for found in comment.finditer(message)]
    mask.skipped.append((len(message), len(text)))
    hide_examples(mask, comment.sub(lambda found: " " * len(found[0]), message))
    for start, end in mask.skipped:
        mask.paint(start, end, BLOCK)
    for found in re.finditer(r"\n *\n", message):
        mask.paint(*found.span(), BLOCK)
    mask.locked += [found.span() for found in _FOR_PROGRAMS.finditer(message)]
    return mask.prose()
