"""Learns how numbers are written: the probability of each short run of digits, given its length."""

import re

import numpy as np

import lmkit
from english.texts import Corpus
from lmkit.formats.model_file import Contents
from lmkit.models.new_words import LONGEST_RUN


def table(corpus: Corpus) -> Contents:
    """A text counts a run once, or one document's favourite number would pass for common."""
    texts = [*corpus.everyday, *corpus.documents]
    runs = [run for text in texts for run in sorted(set(re.findall("[0-9]+", text)))]
    log10 = np.zeros(2 * 10**LONGEST_RUN, np.float32)
    for length in range(1, LONGEST_RUN + 1):
        seen = [[run] for run in runs if len(run) == length]
        model = lmkit.train(seen, unit="letter", order=length + 1, smoothing="witten-bell")
        scores = model.score_lines(f"{number:0{length}}" for number in range(10**length))
        log10[10**length : 2 * 10**length] = scores - np.log10(np.sum(10**scores))
    return Contents({}, {"log10": log10})
