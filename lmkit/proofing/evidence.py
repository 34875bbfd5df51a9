"""What a project's files say of its words: one that it uses often, or as an identifier, is right."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from lmkit.channel.corrector.corrector import Corrector
from lmkit.channel.corrector.decision import Finding
from lmkit.channel.corrector.features import OPTION
from lmkit.channel.corrector.options import cache_of
from lmkit.channel.corrector.scanner import Piece, Scanned, folded, word_key
from lmkit.proofing.documents import Document

OFTEN = 10  # uses, from which a word is right, unless a word one edit away has more
MOST_SLIPS = 5  # how often a project may make the same typo
COMMONER = 10  # and how many times as often it then has the right word
MOST_SURE_SLIPS = 2  # as MOST_SLIPS, for rewriting: `pythonw` recurs beside `python` too


class Page(NamedTuple):
    """A document, cut into tokens."""

    document: Document
    scanned: Scanned

    @classmethod
    def of(cls, document: Document, corrector: Corrector) -> "Page":
        return cls(document, corrector.scanner.scan(document.prose.text))


class Evidence:
    def __init__(
        self, corrector: Corrector, pages: Collection[Page], most_slips: int = MOST_SLIPS
    ) -> None:
        self.corrector = corrector
        self.right = set[str]().union(*(page.document.identifiers for page in pages))
        self.cache = cache = cache_of(page.scanned for page in pages)
        pieces = set[Piece]().union(*(page.scanned.pieces for page in pages))
        words = [piece for piece in pieces if isinstance(piece, str)]
        keys = np.fromiter(map(word_key, words), np.int64)
        slips = {}
        for typed, key, uses in zip(words, keys.tolist(), cache.count(keys).tolist(), strict=True):
            if uses > 1 and (word := folded(typed)) not in self.right:
                rows = np.frombuffer(corrector.sources[0].of(typed), OPTION)
                if rows[0]["is_real"] or rows["is_common_typo"].any():
                    continue
                rival = cache.count(rows["key"][rows["one_edit"] > 0]).max(initial=0)
                if uses >= max(OFTEN, rival):
                    self.right.add(word)
                elif uses <= most_slips and rival >= COMMONER * uses and len(word) > 4:
                    slips[key] = uses
        for key, uses in slips.items():
            cache.add([key], [-uses])  # its repeats prove nothing

    def findings(self, page: Page) -> list[Finding]:
        text, prose = page.document.file.text, page.document.prose.text
        return self.unexplained(self.corrector.findings(text, prose, self.cache, page.scanned))

    def unexplained(self, findings: list[Finding]) -> list[Finding]:
        """A real word may be wrong in its place, however much it is used."""
        return [f for f in findings if f.is_real or f.original.lower() not in self.right]
