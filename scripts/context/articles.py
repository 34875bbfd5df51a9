"""Fits the weights that choose between `a` and `an`."""

import math
import re
from collections import Counter

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from context.texts import Block
from lmkit.channel.context.articles import FEATURES, WEIGHTS, features
from lmkit.channel.lexicon.search import code_points

_ARTICLE = re.compile(r"(?<![\w'-])(an?|(?<=^)An?)\s+(?=\S)")
_ONSET = re.compile(r"\S{1,9}")


def weights(blocks: list[Block]) -> np.ndarray:
    """A start counts by the root of its uses, so that rare words have a say."""
    counts = Counter(
        (onset[0], len(found[1]) == 2)
        for text, prose in blocks
        for found in _ARTICLE.finditer(prose)
        if (onset := _ONSET.match(text, found.end()))
    )
    columns = [_features(onset) for onset, _ in counts]
    starts = np.cumsum([0, *map(len, columns)])
    matrix = sparse.csr_matrix(
        (np.ones(starts[-1]), np.concatenate(columns), starts), (len(counts), WEIGHTS)
    )
    uses = np.array([counts[onset, False] + counts[onset, True] for onset, _ in counts])
    regression = LogisticRegression(C=1.0, fit_intercept=False, max_iter=500)
    regression.fit(matrix, [is_an for _, is_an in counts], [*counts.values()] / np.sqrt(uses))
    return ((regression.coef_[0] / math.log(10) * 32).round() / 32).astype(np.float32)


def _features(onset: str) -> np.ndarray:
    found = np.empty(FEATURES, np.int64)
    return found[: features(code_points(onset), 0, found)]
