"""What may be rewritten with no one asked. A report costs a glance, and a wrong edit costs trust.

It is a lower-case non-word that is a slip in itself too, one word for one, with no rival, in prose
of the model's language that is the user's own and that no program reads. All else is reported and left.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import numpy as np

from lmkit.channel.corrector.corrector import Corrector
from lmkit.channel.corrector.decision import Finding
from lmkit.channel.lexicon.usage import spread_of
from lmkit.proofing.documents import Document
from lmkit.proofing.evidence import Evidence

CERTAIN = 0.6  # the default confidence of a rewrite
UNRIVALLED = 0.93  # the edit's probability, given that the word is wrong
MOST_FOREIGN = 0.2  # of a file's words

_LOWER_CASE_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?").fullmatch
_QUOTATION_MARKS = frozenset("\"'‘’“”«»")
_HEADER = 2000  # characters
_GENERATED = re.compile(
    r"(?i)@generated|\bdo not (?:edit|modify)\b|\bauto(?:matically)?[- ]?generated\b"
    r"|\b(?:file|code|page) (?:is |was |has been )?generated\b|\bgenerated automatically\b"
).search
_LICENCE = re.compile(r"(?i)(?<![a-z])(?:(?:un)?licen[cs]es?|copying|copyright|notice|patents)\b")


@dataclass
class Policy:
    """For one file of a project."""

    document: Document
    corrector: Corrector
    evidence: Evidence

    def allows(self, finding: Finding) -> bool:
        return (
            finding.is_sure(self.corrector.confidence)
            and not finding.is_real
            and _is_lower_case_word(finding.original)
            and _is_lower_case_word(finding.guesses[0].text)
            and self._is_slip(finding)
            and self._has_no_rival(finding)
            and self._stands_free(finding)
            and finding.original not in self.evidence.code
            and self.is_own
            and self._shares[-1] <= MOST_FOREIGN
        )

    @cached_property
    def is_own(self) -> bool:
        """A generated file would lose the edit, and a licence is someone else's words."""
        file = self.document.file
        path = PurePath(file.location)
        is_licence = _LICENCE.fullmatch(path.parent.name) or _LICENCE.search(path.name)
        return not (is_licence or _GENERATED(file.text, 0, _HEADER))

    @property
    def _shares(self) -> np.ndarray:
        """A sentence's language is in its posteriors, but a few words say little of it."""
        return self.evidence.shares[self.document.file.location]

    def _stands_free(self, finding: Finding) -> bool:
        """A word that touches a quotation mark may be cited or clipped, as `happenin'` is."""
        prose = self.document.prose.text
        beside = prose[finding.start - 1 : finding.start] + prose[finding.end : finding.end + 1]
        return _QUOTATION_MARKS.isdisjoint(beside)

    def _is_slip(self, finding: Finding) -> bool:
        """Context cannot tell a coinage, such as `commentable`, from a typo."""
        source = self.corrector.sources[self._shares[:-1].argmax()]
        if source.language.code == "en":
            return finding.original in self.evidence.slips
        return not spread_of(finding.original)  # manuals in any language quote `remote` or `curses`

    def _has_no_rival(self, finding: Finding) -> bool:
        """If context hesitates, or spelling favours another word, a reader must choose."""
        first = finding.guesses[0]
        best = [guess.text for guess in self.corrector.candidates(finding.original, 1)]
        is_best = best == [first.text.replace("’", "'")]
        return is_best and first.probability >= UNRIVALLED * finding.doubt


def _is_lower_case_word(text: str) -> bool:
    return text.islower() and bool(_LOWER_CASE_WORD(text))
