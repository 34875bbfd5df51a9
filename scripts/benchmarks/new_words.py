"""What a word's own probability does for scores, and what it costs."""

import copy
import io
import json
import string
from random import Random

import nltk
import numpy as np

import lmkit
from benchmarks.filtering import auc, prose
from benchmarks.harness import Bench, compare, medians, report, seconds, verdict
from lmkit.models.ngram.model import NgramModel


def scrambled(random: Random, sentence: str) -> str:
    """With one word replaced by other random letters, as many as it had."""
    words = sentence.split()
    place = random.choice([i for i, word in enumerate(words) if word.isalpha()])
    word = words[place].lower()
    while words[place].lower() == word:
        words[place] = "".join(random.choices(string.ascii_lowercase, k=len(word)))
    return " ".join(words)


def random_letters(name: str, model: NgramModel, sentences: list[str]) -> None:
    random = Random(0)
    sentences = [each for each in sentences if any(map(str.isalpha, each.split()))]
    changed = [scrambled(random, each) for each in sentences]
    share = np.mean(model.score_lines(sentences) > model.score_lines(changed))
    job = f"{len(sentences):,} {name} beat random letters"
    report(job, f"{share:.2%}", "", verdict(share, 0.995))


def selection(bench: Bench) -> None:
    """Each model has every other file of its genres; the paragraphs of the rest are ranked."""
    brown = nltk.corpus.brown
    learned = brown.fileids("learned")
    others = [each for each in brown.fileids() if each not in learned]
    general = Random(0).sample(sorted(learned[::2] + others[::2]), len(learned[::2]))

    def paragraphs(files: list[str]) -> list[str]:
        return ["\n".join(map(" ".join, each)) for each in brown.paras(files)]

    trained = map(lmkit.train, map(paragraphs, (learned[::2], general)))
    models = dict(zip(("learned", "general"), trained, strict=True))

    def differences(files: list[str]) -> np.ndarray:
        dataset = bench.work / "brown.jsonl"
        dataset.write_text("\n".join(json.dumps({"text": each}) for each in paragraphs(files)))
        lmkit.score_dataset(models, dataset, scored := io.BytesIO())
        return np.array([json.loads(line)["difference"] for line in scored.getvalue().splitlines()])

    area = auc(differences(learned[1::2]), differences(others[1::2]))
    report("Brown's learned, by difference: AUC", f"{area:.3f}", "", verdict(area, 0.86))


def run(bench: Bench) -> None:
    english = lmkit.load("english")
    texts = prose(bench, Random(0))
    sentences = [line for text in texts for line in english.tokenizer.lines(text).splitlines()]
    messages = (bench.data / "typing/enron-mobile.txt").read_text("utf-8").splitlines()
    random_letters("sentences of prose", english, sentences)
    random_letters("messages", english, messages)

    classes_only = copy.copy(english)
    classes_only.has_classes = False
    lines = 10 * (sentences + messages)
    clocks = [lambda m=m: seconds(lambda: m.score_lines(lines)) for m in (english, classes_only)]
    ours, theirs = medians(*clocks, rounds=15)
    compare(f"score_lines, {len(lines):,} lines", ours, "with no letters", theirs, at_most=1.1)
    try:
        selection(bench)
    except LookupError:
        report("NLTK's brown", "is missing")
