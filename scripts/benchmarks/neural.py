"""The neural factor beside the n-gram model alone, on the same lines. It needs the extra `neural`.

Every line is corrected under weights that were fitted without it.
"""

import random
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

import lmkit
from benchmarks import checking, keystrokes, spelling
from benchmarks import spelling_sets as sets
from benchmarks.harness import Bench, compare, report, verdict
from benchmarks.neural_scores import Recorded, held_out_weights_file
from benchmarks.spelling_scores import fixed_and_broken
from lmkit.channel.corrector import rescoring
from lmkit.models.neural import open_neural

ESSAYS = {  # fixed at least, broken at most
    "bea": (89, 0.10),
    "jfleg": (83, 0.15),
    "ambiguous": (94.5, 0.08),
    "holbrook": (55, 0.30),
    "web": (60, 0.18),
    "splitmerge": (None, None),
}
TIMED_LINES = 4  # of each set
TYPED_LINES = 350
TYPED_DOCUMENTS, THEIR_WORDS = 3, range(500, 900)


def run(bench: Bench) -> None:
    correctors = partial(held_out_correctors, Recorded(bench.work))
    correction(bench, correctors())
    checking.accuracy(bench, correctors, is_neural=True)
    correction_speed(bench)
    typing(bench)


def held_out_correctors(recorded: Recorded) -> list[lmkit.Corrector]:
    correctors = sets.held_out_correctors(lmkit.load(), neural=recorded)
    for fold, corrector in enumerate(correctors):
        weights = rescoring.parse_weights(held_out_weights_file(fold).read_text().splitlines()[1:])
        corrector.rescorer = rescoring.Rescorer(recorded, weights)
    return correctors


def correction(bench: Bench, correctors: list[lmkit.Corrector]) -> None:
    both = spelling.by_fold(correctors), spelling.held_out(correctors[0].model)
    essays = {name: sets.essays(bench.data, name) for name in ESSAYS}
    for name, examples in essays.items():
        pairs = [[each.text, each.intended] for each in examples]
        ours, plain = (fixed_and_broken(pairs, (c(e).text for e in examples)) for c in both)
        least, most = ESSAYS[name]
        for i, (job, target) in enumerate([("fixed", (least, None)), ("broken", (None, most))]):
            figures = ours[i].with_interval(i + 1), f"n-gram {plain[i].percent:.{i + 1}f}"
            report(f"{name}, {job} %", *figures, verdict(round(ours[i].percent, i + 1), *target))
    spelling.calibration([each for examples in essays.values() for each in examples], both[0])
    ours, plain = (spelling.mended(sets.typos(bench.data), correct) for correct in both)
    report("typos.dev, fixed %", ours.with_interval(1), f"n-gram {plain.percent:.1f}")
    documents = sets.documents(bench.data)
    ours, plain = (sum(len(correct(each).edits) for each in documents) for correct in both)
    report("files.dev, edits", str(ours), f"n-gram {plain}")


def processor_seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def correction_speed(bench: Bench) -> None:
    """Beside a forward pass over the whole line for each option of the lattice that is an edit."""
    corrector, neural = lmkit.Corrector(lmkit.load(), neural=True), open_neural(True)
    plain, draw = lmkit.Corrector(corrector.model), random.Random(0)
    lines = [
        each.text
        for name in ("bea", "jfleg", "ambiguous", "holbrook", "web")
        for each in draw.sample(sets.essays(bench.data, name), TIMED_LINES)
    ]
    corrector.correct("Wraming up, I wnt it.")
    passes, positions = neural.passes, neural.positions
    ours = processor_seconds(lambda: [*map(corrector.correct, lines)])
    words = len(" ".join(lines).split())
    report(f"{words} words, forward passes", str(neural.passes - passes))
    report(f"{words} words, positions read", str(neural.positions - positions))
    whole = neural.encode(
        [
            edited
            for line in lines
            for each in plain.pose(line).options()
            if (edited := line[: each.start] + each.text + line[each.end :]) != line
        ]
    )
    report("every option's whole line, positions", f"{sum(map(len, whole))} in {len(whole)} passes")
    some = draw.sample(whole, 100)
    theirs = processor_seconds(lambda: [neural.forward(each, use_cache=False) for each in some])
    theirs *= len(whole) / len(some)
    compare(
        "correct, a word", 1e3 * ours / words, "whole lines", 1e3 * theirs / words, "ms", faster=10
    )


def typing(bench: Bench) -> None:
    model, draw = lmkit.load(), random.Random(0)
    both = ours, _ = lmkit.Keyboard(model, neural=True), lmkit.Keyboard(model)
    lines = (bench.data / "typing/enron-mobile.txt").read_text("utf-8").splitlines()
    lines = draw.sample(lines, TYPED_LINES)
    typing_speed(bench, ours, lines[:20])
    # A line is typed twice, and read once.
    ours.predictor.next_piece = lru_cache(64)(ours.predictor.next_piece)
    keys = np.array(
        [
            [[keystrokes.keys_pressed(each, line, k) for each in both] for k in (3, 5)]
            for line in lines
        ]
    )
    for i, (k, target) in enumerate([(3, 59), (5, 62.5)]):
        saved, interval, plain = _savings(keys[:, i], np.array([*map(len, lines)]))
        figures = f"{saved:.1f} {interval}", f"n-gram {plain:.1f}", verdict(saved, target)
        report(f"keystrokes saved %, {k} suggestions", *figures)
    texts = [keystrokes.as_typed(each.prose) for each in sets.documents(bench.data)]
    texts = draw.sample([t for t in texts if len(t.split()) in THEIR_WORDS], TYPED_DOCUMENTS)
    saved, plain = (keystrokes.savings(each, texts, 3) for each in both)
    job = f"the same with 3, documents of {len(' '.join(texts).split())} words"
    report(job, f"{saved:.1f}", f"n-gram {plain:.1f}", verdict(saved, 62))


def _savings(keys: np.ndarray, characters: np.ndarray) -> tuple[float, str, float]:
    """With the neural model, its 95% interval by a bootstrap over lines, and without."""
    ours, plain = 100 * (1 - keys.sum(axis=0) / characters.sum())
    drawn = np.random.default_rng(0).integers(len(keys), size=(2000, len(keys)))
    shares = 100 * (1 - keys[drawn, 0].sum(axis=1) / characters[drawn].sum(axis=1))
    return ours, "({:.1f}-{:.1f})".format(*np.percentile(shares, [2.5, 97.5])), plain


def typing_speed(bench: Bench, keyboard: lmkit.Keyboard, lines: list[str]) -> None:
    neural, other = keyboard.predictor.model, keystrokes.presage(bench)
    for text in "", "Warm up Zorb and wram u":
        keyboard.suggest(text)
    passes, positions = neural.passes, neural.positions
    letter, word = keystrokes.key_times(lambda text: keyboard.suggest(text, 5), lines)
    work = f"{neural.passes - passes} passes", f"{neural.positions - positions} positions"
    report(f"typing {len(' '.join(lines).split())} words", *work)
    theirs = keystrokes.key_times(other, lines) if other else (None, None)
    compare("a letter within a word", letter, "presage", theirs[0], "ms", faster=20)
    compare("a new word", word, "presage", theirs[1], "ms")
