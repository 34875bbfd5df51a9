"""Describes a rare word: its spelling, its use here and elsewhere, and what it may stand for."""

from os.path import commonprefix

import numpy as np

from lmkit.channel.lexicon.dictionary import english_dictionary
from lmkit.channel.lexicon.language import Language
from lmkit.channel.lexicon.words import LISTED, OBSCURE, PROPER
from lmkit.engine.chain.network import ProductPlan
from lmkit.proofing.words import cutting
from lmkit.proofing.words.rivals import NO_RIVAL, Frequencies, Rivals
from lmkit.proofing.words.tally import Tally
from lmkit.text.tokens.chunks import START, UNKNOWN

SHORTEST = 3  # letters of a slip
REACH = 12.5  # the score of a rival, or the surprisal of a phrase, past which it explains nothing
PHRASE = 5.5  # the surprisal up to which two words are a set phrase, as `at least` is
MISSING_SPACE = 2.5  # its cost, beside those of edits
_LOOKS = {
    "capital": cutting.CAPITAL,
    "upper": cutting.UPPER,
    "joined": cutting.JOINED,
    "numbered": cutting.NUMBERED,
    "in_phrase": cutting.IN_PHRASE,
    "broken": cutting.BROKEN,
}
_VOWELS = frozenset("aeiouy")

Features = dict[str, np.ndarray]


def describe(
    tally: Tally, texts: int, english: Language
) -> tuple[list[str], list[list[str]], Features]:
    """The words of the first texts that may be slips, their likeliest meanings and their features."""
    is_used = tally.mean(tally.text < texts) > 0
    lengths = tally.words.stops - tally.words.starts
    chosen = np.flatnonzero(is_used & ~tally.is_term & (lengths >= SHORTEST))
    if not (typed := list(tally.words.pick(chosen))):
        return [], [], {}
    frequencies = Frequencies(tally)
    rivals = Rivals.of(typed, english, frequencies)
    phrases, surprisals = _phrases(typed, english)
    near = np.flatnonzero((rivals.score[:, 0] < REACH) | (surprisals < PHRASE))
    if not (typed := [typed[i] for i in near]):
        return [], [], {}
    rivals, surprisals = Rivals(*(each[near] for each in rivals)), surprisals[near]
    features = {name: values[chosen[near]] for name, values in _use(tally).items()}
    features |= _spelling(typed, english, frequencies) | _rivalry(typed, rivals, frequencies)
    features["phrase"] = np.minimum(surprisals, 9)
    meanings = [
        _meanings([*words, phrases[i]], [*scores, surprisal + MISSING_SPACE])
        for i, surprisal, words, scores in zip(
            near, surprisals.tolist(), rivals.words.tolist(), rivals.score.tolist(), strict=True
        )
    ]
    return typed, meanings, features


def _meanings(words: list[str], scores: list[float]) -> list[str]:
    """Those that are at least a tenth as likely as the best."""
    ranked = sorted(zip(scores, words, strict=True))
    return list(dict.fromkeys(word for score, word in ranked if score <= ranked[0][0] + 1))[:3]


def _use(tally: Tally) -> Features:
    usage, entry, looks = tally.usage, tally.entry, tally.uses["looks"]
    pairs = np.unique(tally.text * len(tally.words) + tally.word)
    return {
        "uses": np.log10(np.maximum(tally.counts, 1)),
        "texts": np.log10(1 + np.bincount(pairs % len(tally.words), minlength=len(tally.words))),
        "project": np.full(len(entry), np.clip(np.log10(tally.size), 2, 6.5)),
        **{name: tally.mean(looks & bit > 0) for name, bit in _LOOKS.items()},
        "plain": tally.mean(looks & sum(_LOOKS.values()) == cutting.IN_PHRASE) > 0,
        "foreigners": tally.mean(tally.foreigners),
        "strangers": tally.mean(tally.strangers),
        "foreign_share": np.log10(tally.mean(tally.foreign_share) + 0.003),
        "spread": usage.spread[entry],
        "abroad": usage.abroad[entry],
    }


def _spelling(typed: list[str], english: Language, frequencies: Frequencies) -> Features:
    """What the word is worth in itself: as a dictionary's, a new one, a form or a compound."""
    dictionary = english_dictionary()
    number, length = dictionary.words.look_up(typed), np.array(list(map(len, typed)))
    flags = dictionary.flags[number]

    bases = [english.morphology.bases(word) for word in typed]
    owners = np.repeat(np.arange(len(typed)), list(map(len, bases)))
    reliability = np.array([value for each in bases for value in each.values()])
    base_surprisal = frequencies.of([base for each in bases for base in each])[-1]

    halves = [(word[:cut], word[cut:]) for word in typed for cut in range(1, len(word))]
    left, right = (frequencies.of(list(each))[-1] for each in zip(*halves, strict=True))
    firsts = np.cumsum(length - 1) - (length - 1)
    cut = np.arange(len(halves)) - np.repeat(firsts, length - 1) + 1
    is_even = (cut > 1) & (cut < np.repeat(length, length - 1) - 1)
    prefix = np.array([english.morphology.prefixes.get(start, 0) for start, _ in halves])
    return {
        "length": np.minimum(length, 12),
        "short": np.maximum(6 - length, 0),
        "letters": np.array(list(map(english.letters.score, typed))) / (length + 1),
        "attested": np.where(number > 0, 10 - dictionary.surprisal[number], 0),
        "suspicion": np.where(number > 0, dictionary.suspicion[number], 0),
        "listed": flags & LISTED > 0,
        "obscure": flags & OBSCURE > 0,
        "proper": flags & PROPER > 0,
        "inflected": np.log10(
            0.01 + np.bincount(owners, reliability * (base_surprisal < 6.5), len(typed))
        ),
        "prefixed": np.log10(1e-4 + np.maximum.reduceat(prefix * (right < 6), firsts)),
        "compound": np.minimum.reduceat(np.where(is_even, np.maximum(left, right), 9), firsts),
        "compound_sum": np.minimum.reduceat(np.where(is_even, left + right, 18), firsts),
        "letter_before": right[firsts],
        "letter_after": left[firsts + length - 2],
    }


def _rivalry(typed: list[str], rivals: Rivals, frequencies: Frequencies) -> Features:
    """The likeliest rival, and how the word differs from it."""
    is_found = rivals.cost[:, 0] < NO_RIVAL
    best = np.where(is_found, rivals.words[:, 0], "-").tolist()
    in_english, in_code, uses, surprisal = frequencies.of(best)
    others = rivals.words != rivals.words[:, :1]
    edits = [_edit(*pair) for pair in zip(typed, best, strict=True)]
    return {
        "cost": np.minimum(rivals.cost[:, 0], 7),
        "rival_in_english": in_english,
        "rival_in_code": in_code,
        "rival_uses": np.log10(1 + uses),
        "rival_surprisal": surprisal,
        "runner_up": np.min(rivals.score, 1, where=others, initial=14),
        **{name: np.array([each[name] for each in edits]) for name in edits[0]},
    }


def _edit(typed: str, meant: str) -> dict[str, int]:
    start = len(commonprefix([typed, meant]))  # noqa: RUF071 (these are words)
    end = len(commonprefix([typed[start:][::-1], meant[start:][::-1]]))  # noqa: RUF071
    added, dropped = typed[start : len(typed) - end], meant[start : len(meant) - end]
    changed = set(added + dropped)
    return {
        "added": min(len(added), 3),
        "dropped": min(len(dropped), 3),
        "longer": max(min(len(added) - len(dropped), 2), -2),
        "same_start": min(start, 3),
        "same_end": min(end, 4),
        "at_start": not start,
        "at_end": not end,
        "cut_short": not (end or added),
        "swap": len(added) == 2 and added == dropped[::-1],
        "far": max(len(added), len(dropped)) > 1 and sorted(added) != sorted(dropped),
        "doubling": changed == {typed[start - 1 : start]} and not (added and dropped),
        "vowels": changed <= _VOWELS,
        "vowel_dropped": changed <= _VOWELS and not added,
        "apostrophe": "'" in dropped,
    }


def _phrases(typed: list[str], english: Language) -> tuple[list[str], np.ndarray]:
    """For each word the likeliest two that it may be run together from, and their surprisal."""
    lexicon = english.lexicon
    halves = [(word[:cut], word[cut:]) for word in typed for cut in range(1, len(word))]
    left, right = (
        lexicon.columns.token[lexicon.words.look_up(each)] for each in zip(*halves, strict=True)
    )
    pairs = np.flatnonzero((left != UNKNOWN) & (right != UNKNOWN))
    tokens = np.column_stack([np.full(len(pairs), UNKNOWN), left[pairs], right[pairs]])
    tokens = np.append(START, tokens).astype(np.int32)
    chances = ProductPlan(english.model.chain, tokens).factors()[0][1:].reshape(-1, 3)
    surprisals = english.surprisal[left[pairs]] - np.log10(chances[:, 2] + 1e-30)
    owners = np.repeat(np.arange(len(typed)), [len(word) - 1 for word in typed])[pairs]
    phrases, least = [""] * len(typed), np.full(len(typed), 2 * NO_RIVAL)
    for owner, pair, surprisal in zip(owners, pairs, surprisals.tolist(), strict=True):
        if surprisal < least[owner]:
            phrases[owner], least[owner] = " ".join(halves[pair]), surprisal
    return phrases, least
