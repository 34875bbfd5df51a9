"""Rebuilds the corrector's weights for models of frequency lists.

Usage, in scripts/: python -m fitting.lists. It needs the corpora and dictionaries of the suite
`languages`, and uses none of the lines that are measured there.
"""

import random
import re
from pathlib import Path

import lmkit
from benchmarks import language_sets as texts
from benchmarks.spelling_sets import Error, Example, europarl
from fitting import choices, regression
from fitting.uses import WIDE_MARGIN, Source, fitted, problem, write
from lmkit.channel.corrector.list_weights import FILE
from lmkit.channel.lexicon.language import Language
from lmkit.channel.lexicon.listed import ONE_EDIT

LINES = 500
SHORT_LISTS = "danish", "greek"
MIXED = "spanish", "dutch", "german"
NON_WORD = -5.0  # at which a slip is about as likely as it really is, beside a foreign word
WRONG, RIGHT = 1.0, 1.0  # how much a word of each kind counts
MISSPELLED = 0.5  # and one with a common misspelling
RARER = 1.5  # than its word, in log10: a misspelling is so, and a name or a loan need not be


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
        if words:
            wrong = misspelled(clean[: LINES // 2], corrector.languages[0])
            found.append(
                Source(corrector, [(0, it) for it in wrong], choices.in_text, MISSPELLED, 0)
            )
    return found


def misspelled(clean: list[Example], language: Language) -> list[Example]:
    """Each with a misspelling that the list has counted and the dictionary rejects, by its rate."""
    chance, lexicon, found = random.Random(0), language.lexicon, []
    for example in clean:
        slips, rates = [], []
        for word in re.finditer(r"(?<!\S)[^\W\d_]{6,}(?!\S)", example.text):
            number = lexicon.number(word[0].lower())
            for _, other, _ in lexicon.similar(word[0].lower(), ONE_EDIT, 8) if number else ():
                rarer = lexicon.fields(other)[2] - lexicon.fields(number)[2]
                if rarer > RARER and not language.is_offered(other):
                    slips.append((word, language.in_case_of(word[0], lexicon.words[other])))
                    rates.append(10**-rarer)
        for word, typed in chance.choices(slips, rates) if slips else ():
            text = example.text[: word.start()] + typed + example.text[word.end() :]
            error = Error(word.start(), word.start() + len(typed), word[0])
            found.append(example._replace(text=text, prose=text, errors=[error]))
    return found


def weights() -> dict:
    regression.FIXED["non_word"] = NON_WORD
    names = *texts.DICTIONARIES, *SHORT_LISTS
    alone = fitted("listed", [s for name in names for s in sources(name, [])], None)
    # The Portuguese texts are older than the spelling of its dictionary, or Brazilian.
    some = [name for name in texts.DICTIONARIES if name != "portuguese"]
    aided = [s for name in some for s in sources(name, texts.dictionary(name))]
    # A dictionary leaves few right words in doubt. Where they say nothing, the first weights hold.
    use, found = "listed with a dictionary", alone
    for _ in range(2):
        found = problem(use, aided, found, None).solved(alone.vector)
    return {"listed": alone, use: found}


if __name__ == "__main__":
    write(Path(__file__).resolve().parents[2] / "corpora" / FILE, weights())
