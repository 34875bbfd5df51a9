"""Rebuilds the weights that join the neural model to the corrector, by conditional logistic regression.

Usage, in scripts/: python -m fitting.neural DATA WORK. The model's scores are kept in the folder WORK,
where `scripts/bench neural --work WORK` finds them. As with the corrector's own weights, the shipped
ones are fitted on both folds, and the benchmark's without each.
"""

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize

import lmkit
from benchmarks import spelling_sets as sets
from benchmarks.neural_scores import Recorded, held_out_weights_file
from fitting.choices import is_intended
from fitting.regression import calibrating_power
from lmkit.channel.corrector.evidence.features import KEPT
from lmkit.channel.corrector.rescoring import FILE, KINDS, MARGIN, NAMES, Rescorer

PENALTY = 0.5  # on the squared weights


class Choice(NamedTuple):
    """The options of one word."""

    features: np.ndarray
    is_right: np.ndarray
    is_edit: np.ndarray


def choices(
    corrector: lmkit.Corrector, rescorer: Rescorer, example: sets.Example
) -> Iterator[tuple[bool, Choice]]:
    """With whether a real word was typed."""
    query = corrector.pose_prose(example.text, example.prose)
    [options] = query.by_language

    def is_right(head: int) -> bool:
        start, end = query.span_of(options.rows[head])
        if any(error.start < end and start < error.end for error in example.errors):
            return is_intended(example, start, end, query.text_of(options, head))
        row = options.rows[head]  # the essays leave capitals as they were
        return row["entry"] == KEPT or bool(row["capital"] and example.intended)

    for doubt, features in rescorer.described(query):
        heads = doubt.heads[: len(features)]
        is_edit = options.rows["entry"][heads] != KEPT
        yield doubt.is_real, Choice(features, np.array([*map(is_right, heads)]), is_edit)


def solved(some: list[Choice], is_real: bool) -> np.ndarray:
    """A word with no right option cannot rank them, but shows how often an edit is wrong.

    That is common for non-words. Tempering real words too would put right ones in doubt.
    """
    features, is_right, is_edit = map(np.concatenate, zip(*some, strict=True))
    group = np.repeat(np.arange(len(some)), [len(choice.is_right) for choice in some])
    firsts = np.flatnonzero(np.diff(group, prepend=-1))
    has_right = np.bincount(group, is_right) > 0

    def posteriors(weights: np.ndarray) -> np.ndarray:
        logs = features @ weights
        chance = 10 ** (logs - np.maximum.reduceat(logs, firsts)[group]).clip(-60)
        return chance / np.bincount(group, chance)[group]

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chance = posteriors(weights)
        wanted = np.where(has_right, np.bincount(group, chance * is_right), 1)
        slope = math.log(10) * (chance * (has_right[group] - is_right / wanted[group])) @ features
        return PENALTY * weights @ weights - np.log(wanted).sum(), slope + 2 * PENALTY * weights

    weights = optimize.minimize(objective, np.zeros(len(NAMES)), jac=True).x
    if is_real:
        return weights
    return weights * calibrating_power(lambda power: posteriors(power * weights), is_right, is_edit)


def write(path: Path, columns: list[np.ndarray]) -> None:
    rows = zip(NAMES, np.array(columns).T.round(2) + 0.0, strict=True)
    lines = ["\t".join([name, *(f"{each:.2f}" for each in cells)]) for name, cells in rows]
    header = "# Made by scripts/fitting/neural.py. lmkit/channel/corrector/rescoring.py names them."
    path.write_text("\n".join([header, "\t".join(["feature", *KINDS]), *lines, ""]))


def main(data: Path, work: Path) -> None:
    correctors = sets.held_out_correctors(lmkit.load())
    for corrector in correctors:
        corrector.margin = MARGIN
    rescorer = Rescorer(Recorded(work), np.zeros(0))
    essays = [example for name in sets.ESSAYS for example in sets.essays(data, name)]
    found = [
        (example.fold, *each)
        for example in [*sets.typos(data), *sets.slips(data), *sets.documents(data), *essays]
        for each in choices(correctors[example.fold], rescorer, example)
    ]
    paths = {fold: held_out_weights_file(fold) for fold in sets.FOLDS}
    for without, path in (paths | {None: Path(__file__).parents[2] / "corpora" / FILE}).items():
        by_kind = (
            [choice for fold, is_real, choice in found if fold != without and is_real == kind]
            for kind in (False, True)
        )
        write(path, [*map(solved, by_kind, (False, True))])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
