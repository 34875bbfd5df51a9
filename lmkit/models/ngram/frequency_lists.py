"""Bag-of-words models of many languages, from the lists of Robyn Speer's `wordfreq`."""

from collections import defaultdict
from functools import cached_property
from itertools import islice, product

import numpy as np

from lmkit.engine.chain.backoff import BackoffTable
from lmkit.engine.chain.trie import Trie
from lmkit.formats.cache import cached
from lmkit.formats.model_file import Contents
from lmkit.models.new_words import LetterModel
from lmkit.models.ngram.english import TOKENIZER
from lmkit.models.ngram.model import NgramModel, Recipe
from lmkit.runtime.errors import needing
from lmkit.text.tokens.vocabulary import Vocabulary

# Those that pass the test of docs/benchmarks.md. wordfreq has more.
_LISTS = """
    arabic:ar catalan:ca danish:da dutch:nl filipino:fil finnish:fi french:fr german:de greek:el
    hindi:hi indonesian:id italian:it latvian:lv macedonian:mk norwegian:nb polish:pl
    portuguese:pt romanian:ro russian:ru serbocroatian:sh slovenian:sl spanish:es swedish:sv
    ukrainian:uk vietnamese:vi
"""
CODES = dict(each.split(":") for each in _LISTS.split())
MOST_WORDS = 300_000
SENTENCE = 15  # words; a list does not say where sentences end
WITH_ESZETT = {"de"}  # the lists that were folded from a spelling with `ß`
ESZETT = 1 / 3  # the odds that `ss` stands for it there


class FrequencyList(NgramModel):
    """The model of one of `CODES`, whose `name` is the key to all that is cached of it."""

    name = ""

    @cached_property
    def letters(self) -> LetterModel:
        make = lambda: super(FrequencyList, self).letters.to_contents()  # noqa: E731
        what = f"the letters of {self.name}"
        return cached(f"{self.name}-letters", what, make, LetterModel.from_contents)


def load(name: str) -> FrequencyList:
    model = cached(name, f"the model {name}", lambda: _built(name), FrequencyList.from_contents)
    model.name = name
    return model


def unfolded(word: str) -> list[str]:
    """The first few spellings that fold as this one does: `masse` and `maße`."""
    first, *rest = word.replace("ß", "ss").split("ss")
    choices = islice(product(*(("ss" + each, "ß" + each) for each in rest)), 8)
    return [first + "".join(each) for each in choices]


def _built(name: str) -> Contents:
    with needing("wordfreq", extra="languages"):
        import wordfreq

    chances = defaultdict[str, float](float)
    for centibels, words in enumerate(wordfreq.get_frequency_list(CODES[name])):
        if len(chances) >= MOST_WORDS:
            break
        # Folding took away the final form of sigma.
        lines = TOKENIZER.fold("\n".join([*words, ""])).replace("σ\n", "ς\n")
        for word in set(lines.split()).intersection(TOKENIZER.cut(lines)):
            chances[word] += 10 ** (-centibels / 100)
    if CODES[name] in WITH_ESZETT:
        for word in [each for each in chances if "ss" in each]:
            odds = {form: ESZETT ** form.count("ß") for form in unfolded(word)}
            scale = chances[word] / sum(odds.values())
            chances |= {form: scale * each for form, each in odds.items()}
    words = sorted(chances)
    listed = np.array([chances[word] for word in words])
    unigrams = np.concatenate([[1 - listed.sum(), 0, 1 / SENTENCE], listed])
    size = len(unigrams)
    trie = Trie.of([size], [np.append(0, np.arange(size))], [np.array([size])])
    table = BackoffTable.of(trie, np.append(1, unigrams / unigrams.sum()), np.ones(1))
    recipe = Recipe(fixed_vocabulary=True, has_list=True)
    return NgramModel(Vocabulary.of(words), TOKENIZER, table, None, recipe).to_contents()
