"""A dictionary of a sentence's language has the last word: what it rejects is always a finding."""

import numpy as np

from lmkit.channel.corrector.decision import Finding
from lmkit.channel.corrector.evidence.scanner import CAPITAL, UPPER, folded
from lmkit.channel.corrector.network import LANGUAGE, CorrectionQuery
from lmkit.channel.lexicon.language import Language
from lmkit.models.language_model import Guess

REJECTED = 0.5  # the least doubt of such a word: enough for a report, and it makes no guess an edit
RESPELLED = 0.95  # the probability of the same word with the right capitals and `ß`
NEARBY = 0.25  # that of the dictionary's words one edit away: it accepts many an odd compound
# A surprisal. The dictionary may accept a rarer word with a capital by chance, as a name or compound.
USUAL = 6.0

_JOINERS = "-'’"


def with_verdicts(
    found: list[Finding], text: str, query: CorrectionQuery, answer: dict[str, np.ndarray]
) -> list[Finding]:
    tokens, _, first_token, pieces = query.scanned
    by_start = {finding.start: finding for finding in found}
    for number, source in enumerate(options.source for options in query.by_language):
        if not (orthography := source.language.orthography):
            continue
        is_own = np.repeat(answer[LANGUAGE][:, number] > 0.5, np.diff(first_token))
        words = tokens[:-1][is_own & (tokens["is_word"][:-1] != 0)]
        for start, end, piece, case in words[["start", "end", "piece", "case"]].tolist():
            if source.is_rejected(pieces[piece]):
                unknown = Finding(start, end, text[start:end], 0, [], False, True)
                finding = by_start.pop(start, unknown)
                if not any(map(orthography.accepts, _wholes(query.prose, start, end))):
                    by_start[start] = _judged(finding, case, source.language)
    return sorted(by_start.values())


def _wholes(prose: str, start: int, end: int) -> set[str]:
    """What a dictionary may list in place of a word: `dizê-lo`, `Arbeits-`, `usw.`."""
    while start and (prose[start - 1].isalpha() or prose[start - 1] in _JOINERS):
        start -= 1
    while end < len(prose) and (prose[end].isalpha() or prose[end] in _JOINERS):
        end += 1
    return {prose[start:end], prose[start : end + prose.startswith(".", end)]}


def _judged(finding: Finding, case: int, language: Language) -> Finding:
    typed = finding.original
    right = language.in_case_of(typed, folded(typed))
    is_quoted = typed in language.foreign_words  # as `von` is in a name
    number = language.lexicon.number(language.entry_of(folded(typed)))
    is_usual = bool(number) and language.lexicon.fields(number)[2] < USUAL
    lacks_capital = right != typed and is_usual and not (is_quoted or finding.is_sure(0))
    if lacks_capital or folded(right) != folded(typed):
        guesses = [Guess(right, RESPELLED)]
        return finding._replace(doubt=RESPELLED, guesses=guesses)
    if is_quoted or case == UPPER or (case == CAPITAL and language.capitals_mark_names):
        return finding
    if not finding.guesses and (near := [right] if right != typed else language.near(typed)):
        finding = finding._replace(guesses=[Guess(each, NEARBY / len(near)) for each in near])
    return finding._replace(doubt=max(finding.doubt, REJECTED), is_unknown=True)
