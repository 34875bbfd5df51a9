"""Says when a text is mostly in no language of the models, so that silence is not taken for a pass."""

import re
from collections.abc import Iterable

from lmkit.channel.lexicon.language import Language, common_words
from lmkit.models.ngram.frequency_lists import CODES
from lmkit.text.tokens.tokenizer import is_unspaced

MOSTLY = 0.5  # of a text's words
FEWEST_WORDS = 5  # fewer may be a name or a quotation
_NAMES = {code: name for name, code in CODES.items()} | {"en": "english"}
_SAMPLE = 20_000  # characters


def is_foreign(prose: str, share: float) -> bool:
    """`share` is that of its words which are in no language of the models."""
    sample = prose[:_SAMPLE]
    if any(map(is_unspaced, set(sample))):
        letters = list(filter(str.isalpha, sample))
        if sum(map(is_unspaced, letters)) > max(MOSTLY * len(letters), FEWEST_WORDS):
            return True  # Chinese or Thai, in which no words are found to count
    return share > MOSTLY and len(prose.split(maxsplit=FEWEST_WORDS)) >= FEWEST_WORDS


def notice(prose: str, languages: Iterable[Language]) -> str:
    """It names the language, if a tenth of the words are among the commonest of one."""
    words = re.findall(r"\w+", prose[:_SAMPLE].lower())
    counts = {code: sum(map(set(own).__contains__, words)) for code, own in common_words().items()}
    code = max(counts, key=counts.__getitem__)
    advice = "Name its language with -m, or a model that you train on it"
    if counts[code] > len(words) / 10 and code in _NAMES:
        if any(each.code == code for each in languages):
            return "mostly not checked, as too many of its words are unknown."
        advice = f"Give -m {_NAMES[code]}"
    return (
        "mostly not checked, as it seems to be in another language. "
        f"{advice}, or add it to `model` in the settings."
    )
