"""Rebuilds corpora/english-context.gz, the network, and corpora/english-slips.xz.

Usage, in scripts/: python -m context DATA WORK. It needs the extras `build` and `neural`, NLTK's
wordnet, and Debian 12, whose manuals it downloads into WORK. It takes an hour and a half of
one core, or far longer if that has no bfloat16, in which Muon works.
Afterwards raise RECIPE in formats/cache.py, and fit the corrector's weights again.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from context import articles, examples, rivals, texts, training
from lmkit.channel.context.english import NETWORK, SLIPS
from lmkit.formats import model_file
from lmkit.formats.model_file import Contents
from lmkit.text.tokens.chunks import FIRST_WORD
from lmkit.text.tokens.vocabulary import Vocabulary

CORPORA = Path(__file__).resolve().parents[2] / "corpora"


def main(data: Path, work: Path) -> None:
    blocks = texts.read(data, work)
    words = examples.vocabulary(blocks)
    forms = rivals.forms(words, data)
    model_file.write(CORPORA / SLIPS, slips(blocks, rivals.costs(forms, data)))
    corpus = examples.corpus(blocks, words)
    torch.manual_seed(0)
    network = training.Network(words)
    training.train(network, training.Batches(corpus, rivals.table(words, forms, corpus), network))
    model_file.write(CORPORA / NETWORK, network.to_contents(words))


def slips(blocks: list[texts.Block], costs: dict[str, dict[str, float]]) -> Contents:
    listed = Vocabulary.of(list(costs), list(map(" ".join, costs.values())))
    arrays = {
        "first": np.cumsum([0] * (FIRST_WORD + 1) + list(map(len, costs.values()))),
        "costs": np.array([cost for each in costs.values() for cost in each.values()], np.float32),
    }
    return Contents.join(
        rivals=Contents({}, listed.to_arrays() | arrays),
        articles=Contents({}, {"weights": articles.weights(blocks)}),
        words=Contents({"small_words": rivals.SMALL_WORDS, "capitals": rivals.CAPITALS}, {}),
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
