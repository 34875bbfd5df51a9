"""Greedy structure search for one layer of concepts.

The objective is a penalized log likelihood, as in BIC: each link and each concept has a fixed cost.
`add` and `split` propose concepts. After `training` has run some steps of EM, `prune` merges or
drops those that do not raise the objective. An item is a word, or a concept of the layer below.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lmkit.models.concepts import links
from lmkit.models.concepts.layer import Layer
from lmkit.models.concepts.links import ConceptNode

CONCEPT_PENALTY = 2  # in links
FEWEST_SEEDS = 50  # items that are tried as the start of a new concept
FEWEST_PAIRS = 20  # pairs of concepts that are tried for a merge
FIRST_STRENGTH = 0.7  # at most, since EM is slow to leave a strength near 1
TAKEN_STRENGTH = 0.25  # a child this strong would, as a seed, give the same concept again
MOST_COMPARED, COMPARED_STRENGTH = 48, 0.1  # the children that decide a split
LEAST_SPLIT_SCORE = 1.05  # 1 is the most that noise gives
MERGE_COSINE, COMPOUND_COSINE = 0.3, 0.9  # the least similarity for each move
LEAST_CONTAINED = 0.7  # of a part's strengths, in its compound


def add(layer: Layer, additions: int, random: np.random.Generator) -> None:
    """Add up to `additions` concepts, each started from a seed item.

    A proposal is on in the documents that hold its seed, and links to the items that are commoner
    there than the model predicts. It is kept if it has any link besides that to the seed.
    """
    if additions <= 0:
        return
    starts, _, documents = layer.postings

    def proposed(seed: int) -> tuple[ConceptNode, float]:
        """The concept for a seed, and the gain of its links to other items."""
        concept, gains = layer.fit(documents[starts[seed] : starts[seed + 1]])
        np.minimum(concept.strengths, FIRST_STRENGTH, out=concept.strengths)
        return concept, gains[concept.children != seed].sum()

    unexplained = np.bincount(layer.seen.items, layer.seen.all_fail, layer.size)
    # Weighted sampling without replacement: the largest of weight / exponential noise.
    drawn = _largest(
        unexplained / random.exponential(size=layer.size), FEWEST_SEEDS + 2 * additions
    )
    taken, full = np.zeros(layer.size, bool), len(layer.concepts) + additions
    for seed in sorted(drawn, key=lambda seed: -proposed(seed)[1]):
        if taken[seed] or len(layer.concepts) == full:
            continue
        concept, gain = proposed(seed)
        if gain > 0:
            layer.concepts.append(concept)
            layer.count_in(concept)
            taken[concept.children[concept.strengths > TAKEN_STRENGTH]] = True


def split(layer: Layer, most: int) -> None:
    """Split up to `most` concepts whose children fall into two correlated groups."""
    if most <= 0:
        return
    splits = [_best_split(layer, concept) for concept in layer.concepts]
    for number in _largest(np.array([score for score, _ in splits]), most):
        score, leaving = splits[number]
        if score > LEAST_SPLIT_SCORE:
            documents, children, strengths = layer.concepts[number]
            layer.concepts[number] = ConceptNode(documents, children[~leaving], strengths[~leaving])
            layer.concepts.append(ConceptNode(documents, children[leaving], strengths[leaving]))


def _best_split(layer: Layer, concept: ConceptNode) -> tuple[float, np.ndarray]:
    """A score for splitting a concept, and which children would leave it, by PCA.

    The residuals are the children's presence against the model's prediction, in the concept's
    documents. The score is their largest eigenvalue over the largest that noise would give. The
    signs of its eigenvector part the children, and the smaller group leaves.
    """
    compared = _largest(concept.strengths, MOST_COMPARED)
    compared = compared[concept.strengths[compared] > COMPARED_STRENGTH]
    leaving = np.zeros(len(concept.children), bool)
    if not 4 <= len(compared) <= len(concept.documents) / 2:
        return 0.0, leaving
    residuals = links.inverse_chances(layer.seen, concept.documents, concept.children[compared]) - 1
    residuals /= np.linalg.norm(residuals, axis=0) + 1e-9
    residuals -= residuals.mean(axis=1, keepdims=True)  # a long document has more of them all
    variances, directions = np.linalg.eigh(residuals.T @ residuals)
    by_chance = (1 + math.sqrt(len(compared) / len(residuals))) ** 2  # Marchenko and Pastur
    side = directions[:, -1] * directions[0, -1] > 0
    leaving[compared[side if 2 * side.sum() < len(side) else ~side]] = True
    return (variances[-1] / by_chance if leaving.sum() > 1 else 0.0), leaving


def prune(layer: Layer, most: int, random: np.random.Generator) -> np.ndarray:
    """Remove compounds, merge similar concepts, and keep at most `most`. Gives a mask of those."""
    kept = np.ones(len(layer.concepts), bool)
    for number, parts in _compounds(layer):
        if kept[parts].all():
            _replace_by_parts(layer, number, parts)
            kept[number] = False
    for number, other in _similar_pairs(layer):
        if kept[number] and kept[other]:
            kept[number] = not _try_merge(layer, number, other, random)
    kept = _keep_best(layer, kept, most)
    layer.concepts = [layer.concepts[number] for number in np.flatnonzero(kept)]
    layer.refit_leaks()
    return kept


def _keep_best(layer: Layer, kept: np.ndarray, most: int) -> np.ndarray:
    """Which of those `kept` stay: the `most` of highest positive gain. The rest are counted out."""
    gains = np.zeros(len(kept))
    for number in np.flatnonzero(kept).tolist():
        layer.count_out(layer.concepts[number])
        gains[number] = _gain(layer, layer.concepts[number])
        if gains[number] > 0:
            layer.count_in(layer.concepts[number])
    kept = gains > 0
    for number in _largest(gains, kept.sum())[most:]:
        layer.count_out(layer.concepts[number])
        kept[number] = False
    return kept


def _compounds(layer: Layer) -> list[tuple[int, np.ndarray]]:
    """The concepts whose links are nearly the sum of several others', each with those parts."""
    strengths, compounds = layer.strengths, []
    contained = (strengths.sign() @ strengths.T).toarray() > LEAST_CONTAINED * strengths.sum(axis=1)
    np.fill_diagonal(contained, False)
    for number in np.flatnonzero(contained.sum(axis=1) > 1).tolist():
        parts = np.flatnonzero(contained[number])
        whole, joined = strengths[[number]].sum(axis=0), strengths[parts].sum(axis=0)
        if whole @ joined > COMPOUND_COSINE * np.linalg.norm(whole) * np.linalg.norm(joined):
            compounds.append((number, parts))
    return compounds


def _replace_by_parts(layer: Layer, number: int, parts: np.ndarray) -> None:
    """Switch a compound's parts on in its documents. The layer above can model their correlation."""
    compound = layer.concepts[number]
    layer.count_out(compound)
    for part in parts:
        layer.move(part, _indices(layer.is_on(compound) | layer.is_on(layer.concepts[part])))


def _similar_pairs(layer: Layer) -> list[tuple[int, int]]:
    """The pairs that are most alike in their links or in their documents."""
    similarity = np.maximum(_cosines(layer.strengths), _cosines(layer.states))
    later, earlier = np.nonzero(np.tril(similarity, -1) > MERGE_COSINE)
    best = _largest(similarity[later, earlier], FEWEST_PAIRS + len(similarity) // 16)
    return list(zip(later[best], earlier[best], strict=True))


def _try_merge(layer: Layer, number: int, other: int, random: np.random.Generator) -> bool:
    """Replace `other` by a merge of both if that raises the objective, and say whether it did."""
    pair = layer.concepts[number], layer.concepts[other]
    layer.count_out(*pair)
    merged, _ = layer.fit(_indices(layer.is_on(pair[0]) | layer.is_on(pair[1])))
    posteriors, leaked = links.run_em(layer.seen, layer.postings, merged, layer.leaks)
    prior = layer.share(posteriors.sum())
    if_on = 1 - (1 - leaked) * (1 - merged.strengths)
    ratios = [layer.log_ratios(merged.children, strengths) for strengths in (leaked, if_on)]
    merged_gain = _mixture_log_ratio([1 - prior, prior], ratios) - _penalty(layer, merged)
    if merged_gain <= _pair_gain(layer, *pair):
        layer.count_in(*pair)
        return False
    drawn = _indices(random.random(layer.documents) < posteriors)
    layer.concepts[other] = merged._replace(documents=drawn)
    layer.count_in(layer.concepts[other])
    layer.add_to_leaks(merged.children, leaked)
    return True


def _pair_gain(layer: Layer, first: ConceptNode, second: ConceptNode) -> float:
    """What two concepts add to the objective, if they may depend on each other in any way."""
    counts = np.bincount(layer.is_on(first) + 2 * layer.is_on(second), minlength=4)
    children, places = np.unique(np.append(first.children, second.children), return_inverse=True)
    both = -np.expm1(np.bincount(places, np.log1p(-np.append(first.strengths, second.strengths))))
    ratios = [
        np.zeros(layer.documents),
        layer.log_ratios(first.children, first.strengths),
        layer.log_ratios(second.children, second.strengths),
        layer.log_ratios(children, both),
    ]
    priors = (counts + 0.25) / (layer.documents + 1)
    return _mixture_log_ratio(priors, ratios) - _penalty(layer, first, second)


def _gain(layer: Layer, concept: ConceptNode) -> float:
    """What a concept that is counted out would add to the objective, over just raising the leaks."""
    documents, children, strengths = concept
    if len(children) < 2:
        return 0.0
    prior = layer.share(len(documents))
    ratios = layer.log_ratios(children, strengths)
    as_leaks = max(layer.log_ratios(children, prior * strengths).sum(), 0)
    gained = _mixture_log_ratio([1 - prior, prior], [np.zeros(layer.documents), ratios])
    return gained - as_leaks - _penalty(layer, concept)


def _mixture_log_ratio(priors: Any, ratios: Sequence[np.ndarray]) -> float:
    """The sum over documents of log sum(prior * exp(ratio)), with a prior and ratios by state."""
    peaks = np.max(ratios, axis=0)
    return float(np.sum(np.log(priors @ np.exp(ratios - peaks)) + peaks))


def _penalty(layer: Layer, *concepts: ConceptNode) -> float:
    return layer.penalty * sum(len(concept.children) + CONCEPT_PENALTY for concept in concepts)


def _cosines(rows: Any) -> np.ndarray:
    products = (rows @ rows.T).toarray()
    lengths = np.sqrt(products.diagonal()) + 1e-9
    return products / lengths / lengths[:, None]


def _largest(scores: np.ndarray, k: int) -> np.ndarray:
    return np.argsort(-scores, kind="stable")[:k]


def _indices(flags: np.ndarray) -> np.ndarray:
    return np.flatnonzero(flags).astype(np.int32)
