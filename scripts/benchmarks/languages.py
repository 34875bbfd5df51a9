"""The models of frequency lists, alone and with a dictionary, beside Hunspell's first suggestion.

It needs Debian's hunspell and the dictionaries of `language_sets`. No line here was fitted on.
"""

import re
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import nltk

import lmkit
from benchmarks import language_sets as texts
from benchmarks import packages
from benchmarks.harness import LMKIT, Bench, compare, medians, process, report, verdict
from benchmarks.rewriting import written
from benchmarks.spelling import Correct, by_fold, mended
from benchmarks.spelling_scores import Share
from benchmarks.spelling_sets import Example, europarl, plain
from lmkit.models.ngram.frequency_lists import CODES
from lmkit.proofing.project import PROBABLE, Run
from lmkit.proofing.rewriting import proposals

LINES = 1000
MANUALS = {
    "spanish": "maint-guide-es 1.2.53", "french": "debian-faq-fr 11.1",
    "italian": "debian-faq-it 11.1", "dutch": "debian-faq-nl 11.1",
    "portuguese": "debian-faq-pt 11.1", "german": "debian-faq-de 11.1",
}  # fmt: skip
_DECLARATIONS = """
    ar:arb bn:ben bg:bul ca:cat cs:ces da:dan fil:tgl fi:fin el:ell_monotonic he:heb hi:hin hu:hun
    is:isl id:ind lv:lav lt:lit mk:mkd ms:mly_latn nb:nob fa:pes_1 pl:pol ro:ron ru:rus sh:srp_latn
    sk:slk sl:slv ta:tam tr:tur uk:ukr ur:urd vi:vie
"""
DECLARATIONS = dict(each.split(":") for each in _DECLARATIONS.split())
_NOT_OFFERED = """
    bengali:bn bulgarian:bg czech:cs hebrew:he hungarian:hu icelandic:is lithuanian:lt malay:ms
    persian:fa slovak:sk tamil:ta turkish:tr urdu:ur
"""
NOT_OFFERED = dict(each.split(":") for each in _NOT_OFFERED.split())
# What the reforms of German and Portuguese changed: `daß`, `Schiffahrt`, `acção`, `óptimo`.
_REFORMS = {"german": r"(.)(?=\1\1)", "portuguese": r"[cp](?=[cçt])"}


def run(bench: Bench) -> None:
    if not texts.HUNSPELL.is_dir():
        report("Hunspell's dictionaries", "are missing")
        return
    for language in texts.DICTIONARIES:
        accuracy(bench, language)
    for language in MANUALS:
        rewriting(bench, language)
    declarations()
    second_run()


def accuracy(bench: Bench, language: str) -> None:
    model, words = lmkit.load(language), texts.dictionary(language)
    alone, aided = (by_fold([lmkit.Corrector(model, words=each)]) for each in ([], words))
    speeches = [each.text for each in europarl(language, LINES)[1]]
    for name, lines in ("Europarl", speeches), ("news", texts.news(language, "test")):
        clean, slipped = texts.slipped(lines, LINES)
        firsts = hunspell(language, slipped)
        meant = (each.errors[0].intended.lower() for each in slipped)
        theirs = 100 * sum(a == b for a, b in zip(firsts, meant, strict=True)) / len(slipped)
        for how, correct in ("", alone), (", dictionary", aided):
            fixed, edits = mended(slipped, correct), needless(language, clean, correct)
            job, least = f"{language}, {name}{how}", round(max(82, theirs + 10), 1)
            outcome = verdict(round(fixed.percent, 1), least)
            report(f"{job}: fixed %", fixed.with_interval(1), f"Hunspell {theirs:.1f}", outcome)
            outcome = verdict(round(edits.percent, 2), at_most=0.05)
            report(f"{job}: edits %", edits.with_interval(2), "", outcome)
        wrong = [each for each, first in zip(slipped, firsts, strict=True) if first is not None]
        found = reported(bench.work / f"{language}-{name}", _maker(model, words), wrong, clean)
        outcome = verdict(round(found.percent, 1), 95)
        report(f"{language}, {name}: non-words reported %", found.with_interval(1), "", outcome)


def hunspell(language: str, slipped: list[Example]) -> list[str | None]:
    """Its first suggestion for each slip, in lower case; None for one that it accepts."""
    asked = "".join(f"^{it.text[it.errors[0].start : it.errors[0].end]}\n" for it in slipped)
    command = "hunspell", "-a", "-i", "utf-8", "-d", texts.DICTIONARIES[language]
    output = subprocess.run(command, input=asked, capture_output=True, encoding="utf-8", check=True)
    answers = iter(output.stdout.split("\n")[1:])
    misses = ([it for it in iter(answers.__next__, "") if it[0] in "&#"] for _ in slipped)
    return [own[0].partition(": ")[2].split(", ")[0].lower() if own else None for own in misses]


def needless(language: str, clean: list[Example], correct: Correct) -> Share:
    """Edits, of all words. One that only brings an old spelling up to date is not counted."""
    reformed = partial(re.sub, _REFORMS.get(language, "$"), "")

    def modern(word: str) -> str:
        return reformed(word.replace("ß", "ss"))

    edits = [edit for each in clean for edit in correct(each).edits]
    words = sum(any(map(str.isalpha, word)) for each in clean for word in each.text.split())
    return Share(sum(modern(it.original) != modern(it.replacement) for it in edits), words)


def _maker(model: lmkit.LanguageModel, words: list) -> Callable[..., lmkit.Corrector]:
    def make(_own: list, confidence: float = PROBABLE) -> lmkit.Corrector:
        return lmkit.Corrector(model, words=words, confidence=confidence)

    return make


def reported(folder: Path, make: Callable, wrong: list[Example], clean: list[Example]) -> Share:
    """By `check`, in a project whose files each have one line with a slip, and four without."""
    wrong, rest = wrong[: len(clean) // 5], [each.text for each in reversed(clean)]
    written(
        folder, ("\n\n".join([it.text, *rest[4 * i : 4 * i + 4]]) for i, it in enumerate(wrong))
    )
    hits = 0
    for file, problems in Run(make).check([str(folder)]):
        start, end, _ = wrong[int(Path(file.location).stem)].errors[0]
        hits += any(each.start < end and start < each.end for each in problems)
    return Share(hits, len(wrong))


def rewriting(bench: Bench, language: str) -> None:
    """What `correct --in-place` does to a translated manual. Some of its edits mend real typos."""
    [folder] = packages.fetch_listed([f"apt {MANUALS[language]}"], bench.work / "manuals")
    pages = [str(path) for path in sorted(folder.rglob("*.html"))]
    for how, words in ("", []), (", dictionary", texts.dictionary(language)):
        found = proposals(Run(_maker(lmkit.load(language), words)), pages)
        edits = [
            f"{it.original}>{it.replacement}" for each in found for it in each.correction.edits
        ]
        report(f"{language} manual{how}: rewritten", str(len(edits)), " ".join(edits))


@mock.patch.dict(CODES, NOT_OFFERED)
def declarations() -> None:
    """A language is offered only if it meets this target."""
    for language, code in CODES.items():
        if language not in texts.DICTIONARIES:
            path = Path(nltk.data.find(f"corpora/udhr2/{DECLARATIONS[code]}.txt"))
            whole = [plain(path.read_text("utf-8"), 0)]
            edits = needless(language, whole, by_fold([lmkit.Corrector(lmkit.load(language))]))
            outcome = verdict(round(edits.percent, 2), at_most=0.3)
            note = "not offered" * (language in NOT_OFFERED)
            report(f"{language}, Declaration: edits %", f"{edits.percent:.2f}", note, outcome)


def second_run() -> None:
    """Of a whole process, on the Declaration in each language."""

    def clock(language: str, name: str) -> Callable[[], float]:
        path = nltk.data.find(f"corpora/udhr2/{name}.txt")
        process(*(command := (LMKIT, "correct", "-m", language, "-i", path)))
        return lambda: process(*command).seconds

    ours, theirs = medians(clock("german", "deu"), clock("english", "eng"))
    compare("correct -m german, a second run", ours, "english", theirs, at_most=1.5)
