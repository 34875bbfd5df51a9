"""Rebuilds the corrector's weights for models of frequency lists.

Usage, in scripts/: python -m fitting.lists. It needs the corpora and dictionaries of the suite
`languages`, and uses none of the lines that that suite measures.
"""

from pathlib import Path

import lmkit
from benchmarks import language_sets as texts
from benchmarks.spelling_sets import europarl
from fitting import choices, regression
from fitting.uses import WIDE_MARGIN, Source, fitted, write
from lmkit.channel.corrector.list_weights import FILE

LINES = 500
SHORT_LISTS = "danish", "greek"
MIXED = "spanish", "dutch", "german"
NON_WORD = -5.0  # at which a slip is about as likely as it really is, beside a foreign word
WRONG, RIGHT = 1.0, 1.0  # how much a word of each kind counts


def sources(language: str, words: list) -> list[Source]:
    """The list alone, and mixed with a little text of the same kind."""
    lines = europarl(language, 1)[0]
    own, lines = [texts.restored(line) for line in lines[:3000]], lines[3000:]
    uses = [(lmkit.load(language), lines)]
    if language in MIXED:
        uses.append((lmkit.mix(language, lmkit.train(own)), lines))
    if language in texts.DICTIONARIES:
        uses.append((uses[0][0], texts.news(language, "train")))
    found = []
    for model, some in uses:
        corrector = lmkit.Corrector(model, words=words)
        corrector.margin = WIDE_MARGIN
        clean, slipped = texts.slipped(some, 2 * LINES)
        examples = [(0, each) for each in clean[LINES:] + slipped[:LINES]]
        found.append(Source(corrector, examples, choices.in_text, WRONG, RIGHT))
    return found


def weights() -> dict:
    regression.FIXED["non_word"] = NON_WORD
    plain = [s for name in (*texts.DICTIONARIES, *SHORT_LISTS) for s in sources(name, [])]
    table = {"listed": fitted("listed", plain, None)}
    plain.clear()
    # The Portuguese texts are older than the spelling of its dictionary, or Brazilian.
    names = [name for name in texts.DICTIONARIES if name != "portuguese"]
    aided = [s for name in names for s in sources(name, texts.dictionary(name))]
    return table | {(use := "listed with a dictionary"): fitted(use, aided, None)}


if __name__ == "__main__":
    write(Path(__file__).resolve().parents[2] / "corpora" / FILE, weights())
