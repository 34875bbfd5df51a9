"""With `neural`: a second opinion on the words in doubt, as one more likelihood on their options.

The first answer picks the words and their few likeliest options. The neural model reads each option
in its sentence, as that answer would have it. Fitted weights join the two models' scores.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lmkit.channel.corrector.evidence.features import KEPT
from lmkit.channel.corrector.network import RATE, CorrectionQuery, Options
from lmkit.text.prose.mask import OBJECT
from lmkit.text.tokens.word_list import shipped_lines

if TYPE_CHECKING:
    from lmkit.models.neural.model import NeuralModel

FILE = "neural-weights.tsv"
MARGIN = 3.0  # in place of `Corrector.margin`, as the neural model may bring an option from behind
LEAST_DOUBT = 1e-4  # the share of a word's second option
LEAST_SHARE = 1e-4
MOST_OPTIONS = 6
FOLLOWING = 3  # tokens that are read after an option
STRIDE = 32  # tokens; at most two of these are read before one
LONGEST_GAP = 24  # characters of a sign, a number or the like
# An option's calibrated log10 odds are the weighted sum of these.
NAMES = (
    "first",  # log10 of its posterior in the first answer
    "neural",  # log10 of its text's probability
    "channel",  # log10 P(typed | option) at the text's error rate, unless it is `new`
    "new",  # it keeps a non-word
    "edit",
    "split",  # this and the rest are as in `features`
    "merge",
    "form",
    "capital",
    "doubled",
    "dropped",
)
KINDS = "non_word", "real_word"  # of what was typed; each has its own weights
_OBJECTS, _CLOSING = re.compile(f"{OBJECT}+"), re.compile(r" ?[^\w\s]{0,3}")
_START, _END = range(2)  # among the pieces of `Scanned`


class Doubt(NamedTuple):
    """The options that end at one token, likeliest first. The first few have a text to be read."""

    language: int
    heads: np.ndarray  # among the rows of that language
    posteriors: np.ndarray
    is_real: bool
    texts: list[str]


def parse_weights(lines: list[str]) -> np.ndarray:
    """By kind and feature."""
    table = {name: cells for name, *cells in (line.split("\t") for line in lines)}
    return np.array([table[name] for name in NAMES], float).T


@cache
def shipped_weights() -> np.ndarray:
    return parse_weights(shipped_lines(FILE))


class Rescorer(NamedTuple):
    model: "NeuralModel"
    weights: np.ndarray

    def weighed(self, query: CorrectionQuery) -> CorrectionQuery:
        """The same query, with the neural likelihood among its evidence."""
        factors = [np.ones(each.evidence.word.shape) for each in query.evidence[:-1]]
        for doubt, features in self.described(query):
            options = query.by_language[doubt.language]
            # The decision will raise every posterior to that power.
            odds = features @ self.weights[int(doubt.is_real)] / options.weights.inverse_temperature
            logs = odds - features[:, NAMES.index("first")]
            logs = np.append(logs, [logs.min()] * (len(doubt.heads) - len(logs)))  # for the unread
            likelihood = 10 ** (logs - logs.max()).clip(-30)
            # Their total stays, so that it is no evidence on the language or on the next word.
            likelihood *= doubt.posteriors.sum() / (doubt.posteriors @ likelihood)
            factors[doubt.language][options.places[doubt.heads]] = likelihood
        parts = [
            replace(each, evidence=each.evidence._replace(likelihood=each.evidence.likelihood * by))
            for each, by in zip(query.evidence, factors, strict=False)
        ]
        return replace(query, evidence=[*parts, query.evidence[-1]])

    def described(self, query: CorrectionQuery) -> Iterator[tuple[Doubt, np.ndarray]]:
        """Each word in doubt, with a row of features for each option that is read."""
        answer = query.run()
        doubts = [
            doubt
            for language, options in enumerate(query.by_language)
            for doubt in _doubts(query, language, answer[options.source.language.name])
        ]
        for doubt, neural in zip(
            doubts, self.model.compare([d.texts for d in doubts]), strict=True
        ):
            options, heads = query.by_language[doubt.language], doubt.heads[: len(neural)]
            rows, lattices = options.rows[heads], query.evidence[doubt.language].evidence
            channel = np.log10(answer[RATE] @ lattices.likelihood[:, options.places[heads]])
            is_edit = rows["entry"] != KEPT
            is_new = ~is_edit & (not doubt.is_real)
            own = {
                "first": np.log10(doubt.posteriors[: len(neural)]),
                "neural": neural,
                "channel": channel * ~is_new,
                "new": is_new,
                "edit": is_edit & doubt.is_real,
            }
            yield (
                doubt,
                np.column_stack([own[name] if name in own else rows[name] for name in NAMES]),
            )


def _doubts(query: CorrectionQuery, language: int, answer: np.ndarray) -> Iterator[Doubt]:
    options, first_token = query.by_language[language], query.scanned.first_token
    rows, posteriors = options.rows, answer[options.places]
    lasts, heads = rows["last"].tolist(), np.flatnonzero(rows["words"])
    heads = heads[np.lexsort((-posteriors[heads], rows["last"][heads]))]
    by_token = {last: [*some] for last, some in groupby(heads.tolist(), lasts.__getitem__)}
    reading = _Reading(query, options, by_token)
    for token, some in by_token.items():
        shares = posteriors[some]
        # A small total is that of a word in another language, or of one merged with the next.
        if len(some) > 1 and (total := shares.sum()) > 0.3 and shares[1] > LEAST_DOUBT * total:
            sentence = np.searchsorted(first_token, token, "right")
            start, stop = first_token[sentence - 1] + 1, first_token[sentence]
            start += max((token - start) // STRIDE - 1, 0) * STRIDE
            read = some[: min((shares > LEAST_SHARE * total).sum(), MOST_OPTIONS)]
            texts = [
                reading.with_option(head, start, min(token + 1 + FOLLOWING, stop)) for head in read
            ]
            is_real = all(rows[head]["is_real"] for head in some if rows[head]["entry"] == KEPT)
            yield Doubt(language, np.array(some), shares, is_real, texts)


class _Reading:
    """The text with each token's likeliest option, merges apart."""

    def __init__(
        self, query: CorrectionQuery, options: Options, by_token: dict[int, list[int]]
    ) -> None:
        self.query, self.options, self.by_token = query, options, by_token
        self.token = cache(self._token)

    def with_option(self, head: int, start: int, stop: int) -> str:
        """That of the tokens from `start` to `stop`, with one of their options in place."""
        row = self.options.rows[head]
        parts = [
            *(self._gap(i) + self.token(i) for i in range(start, row["first"])),
            self._gap(row["first"]) + self.query.text_of(self.options, head),
            *(self._gap(i) + self.token(i) for i in range(row["last"] + 1, stop)),
        ]
        return " ".join(_OBJECTS.sub("X", "".join(parts)).split())

    def _token(self, i: int) -> str:
        for head in self.by_token.get(i, ()):
            if self.options.rows[head]["first"] == i:
                return self.query.text_of(self.options, head)
        token = self.query.scanned.tokens[i]
        return self.query.prose[token["start"] : token["end"]]

    def _gap(self, i: int) -> str:
        """What lies before a token. One that is only context has no width, so lies in the next gap."""
        (before, token), prose = self.query.scanned.tokens[i - 1 : i + 1], self.query.prose
        if before["piece"] == _START:
            return ""
        if token["piece"] == _END:
            return _CLOSING.match(prose, before["end"])[0]  # type: ignore[index]
        return prose[max(before["end"], token["start"] - LONGEST_GAP) : token["start"]]
