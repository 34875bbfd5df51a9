"""What each column of weights is fitted on, and how much each set counts."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import lmkit
from benchmarks import right_words
from benchmarks import spelling_sets as sets
from benchmarks.spelling_scores import read_pairs
from fitting import choices, slips
from fitting.choices import Choice
from fitting.regression import Problem
from lmkit.channel.corrector.evidence.features import NAMES, Weights

STEPS = 4
BOOKS = "bryant burgess carroll chesterton edgeworth melville milton whitman".split()
WIDE_MARGIN = 1.5  # so that the fit sees options which its present weights would prune
# How much each kind of slip that is put into clean text counts: in a document, and in one sentence.
SLIPS = {
    slips.doubled: (1.5, 1.5),
    slips.dropped: (1.6, 1.3),
    slips.misinflected: (0.7, 3),
    slips.wrong_article: (0.5, 6),
    slips.uncapitalized: (0.3, 0.5),
}

# The noisy channel with little more said: a word is wrong at the error rate, and then by its edits;
# what a text repeats, and what is formed regularly, is right.
PLAIN = Weights(np.zeros(len(NAMES), np.float32), 1.0).but(
    rate=1.35, merge_rate=1, non_word=-3.5, real_word=-3, cost=-1, split=-4, merge=-4,
    new=-3.5, attested=-1.5, letters=1, attested_surprisal=-1, inflected=0.5, regular=1, prefixed=1,
    repeated=-3, real_repeated=-2, pair_repeated=-2, ngram=-0.6, network=0.7,
    grammar_rate=0.5, form=-3, form_cost=-1, capital=-1, doubled=-3, dropped=-3, article=3,
)  # fmt: skip


class Source(NamedTuple):
    corrector: lmkit.Corrector
    examples: list[tuple[int, Any]]  # with their folds
    collect: Callable[[lmkit.Corrector, Any], Iterable[Choice]]
    wrong: float  # how much a wrong word counts
    right: float


def _corrector(model: lmkit.LanguageModel) -> lmkit.Corrector:
    corrector = lmkit.Corrector(model, weights=dict.fromkeys(USES, PLAIN))
    corrector.margin = WIDE_MARGIN
    return corrector


def _texts(corrector: lmkit.Corrector, examples: list, wrong: float, right: float) -> Source:
    return Source(corrector, [(e.fold, e) for e in examples], choices.in_text, wrong, right)


def _right(uses: list[right_words.Use]) -> list[sets.Example]:
    return [sets.plain(use.sentence, i % 2) for i, use in enumerate(uses)]


def english(data: Path, work: Path) -> list[Source]:
    """The essays were picked for having errors, and most text is clean, so right words count more."""
    corrector, documents = _corrector(lmkit.load()), sets.documents(data)
    books = [each for name in BOOKS for each in sets.passages("gutenberg", f"{name}*")[:7]]
    published = books + sets.passages("treebank", "raw/wsj_*")
    sentences = sets.sentences_of(documents, 4000) + sets.sentences_of(published, 2000)
    clean = (documents + published[::4], 1000), (sentences, 200)  # with the words for each slip
    counts = {
        "bea": (6, 3),
        "jfleg": (2, 1.3),
        "ambiguous": (5, 2.5),
        "holbrook": (1.5, 1.2),
        "web": (4, 1),
        "splitmerge": (16, 2),
    }
    return [
        *(_texts(corrector, sets.essays(data, name), *each) for name, each in counts.items()),
        *(_texts(corrector, sets.whole(sets.essays(data, name)), 0.5, 0.25) for name in sets.WHOLE),
        _texts(corrector, sets.typos(data), 2, 1),
        _texts(corrector, documents, 0, 1.2),
        _texts(corrector, sets.with_real_typos(documents + published, data, every=1000), 1.5, 0),
        _texts(corrector, published, 0, 1),
        _texts(corrector, sentences, 0, 1.5),
        _texts(corrector, sets.slips(data), 2, 0),
        *(
            _texts(corrector, slips.with_slips(texts, slip, every), importance, 0)
            for slip, importances in SLIPS.items()
            for (texts, every), importance in zip(clean, importances, strict=True)
        ),
        _texts(corrector, _right(right_words.names(work, "tuning", 1500)), 0, 6),
        _texts(corrector, _right(right_words.terms(data, work, "tuning", 3000)), 0, 5),
    ]


def other(_data: Path, _work: Path) -> list[Source]:
    """Models of half a million words and of a tenth of that, on lines with one slip and without."""
    sources = []
    for language in (each for fold in sets.LANGUAGES for each in fold):
        lines, clean, slipped = sets.europarl(language, 1000, doubled=0.15)
        for training, some in (lines, slice(800)), (lines[::10], slice(800, None)):
            corrector = _corrector(lmkit.train(training))
            sources += (
                _texts(corrector, clean[some], 0, 1.5),
                _texts(corrector, slipped[some], 2, 1),
                _texts(corrector, slips.with_slips(clean[some], slips.run_together, 200), 1, 0),
            )
    return sources


def alone(data: Path, _work: Path) -> list[Source]:
    corrector, sources = _corrector(lmkit.load()), []
    for name, importance in zip(sets.WORD_LISTS, (2, 1, 1, 0.7), strict=True):
        pairs = read_pairs(data / f"spelling/words-{name}.tsv")
        examples = [(i // sets.RUN % 2, pair) for i, pair in enumerate(pairs)]
        sources.append(
            Source(corrector, examples, lambda c, p: choices.alone(c, *p), importance, 0)
        )
    return sources


USES = {"english": english, "other": other, "alone": alone}


def problem(
    name: str, sources: list[Source], weights: Weights, without_fold: int | None
) -> Problem:
    weighed = []
    for corrector, examples, collect, wrong, right in sources:
        corrector.weights = {name: weights}
        for fold, example in examples:
            for choice in collect(corrector, example) if fold != without_fold else ():
                importance = right if (choice.is_right & ~choice.is_edit).any() else wrong
                weighed += [(importance, choice)] if importance else []
    return Problem(weighed, weights)


def fitted(name: str, sources: list[Source], without_fold: int | None) -> Weights:
    """The weights prune the options that the next step sees, so whole steps would swing to and fro."""
    weights = PLAIN
    for step in range(STEPS):
        solved = problem(name, sources, weights, without_fold).solved(PLAIN.vector)
        halfway = ((weights.vector + solved.vector) / 2).round(2)
        weights = solved._replace(vector=halfway) if step else solved
    return weights


def fitted_thrice(data: Path, work: Path, ablate: bool, name: str) -> list[Weights]:
    """On everything, and without each fold."""
    sources = USES[name](data, work)
    found = [fitted(name, sources, without_fold) for without_fold in (None, *sets.FOLDS)]
    if ablate:
        print_ablation(name, sources, found[1:])
    return found


def print_ablation(name: str, sources: list[Source], by_fold: list[Weights]) -> None:
    """The held-out loss, and how much higher it is when the fit must do without each feature."""
    losses = np.zeros(len(NAMES) + 1)
    for fold, weights in zip(sets.FOLDS, by_fold, strict=True):
        seen, unseen = (problem(name, sources, weights, each) for each in (fold, 1 - fold))
        for i, without in enumerate([*NAMES, ""]):
            losses[i] += unseen.loss(seen.solved(PLAIN.vector, without).vector)[0]
    print(f"{name}: held-out loss {losses[-1]:.1f}")
    for loss, feature in sorted(zip(losses - losses[-1], NAMES, strict=False)):
        print(f"  {loss:+8.1f}  {feature}")


def write(path: Path, table: dict[str, Weights]) -> None:
    columns = np.array([[*vector, power] for vector, power in table.values()]).T + 0.0
    rows = zip([*NAMES, "inverse_temperature"], columns, strict=True)
    lines = ["\t".join([name, *(f"{each:.2f}" for each in cells)]) for name, cells in rows]
    header = "# Made by scripts/fitting. lmkit/channel/corrector/evidence/features.py names them."
    path.write_text("\n".join([header, "\t".join(["feature", *table]), *lines, ""]))
