"""English, where a dictionary joins the model's words; and which languages a model has."""

import math
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lmkit.channel.lexicon.dictionary import english_dictionary
from lmkit.channel.lexicon.edit_model import EditModel
from lmkit.channel.lexicon.language import (
    LOAN_SHARE,
    Attested,
    Language,
    common_words,
    token_surprisals,
    word_tokens,
)
from lmkit.channel.lexicon.listed import Listed
from lmkit.channel.lexicon.morphology import Morphology
from lmkit.channel.lexicon.search import RuleTable
from lmkit.channel.lexicon.words import (
    LISTED,
    NEAR,
    OBSCURE,
    OFFENSIVE,
    PROPER,
    REGIONAL,
    WITHHELD,
    Columns,
    Lexicon,
    flags_of_form,
)
from lmkit.formats.cache import cached, shipped
from lmkit.formats.model_file import Contents
from lmkit.models.new_words import LetterModel, english_letters
from lmkit.models.ngram.frequency_lists import FrequencyList
from lmkit.models.ngram.model import NgramModel, require_model
from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.chunks import UNKNOWN
from lmkit.text.tokens.hunspell import Hunspell
from lmkit.text.tokens.word_list import offensive

LEXICON_TABLES = "english-lexicon-tables.xz"
BRITISH_SHARE = 0.3  # of an American word's contexts, which its British spelling borrows
# Of a text's words of over three letters, ordinary English ones are half in a list of products, and
# a fifth in French. Shorter words are alike by chance.
COVERAGE = 0.35
FOREIGN = 0.2  # the share of other languages' small words from which a text is not English
QUOTED = 0.03  # up to this share of a text, English is only quoted in it
SUSPECT = -1.7  # the log10 odds of a typo, above which a rare word is in doubt
CLITICS = "'s", "'d", "'ll", "'re", "'ve"
_BRAND_START = re.compile(r"[A-Za-z][a-z]*(?<![A-Z])[A-Z](?=[a-z]{2})").match
_ISE = re.compile(r"(?<=\w{4})is(?=(?:e[drs]?|ers|ing|ations?|able)$)")


class English(Language):
    """Only the built-in model's lexicon is kept in the cache, as a user's words are private."""

    name, column, code = "english", "english", "en"
    novelty = 0.0  # the weights hold it: with a dictionary, it does not depend on the model
    _has_dotless_i = False

    @cached_property
    def letters(self) -> LetterModel:
        return english_letters()

    @cached_property
    def morphology(self) -> Morphology:
        return english_dictionary().morphology

    @cached_property
    def brand_starts(self) -> tuple[str, ...]:
        """A word that English lacks, such as `getName`, is an identifier however it is spelled."""
        words = [] if self.model.is_built_in else filter(self.attested, self._tokens)
        forms = self._forms(np.array([self._tokens[word] for word in words], int))
        return tuple({found[0] for form in forms if (found := _BRAND_START(form))})

    def attested(self, word: str) -> Attested | None:
        words, flags, surprisal, suspicion, *_ = english_dictionary()
        if not (number := words.encode(word)[1]):
            return None
        return Attested(
            surprisal[number], suspicion[number], flags[number] & (LISTED | OBSCURE) > 0
        )

    def is_right(self, number: int, is_lower: bool) -> bool:
        """A rare word is as often a typo of a common one, unless the user's own text has it."""
        token, _, _, flags = self.lexicon.fields(number)
        is_rare = flags & (OBSCURE | REGIONAL | OFFENSIVE) == OBSCURE
        if is_rare and (self.model.is_built_in or token == UNKNOWN):
            attested = self.attested(self.lexicon.words[number])
            if (is_lower and flags & PROPER) or (attested and attested.suspicion > SUSPECT):
                return False
        return bool(flags & LISTED) or super().is_right(number, is_lower)

    def adopt(self, dictionaries: Sequence[Hunspell]) -> None:
        """It has its own, to which those only add."""

    def is_foreign(self, word: str) -> bool:
        return not word.isascii()

    def is_variant(self, word: str) -> bool:
        """Any word in `-ize` may be spelled with `-ise`, though lists lack the newer ones."""
        twin = _ISE.sub("iz", word)
        number = self.lexicon.number(twin) if twin != word else 0
        return bool(number) and not self.lexicon.flags(number) & WITHHELD

    def is_obscene(self, word: str) -> bool:
        return bool(offensive()(word))

    def stem_of(self, word: str) -> slice:
        return slice(word.rindex("'") if word.endswith(CLITICS) else None)

    def _lexicon(self) -> Lexicon:
        if not self.model.is_built_in or self.edits:
            return self.with_dictionary()
        make = lambda: self.with_dictionary(shipped(LEXICON_TABLES)).to_contents()  # noqa: E731
        return cached("lexicon", "the English lexicon", make, Lexicon.from_contents)

    def with_dictionary(self, ahead: Contents | None = None) -> Lexicon:
        """`ahead` holds what would take long to work out, or need compiling: see `scripts/english`."""
        dictionary, own = english_dictionary(), sorted(self._tokens)
        listed = list(dictionary.words.words.pick(np.flatnonzero(dictionary.flags & LISTED)))
        words = list(dict.fromkeys(sorted(listed + own)))
        number = ahead.arrays["steps"].cumsum() if ahead else dictionary.words.look_up(words)
        flags, forms = dictionary.flags[number], list(dictionary.words.forms.pick(number))

        # A model's word keeps its form unless that is plain: it may only have opened sentences.
        places = np.searchsorted(np.array(words, object), np.array(own, object))
        token = np.full(len(words), UNKNOWN)
        token[places] = [self._tokens[word] for word in own]
        for place, word, form in zip(places.tolist(), own, self._forms(token[places]), strict=True):
            if not flags[place] & LISTED:
                flags[place] = flags_of_form(word, form) | OFFENSIVE * self.is_obscene(word)
            if not flags[place] & LISTED or form[1:] != word[1:]:
                forms[place] = form
        is_unlisted, is_loan = flags & LISTED == 0, ~self.native[token] & (token != UNKNOWN)
        flags[is_unlisted & (is_loan | self.model.is_built_in)] |= WITHHELD

        rarest = np.quantile(self.surprisal[token[places]], 0.9)
        surprisal = self.surprisal[token] - is_loan * math.log10(LOAN_SHARE)
        surprisal[token == UNKNOWN] = np.maximum(dictionary.surprisal[number], rarest)[
            token == UNKNOWN
        ]
        token_of = np.zeros(len(dictionary.words), np.int64)
        token_of[number[number > 0]] = token[number > 0]
        american = token_of[dictionary.american[number]]
        borrowed = self.surprisal[american] - math.log10(BRITISH_SHARE)
        borrows = (american > 0) & (borrowed < surprisal)
        token = np.where(borrows, american, token)
        surprisal = np.where(borrows, borrowed, surprisal)

        share = 10 ** (self.surprisal[token] - surprisal)
        columns = Columns(token, share, surprisal, flags, dictionary.sound[number])
        rules = self.edits and RuleTable.of(self.edits.for_alphabet(set("".join(words))))
        return Lexicon.of(words, forms, columns, rules or dictionary.rules, ahead)

    def _is_misspelling(self, number: int) -> bool:
        """An unlisted word is one, if a near word or phrase is far commoner in the training text."""
        word, (token, _, _, flags) = self.lexicon.words[number], self.lexicon.fields(number)
        if flags & (LISTED | WITHHELD) or ((seen := self.attested(word)) and seen.suspicion < -1):
            return False
        surprisal = self._counted_surprisal(number)
        # The more often a word is written, the more it must be outnumbered to pass for a slip.
        least = 0.6 + 0.4 * (0 if self._counts is None else math.log10(max(self._counts[token], 1)))
        pieces = self.lexicon.pieces(word)
        return bool(pieces and surprisal > sum(map(self._counted_surprisal, pieces)) - 1.5) or any(
            surprisal - self._counted_surprisal(other) > max(least, cost - 2)
            for _, other, cost in self.lexicon.similar(word, NEAR, 4)
        )


def languages_of(model: NgramModel, edits: EditModel | None = None) -> list[Language]:
    """English, another, or for a mixed model both."""
    if require_model(model).tokenizer.unit != "word":
        raise LmkitError(
            f"a model of {model.tokenizer.unit}s knows no words to offer; train one of words"
        )
    if not isinstance(edits, EditModel | None):
        raise LmkitError(f"expected edits from EditModel.load or .train, not {edits!r:.60}")
    if model.is_built_in:
        return [English(model, edits)]
    if isinstance(model, FrequencyList) and model.name:
        return [Listed(model, edits)]
    other = Listed if model.recipe.has_list else Language
    dictionary, tokens = english_dictionary(), word_tokens(model)
    ids, numbers = np.array([*tokens.values()]), dictionary.words.look_up(tokens)
    chance = 10 ** -token_surprisals(model)[ids]
    expected = 10 ** -dictionary.surprisal[numbers] * (numbers > 0)
    is_ordinary = dictionary.flags[numbers] & (LISTED | OBSCURE) == LISTED
    is_common = is_ordinary & (expected > 1e-4)
    has_english = is_common.sum() > 0.9 * np.count_nonzero(dictionary.surprisal < 4)
    # English accounts for about the same fraction of the rate of each of its words.
    fraction = np.median(chance[is_common] / expected[is_common]) if has_english else 0
    has_english = fraction > QUOTED
    if not has_english or is_ordinary[np.argsort(-chance)[:100]].mean() > 0.85:
        is_english = has_english or _is_in_english(list(tokens), chance, is_ordinary)
        return [(English if is_english else other)(model, edits)]

    is_other = np.zeros(len(model.vocabulary), bool)
    is_english = np.ones(len(model.vocabulary), bool)
    is_other[ids] = chance > 10 * fraction * np.maximum(expected, 1e-8)
    is_english[ids] = is_ordinary | ~is_other[ids]
    return [
        English(model, edits, is_english),
        other(model, edits, _with_shared(model, is_other)),
    ]


def _is_in_english(words: list[str], chance: np.ndarray, is_ordinary: np.ndarray) -> bool:
    """For a text without English's small words, such as a list of products."""
    telling = chance * [len(word) > 3 and word.isalpha() for word in words]
    small = {word for code, some in common_words().items() if code != "en" for word in some[:50]}
    foreign = chance @ [word in small and word not in common_words()["en"] for word in words]
    is_covered = telling[is_ordinary].sum() > COVERAGE * telling.sum()
    return bool(is_covered and foreign < FOREIGN * chance.sum())


def languages_of_all(models: Sequence[NgramModel], edits: EditModel | None) -> list[Language]:
    """English comes first, and each has a name of its own."""
    languages = [language for model in models for language in languages_of(model, edits)]
    names = [language.name for language in languages]
    for place, language in enumerate(languages):
        if earlier := names[:place].count(language.name):
            language.name += f" {earlier + 1}"
    return sorted(languages, key=lambda language: not isinstance(language, English))


def _with_shared(model: NgramModel, is_other: np.ndarray) -> np.ndarray:
    """A word such as `in` is the other language's too, if that language's words follow it."""
    trie = model.table.trie
    if trie.order == 1:
        return is_other
    firsts = np.repeat(np.arange(len(is_other)), trie.row_widths(trie.level(1)))
    chances = 10 ** model.table.log10_weights(trie.level(2))[0]
    following = np.bincount(
        firsts, chances * is_other[trie.last_words(trie.level(2))], len(is_other)
    )
    return is_other | (following > 0.05)
