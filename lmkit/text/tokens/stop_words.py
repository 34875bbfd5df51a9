"""The function words of some languages, and which of those languages a corpus is written in."""

from collections.abc import Iterable, Mapping
from functools import cache

from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.text.tokens.tokenizer import fold
from lmkit.text.tokens.word_list import read_words, shipped_lines

StopWords = Location | Iterable[str] | None

AUTOMATIC, NONE = "auto", "none"
LEAST_SHARE = 0.05  # of a corpus's words; in running text, function words make up 0.3 to 0.5
LEAST_VARIETY = 10  # of a second language's function words, lest `die` and `war` pass for German


@cache
def by_language() -> dict[str, set[str]]:
    lists: dict[str, set[str]] = {}
    for line in shipped_lines("stop-words.txt"):
        language, _, words = line.partition(":")
        lists.setdefault(language, set()).update(words.split())
    return lists


def recognized(counts: Mapping[str, float]) -> set[str]:
    """The function words of each language that has a fair share in these counts of folded words."""
    least = LEAST_SHARE * sum(counts.values())
    found: set[str] = set()
    while True:
        # A lone Latin letter may as well be a label or a symbol.
        signs = {
            language: [w for w in words - found if w in counts and (len(w) > 1 or not w.isascii())]
            for language, words in by_language().items()
        }
        shares = {language: sum(counts[w] for w in words) for language, words in signs.items()}
        best = max(shares, key=shares.__getitem__)
        if shares[best] <= least or (found and len(signs[best]) < LEAST_VARIETY):
            return found
        found |= by_language()[best]


def named(choice: StopWords, encoding: str | None = None) -> set[str]:
    """The folded words of a language, a file, a list or `none`."""
    if choice is None:
        return set()
    if isinstance(choice, str) and choice.lower() in (NONE, *by_language()):
        return by_language().get(choice.lower(), set())
    if isinstance(choice, Iterable) and not isinstance(choice, str):
        words = list(choice)
        if not all(isinstance(word, str) for word in words):
            raise LmkitError(f"stop words are strings, unlike some of {words!r:.60}")
        return set(map(fold, words))
    if not files.expand(choice).exists():
        raise LmkitError(
            f"there is no file of stop words {choice}; name one, or use {AUTOMATIC}, {NONE} or a "
            f"language: {', '.join(by_language())}"
        )
    return set(map(fold, read_words(choice, encoding)))
