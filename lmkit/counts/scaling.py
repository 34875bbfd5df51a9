"""Counts a corpus of any size: whole, or in parts that are merged on disk or on a cluster."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from lmkit.counts.counting import Level, word_ranges
from lmkit.counts.merging import Run, gather, merge, merge_range
from lmkit.counts.table import CountTable
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.memory import available
from lmkit.runtime.parallel.cluster import Cluster
from lmkit.runtime.workspace import Workspace, parse_size
from lmkit.text.tokens.block import Block

Counter = Callable[..., CountTable]  # of a `Block`, into a `workspace`

OVERHEAD = 300_000_000  # bytes for Python, Numba, the threads' buffers and a vocabulary
LEAST_MEMORY = 400_000_000
LARGEST_PART = 1 << 31  # tokens; places in a part have 32 bits
LARGEST_TASK = 1 << 23  # tokens that a worker of a cluster counts or merges at a time


def tokens_that_fit(memory: int | str | None, order: int) -> int:
    """How many tokens can be counted at once, even if every n-gram is new.

    A percentage is of the memory that is free. By default they get half.
    """
    memory = "50%" if memory is None else memory
    if share := re.fullmatch(r"(\d+(?:\.\d+)?) ?%", str(memory)):
        if not 0 < float(share[1]) <= 100:
            raise LmkitError(f"the memory is {memory}; give a share above 0% and up to 100%")
        size = max(int(available() * float(share[1]) / 100), LEAST_MEMORY)
    elif (size := parse_size(memory, "the memory")) < LEAST_MEMORY:
        raise LmkitError(
            f"training needs at least {LEAST_MEMORY // 10**6}M of memory, not {memory}"
        )
    return min((size - OVERHEAD) // (24 * order), LARGEST_PART)


def count_here(parts: Iterable[Block], count: Counter, workspace: Workspace) -> CountTable:
    runs, places = [], np.zeros(1, np.int64)  # of each word: the work of merging, unlike its count
    for part in parts:
        table = count(part, workspace=workspace)
        runs.append(Run(table))
        counts = table.level(1)
        places = places + (
            counts if part.weights is None else np.bincount(part.ids, None, len(counts))
        )
        workspace.release()
    return table if len(runs) == 1 else merge(runs, places, workspace)


def count_on_cluster(
    parts: Iterable[Block],
    count: Counter,
    places: np.ndarray,
    cluster: Cluster,
    workspace: Workspace,
) -> CountTable:
    """Each part's counts stay with the worker that made them, and only branches of them travel.

    A merging task sees the n-grams of one range of first words, which then go to the workspace.
    `places` says how many each word has in the parts.
    """
    runs = [cluster.submit(_count_run, count, part) for part in parts]
    ranges = word_ranges(places, task_size(int(places.sum()), cluster))
    merged = (
        cluster.submit(
            _merge_branches, words, *(cluster.submit(Run.branches, r, words) for r in runs)
        )
        for words in ranges
    )
    kept = (
        [[piece.kept_in(workspace) for piece in level] for level in levels]
        for levels in cluster.results(merged)
    )
    return gather(kept, ranges, workspace)


def task_size(tokens: int, cluster: Cluster) -> int:
    """Small enough that every thread gets a few tasks."""
    return max(min(tokens // (4 * cluster.threads), LARGEST_TASK), 1)


def _count_run(count: Counter, part: Block) -> Run:
    return Run(count(part))


def _merge_branches(words: range, *branches: CountTable) -> list[list[Level]]:
    return merge_range(list(map(Run, branches)), words)
