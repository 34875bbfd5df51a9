"""Saved models with one array spoiled under a right checksum, which only their readers can tell."""

import itertools

import numpy as np

from lmkit.formats import model_file


def damaged_copies(model, kind, path):
    """Rewrites the file for each turn: with a wrong number, and at times a wrong shape or type."""
    random = np.random.default_rng(0)
    model.save(path)
    facts, arrays = model_file.parse(path.read_bytes(), path)
    for name, trial in itertools.product(arrays, range(12)):
        array = arrays[name].copy()
        value = np.array(random.choice([-1, 0, 1, 10, 200, 10**6]))
        array.flat[random.integers(array.size)] = value.astype(array.dtype)
        damaged = [array, array[:-1], array.astype("<f4"), array[None]][max(trial - 8, 0)]
        kind.write(path, model_file.Contents(facts, arrays | {name: damaged}))
        yield path
