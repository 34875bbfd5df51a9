"""How often a model's own text holds each stored n-gram, and probabilities that keep that so.

The chain rule does not tell: Kneser-Ney's shorter n-grams are estimated for use after backing off.
"""

import numpy as np

from lmkit.counts.normalizing import storable, with_new_backoffs
from lmkit.engine.chain.backoff import BackoffTable, backoff_of, probability_of, weight
from lmkit.engine.chain.trie import ROOT, count_contexts, last_word, row
from lmkit.runtime.kernels import kernel, leaf, read_only
from lmkit.text.tokens.chunks import END, START

SPARE_STEPS = 2  # towards the stationary distribution, beyond those that refill the longest n-gram
FITTINGS = 2
LARGEST_STEP = 4.0  # the most that one fitting multiplies or divides a probability by


def frequencies(table: BackoffTable, suffix: np.ndarray) -> np.ndarray:
    """For each node, about the share of places in the model's text at which its n-gram ends."""
    frequency = np.zeros(table.trie.node_count, np.float32)
    flow = np.zeros(table.trie.context_count)
    _chain_rule(table, frequency)
    for _ in range(table.trie.order + SPARE_STEPS):
        _flows(table, suffix, frequency, flow)
        _step(table, suffix, flow, frequency)
    return frequency


def fitted(table: BackoffTable, frequency: np.ndarray) -> BackoffTable:
    """Refit the probabilities by iterative scaling, to give the n-grams these frequencies.

    After pruning, a short n-gram stands in for longer ones too, which this makes up for.
    """
    suffix = read_only(table.trie.suffixes())
    flow = np.zeros(table.trie.context_count)
    table = with_new_backoffs(table, suffix)
    for _ in range(FITTINGS):
        _flows(table, suffix, frequency, flow)
        probability = _rescaled(table, suffix, flow, frequency)
        table = with_new_backoffs(BackoffTable.of(table.trie, probability, table.backoff), suffix)
    return table


@leaf
def as_context(table: BackoffTable, frequency: np.ndarray, node: int) -> float:
    """How often a word follows an n-gram. After a sentence's end, the next starts afresh."""
    if node == ROOT:
        return 1.0
    if last_word(table.trie, node) == END:
        return 0.0
    return float(np.float64(frequency[END + 1 if node == START + 1 else node]))


@kernel
def _chain_rule(table: BackoffTable, frequency: np.ndarray) -> None:
    for context in range(count_contexts(table.trie)):
        low, high = row(table.trie, context)
        often = as_context(table, frequency, context)
        for node in range(low, high):
            frequency[node] = often * probability_of(table, node)


@kernel
def _flows(
    table: BackoffTable, suffix: np.ndarray, frequency: np.ndarray, flow: np.ndarray
) -> None:
    """The weight that each context's row gets: as the longest context, or by backing off to it."""
    flow[:] = 0
    for context in range(len(flow) - 1, 0, -1):
        often = as_context(table, frequency, context)
        flow[context] = max(flow[context] + often, 0.0)
        overtaken = often if suffix[context] != ROOT else 0.0  # some word always comes before
        flow[suffix[context]] += flow[context] * backoff_of(table, context) - overtaken
    if len(flow) == 1:
        flow[ROOT] = 1


@kernel
def _step(table: BackoffTable, suffix: np.ndarray, flow: np.ndarray, frequency: np.ndarray) -> None:
    """The frequencies one word later. A longer n-gram takes over from its suffix, and ends in it."""
    frequency[:] = 0
    for context in range(len(flow) - 1, -1, -1):
        low, high = row(table.trie, context)
        passed = flow[context] * backoff_of(table, context)
        for node in range(low, high):
            own = max(frequency[node] + flow[context] * probability_of(table, node), 0.0)
            frequency[node] = own
            frequency[suffix[node]] += own - passed * probability_of(table, suffix[node])


@kernel
def _rescaled(
    table: BackoffTable, suffix: np.ndarray, flow: np.ndarray, frequency: np.ndarray
) -> np.ndarray:
    """Each n-gram's uses, over its chances to be used; neither counts where a longer one is."""
    probability = table.probability.copy()
    uses, chances = np.zeros(len(flow)), np.zeros(len(flow))  # taken from it by longer n-grams
    for context in range(len(flow) - 1, -1, -1):
        low, high = row(table.trie, context)
        passed = flow[context] * backoff_of(table, context)
        stored = wanted = 0.0
        for node in range(low, high):
            used = np.float64(frequency[node])
            offered = flow[context]
            old = weight(probability[node])
            if node < len(flow):
                used, offered = used - uses[node], offered - chances[node]
            uses[suffix[node]] += frequency[node]
            chances[suffix[node]] += passed
            # What is left of a difference of near equals is rounding.
            is_sure = used > 1e-3 * frequency[node] and offered > 1e-3 * flow[context]
            new = (
                min(max(used / offered, old / LARGEST_STEP), old * LARGEST_STEP) if is_sure else old
            )
            probability[node] = storable(new)
            stored, wanted = stored + old, wanted + new
        most = 1 - max(1 - stored, 0.0) / LARGEST_STEP
        if wanted > most:
            for node in range(low, high):
                probability[node] = storable(weight(probability[node]) * most / wanted)
    return probability
