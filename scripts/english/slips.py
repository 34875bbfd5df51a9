"""Rebuilds corpora/english-usage.xz and corpora/slip-weights.tsv, for checking word by word.

Usage, in scripts/: python -m english.slips DATA WORK. It needs the extra `build`, and downloads
the packages of packages.txt into WORK. Afterwards raise RECIPE in formats/cache.py.

A word of those packages is labelled a slip if a list of misspellings has it. As the lists have few
slips of the fingers and none for a project's own terms, some of those are made. Each package is
described by what the others know, as a user's project will be. So are samples of its files, from
which the network learns how little a small project can tell.
"""

import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks.packages import fetch_listed
from english import usage
from lmkit.channel.lexicon.usage import FILE as USAGE_FILE
from lmkit.formats import model_file
from lmkit.proofing import documents
from lmkit.proofing.words import slips
from lmkit.proofing.words.cutting import Words
from lmkit.proofing.words.features import Features, describe
from lmkit.proofing.words.tally import Tally
from lmkit.runtime.decoding import read_text
from lmkit.runtime.errors import LmkitError

HERE = Path(__file__).resolve().parent
CORPORA = HERE.parents[1] / "corpora"
SAMPLES = [1] * 30 + [3] * 8 + [10] * 3 + [40]  # how many files each has
GARBLED, GARBLED_ALONE = 60, 12  # files of each package; and of those, how many are also a sample
UNITS, NETWORKS = 24, 3  # the networks are averaged, as one with all their units
UNLISTED = 0.25  # a new word that a first network gives more is mostly a slip that the lists lack
_WORD = re.compile(r"(?:[A-Z]|(?<![A-Za-z])[a-z])[a-z]{2,}")
_NEXT_WORD = re.compile(r" ([a-z]{2,}) ")
_KEYS = " qwertyuiop asdfghjkl zxcvbnm "


def main(data: Path, work: Path) -> None:
    listing = (HERE / "packages.txt").read_text().splitlines()[1:]
    folders = fetch_listed(listing, work / "packages" / "training")
    packages = {folder.name: dict(_texts(folder)) for folder in folders}
    wrong = misspellings(data)
    counts = {name: usage.counts_of(list(texts.values())) for name, texts in packages.items()}
    counted = usage.Counted(counts, wrong)
    model_file.write(CORPORA / USAGE_FILE, counted.usage().to_contents())
    write(learn(*examples(packages, counted, wrong)))


def _texts(folder: Path) -> Iterator[tuple[Path, Words]]:
    for path in filter(Path.is_file, sorted(folder.rglob("*"))):
        if not documents.reason_to_leave(path):
            try:
                yield path, Words.of(read_text(path))
            except LmkitError:
                continue


def misspellings(data: Path) -> set[str]:
    """Of those with three letters, most are also somebody's abbreviation."""
    lines = (data / "spelling/train-typed.tsv").read_text("utf-8").lower().splitlines()
    labels = {"right:": set[str](), "wrong:": {line.split("\t")[0] for line in lines}}
    labels["wrong:"] = {word for word in labels["wrong:"] if len(word) > 3}
    for label, *words in map(str.split, (HERE / "slips-labels.txt").read_text().splitlines()[1:]):
        labels[label].update(words)
    return labels["wrong:"] - labels["right:"]


def examples(
    packages: dict[str, dict[Path, Words]], counted: usage.Counted, wrong: set[str]
) -> tuple[Features, np.ndarray]:
    english, chooser = slips.built_in_english(), random.Random(0)
    tables, labels = [], []
    for name, by_path in packages.items():
        others, made = counted.usage(without=name), set()
        own = set(Tally(list(by_path.values()), others).words)
        garbled = {}
        for path in chooser.sample(list(by_path), min(GARBLED, len(by_path) // 2)):
            text, slip = _garbled(read_text(path), chooser)
            if slip not in own and slip not in counted.words and not english.lexicon.number(slip):
                garbled[path] = Words.of(text)
                made.add(slip)
        texts = list((by_path | garbled).values())
        samples = [chooser.sample(texts, size) for size in SAMPLES if 10 * size < len(texts)]
        samples += [[each] for each in garbled.values()][:GARBLED_ALONE]
        for project in texts, *samples:
            words, meanings, features = describe(Tally(project, others), len(project), english)
            if words:
                is_slip = [word in wrong or word in made for word in words]
                labels.append(is_slip & _may_err(meanings, features))
                tables.append(features)
    features = {name: np.concatenate([each[name] for each in tables]) for name in tables[0]}
    return features, np.concatenate(labels)


def _garbled(text: str, chooser: random.Random) -> tuple[str, str]:
    """The text with one slip of the fingers, and the word that results."""
    if not (words := list(_WORD.finditer(text, 0, 100_000))):
        return text, "a"
    found = chooser.choice(words)
    word, end = found[0], found.end()
    i = chooser.randrange(1, len(word) - 1)
    choices = [word[:i] + word[i + 1] + word[i] + word[i + 2 :]] * 2
    if len(word) > 5:
        key = _KEYS[_KEYS.index(word[i]) + chooser.choice([-1, 1])].strip()
        middles = "", "", 2 * word[i], word[i] + key, key
        choices += [word[:i] + middle + word[i + 1 :] for middle in middles]
    slip = chooser.choice(choices)
    if (following := _NEXT_WORD.match(text, end)) and len(word) < 6 and chooser.random() < 0.4:
        slip, end = word + following[1], following.end()
    return text[: found.start()] + slip + text[end:], slip.lower()


def _may_err(meanings: list[list[str]], features: Features) -> np.ndarray:
    """A list does not hold amid another language, nor in code for `dont`, `atleast` or `hsa`."""
    is_foreign = (features["abroad"] > 0) | (features["foreigners"] > 0.3)
    is_one_word = np.array([each[0].isalpha() for each in meanings]) & (features["length"] > 3)
    return (features["plain"] | is_one_word) & ~(is_foreign & (features["foreign_share"] > -1.7))


def learn(features: Features, labels: np.ndarray) -> dict[str, np.ndarray]:
    first = slips.probabilities(features, _fit(features, labels, 1))
    is_new = (features["attested"] == 0) & (features["spread"] == 0) & (features["abroad"] == 0)
    is_near = features["swap"] | (np.maximum(features["added"], features["dropped"]) == 1)
    return _fit(features, labels | (is_new & is_near & (first > UNLISTED)), NETWORKS)


def _fit(features: Features, labels: np.ndarray, networks: int) -> dict[str, np.ndarray]:
    inputs = np.column_stack([*features.values()]).astype(np.float32)
    mean, deviation = inputs.mean(0), inputs.std(0)
    fitted = [
        MLPClassifier(
            (UNITS,),
            alpha=0.03,
            n_iter_no_change=3,
            tol=3e-4,
            batch_size=512,
            learning_rate_init=0.002,
            random_state=seed,
        ).fit((inputs - mean) / deviation, labels)
        for seed in range(networks)
    ]
    hidden = np.hstack([each.coefs_[0] for each in fitted]) / deviation[:, None]
    bias = np.hstack([each.intercepts_[0] for each in fitted]) - mean @ hidden
    output = np.vstack([each.coefs_[1] for each in fitted]).ravel()
    return {
        **{name: np.append(row, 0) for name, row in zip(features, hidden, strict=True)},
        slips.BIAS: np.append(bias, 1),
        slips.OUTPUT: np.append(output, sum(each.intercepts_[1] for each in fitted)) / networks,
    }


def write(weights: dict[str, np.ndarray]) -> None:
    rows = (
        "\t".join([name, *(f"{round(x, 3):g}" for x in row.tolist())])
        for name, row in weights.items()
    )
    heading = (
        "# Made by scripts/english/slips.py. A row for each input, and a column for each unit."
    )
    (CORPORA / slips.FILE).write_text("\n".join([heading, *rows, ""]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
