"""What a project says of its words: one that is in use is right, unless it is a slip.

A word is in use if the project has it outside prose, or often, or if it is a term of other projects.
`words.slips` says which are slips. Those are reported wherever they stand.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lmkit.channel.corrector.corrector import Corrector
from lmkit.channel.corrector.coverage import language_shares
from lmkit.channel.corrector.decision import Finding
from lmkit.channel.corrector.evidence.features import OPTION
from lmkit.channel.corrector.evidence.options import cache_of
from lmkit.channel.corrector.evidence.scanner import Scanned, word_key
from lmkit.channel.corrector.verdicts import REJECTED
from lmkit.channel.lexicon.usage import english_usage
from lmkit.proofing.documents import Document
from lmkit.proofing.report import CODE, MISSPELLED, NAME, PROSE, Problem
from lmkit.proofing.words import slips
from lmkit.proofing.words.cutting import IN_PROSE, JOINED, Words
from lmkit.proofing.words.tally import Tally, Use
from lmkit.runtime.files import Location

OFTEN = 4  # uses
SHORTEST_TERM = 4  # letters; nearly any shorter string is a term somewhere
# By its probability of being a slip, a word in use is right, or is left to its context, or is one.
DOUBTFUL, SLIP = 0.05, 0.3
SLIP_IN_PROSE = 0.45  # there its context has its say too, and finds most of those below
SURE_SLIP = 0.95  # from which its repeats do not speak for it even in its context


class Page(NamedTuple):
    """A document, with its prose cut into tokens and all of it into words."""

    document: Document
    scanned: Scanned
    words: Words
    name: str  # the parts of its path that are checked with it

    @classmethod
    def of(cls, document: Document, corrector: Corrector, name: str = "") -> "Page":
        prose = document.prose.text
        words = Words.of(f"{document.checked}\n{name}", prose)
        return cls(document, corrector.scanner.scan(prose), words, name)


class Evidence:
    """On the words of `pages`, from those and the `others`."""

    def __init__(
        self, corrector: Corrector, pages: Sequence[Page], others: Sequence[Page] = ()
    ) -> None:
        self.corrector, self.pages = corrector, pages
        self.is_english = corrector.languages[0].code == "en"  # no other has its slips and terms
        self.shares: dict[
            Location, np.ndarray
        ] = {}  # of the languages, in each page that was checked
        self.cache = cache_of(page.scanned for page in [*pages, *others])
        tally = Tally([p.words for p in [*pages, *others]], english_usage())
        self.code = tally.outside_prose
        judged = self._judged(tally, len(pages))
        self.slips = _at_least(judged, SLIP)
        self.uses = tally.uses_of(self.slips)
        terms = {word for word in tally.terms() if len(word) >= SHORTEST_TERM and self.is_english}
        in_use = self.code | tally.used(OFTEN) | terms
        self.right = in_use - _at_least(judged, DOUBTFUL).keys()
        for word in _at_least(judged, SURE_SLIP):
            key = np.array([word_key(word)])
            self.cache.add(key, -self.cache.count(key))

    def _judged(self, tally: Tally, texts: int) -> dict[str, slips.Slip]:
        return slips.judge(tally, texts) if self.is_english else {}

    def findings(self, page: Page) -> list[Finding]:
        text, prose = page.document.file.text, page.document.prose.text
        if not page.scanned.tokens["is_word"].any():
            return []
        query = self.corrector.pose_prose(text, prose, self.cache, page.scanned)
        answer = query.run()
        self.shares[page.document.file.location] = language_shares(query, answer)
        return self.unexplained(self.corrector.decide(text, query, answer))

    def unexplained(self, findings: list[Finding]) -> list[Finding]:
        """A real word may be wrong in its place, however much it is used."""
        return [
            each
            for each in findings
            if each.is_real or each.original.lower() not in self.right or self._is_common_slip(each)
        ]

    def _is_common_slip(self, finding: Finding) -> bool:
        """A dictionary rejects it, and the corrector doubts it for all its repeats."""
        sources = self.corrector.sources
        return finding.doubt > REJECTED and any(it.is_rejected(finding.original) for it in sources)

    def slips_in(self, number: int) -> list[Problem]:
        """Each use of one in a page, and then in its name."""
        document, *_, name = self.pages[number]
        return list(self._problems(self.uses[number], self.slips, document.file.text, name))

    def _problems(
        self, uses: Iterable[Use], known: dict[str, slips.Slip], text: str, name: str = ""
    ) -> Iterator[Problem]:
        english, whole = self.corrector.languages[0], f"{text}\n{name}"
        for word, start, end, looks in uses:
            typed, (probability, meanings) = whole[start:end], known[word]
            is_prose = looks & (IN_PROSE | JOINED) == IN_PROSE
            # An identifier cannot have the space of `at least`, or the apostrophe of `don't`.
            fits = meanings[0].isalpha() or not looks & JOINED
            least = max(self.corrector.confidence, SLIP_IN_PROSE * is_prose)
            if fits and probability >= least and not self._is_accepted(typed):
                forms = [english.in_case_of(typed, each) for each in meanings]
                if start > len(text):
                    yield Problem(0, 0, typed, MISSPELLED, forms, NAME)
                else:
                    yield Problem(start, end, typed, MISSPELLED, forms, PROSE if is_prose else CODE)

    def slips_in_part(self, text: str, prose: str, part: slice) -> list[Problem]:
        """In some lines that were edited since. A new word of code is judged by this text alone."""
        if not len((words := Words.of(text[part], prose[part])).rare):
            return []
        tally, known = Tally([words], english_usage()), self.slips
        if new := tally.outside_prose - self.code - tally.terms():
            rest = Words.of(text[: part.start] + text[part.stop :])
            judged = _at_least(self._judged(Tally([words, rest], english_usage()), 1), SLIP)
            known = known | {word: judged[word] for word in new & judged.keys()}
        return list(self._problems(tally.uses_of(known)[0], known, text[part]))

    def _is_accepted(self, typed: str) -> bool:
        """By the model or the user's own words."""
        sources = self.corrector.sources
        return any(np.frombuffer(each.of(typed), OPTION)[0]["is_real"] for each in sources)


def _at_least(judged: dict[str, slips.Slip], probability: float) -> dict[str, slips.Slip]:
    return {word: slip for word, slip in judged.items() if slip.probability >= probability}
