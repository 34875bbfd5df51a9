"""Training and querying a 5-gram of `mixed`, beside KenLM; and how fast the command starts."""

import random
import shutil
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import lmkit
from benchmarks.harness import (
    LMKIT,
    Bench,
    Cost,
    compare,
    medians,
    one_thread,
    peer,
    process,
    report,
    seconds,
    verdict,
)

ONE_KERNEL = """
import numba

@numba.njit(cache=True)
def add(a, b):
    return a + b

add(1, 2)
"""


def run(bench: Bench) -> None:
    ours, theirs = training(bench)
    raw_training(bench)
    querying(bench, ours, theirs)
    compact(bench, ours, theirs)
    starting(bench)


def train(corpus: Path, model: Path, *options: str) -> Cost:
    model.unlink(missing_ok=True)
    time.sleep(3)  # or a short run would inherit the warm pages that the last one freed
    return process(LMKIT, "train", corpus, "-o", model, "--order", 5, *options)


@cache
def train_kenlm(corpus: Path, arpa: Path, binary: Path) -> tuple[Cost, Cost] | None:
    if not (shutil.which("lmplz") and shutil.which("build_binary")):
        return None
    options = "-o", 5, "-S", "4G", "-T", arpa.parent, "--text", corpus, "--arpa", arpa
    return process("lmplz", *options), process("build_binary", arpa, binary)


def training(bench: Bench) -> tuple[Path, Path]:
    corpus = bench.unpacked("text/mixed.train.txt.xz")
    ours, arpa, theirs = (bench.work / f"mixed.{kind}" for kind in ("lm", "arpa", "probing"))
    train(bench.data / "arpa/speeches.train.txt", ours)  # compiles
    cost = sorted(train(corpus, ours, "--pretokenized") for _ in range(3))[1]
    costs = train_kenlm(corpus, arpa, theirs)
    total = costs and costs[0].seconds + costs[1].seconds
    compare("train, text to saved model", cost.seconds, "lmplz + build_binary", total, faster=16)
    peak = costs and costs[0].megabytes
    compare("train, peak memory", cost.megabytes, "lmplz", peak, "MB", at_most=1.5)
    size, probing = megabytes(ours), costs and megabytes(theirs)
    compare("model file", size, "probing", probing, "MB", at_most=0.7)
    return ours, theirs


def compact(bench: Bench, plain: Path, probing: Path) -> None:
    """Beside KenLM's smallest form: a trie with quantized weights and compressed pointers."""
    corpus = bench.unpacked("text/mixed.train.txt.xz")
    ours, arpa, trie = (bench.work / f"mixed.{kind}" for kind in ("compact.lm", "arpa", "trie"))
    train(bench.data / "arpa/speeches.train.txt", ours, "--compact")  # compiles
    cost = sorted(train(corpus, ours, "--pretokenized", "--compact") for _ in range(3))[1]
    costs, building = train_kenlm(corpus, arpa, probing), ("-q", 8, "-b", 8, "-a", 22, "trie")
    total = costs and costs[0].seconds + process("build_binary", *building, arpa, trie).seconds
    compare("train, text to compact model", cost.seconds, "lmplz + trie", total, faster=8)

    model, kenlm = lmkit.load(ours), peer("kenlm")
    each, its = (
        path.exists() and 1e6 * megabytes(path) / sum(model.sizes) for path in (ours, trie)
    )
    size = f"{each:.2f} ({megabytes(ours):,.4g} MB)"
    peer_size = f"quantized trie {its:.2f}" * bool(its)
    report("compact file, bytes an n-gram", size, peer_size, verdict(each, at_most=3.2))
    lines = bench.unpacked("text/mixed.test.txt.xz").read_text("utf-8").split("\n")[:-1]
    rounded, exact = (each.summarize(lines).perplexity for each in (model, lmkit.load(plain)))
    change = 100 * abs(rounded / exact - 1)
    outcome = f"{change:.3f}% off {verdict(change, at_most=0.3)}"
    report("compact file, perplexity", f"{rounded:.4f}", f"plain {exact:.4f}", outcome)

    lines, other = list(dict.fromkeys(lines)), costs and kenlm and kenlm.Model(str(trie))
    batch, loop = lambda: model.score_lines(lines), lambda: list(map(other.score, lines))
    race("compact file, score_lines", batch, other and loop, faster=2)


def race(
    job: str, ours: Callable[[], Any], theirs: Callable[[], Any] | None, faster: float
) -> None:
    clocks = [lambda: seconds(ours), *([lambda: seconds(theirs)] if theirs else [])]
    times = [*(1e3 * each for each in medians(*clocks)), None]
    compare(job, times[0], "kenlm", times[1], "ms", faster=faster)


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6


def raw_training(bench: Bench) -> None:
    """The yardstick is the same text, cut into the same tokens beforehand."""
    raw, cut = bench.unpacked("text/everyday.txt.xz"), bench.work / "everyday.cut.txt"
    model = bench.work / "everyday.lm"
    train(raw, model)
    trained = lmkit.load(model)
    cut.write_text(trained.tokenizer.prepare(raw.read_text("utf-8")), "utf-8")
    per_token = 1e9 / trained.info()["tokens"]
    times = medians(
        lambda: train(raw, model).seconds, lambda: train(cut, model, "--pretokenized").seconds
    )
    raw_time, cut_time = (each * per_token for each in times)
    compare("train on raw text, a token", raw_time, "pretokenized", cut_time, "ns", at_most=1.5)


def querying(bench: Bench, ours: Path, theirs: Path) -> None:
    text = bench.unpacked("text/mixed.test.txt.xz").read_text("utf-8").removesuffix("\n")
    model, kenlm = lmkit.load(ours), peer("kenlm")
    other = kenlm.Model(str(theirs)) if kenlm and theirs.exists() else None
    every_line = text.split("\n")
    tokens = sum(len(line.split()) + 1 for line in every_line)
    perplexity = other and 10 ** (-sum(map(other.score, every_line)) / tokens)
    its_own = f"kenlm {perplexity:.4f}" if other else "kenlm is missing"
    report("perplexity", f"{model.summarize(every_line).perplexity:.4f}", its_own)
    report("n-grams", " ".join(map(str, model.info()["ngrams"])))

    lines = list(dict.fromkeys(every_line))
    batch, singly = lambda: model.score_lines(lines), lambda: [model.score(each) for each in lines]
    loop = other and (lambda: [other.score(line) for line in lines])
    race(f"score_lines, {len(lines):,} lines", batch, loop, faster=4)
    with one_thread():
        race("score_lines, one thread", batch, loop, faster=2)
    race("score, one line a call", singly, loop, faster=1.3)

    words = list(model.vocabulary)[3:]
    draw = random.Random(0)
    sentences = [line.split() for line in draw.sample(lines, 4000) if "_" not in line.split()]
    cases = [(each, draw.randrange(len(each) - 1)) for each in sentences if len(each) > 2]

    def each_case(work: Callable[[list[str], int], Any], count: int) -> float:
        work(*cases[-1])
        return 1e3 * seconds(lambda: [work(*case) for case in cases[:count]]) / count

    def kenlm_predict(sentence: list[str], place: int) -> Any:
        state, after = kenlm.State(), kenlm.State()
        other.BeginSentenceWrite(state)
        for word in sentence[:place]:
            other.BaseScore(state, word, after)
            state, after = after, state
        score = other.BaseScore
        return [score(state, word, after) for word in words]

    def kenlm_fill(sentence: list[str], place: int) -> Any:
        before = " ".join(sentence[:place])
        after = " ".join(sentence[place + 1 :])
        score = other.score
        return [score(f"{before} {word} {after}") for word in words]

    def fill(blanks: int) -> Callable[[list[str], int], Any]:
        return lambda s, at: model.fill(" ".join([*s[:at], *"_" * blanks, *s[at + blanks :]]))

    predicting = each_case(lambda sentence, at: model.predict(" ".join(sentence[:at])), 2000)
    its = other and each_case(kenlm_predict, 40)
    compare("predict, top 10", predicting, "kenlm", its, "ms", faster=5000)
    its = other and each_case(kenlm_fill, 30)
    compare("fill, one blank", each_case(fill(1), 30), "kenlm", its, "ms", faster=50)
    compare("fill, two blanks", each_case(fill(2), 30), "kenlm, one blank", its, "ms", faster=1)


def starting(bench: Bench) -> None:
    script = bench.work / "one_kernel.py"
    script.write_text(ONE_KERNEL)
    commands = [
        (LMKIT, "suggest", "how can I pho"),
        (sys.executable, script),
        (LMKIT, "--help"),
        (sys.executable, "-c", "import numpy"),
    ]
    times = medians(*(lambda c=command: process(*c).seconds for command in commands), rounds=15)
    compare("lmkit suggest, whole process", times[0], "one cached kernel", times[1], at_most=1.5)
    compare("lmkit --help", times[2], "import numpy", times[3], at_most=2)
