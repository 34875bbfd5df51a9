"""The corrector: what it fixes and breaks, how well it knows, and its speed beside SymSpell.

Every line is corrected under weights that were fitted without it. The edits made in clean text are
written to edits.txt in the work folder, as some of them mend real typos.
"""

import shutil
import subprocess
from collections.abc import Callable
from importlib import resources
from typing import Any

import numpy as np

import lmkit
from benchmarks import right_words
from benchmarks import spelling_sets as sets
from benchmarks.harness import Bench, compare, medians, peer, report, seconds, verdict
from benchmarks.spelling_scores import Share, fixed_and_broken, matched, read_pairs
from benchmarks.spelling_sets import Example
from lmkit.channel.corrector.decision import Correction, corrected

ESSAYS = {  # fixed at least, broken at most
    "bea": (87, 0.10),
    "jfleg": (79, 0.20),
    "ambiguous": (91, 0.12),
    "holbrook": (48, 0.40),
    "web": (55, 0.22),
    "splitmerge": (50, 0.40),
}
LANGUAGES = {"german": (80, 0.15), "french": (80, 0.15), "greek": (80, 0.15), "finnish": (65, 0.5)}
WORDS = {"aspell": 76, "wikipedia": 85, "toefl": 89, "birkbeck": 55}

Correct = Callable[[Example], Correction]


def run(bench: Bench) -> None:
    model = lmkit.load()
    essays = {name: sets.essays(bench.data, name) for name in ESSAYS}
    correct = held_out(model)
    for name, examples in essays.items():
        accuracy(name, examples, correct)
    for name in sets.WHOLE:
        in_one_call(name, sets.whole(essays[name]), correct)
    calibration([each for examples in essays.values() for each in examples], correct)
    single_words(bench, model)
    typos = sets.typos(bench.data)
    report("typos.dev, fixed %", *_judged(mended(typos, correct), 1, at_least=55))
    markdown = [each for each in sets.documents(bench.data) if each.name.endswith(".md")]
    clean = {"Markdown of files.dev": markdown}
    try:
        clean |= {
            "abc": sets.passages("abc", "*.txt"),
            "Austen": sets.passages("gutenberg", "austen*"),
        }
        other_languages()
    except LookupError:
        report("NLTK's abc, gutenberg and europarl_raw", "are missing")
    edits_in_clean_text(bench, clean, correct)
    right_words_stand(bench, lmkit.Corrector(model))
    speed(model, essays, clean)


def held_out(model: Any) -> Correct:
    return by_fold(sets.held_out_correctors(model))


def by_fold(correctors: list[lmkit.Corrector]) -> Correct:
    def correct(example: Example) -> Correction:
        corrector = correctors[example.fold]
        findings = corrector.findings(example.text, example.prose)
        return corrected(example.text, findings, corrector.confidence)

    return correct


def _judged(share: Share, digits: int, note: str = "", **target: float) -> tuple[str, str, str]:
    return share.with_interval(digits), note, verdict(round(share.percent, digits), **target)


def accuracy(name: str, examples: list[Example], correct: Correct) -> None:
    pairs = [[each.text, each.intended] for each in examples]
    fixed, broken = fixed_and_broken(pairs, (correct(each).text for each in examples))
    theirs = aspell([each.text for each in examples])
    notes = ["aspell is missing"] * 2
    if theirs:
        notes = [f"aspell {each.percent:.2f}" for each in fixed_and_broken(pairs, theirs)]
    report(f"{name}, fixed %", *_judged(fixed, 1, notes[0], at_least=ESSAYS[name][0]))
    report(f"{name}, broken %", *_judged(broken, 2, notes[1], at_most=ESSAYS[name][1]))


def in_one_call(name: str, texts: list[Example], correct: Correct) -> None:
    lines = [(each.text, each.intended, correct(each).text) for each in texts]
    typed, intended, ours = ("\n\n".join(each).split("\n\n") for each in zip(*lines, strict=True))
    fixed, broken = fixed_and_broken([*map(list, zip(typed, intended, strict=True))], ours)
    report(f"{name}, {sets.RUN} lines a call", fixed.with_interval(1), broken.with_interval(2))


def mended(examples: list[Example], correct: Correct) -> Share:
    """Of texts with one error each. A lost capital is no fault of spelling."""
    hits = 0
    for example in examples:
        [(start, end, intended)], text = example.errors, example.text
        hits += any(
            (text[start : edit.start] + edit.replacement + text[edit.end : end]).lower()
            == intended.lower()
            for edit in correct(example).edits
            if edit.start < end and start < edit.end
        )
    return Share(hits, len(examples))


def edits_in_clean_text(bench: Bench, texts: dict[str, list[Example]], correct: Correct) -> None:
    with (bench.work / "edits.txt").open("w", encoding="utf-8") as listing:
        for name, examples in texts.items():
            edits = [(each.text, edit) for each in examples for edit in correct(each).edits]
            words = sum(len(each.text.split()) for each in examples)
            counts = f"{len(edits)} in {words:,} words"
            report(f"{name}, edits for 10,000 words", f"{1e4 * len(edits) / words:.2f}", counts)
            for text, edit in edits:
                around = " ".join(text[max(edit.start - 30, 0) : edit.end + 30].split())
                print(name, edit.original, edit.replacement, around, sep="\t", file=listing)


def right_words_stand(bench: Bench, corrector: lmkit.Corrector) -> None:
    """No weights were fitted on these words, so the shipped ones serve."""
    for kind, uses, most in [
        ("a name", right_words.names(bench.work, "aside", 1000), 0.3),
        ("a rare term", right_words.terms(bench.data, bench.work, "aside", 1000), 2),
    ]:
        edits = [corrector.correct(use.sentence).edits for use in uses]
        changed = Share(sum(map(bool, edits)), len(uses))
        own = sum(
            any(edit.original in use.word.split() for edit in some)
            for use, some in zip(uses, edits, strict=True)
        )
        note = f"of {len(uses):,}; that word in {own}"
        report(f"sentences with {kind}, changed %", *_judged(changed, 1, note, at_most=most))


def other_languages() -> None:
    for name in *LANGUAGES, "german mixed with english":
        language = name.split()[0]
        lines, clean, slipped = sets.europarl(language, 1500)
        model = lmkit.train(lines)
        correct = held_out(model if name == language else lmkit.mix(model, "english"))
        words = sum(word.isalpha() for each in clean for word in each.text.split())
        edits = Share(sum(len(correct(each).edits) for each in clean), words)
        least, most = LANGUAGES[language]
        report(f"{name}, edits for 100 right words", *_judged(edits, 2, at_most=most))
        report(f"{name}, slips fixed %", *_judged(mended(slipped, correct), 1, at_least=least))


def single_words(bench: Bench, model: Any) -> None:
    correctors = sets.held_out_correctors(model)
    for name, target in WORDS.items():
        pairs = read_pairs(bench.data / f"spelling/words-{name}.tsv")
        hits = sum(
            guess.text.lower() == intended.lower()
            for i, (typed, intended) in enumerate(pairs)
            for guess in correctors[i // sets.RUN % 2].candidates(typed, 1)
        )
        report(f"{name}, top-1 %", *_judged(Share(hits, len(pairs)), 1, at_least=target))


def speed(model: Any, essays: dict[str, list[Example]], clean: dict[str, list[Example]]) -> None:
    """By a new corrector each time, so that it has seen none of the text. Essays go a line a call."""
    other = symspell()

    def ours(texts: list[str]) -> float:
        corrector = lmkit.Corrector(model)
        corrector.correct("Wraming up, then.")
        return seconds(lambda: [corrector.correct(text) for text in texts])

    for name in "bea", "jfleg", "holbrook", "web":
        lines = list(dict.fromkeys(each.text for each in essays[name]))
        per_word = 1e6 / sum(len(line.split()) for line in lines)
        clocks = [lambda each=lines: ours(each)]
        clocks += [lambda each=lines: seconds(lambda: list(map(other, each)))] if other else []
        times = [*(time * per_word for time in medians(*clocks, rounds=3)), None]
        compare(f"correct {name}, a word", times[0], "symspellpy", times[1], "µs", faster=10)
    for name, examples in clean.items():
        texts = [each.text for each in examples]
        report(
            f"correct {name}, a word", f"{1e6 * ours(texts) / len(' '.join(texts).split()):.1f} µs"
        )


def calibration(examples: list[Example], correct: Correct) -> None:
    outcomes = []
    for example in examples:
        text, before = example.text, sum(matched(example.text, example.intended))
        for edit in correct(example).edits:
            if edit.original.lower() == edit.replacement.lower():
                continue  # the sets leave capitals as they were
            edited = text[: edit.start] + edit.replacement + text[edit.end :]
            outcomes.append((edit.probability, sum(matched(edited, example.intended)) > before))
    claimed, right = np.array(outcomes).T
    for low, high in (0.3, 0.5), (0.5, 0.7), (0.7, 0.85), (0.85, 0.95), (0.95, 1.01):
        chosen = (low <= claimed) & (claimed < high)
        share = Share(int(right[chosen].sum()), int(chosen.sum()))
        report(
            f"right, of edits given about {claimed[chosen].mean():.2f}, %", share.with_interval(1)
        )


def symspell() -> Callable[[str], object] | None:
    if not (symspellpy := peer("symspellpy")):
        return None
    speller, folder = symspellpy.SymSpell(2, 7), resources.files("symspellpy")
    speller.load_dictionary(str(folder / "frequency_dictionary_en_82_765.txt"), 0, 1)
    speller.load_bigram_dictionary(str(folder / "frequency_bigramdictionary_en_243_342.txt"), 0, 2)
    return lambda line: speller.lookup_compound(line, 2)


def aspell(lines: list[str]) -> list[str] | None:
    """Each line with Aspell's first suggestion for every word that it does not know."""
    if not shutil.which("aspell"):
        return None
    command = "aspell", "-a", "--lang=en", "--encoding=utf-8"
    asked = "".join(f"^{line}\n" for line in lines)
    output = subprocess.run(command, input=asked, capture_output=True, encoding="utf-8", check=True)
    answers, corrected = iter(output.stdout.split("\n")[1:]), []
    for line in lines:
        for miss in reversed([each for each in iter(answers.__next__, "") if each[0] == "&"]):
            place, _, suggestions = miss.partition(": ")
            _, word, _, column = place.split()
            start = int(column) - 1
            line = line[:start] + suggestions.split(", ")[0] + line[start + len(word) :]
        corrected.append(line)
    return corrected
