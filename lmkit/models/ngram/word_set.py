"""The set-of-words model: each word is in a sentence or not, whatever the others do."""

from lmkit.counts.table import CountTable
from lmkit.engine.chain.backoff import BackoffTable
from lmkit.engine.plate import Plate
from lmkit.models.language_model import LanguageModel
from lmkit.models.ngram.model import NgramModel, Recipe
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.text.tokens.chunks import END, START
from lmkit.text.tokens.tokenizer import Tokenizer
from lmkit.text.tokens.vocabulary import Vocabulary


class WordSet(NgramModel):
    """Its counts are of the sentences that hold each word.

    A set has no places, so the bag of words of the same counts answers questions about them.
    """

    kind = "set"
    needs_counts = True
    score = LanguageModel.score

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        table: BackoffTable,
        counts: CountTable,
        recipe: Recipe,
    ) -> None:
        super().__init__(vocabulary, tokenizer, table, counts, recipe)
        holding = counts.level(1)
        presence = (holding + 1.0) / (holding[START] + 2.0)  # Laplace's rule of succession
        presence[[START, END]] = 1
        self.network = Plate(presence, vocabulary, START)

    def _save_arpa(self, path: Location) -> None:
        raise LmkitError(
            "ARPA cannot hold a set-of-words model; save it under a name like notes.lm"
        )
