"""Puts slips into clean text, of the kinds that the sets have too few of to fit on."""

import math
import random
import re
from collections.abc import Callable

from benchmarks.spelling_sets import Error, Example
from lmkit.channel.context.english import english_context

MISINFLECTED = 0.1  # the chance of a usual form, which keeps that of the likeliest below 1
_PAIR = re.compile(r"(?<= )(?=((?:[^\W\d_]|')+) (\S+))")
# From a word and the chunk after it: what is typed for both, and where in that the error lies.
Slip = Callable[[str, str, random.Random], tuple[str, Error] | None]


def doubled(word: str, following: str, _: random.Random) -> tuple[str, Error] | None:
    error = Error(len(word) + 1, 2 * len(word) + 1, "")
    return (f"{word} {word} {following}", error) if word.islower() else None


def dropped(word: str, following: str, _: random.Random) -> tuple[str, Error] | None:
    found = word in english_context().small_words and re.match("[A-Za-z']+", following)
    return (following, Error(0, found.end(), f"{word} {found[0]}")) if found else None


def misinflected(word: str, following: str, chance: random.Random) -> tuple[str, Error] | None:
    """Each of its forms is typed about as often as the channel has it."""
    rivals = english_context().rivals
    typed = chance.choice(rivals.of(word)[0].split() or [word])
    meant, costs = rivals.of(typed)
    cost = dict(zip(meant.split(), costs.tolist(), strict=True)).get(word, math.inf)
    is_made = chance.random() < MISINFLECTED * len(meant.split()) * 10**-cost
    return _for(typed, word, following) if is_made and word not in ("a", "an") else None


def wrong_article(word: str, following: str, _: random.Random) -> tuple[str, Error] | None:
    return _for("an" if word == "a" else "a", word, following) if word in ("a", "an") else None


def uncapitalized(word: str, following: str, _: random.Random) -> tuple[str, Error] | None:
    is_open = word.lower() in english_context().capitals and not word.islower()
    return _for(word.lower(), word, following) if is_open else None


def run_together(word: str, following: str, _: random.Random) -> tuple[str, Error] | None:
    error = Error(0, len(word + following), f"{word} {following}")
    return (word + following, error) if following.isalpha() and following.islower() else None


def _for(typed: str, word: str, following: str) -> tuple[str, Error]:
    return f"{typed} {following}", Error(0, len(typed), word)


def with_slips(examples: list[Example], slip: Slip, every: int) -> list[Example]:
    """With one in about so many words."""
    chance, found = random.Random(slip.__name__), []
    for example in examples:
        pairs = list(_PAIR.finditer(example.prose))
        wanted, made = int(len(pairs) / every + chance.random()), {}
        for pair in chance.sample(pairs, len(pairs)) if wanted else ():
            if len(made) < wanted and (typed := slip(*pair.groups(), chance)):
                made[pair.start() // 200] = pair, *typed  # so that they lie apart
        if made:
            found.append(_with(example, [made[place] for place in sorted(made)]))
    return found


def _with(example: Example, slips: list[tuple[re.Match[str], str, Error]]) -> Example:
    text, prose, errors, shift = example.text, example.prose, [], 0
    for pair, typed, error in slips:
        start, end = pair.start() + shift, pair.end(2) + shift
        head = typed[: len(typed) - len(pair[2])]  # the chunk after it may hide code
        text, prose = (each[:start] + head + each[end - len(pair[2]) :] for each in (text, prose))
        errors.append(Error(start + error.start, start + error.end, error.intended))
        shift += len(typed) - (end - start)
    return example._replace(text=text, prose=prose, errors=errors)
