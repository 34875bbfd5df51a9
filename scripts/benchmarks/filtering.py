"""How well a document's perplexity tells prose from junk, beside a plain KenLM perplexity."""

import re
import tarfile
from collections.abc import Iterable
from pathlib import Path
from random import Random

import nltk
import numpy as np
from scipy.stats import mannwhitneyu

import lmkit
from benchmarks import junk
from benchmarks.harness import Bench, peer, report, verdict
from lmkit.models.ngram.model import NgramModel

PARAGRAPHS = 2000
LANGUAGES = "dutch french german italian portuguese spanish".split()
THRESHOLD = 1500  # the manual's example
# A capital, eight words or more, and a stop; no directive, template or table.
PARAGRAPH = re.compile(r"[A-Z](?:[^\s\\{}|<>]+\s+){7,}[^\s\\{}|<>]+[.?!]").fullmatch


def paragraphs(texts: Iterable[str], between: str, count: int, random: Random) -> list[str]:
    parts = (" ".join(part.split()) for text in texts for part in re.split(between, text))
    return random.sample(sorted(set(filter(PARAGRAPH, parts))), count)


def manuals(bench: Bench) -> list[str]:
    with tarfile.open(bench.data / "documents/files.dev.tar.xz") as archive:
        pages = (each for each in archive if each.name.endswith((".md", ".rst", ".tex")))
        return [file.read().decode() for file in map(archive.extractfile, pages) if file]


def prose(bench: Bench, random: Random) -> list[str]:
    """Half is news, if NLTK can read its corpora, and the rest is documentation."""
    news: list[str] = []
    for corpus, between in (nltk.corpus.reuters, r"\n {4,}"), (nltk.corpus.abc, r"\n"):
        try:
            news += paragraphs(map(corpus.raw, corpus.fileids()), between, PARAGRAPHS // 4, random)
        except (LookupError, OSError) as error:
            report("a news corpus of NLTK is left out", type(error).__name__)
    return news + paragraphs(manuals(bench), r"\n\s*\n", PARAGRAPHS - len(news), random)


def other_languages() -> dict[str, list[str]]:
    """Runs of three lines of NLTK's Europarl, if it is there."""
    found = {}
    for language in LANGUAGES:
        try:
            folder = Path(nltk.data.find(f"corpora/europarl_raw/{language}"))
        except LookupError:
            report(f"NLTK's europarl_raw in {language}", "is missing")
            continue
        text = max(folder.glob("ep-*")).read_text("utf-8")
        lines = [re.sub(r" (?=[.,;:?!])", "", line) for line in text.splitlines() if " " in line]
        found[language] = [" ".join(lines[i : i + 3]) for i in range(0, len(lines), 3)][:300]
    return found


def titles(bench: Bench) -> list[str]:
    """The headings of the documentation that have two to five plain words."""
    pages = "\n".join(manuals(bench))
    return sorted(set(re.findall(r"(?m)^#+ ([A-Z][a-z]+(?: [A-Za-z]+){1,4})$", pages)))


def auc(good: np.ndarray, bad: np.ndarray) -> float:
    """The chance that a piece of junk has a higher perplexity than a paragraph of prose."""
    return float(mannwhitneyu(bad, good).statistic) / len(good) / len(bad)


def plain_perplexities(bench: Bench, model: NgramModel, texts: list[str]) -> np.ndarray:
    """By KenLM, with the same model and the same tokens."""
    import kenlm

    model.save(path := bench.work / "filtering.arpa")
    theirs, logs = kenlm.Model(str(path)), []
    for text in texts:
        lines = [line for line in model.tokenizer.prepare(text).split("\n") if line.strip()] or [""]
        logs.append(sum(map(theirs.score, lines)) / sum(len(line.split()) + 1 for line in lines))
    return 10 ** -np.array(logs)


def kept(model: NgramModel, texts: list[str]) -> float:
    return float(np.mean(lmkit.perplexities(model, texts) <= THRESHOLD))


def run(bench: Bench) -> None:
    random = Random(0)
    texts = prose(bench, random)
    kinds = np.arange(PARAGRAPHS) % len(junk.KINDS)
    texts += [junk.KINDS[kind](random, text) for kind, text in zip(kinds, texts, strict=True)]
    foreign, short = other_languages(), titles(bench)
    everyday = lmkit.train(bench.unpacked("text/everyday.txt.xz"))
    for name, model in ("english", lmkit.load("english")), ("everyday", everyday):
        least, most = (0.984, 0.062) if name == "english" else (0.95, None)
        good, bad = np.split(lmkit.perplexities(model, texts), 2)
        theirs, area = "kenlm is missing", auc(good, bad)
        if peer("kenlm"):
            theirs = f"kenlm {auc(*np.split(plain_perplexities(bench, model, texts), 2)):.3f}"
        report(f"prose against junk, {name}: AUC", f"{area:.3f}", theirs, verdict(area, 0.97))
        for number, kind in enumerate(junk.KINDS):
            report(f"  {kind.__name__}", f"{auc(good, bad[kinds == number]):.3f}")
        prose_kept, junk_kept = np.mean(good <= THRESHOLD), np.mean(bad <= THRESHOLD)
        report(f"  prose kept at {THRESHOLD}", f"{prose_kept:.1%}", "", verdict(prose_kept, least))
        report("  junk kept", f"{junk_kept:.1%}", "", verdict(junk_kept, at_most=most))
        report(f"  {len(short)} headings kept", f"{kept(model, short):.1%}")
        for language, others in foreign.items():
            share = kept(model, others)
            report(f"  {language} kept", f"{share:.1%}", "", verdict(share, at_most=0.02))
