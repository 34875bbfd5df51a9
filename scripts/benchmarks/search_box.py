"""Whole entries for a search box: their rank beside the most popular stored one, and their time."""

import random
import statistics
import string
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import numpy as np

import lmkit
from benchmarks.harness import Bench, compare, report, seconds
from lmkit.channel.lexicon.edit_model import neighbouring_keys
from lmkit.text.tokens.tokenizer import Tokenizer

SETS = "clinc150", "banking77", "hwu64"
SHOWN = 10
EVERY_QUERY = 5
LARGE_LOG = 1_000_000  # distinct entries

Complete = Callable[[str], list[str]]


def run(bench: Bench) -> None:
    for name in SETS:
        log, queries = (entries(bench, f"{name}.{part}") for part in ("train", "dev"))
        ours, theirs = completer(log), most_popular(log)
        for job, typing in ("", prefixes), (", with a typo", mistyped_prefixes):
            typed = list(typing(queries[::EVERY_QUERY]))
            rank, baseline = reciprocal_rank(ours, typed), reciprocal_rank(theirs, typed)
            outcome = f"(ahead: {'met' if rank > baseline else 'MISSED'})"
            report(f"{name}{job}", f"MRR {rank:.3f}", f"most popular {baseline:.3f}", outcome)
    times(bench)


def entries(bench: Bench, name: str) -> list[str]:
    """As people type them into a search box: in lower case, and without punctuation."""
    rows = (bench.data / f"help/{name}.tsv").read_text("utf-8").splitlines()
    return [" ".join(Tokenizer("words").prepare(row.split("\t")[1]).split()) for row in rows]


def completer(log: list[str], order: int = 5) -> Complete:
    keyboard = lmkit.Keyboard(lmkit.train(log, order=order))
    return lambda text: [guess.text.lower() for guess in keyboard.complete(text, SHOWN)]


def most_popular(log: list[str]) -> Complete:
    counts = Counter(log)
    stored = sorted(counts)

    @cache
    def complete(text: str) -> list[str]:
        fitting = stored[bisect_left(stored, text) : bisect_left(stored, text + "\U0010ffff")]
        return sorted(fitting, key=lambda entry: -counts[entry])[:SHOWN]

    return complete


def prefixes(queries: Iterable[str]) -> Iterator[tuple[str, str]]:
    """What is in the box after each key, with the query that is meant."""
    return ((query[:end], query) for query in queries for end in range(1, len(query) + 1))


def mistyped_prefixes(queries: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each has one slip, at any key: a neighbouring key, or one dropped, doubled or swapped."""
    draw, keys = random.Random(0), list(neighbouring_keys())
    for text, query in prefixes(queries):
        at = draw.randrange(len(text))
        here, after = text[at], text[at + 1 : at + 2]
        near = [other for key, other in keys if key == here] or string.ascii_lowercase
        slip = draw.choice([draw.choice(near) + after, after, 2 * here + after, after + here])
        if not query.startswith(typed := text[:at] + slip + text[at + 2 :]):
            yield typed, query


def reciprocal_rank(complete: Complete, typed: Iterable[tuple[str, str]]) -> float:
    shown = ((complete(text), query) for text, query in typed)
    return statistics.mean(
        1 / (row.index(query) + 1) if query in row else 0 for row, query in shown
    )


def large_log(bench: Bench) -> list[dict[str, object]]:
    """Distinct runs of one to five words of `mixed`, with counts that follow Zipf's law."""
    draw, found = np.random.default_rng(0), dict[str, None]()
    with bench.unpacked("text/mixed.train.txt.xz").open(encoding="utf-8") as lines:
        for words in (list(filter(str.isalnum, line.split())) for line in lines):
            for start in range(0, len(words), 5):
                found[" ".join(words[start : start + draw.integers(1, 6)])] = None
            if len(found) >= LARGE_LOG:
                break
    counts = 1 + 100_000 // (1 + draw.permutation(len(found)))
    return [{"text": text, "count": int(count)} for text, count in zip(found, counts, strict=True)]


def times(bench: Bench) -> None:
    log = large_log(bench)
    keyboard = lmkit.Keyboard(lmkit.train(log, order=5))
    for warm_up in keyboard.suggest, keyboard.complete:
        warm_up("warm up zorb and wram upp", 5)
    queries = [str(row["text"]) for row in random.Random(0).sample(log, 300)]
    whole, new_word = [], []
    for text, _ in prefixes(queries):
        whole.append(1e3 * seconds(partial(keyboard.complete, text, 5)))
        if text.endswith(" "):
            new_word.append(1e3 * seconds(partial(keyboard.suggest, text, 5)))
    job, means = f"a key, with {len(log):,} entries", map(statistics.mean, (whole, new_word))
    compare(job, next(means), "`suggest`, a new word", next(means), "ms", at_most=5)
