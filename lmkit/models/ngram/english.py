"""The built-in English model, which ships packed. `scripts/english` builds it."""

from lmkit.formats.cache import cached, shipped
from lmkit.formats.model_file import Contents
from lmkit.formats.ngram.packed import unpack
from lmkit.models.ngram.model import NgramModel, Recipe
from lmkit.text.tokens.tokenizer import Tokenizer
from lmkit.text.tokens.vocabulary import Vocabulary

NAME = "english"
FILE = "english-model.xz"
TOKENIZER = Tokenizer("shapes")


def load() -> NgramModel:
    model = cached(NAME, "the built-in English model", _unpacked, NgramModel.from_contents)
    model.is_built_in = True
    return model


def _unpacked() -> Contents:
    arrays = shipped(FILE).arrays
    vocabulary, recipe = Vocabulary.from_arrays(arrays), Recipe(fixed_vocabulary=True)
    return NgramModel(vocabulary, TOKENIZER, unpack(arrays), None, recipe).to_contents()
