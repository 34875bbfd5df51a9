"""Runs the corrector on examples, and collects the choices that it faced."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.spelling_scores import bare
from benchmarks.spelling_sets import Error, Example
from lmkit import Corrector
from lmkit.channel.corrector.evidence.features import KEPT, RATE_FEATURES, feature_matrix, scores
from lmkit.channel.corrector.evidence.proposals import USUAL_RATE
from lmkit.channel.corrector.network import RATES

SETTLED = 1e-6  # a right word in less doubt teaches nothing


class Choice(NamedTuple):
    """The options of one word."""

    features: np.ndarray
    logs: np.ndarray  # of their posteriors
    is_right: np.ndarray
    is_edit: np.ndarray


def in_text(corrector: Corrector, example: Example) -> Iterator[Choice]:
    query = corrector.pose_prose(example.text, example.prose)
    answer, [(rows, places, source, _)] = query.run(), query.by_language
    heads = np.flatnonzero(rows["words"])
    heads = heads[np.argsort(rows["first"][heads], kind="stable")]
    posterior, is_edit = answer[source.language.name][places[heads]], rows["entry"][heads] != KEPT
    firsts, bounds = np.unique(rows["first"][heads], return_index=True)
    if not len(heads):
        return
    totals, doubts = (np.add.reduceat(each, bounds) for each in (posterior, posterior * is_edit))
    tokens, bounds = query.scanned.tokens, np.append(bounds, len(heads))
    is_wrong = np.zeros(len(example.text) + 1, bool)
    for error in example.errors:
        is_wrong[error.start : error.end] = True
    is_wrong = is_wrong[tokens["start"][firsts]]
    is_open = (np.diff(bounds) > 1) & (totals > 0.5) & (is_wrong | (doubts > SETTLED))
    features, logs = feature_matrix(rows[heads]).copy(), np.log10(posterior + 1e-40)
    rates = _rates_apart(answer["rate"], doubts / (totals + 1e-300))
    features[:, :RATE_FEATURES] *= np.repeat(rates, np.diff(bounds))[:, None]
    for group in np.flatnonzero(is_open):
        some = slice(bounds[group], bounds[group + 1])
        # The essays that have an intended text leave the capitals of both sides as they were.
        is_right = ~is_edit[some] | (rows["capital"][heads[some]] > 0) & bool(example.intended)
        if is_wrong[group]:
            is_right = np.zeros_like(is_right)
            for i, head in enumerate(heads[some]):
                start, end = tokens[firsts[group]]["start"], tokens[rows[head]["last"]]["end"]
                typed = example.text[start:end]
                text = source.text(rows, head, typed) if is_edit[some][i] else typed
                is_right[i] = is_intended(example, start, end, text)
        yield Choice(features[some], logs[some], is_right, is_edit[some])


def is_intended(example: Example, start: int, end: int, text: str) -> bool:
    errors: list[Error] = [each for each in example.errors if each.start < end and start < each.end]
    [(first, last, intended), *_], typed = errors, example.text[start:end]
    if (first, last) == (start, end) and (typed in intended.split() or typed == intended.lower()):
        return text == intended  # a word is missing before it, or only its capital
    before = example.text[errors[0].start : start].rpartition(" ")[2]
    after = example.text[end : errors[-1].end].partition(" ")[0]
    ours, theirs = (
        " ".join(map(bare, each.split()))
        for each in (before + text + after, " ".join(error.intended for error in errors))
    )
    return f" {ours} " in f" {theirs} "


def _rates_apart(posterior: np.ndarray, doubts: np.ndarray) -> np.ndarray:
    """log10 of the error rate that the rest of the text shows, without each word's own evidence."""
    doubt, mean = doubts[:, None], np.full(len(doubts), posterior @ RATES)
    for _ in range(6):
        apart = posterior / (1 - doubt + doubt * RATES / mean[:, None])
        mean = apart @ RATES / apart.sum(axis=1)
    return np.log10(mean / USUAL_RATE)


def alone(corrector: Corrector, typed: str, intended: str) -> Iterator[Choice]:
    [source] = corrector.sources
    rows = source.alone(typed, 15)
    if len(heads := np.flatnonzero(rows["words"])) > 1:
        joint = scores(rows, corrector.weights["alone"].vector) - rows["surprisal_of_token"]
        is_right = np.array(
            [source.text(rows, i, typed).lower() == intended.lower() for i in heads]
        )
        logs = np.add.reduceat(joint, heads)
        yield Choice(feature_matrix(rows[heads]).copy(), logs - logs.max(), is_right, heads >= 0)
