"""Rebuilds the corrector's weights, and those that the benchmarks use, from the plain noisy channel.

Usage, in scripts/: python -m fitting DATA WORK [--ablate]. It needs NLTK's corpora gutenberg, treebank,
wordnet and europarl_raw, and downloads some packages into WORK. The shipped weights are fitted on both
folds of every set. The benchmarks measure each fold under weights that were fitted on the other.
`--ablate` prints what each feature is worth.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.spelling_sets import FOLDS, held_out_weights_file
from fitting.uses import USES, fitted_thrice, write
from lmkit.channel.corrector.evidence.features import FILE

if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        found = list(
            pool.map(
                partial(fitted_thrice, *map(Path, sys.argv[1:3]), "--ablate" in sys.argv), USES
            )
        )
    paths = (
        Path(__file__).resolve().parents[2] / "corpora" / FILE,
        *map(held_out_weights_file, FOLDS),
    )
    for path, weights in zip(paths, zip(*found, strict=True), strict=True):
        write(path, dict(zip(USES, weights, strict=True)))
