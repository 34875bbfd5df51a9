"""Turns trees into rules of one or two children, and counts of those rules into probabilities."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lmkit.engine.pcfg.chart import Rules
from lmkit.engine.pcfg.forest import NOTHING, Forest
from lmkit.engine.pcfg.network import Bracket
from lmkit.runtime.errors import LmkitError
from lmkit.text.treebank.trees import ROOT, Tree

# Symbols of our own are in brackets, which no label has. (NP ...) stands for the start of an NP.
# Whatever no other rule covers is a row of (pieces), so that every sentence has a tree.
PIECE, PIECES = "(piece)", "(pieces)"
UNSEEN_RULE = 1e-3  # the count of a rule of pieces
MOST_SYMBOLS = 2000

# Pseudocounts by which each estimate is smoothed towards the next coarser one.
RULE_PRIOR = 2.0  # a state, from its symbol
STATE_PRIOR = 2.0  # a rule in one state, from the rule in all
PAIR_PRIOR = 5.0  # a rule, from its children taken apart
RULE_SHARE = 0.01  # that even the commonest state leaves to its symbol


class BaseGrammar(NamedTuple):
    """The binarized PCFG, without latent states.

    Its symbols are NOTHING, the tags, the phrases and last ROOT.
    """

    symbols: list[str]
    tags: int  # counting NOTHING
    rules: np.ndarray  # sorted rows of the parent, the left child and the right
    counts: np.ndarray  # of each rule

    def coarse(self) -> Rules:
        parents, lefts, rights = np.ascontiguousarray(self.rules.T, np.int32)
        counts = self.counts + UNSEEN_RULE
        firsts = np.searchsorted(parents, np.arange(len(self.symbols) + 1)).astype(np.int32)
        return Rules(firsts, lefts, rights, counts / np.bincount(parents, counts)[parents])

    def into_weights(self, counts: np.ndarray) -> np.ndarray:
        """P(rule | parent's state) P(children's states | rule, parent's state), each smoothed.

        They overwrite the counts, which are by rule, the parent's state and the children's states.
        """
        parents, lefts, rights = self.rules.T
        size, states = len(self.symbols), counts.shape[1]
        by_parent, by_children = np.einsum("rap->ra", counts), counts.sum(axis=1)
        pairs = by_children.reshape(-1, states, states)
        usual = summed(lefts, pairs.sum(axis=1), size) + summed(rights, pairs.sum(axis=2), size)
        usual = smoothed(usual, 1 / states, 1)
        usual[NOTHING] = np.eye(states)[0]
        apart = (usual[rights, :, None] * usual[lefts, None, :]).reshape(by_children.shape)
        children = smoothed(by_children, apart, PAIR_PRIOR).astype(np.float32)

        coarse = self.coarse().weights[:, None]
        totals = summed(parents, by_parent, size)[parents]
        chances = (by_parent + RULE_PRIOR * coarse) / (totals + RULE_PRIOR)
        chances += RULE_SHARE * (coarse - chances)
        counts += STATE_PRIOR * children[:, None]
        counts *= (chances / (by_parent + STATE_PRIOR)).astype(np.float32)[:, :, None]
        return counts

    def is_sound(self) -> bool:
        """Whether kernels can follow every rule."""
        parents, lefts, rights = self.rules.T
        size = len(self.symbols)
        return bool(
            self.rules.dtype == np.int32
            and self.counts.shape == parents.shape
            and self.counts.min() >= 0
            and NOTHING + 1 < self.tags < size
            and np.array_equal(np.unique(parents), np.arange(self.tags, size))
            and (np.diff(parents) >= 0).all()
            and ((lefts > NOTHING) & (lefts < np.where(rights == NOTHING, parents, size))).all()
            and ((rights >= NOTHING) & (rights < size)).all()
        )


def summed(groups: np.ndarray, rows: np.ndarray, size: int) -> np.ndarray:
    """The sum of the rows of each group."""
    return np.stack([np.bincount(groups, column, size) for column in rows.T], axis=1)


def smoothed(counts: np.ndarray, prior: np.ndarray | float, strength: float) -> np.ndarray:
    """Dirichlet smoothing over the last axis: as if the prior had been seen `strength` times."""
    return (counts + strength * prior) / (counts.sum(axis=-1, keepdims=True) + strength)


def binarized(trees: Sequence[Tree]) -> tuple[BaseGrammar, Forest]:
    """The rules, and the trees as one forest with a single edge for each phrase."""
    tags = sorted({leaf.label for tree in trees for leaf in tree.leaves()})
    labels = _ranked(trees)
    symbols = ["", *tags, *labels, PIECE, PIECES, ROOT]
    if len(symbols) > MOST_SYMBOLS:
        raise LmkitError(
            f"the treebank's tags and labels make {len(symbols):,} symbols, and {MOST_SYMBOLS:,} "
            "is the most; take words and features out of the labels"
        )
    tag_numbers = {tag: number for number, tag in enumerate(tags, NOTHING + 1)}
    numbers = {label: number for number, label in enumerate(symbols) if number > len(tags)}

    nodes = [[NOTHING] * 3]  # the symbol and the two children
    for tree in trees:
        waiting = [(tree, [NOTHING], 0)]
        while waiting:
            (label, children, word), parent, side = waiting.pop()
            parent[side] = len(nodes)
            while len(children) == 1 and numbers.get(_phrase(children[0]), 0) >= numbers[label]:
                children = children[0].children  # it would close a cycle of unary rules
            nodes.append(node := [tag_numbers[label] if word else numbers[label], NOTHING, NOTHING])
            if len(children) > 2:
                children = Tree(_part_of(label), children[:-1]), children[-1]
            waiting += [(child, node, side) for side, child in enumerate(children, 1)][::-1]

    heads, lefts, rights = np.array(nodes).T
    is_phrase = lefts != NOTHING
    uses = np.stack([heads, heads[lefts], heads[rights]], axis=1)[is_phrase]
    shape = (len(symbols),) * 3
    keys = np.ravel_multi_index(np.concatenate([uses, _glue_rules(symbols)]).T, shape)
    keys, used = np.unique(keys, return_inverse=True)
    rules, used = np.stack(np.unravel_index(keys, shape), axis=1), used[: len(uses)]
    counts = np.bincount(used, minlength=len(rules))
    firsts, no_spans = np.cumsum([0, *is_phrase]), np.zeros(0)
    forest = Forest.of(heads, no_spans, no_spans, firsts, used, lefts[is_phrase], rights[is_phrase])
    return BaseGrammar(symbols, len(tags) + 1, rules.astype(np.int32), counts), forest


def unbinarized(brackets: Sequence[Bracket], words: Sequence[str]) -> Tree:
    """The tree of brackets in reading order, without the symbols that `binarized` adds."""
    built: list[tuple[int, tuple[Tree, ...]]] = []  # where each finished part starts, last first
    for number, (symbol, start, stop) in reversed(list(enumerate(brackets))):
        children: tuple[Tree, ...] = ()
        while built and built[-1][0] < stop:
            children += built.pop()[1]
        if not children:
            children = (Tree(symbol, word=words[start]),)
        elif not number or not (symbol.startswith("(") or symbol == ROOT):
            children = (Tree(symbol, children),)
        built.append((start, children))
    return built[0][1][0]


def _phrase(tree: Tree) -> str:
    return "" if tree.word else tree.label


def _part_of(label: str) -> str:
    return label if label.startswith("(") else f"({label} ...)"


def _phrases(trees: Sequence[Tree]) -> Iterator[Tree]:
    waiting = list(trees)
    while waiting:
        tree = waiting.pop()
        if tree.children:
            waiting += tree.children
            yield tree


def _ranked(trees: Sequence[Tree]) -> list[str]:
    """The phrase symbols in topological order of the unary rules, children first.

    A cycle is broken at its rarest rule.
    """
    below: dict[str, set[str]] = {}
    alone: Counter[tuple[str, str]] = Counter()
    for label, children, _ in _phrases(trees):
        below.setdefault(label, set())
        if len(children) > 2:
            below.setdefault(_part_of(label), set())
        elif len(children) == 1 and children[0].children and ROOT not in (label, children[0].label):
            alone[label, children[0].label] += 1
    for parent, child in sorted(alone, key=lambda pair: (-alone[pair], pair)):
        if parent != child and parent not in below[child]:
            for label, lower in below.items():
                if label == parent or parent in lower:
                    lower |= below[child] | {child}
    return sorted(below.keys() - {ROOT}, key=lambda label: (len(below[label]), label))


def _glue_rules(symbols: list[str]) -> list[tuple[int, int, int]]:
    """Rules that join any constituents in a row, so that every sentence has a tree."""
    piece, pieces, root = range(len(symbols))[-3:]
    whole = (number for number in range(NOTHING + 1, piece) if not symbols[number].startswith("("))
    rows = (pieces, piece, NOTHING), (pieces, pieces, piece), (root, pieces, NOTHING)
    return list(itertools.chain(((piece, symbol, NOTHING) for symbol in whole), rows))
