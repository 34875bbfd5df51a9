"""Lists the words that a right word is written for, though no slip of a key may lead to them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from os.path import commonprefix
from pathlib import Path

import numpy as np
from nltk.corpus import wordnet

import lmkit
from benchmarks.spelling_sets import documents, typo_records
from context.examples import Corpus
from lmkit.channel.context.symbols import FIRST_KNOWN, NO_WORD
from lmkit.channel.corrector.evidence.candidates import Candidates
from lmkit.channel.corrector.evidence.features import OPTION
from lmkit.channel.lexicon.dictionary import english_dictionary
from lmkit.channel.lexicon.english import English
from lmkit.channel.lexicon.words import LISTED, OFFENSIVE, PROPER, REGIONAL
from lmkit.text.tokens.tokenizer import fold

# The forms that WordNet, which has only nouns, verbs and their modifiers, does not join.
PARADIGMS = """
    a an; this these; that those; doesn't don't; isn't aren't; wasn't weren't; hasn't haven't;
    it its it's; you your you're; they their they're; who whose who's; of have; let lets let's
"""
SMALL_WORDS = "the a an to of be is are it in by for as and that have".split()
CAPITALS = """
    i i'm i'll i've i'd monday tuesday wednesday thursday friday saturday sunday
    january february april june july september october november december
""".split()
NO_FORMS = {"bees", "doe", "dos", "ares"}  # which WordNet would join to `be`, `does` or `are`
MOST_RIVALS = 16  # in training
SHAPE = 0.5
_WORD, _INFLECTION = re.compile(r"[a-z]+(?:'[a-z]+)?"), re.compile(r"(?:'s|(?<!s)s|ed|ing|)$")
_ENDING = re.compile(r"(?:e?s|e?d|ing)$")


def forms(words: list[str], data: Path) -> dict[str, set[str]]:
    """Each word's other inflections among some words, and what projects often corrected it to."""
    known, families = set(words), defaultdict[str, set[str]](set)
    for word in filter(_is_ordinary, words):
        for lemma in _lemmas(word, known):
            families[lemma].add(word)
    found = defaultdict[str, set[str]](set)
    for family in [*families.values(), *(set(each.split()) for each in PARADIGMS.split(";"))]:
        for word in family:
            found[word] |= family - {word}
    for (typed, intended), count in _mistaken(data).items():
        found[typed] |= {intended} if count > 1 else set()
    return {word: others for word, others in found.items() if others}


def _lemmas(word: str, known: set[str]) -> Iterator[str]:
    """With their parts of speech. A verb of the trade, such as `serialize`, may not be in WordNet."""
    if word in NO_FORMS:
        return
    lemmas = [(each, part) for part in "nv" for each in wordnet._morphy(word, part)]
    yield from (f"{each} {part}" for each, part in lemmas if len(each) > 2 or part == "v")
    if word.endswith("'s") and wordnet.synsets(word[:-2], "n"):
        yield f"{word[:-2]} n"
    elif not lemmas and len(stem := _ENDING.sub("", word)) > 3:
        yield from (f"{each} -" for each in {word, stem, stem + "e"} & known)


def costs(forms: dict[str, set[str]], data: Path) -> dict[str, dict[str, float]]:
    """For each typed word and rival: -log10 of how often it is written for that, against the usual.

    A pair's rate is shrunk towards that of its alternation, such as `-s` for no ending, and that
    towards the rate of all.
    """
    mistaken = _mistaken(data)
    uses = Counter(_WORD.findall(fold("".join(each.prose for each in documents(data, "train")))))
    pairs = [(typed, meant) for typed in forms for meant in forms[typed]]
    made, chances = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for pair in pairs:
        made[_alternation(*pair)] += mistaken[pair]
        chances[_alternation(*pair)] += uses[pair[1]]
    usual, found = made.total() / chances.total(), defaultdict[str, dict[str, float]](dict)
    for typed, meant in sorted(pairs):
        kind = _alternation(typed, meant)
        rate = _shrunk(
            mistaken[typed, meant], uses[meant], _shrunk(made[kind], chances[kind], usual)
        )
        found[typed][meant] = round(math.log10(usual / rate), 1)
    return found


def _shrunk(count: int, chances: int, prior: float) -> float:
    """The mean of a rate's posterior, under a gamma prior."""
    return (count + SHAPE) / (chances + SHAPE / prior)


def _alternation(typed: str, meant: str) -> tuple[str, str]:
    """Their endings, or both words if they have no stem in common."""
    if len(commonprefix([typed, meant])) < 3:  # noqa: RUF071 (these are words)
        return typed, meant
    return _INFLECTION.search(typed)[0], _INFLECTION.search(meant)[0]


def table(words: list[str], forms: dict[str, set[str]], corpus: Corpus) -> np.ndarray:
    """For each symbol, the commonest that the corrector may weigh against it, and then NO_WORD."""
    source = Candidates(English(lmkit.load(), None), None, allow_offensive=False)
    symbols = {word: symbol for symbol, word in enumerate(words, FIRST_KNOWN)}
    rivals = defaultdict[int, set[int]](set)
    for word in filter(source.lexicon.number, words):
        near = np.frombuffer(source.of(word), OPTION)[1:]
        others = set(
            source.lexicon.words.words.pick(near["entry"][near["words"] * near["is_real"] == 1])
        )
        for other in (others | forms.get(word, set())) & symbols.keys():
            rivals[symbols[word]].add(symbols[other])
            rivals[symbols[other]].add(symbols[word])
    counts = np.bincount(corpus.symbols, minlength=FIRST_KNOWN + len(words))
    found = np.full((len(counts), MOST_RIVALS + 1), NO_WORD)
    for symbol, others in rivals.items():
        commonest = sorted(others, key=lambda each: -counts[each])[:MOST_RIVALS]
        found[symbol, : len(commonest)] = commonest
    return found


def _mistaken(data: Path) -> Counter[tuple[str, str]]:
    """How often projects corrected one right word to another."""
    pairs = (
        (each["typed"].lower(), each["intended"].lower()) for each in typo_records(data, "train")
    )
    return Counter(pair for pair in pairs if all(map(_is_ordinary, pair)))


def _is_ordinary(word: str) -> bool:
    return _flags(word) & (LISTED | PROPER | REGIONAL | OFFENSIVE) == LISTED


def _flags(word: str) -> int:
    dictionary = english_dictionary()
    return int(dictionary.flags[dictionary.words.encode(word)[1]])
