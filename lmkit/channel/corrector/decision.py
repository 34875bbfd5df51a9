"""From the options' posteriors to findings, and from those to edits."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lmkit.channel.corrector.evidence.features import KEPT
from lmkit.channel.corrector.evidence.scanner import LOWER, UPPER
from lmkit.channel.corrector.network import CorrectionQuery, Options
from lmkit.channel.words_in import with_apostrophes_of
from lmkit.display.tables import html_changes
from lmkit.models.language_model import Guess
from lmkit.runtime.kernels import kernel, leaf, signed

REAL_WORD_CONFIDENCE = 0.6  # a word that is right in itself is changed only on strong evidence
LEAST_ALTERNATIVE = 0.01
MOST_GUESSES = 5
NEGLIGIBLE = 2e-4  # a posterior that calibration will not raise to LEAST_ALTERNATIVE
LEAST_DOUBT = 0.005  # before calibration
GIBBERISH = -1.9  # log10 a letter, under the letter model
REGULAR = 0.6  # as the features `inflected` and `prefixed` count


class Finding(NamedTuple):
    """A word, or two, that may be wrong."""

    start: int
    end: int
    original: str
    doubt: float  # the probability that it is wrong
    guesses: list[Guess]
    is_real: bool  # it is right in itself, if perhaps not in its place
    is_unknown: bool  # nothing vouches for it: no list, no rule, no capital and no repetition

    def is_sure(self, confidence: float) -> bool:
        """Whether to make the first guess."""
        least = max(confidence, REAL_WORD_CONFIDENCE if self.is_real else 0)
        return bool(self.guesses) and least <= self.guesses[0].probability > 1 - self.doubt


@dataclass(frozen=True)
class Edit:
    """`original` stands at text[start:end]. `alternatives` are the next likeliest replacements.

    The original is empty where a word is put in, and the replacement where one is taken out.
    """

    start: int
    end: int
    original: str
    replacement: str
    probability: float
    alternatives: tuple[Guess, ...] = ()


@dataclass(frozen=True)
class Unknown:
    """A word that is not known to be right, and that no replacement is sure enough for."""

    start: int
    end: int
    original: str
    alternatives: tuple[Guess, ...] = ()


@dataclass(frozen=True)
class Correction:
    text: str
    edits: list[Edit]
    unknown: list[Unknown]

    def _repr_html_(self) -> str:
        return html_changes(self.text, self.edits)


def corrected(
    text: str, found: list[Finding], confidence: float, held: Container[int] = ()
) -> Correction:
    """A finding whose start is `held` is not made an edit, however sure it is."""
    parts: list[str] = []
    edits, unknown, done = [], [], 0
    for finding in found:
        start, end, original, doubt, guesses, is_real, is_unknown = finding
        if start >= done and start not in held and finding.is_sure(confidence):
            edits.append(_edit(finding))
            parts += text[done:start], guesses[0].text
            done = end
        elif start >= done and not is_real and (is_unknown or doubt > 0.5):
            unknown.append(Unknown(start, end, original, tuple(guesses)))
    return Correction("".join(parts) + text[done:], edits, unknown)


def _edit(finding: Finding) -> Edit:
    """One that only puts a word in replaces nothing."""
    start, end, original, _, guesses, *_ = finding
    if guesses[0].text.endswith(tail := f" {original}"):
        guesses = [
            Guess(each.removesuffix(original), p) for each, p in guesses if each.endswith(tail)
        ]
        end, original = start, ""
    return Edit(start, end, original, *guesses[0], tuple(guesses[1:]))


def ranked(chances: Iterable[tuple[str, float]], total: float, typed: str) -> list[Guess]:
    """Likeliest first. Two lexicons may offer the same text, and capitals may hide a difference."""
    sums: dict[str, float] = {}
    for text, chance in chances:
        sums[text] = sums.get(text, 0) + chance / total
    sums.pop(typed, None)
    return sorted((Guess(text, min(p, 1.0)) for text, p in sums.items()), key=lambda g: -g[1])


class _Choice(NamedTuple):
    posterior: float
    start: int
    end: int
    row: int
    entry: int
    flags: int
    is_real: bool
    is_unknown: bool
    options: Options


def findings(text: str, query: CorrectionQuery, answer: dict[str, np.ndarray]) -> list[Finding]:
    """In the order of the text. One of two words may overlap the next."""
    by_start: dict[int, list[_Choice]] = {}
    for options in query.by_language:
        posteriors = answer[options.source.language.name]
        for fields in _notable(query.scanned.tokens, options.rows, options.places, posteriors):
            by_start.setdefault(fields[1], []).append(_Choice(*fields, options))
    is_typeset = bool(by_start) and text.count("’") > text.count("'")
    found = (_finding(text, query.prose, by_start[start], is_typeset) for start in sorted(by_start))
    return [finding for finding in found if finding]


def _finding(text: str, prose: str, choices: list[_Choice], is_typeset: bool) -> Finding | None:
    edits = [
        choice
        for choice in sorted(choices, key=lambda choice: -choice.posterior)
        if choice.options.source.is_offered(choice.entry, choice.flags)
        and text[choice.start : choice.end]
        == prose[choice.start : choice.end]  # no merge over markup
    ]
    unknown = next((choice for choice in choices if choice.is_unknown), None)
    if not (leader := edits[0] if edits else unknown):
        return None
    power = leader.options.weights.inverse_temperature
    kept = max(1 - sum([choice.posterior for choice in edits]), 0) ** power
    total = kept + sum([choice.posterior**power for choice in edits])
    leader = unknown if unknown and kept > total / 2 else leader
    typed = text[leader.start : leader.end]
    chances = [
        (
            with_apostrophes_of(
                typed, each.options.source.text(each.options.rows, each.row, typed), is_typeset
            ),
            each.posterior**power,
        )
        for each in edits[:MOST_GUESSES]
        if each.end == leader.end and each.posterior**power >= LEAST_ALTERNATIVE * total
    ]
    guesses, doubt = ranked(chances, total, typed), 1 - kept / total
    if not guesses and not unknown:
        return None
    found = Finding(leader.start, leader.end, typed, doubt, guesses, leader.is_real, bool(unknown))
    return found if all(guess.text for guess in guesses) else _with_space(found, text)


def _with_space(finding: Finding, text: str) -> Finding:
    """A word that is taken out takes a space along, but no line's end and no indent."""
    start, end, _, _, guesses, *_ = finding
    after = " " * (text[end : end + 1] == " ")
    before = " " * (not after and text[start - 1] == " " and not text[start - 2].isspace())
    start, end = start - len(before), end + len(after)
    guesses = [Guess(word and before + word + after, chance) for word, chance in guesses]
    return finding._replace(start=start, end=end, original=text[start:end], guesses=guesses)


@kernel
def _notable(
    tokens: np.ndarray, rows: np.ndarray, places: np.ndarray, posteriors: np.ndarray
) -> list[tuple[float, int, int, int, int, int, bool, bool]]:
    """Most of a `_Choice`, for the unknown words and for the edits of words in some doubt."""
    doubts = np.zeros(len(tokens))
    for i, row in enumerate(rows):
        doubts[row.first] += posteriors[places[i]] * (row.words and row.entry != KEPT)
    found = [(0.0, 0, 0, 0, 0, 0, False, False)][:0]
    for i, row in enumerate(rows):
        posterior, first = posteriors[places[i]], tokens[row.first]
        is_unknown = _is_unknown(row, first.case, posterior)
        is_edit = row.words and row.entry != KEPT and posterior > NEGLIGIBLE
        if is_unknown or (is_edit and doubts[row.first] > LEAST_DOUBT):
            span = first.start, tokens[row.last].end
            entry = signed(row.entry), signed(row.flags)
            found.append(
                (posterior, span[0], span[1], i, entry[0], entry[1], row.is_real != 0, is_unknown)
            )
    return found


@leaf
def _is_unknown(kept: Any, case: int, posterior: float) -> bool:
    """A name, a recurring term or a regular form passes, and so does a word of a foreign sentence.

    But gibberish never does.
    """
    if kept.is_real or not kept.length or kept.listed or kept.attested_suspicion < -1:
        return False
    if kept.new and kept.length > 3 and kept.letters < GIBBERISH * (kept.length + 1):
        return case != UPPER
    is_formed = max(kept.inflected, kept.prefixed) > REGULAR
    return bool(posterior > 0.5 and case == LOWER and kept.uses < 3 and not is_formed)
